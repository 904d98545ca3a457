package e2e

import (
	"encoding/base64"
	"encoding/json"
	"io/fs"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	dummyapp "github.com/fixpoint-agent/fixpoint/dummy-app"
	"github.com/fixpoint-agent/fixpoint/worker/llm"
)

// story is a repository, its issue and the model's replies.
type story struct {
	files       fs.FS
	branch      string
	title, body string
	replies     llm.Script
}

// ledgerStory is the shop's first scenario: two stacked bugs, so the first attempt fails.
func ledgerStory(t *testing.T) story {
	t.Helper()
	scenarios, err := dummyapp.Scenarios()
	require.NoError(t, err)
	replies, err := llm.ParseScript(string(scenarios[0].Replies))
	require.NoError(t, err)
	return story{files: dummyapp.Shop(), branch: "main", title: scenarios[0].Title, body: scenarios[0].Body, replies: replies}
}

// assertLedgerIsMended clones the shop afresh. Its ledger's tests must fail on main and pass on branch.
func assertLedgerIsMended(t *testing.T, cloneURL, token, branch string) {
	t.Helper()
	dir := t.TempDir()
	env := settings{
		"GIT_CONFIG_GLOBAL": "/dev/null", "GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": "http.extraHeader",
		"GIT_CONFIG_VALUE_0": "Authorization: Basic " + base64.StdEncoding.EncodeToString([]byte("x-access-token:"+token)),
	}
	test := func(branch string) (string, error) {
		output, err := run(t, dir, env, "git", "clone", "--branch", branch, cloneURL, branch)
		require.NoError(t, err, output)
		return run(t, filepath.Join(dir, branch, "ledger"), nil, "php", "tests/run.php")
	}
	output, err := test("main")
	assert.Error(t, err, output)
	output, err = test(branch)
	assert.NoError(t, err, output)
}

// totalFiles is a project whose tests take milliseconds.
func totalFiles() fstest.MapFS {
	return fstest.MapFS{
		".fixpoint.yml": {Data: []byte("setup: \"\"\ntest: sh tests/run.sh\n")},
		"total.sh":      {Data: []byte("# Prints the sum of two numbers.\necho $(($1 - $2))\n")},
		"tests/run.sh": {Data: []byte(`check() { if [ "$(sh total.sh "$1" "$2")" = "$3" ]; then echo "ok - $4"; else echo "not ok - $4"; failed=1; fi; }
echo 1..2
check 2 0 2 "adds nothing"
check 2 3 5 "adds two numbers"
exit ${failed:-0}
`)},
	}
}

// totalStory is about totalFiles, on a default branch that is not main.
func totalStory(replies ...llm.Message) story {
	return story{files: totalFiles(), branch: "trunk", title: "The total is too low", body: "`sh total.sh 2 3` prints -1.", replies: replies}
}

type arguments = map[string]any

func reply(thought, tool string, args arguments) llm.Message {
	encoded, err := json.Marshal(args)
	if err != nil {
		panic(err)
	}
	return llm.Message{Text: thought, Calls: []llm.Call{{Name: tool, Arguments: string(encoded)}}}
}

func editTotal(find, replace string) llm.Message {
	return reply("One line has to change.", "apply_patch", arguments{"edits": []arguments{{"file": "total.sh", "find": find, "replace": replace}}})
}

var (
	readTotal = reply("The issue names the script.", "read_file", arguments{"path": "total.sh"})
	mendTotal = editTotal("$1 - $2", "$1 + $2")
	finish    = reply("That is all.", "finish", arguments{
		"title": "Add the numbers", "summary": "Change total.sh.", "root_cause": "total.sh subtracted its arguments.", "risk": "low",
	})

	provedFix = llm.Script{readTotal, mendTotal, finish}
	// No test notices this change, and a second finish settles for that.
	unprovedFix = llm.Script{editTotal("two numbers", "its arguments"), finish, finish}
)
