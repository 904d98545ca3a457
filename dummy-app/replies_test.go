package dummyapp

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// maxFiles is the limit that shop/.fixpoint.yml sets.
const maxFiles = 3

type edit struct{ File, Find, Replace string }

type toolCall struct {
	Name      string
	Arguments struct {
		Path  string
		Edits []edit
	}
}

func toolCalls(t *testing.T, replies []byte) []toolCall {
	t.Helper()
	var calls []toolCall
	for line := range bytes.Lines(replies) {
		var reply struct {
			ToolCalls []toolCall `json:"tool_calls"`
		}
		require.NoError(t, json.Unmarshal(line, &reply))
		calls = append(calls, reply.ToolCalls...)
	}
	require.NotEmpty(t, calls)
	return calls
}

func apply(t *testing.T, tree map[string]string, e edit) {
	t.Helper()
	text, exists := tree[e.File]
	if e.Find == "" {
		require.False(t, exists, "%s is created but already exists", e.File)
		tree[e.File] = e.Replace
		return
	}
	require.Equal(t, 1, strings.Count(text, e.Find), "occurrences of %q in %s", e.Find, e.File)
	tree[e.File] = strings.Replace(text, e.Find, e.Replace, 1)
}

func TestScriptedRepliesFitTheShop(t *testing.T) {
	scenarios, err := Scenarios()
	require.NoError(t, err)

	for _, s := range scenarios {
		t.Run(s.ID, func(t *testing.T) {
			tree := contents(t, Shop())
			changed := map[string]bool{}
			calls := toolCalls(t, s.Replies)
			for _, call := range calls {
				if call.Arguments.Path != "" {
					_, err := fs.Stat(Shop(), call.Arguments.Path)
					require.NoError(t, err, call.Name)
				}
				for _, e := range call.Arguments.Edits {
					assert.True(t, strings.HasPrefix(e.File, s.Project+"/"), "%s is outside the project", e.File)
					apply(t, tree, e)
					changed[e.File] = true
				}
			}
			assert.NotEmpty(t, changed)
			assert.LessOrEqual(t, len(changed), maxFiles)
			assert.Equal(t, "finish", calls[len(calls)-1].Name)
		})
	}
}
