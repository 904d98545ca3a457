package main

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fixpoint-agent/fixpoint/internal/testrig"
	"github.com/fixpoint-agent/fixpoint/worker/codegraph"
	"github.com/fixpoint-agent/fixpoint/worker/repair/repairtest"
)

const (
	buggy    = "LIMIT=4\n"
	rightFix = `{"text": "Raise it.", "tool_calls": [{"name": "apply_patch", "arguments": {"edits": [{"file": "limit.sh", "find": "4", "replace": "5"}]}}]}
{"tool_calls": [{"name": "finish", "arguments": {"summary": "Raise the limit.", "root_cause": "It was one short.", "risk": "low"}}]}
`
)

// checkout returns a project with one failing test, and a folder of inputs beside it.
func checkout(t *testing.T) (project, inputs string) {
	testrig.Bubblewrap(t)
	t.Parallel()
	project = repairtest.Files{
		"limit.sh": buggy, "check.sh": ". ./limit.sh; [ $LIMIT = 5 ]\n", ".fixpoint.yml": "test: sh check.sh\n",
		".env": "FIXPOINT_MAX_STEPS=not-a-number\n",
	}.Write(t)
	return project, repairtest.Files{
		"replies.jsonl": rightFix, "issue.md": "# The limit is 4\n\nIt should be 5.\n",
		"windows.jsonl": "\ufeff" + strings.ReplaceAll(rightFix, "\n", " \r\n\r\n"), "windows.md": "\ufeff\r\n# The limit is 4 \r\n\r\nIt should\u00a0be 5.",
		"wrong.jsonl": strings.Replace(rightFix, `"5"`, `"6"`, 1), "empty.md": "\n",
	}.Write(t)
}

func TestFixWritesThreeFilesAndLeavesTheCheckoutAlone(t *testing.T) {
	project, inputs := checkout(t)
	out := filepath.Join(t.TempDir(), "out")
	result := fixpoint(t, project, nil, "fix", "--replay", filepath.Join(inputs, "replies.jsonl"), "--out", out)
	require.Zero(t, result.exit, result)
	assert.Regexp(t, `(?s)^checkout .*\nenvironment .*\nreproduce .*\nlocate .*\nrepair .*\nproof .*\nreplies +scripted.*\noutcome +verified`, result.stdout)
	assert.Contains(t, read(t, out, "patch.diff"), "-LIMIT=4\n+LIMIT=5\n")
	assert.Contains(t, read(t, out, "report.md"), "Only the exit code")
	assert.Contains(t, read(t, out, "repair.json"), `"outcome": "verified"`)

	entries, err := os.ReadDir(project)
	require.NoError(t, err)
	assert.Len(t, entries, 4)
	assert.Equal(t, buggy, read(t, project, "limit.sh"))
}

func TestARecordingReplaysAndAppliesAndThenThereIsNothingToFix(t *testing.T) {
	project, inputs := checkout(t)
	require.Zero(t, fixpoint(t, inputs, nil, "fix", project, "--issue", "windows.md", "--replay", "windows.jsonl", "--record", "again.jsonl").exit)
	require.Zero(t, fixpoint(t, inputs, nil, "fix", project, "--issue", "issue.md", "--replay", "again.jsonl", "--apply").exit)
	assert.Equal(t, "LIMIT=5\n", read(t, project, "limit.sh"))

	result := fixpoint(t, inputs, nil, "fix", project)
	assert.Zero(t, result.exit)
	assert.Contains(t, result.stdout, "nothing to fix")
}

func TestWithoutAVerifiedFixTheExitCodeIsOneAndNothingIsApplied(t *testing.T) {
	project, inputs := checkout(t)
	for _, flags := range [][]string{{"--replay", "wrong.jsonl"}, {"--replay", "replies.jsonl", "--no-repair"}, {}} {
		result := fixpoint(t, inputs, nil, append([]string{"fix", project, "--apply"}, flags...)...)
		assert.Equal(t, 1, result.exit, result)
		assert.Equal(t, buggy, read(t, project, "limit.sh"))
	}
}

func TestBadInputIsOneLineAndExitCodeTwo(t *testing.T) {
	project, inputs := checkout(t)
	for says, args := range map[string][]string{
		"--issue: open missing.md":  {"fix", project, "--issue", "missing.md"},
		"--log empty.md is empty":   {"fix", project, "--log", "empty.md"},
		"--replay issue.md: line 1": {"fix", project, "--replay", "issue.md"},
		"--context issue.md":        {"fix", project, "--context", "issue.md"},
		"no such file or directory": {"fix", "nowhere"},
		"the tests cannot start":    {"fix", project, "--test", "no-such-runner"},
		"is not in a git repos":     {"locate", project, "--issue", "issue.md"},
	} {
		result := fixpoint(t, inputs, nil, args...)
		assert.Equal(t, 2, result.exit, result)
		assert.Contains(t, result.stderr, says)
		assert.Equal(t, 1, strings.Count(result.stderr, "\n"), result.stderr)
	}
}

func TestLocatePrintsAPackThatFixTakes(t *testing.T) {
	project, inputs := checkout(t)
	bare := filepath.Join(t.TempDir(), "bare.git")
	commit := exec.CommandContext(t.Context(), "sh", "-c", `git init -q && git add *.sh && git -c user.name=m -c user.email=m@example.com commit -qm Start && git clone -q --bare . "$0"`, bare)
	commit.Dir = project
	require.NoError(t, commit.Run())

	located := fixpoint(t, inputs, nil, "locate", bare, "--issue", "issue.md", "--json", "--top", "1")
	var pack codegraph.Pack
	require.NoError(t, json.Unmarshal([]byte(located.stdout), &pack), located)
	require.Len(t, pack.SuspectedFiles, 1)
	assert.Equal(t, "limit.sh", pack.SuspectedFiles[0].Path)
	assert.Equal(t, located, fixpoint(t, inputs, nil, "locate", project, "--issue", "windows.md", "--json", "--top", "1", "--rev", "HEAD"))

	require.NoError(t, os.WriteFile(filepath.Join(inputs, "pack.json"), []byte(located.stdout), 0o600))
	assert.Contains(t, fixpoint(t, inputs, nil, "fix", project, "--context", "pack.json", "--replay", "replies.jsonl").stdout, "Suspects (static): limit.sh")
}
