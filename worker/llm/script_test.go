package llm_test

import (
	"encoding/json"
	"flag"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/fixpoint-agent/fixpoint/worker/llm"
)

func TestARecordingPlaysBackAsItWasSaid(t *testing.T) {
	_ = flag.Set("rapid.seed", "1")
	arguments := rapid.OneOf(rapid.SampledFrom([]string{"", `{"path":`, `"quoted"`, "not JSON"}), rapid.Map(rapid.String(), func(path string) string {
		quoted, _ := json.Marshal(object{"path": path})
		return string(quoted)
	}))
	call := rapid.Map(arguments, func(arguments string) llm.Call { return llm.Call{Name: "read", Arguments: arguments} })
	message := rapid.Custom(func(t *rapid.T) llm.Message {
		calls := append([]llm.Call(nil), rapid.SliceOfN(call, 0, 3).Draw(t, "calls")...)
		return llm.Message{Role: llm.Assistant, Text: rapid.String().Draw(t, "text"), CutOff: rapid.Bool().Draw(t, "cut off"), Calls: calls}
	})
	rapid.Check(t, func(t *rapid.T) {
		said := llm.Script(rapid.SliceOfN(message, 1, 5).Draw(t, "replies"))
		var file strings.Builder
		recorder := llm.Recorder{Model: said, To: &file, Redact: func(text string) string { return text }}
		for turn := range said {
			reply, err := recorder.Complete(t.Context(), llm.Request{Messages: said[:turn]})
			require.NoError(t, err)
			require.True(t, reply.Origin.Scripted)
		}
		played, err := llm.ParseScript(file.String())
		require.NoError(t, err)
		require.Equal(t, said, played)
		_, err = played.Complete(t.Context(), llm.Request{Messages: said})
		require.ErrorIs(t, err, llm.ErrScriptEnded)
	})
}

func TestABadScriptNamesItsLine(t *testing.T) {
	_, err := llm.ParseScript("{\"text\": \"a\"}\n\n{\"txet\": \"b\"}\n")
	assert.ErrorContains(t, err, "line 3")
}

func TestAServerCanOwnUpToScriptedReplies(t *testing.T) {
	reply, err := llm.New(inTurn(t, &answer{body: object{"model": llm.ScriptedModel}}).endpoint("")).Complete(t.Context(), hello)
	require.NoError(t, err)
	assert.True(t, reply.Origin.Scripted)
}
