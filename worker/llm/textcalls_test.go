package llm_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fixpoint-agent/fixpoint/worker/llm"
)

func messageFor(t *testing.T, written string) llm.Message {
	t.Helper()
	reply, err := llm.New(inTurn(t, chatAnswer(object{"content": written})).endpoint("")).Complete(t.Context(), hello)
	require.NoError(t, err)
	return reply.Message
}

func TestCallsWrittenAsTextAreTaken(t *testing.T) {
	const call = `{"name": "read", "arguments": {"path": "7", "line": 7}}`
	for written, rest := range map[string]string{
		call: "",
		"I will look.\n<tool_call>\n" + call + "\n</tool_call>":                                                           "I will look.",
		"Next:\n```json\n" + call + "\n```":                                                                               "Next:",
		"<tool_call>[" + call + "]</tool_call>":                                                                           "",
		"[TOOL_CALLS][" + call + "]":                                                                                      "",
		`<|python_tag|>{"name": "read", "parameters": {"path": "7", "line": 7}}`:                                          "",
		`{"name": "read", "arguments": "{\"path\": \"7\", \"line\": 7}"}`:                                                 "",
		"<tool_call>\n<function=read>\n<parameter=path>\n7\n</parameter>\n<parameter=line>\n7\n</parameter>\n</function>": "",
		`<think>{"name": "read"}</think>` + call:                                                                          `<think>{"name": "read"}</think>`,
	} {
		message := messageFor(t, written)
		require.Len(t, message.Calls, 1, written)
		assert.Equal(t, "read", message.Calls[0].Name)
		assert.JSONEq(t, `{"path": "7", "line": 7}`, message.Calls[0].Arguments, written)
		assert.Equal(t, rest, message.Text)
	}
}

func TestOtherTextIsLeftAlone(t *testing.T) {
	for _, written := range []string{
		`package.json has {"name": "storefront", "private": true}`,
		`{"name": "read", "arguments": {"path": "cut of`,
		`<think>Perhaps {"name": "read", "arguments": {"path": "a"}}`,
		`My tools: {"name": "read", "parameters": {"type": "object", "properties": {}}}`,
	} {
		assert.Equal(t, llm.Message{Role: llm.Assistant, Text: written}, messageFor(t, written))
	}
}
