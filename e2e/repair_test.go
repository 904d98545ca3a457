package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fixpoint-agent/fixpoint/internal/githubfake"
	"github.com/fixpoint-agent/fixpoint/internal/testrig"
	"github.com/fixpoint-agent/fixpoint/pkg/incident"
	"github.com/fixpoint-agent/fixpoint/worker/llm"
)

func TestLabelledIssueGetsAVerifiedPullRequest(t *testing.T) {
	t.Parallel()
	testrig.Programs(t, "php", "npm", "python3")
	inBothDeployments(t, func(t *testing.T, d deployment) {
		ledger := ledgerStory(t)
		w := newWorld(t, d, ledger)
		base := w.branches()["main"]
		w.start()

		assertExpected(t, "verified.comment.md", w.awaitEnd(incident.Completed, incident.Verified))
		pull := w.pullRequest()
		assertExpected(t, "verified.pull.md", pull.Body)
		assert.Equal(t, "Fix the crash in the monthly summary", pull.Title)
		assert.Contains(t, pull.Body, base)
		assert.False(t, pull.Draft)
		assert.Equal(t, []string{"fixpoint"}, pull.Labels)
		assert.Equal(t, []string{githubfake.Maintainer}, pull.Reviewers)
		assertLedgerIsMended(t, w.github.Access().CloneURL(w.repo.FullName), w.github.Access().Token, pull.Head)
		w.assertTimelineTells(ledger.replies)
	})
}

// assertTimelineTells requires every thought, tool call and result, in order, each as the model had it.
func (w *world) assertTimelineTells(replies llm.Script) {
	w.t.Helper()
	prompts := w.model.Prompts()
	require.Len(w.t, prompts, len(replies))
	var told, wanted []string
	for turn, reply := range replies {
		// No prompt holds the last result, because it ends the conversation.
		result := "verified: Red before, green after, and nothing else broke."
		if turn+1 < len(prompts) {
			next := prompts[turn+1].Messages
			result = next[len(next)-1].Content
		}
		wanted = append(wanted, "thought "+reply.Text, "call "+reply.Calls[0].Name+" "+reply.Calls[0].Arguments, "result "+result)
	}
	var stages []incident.Stage
	events := w.timeline()
	for _, event := range events {
		switch event.Kind {
		case incident.EventThought:
			told = append(told, "thought "+event.Detail)
		case incident.EventToolCall:
			told = append(told, "call "+event.Title+" "+event.Detail)
		case incident.EventToolResult:
			told = append(told, "result "+event.Detail)
		case incident.EventStage:
			if !slices.Contains(stages, event.Stage) {
				stages = append(stages, event.Stage)
			}
		}
	}
	assert.Equal(w.t, wanted, told)
	assert.Equal(w.t, "[checkout environment reproduce locate repair proof publish]", fmt.Sprint(stages))
	assert.Equal(w.t, "Finished: verified", events[len(events)-1].Title)
}

func TestFinishingWithNoChangeMakesNoBranch(t *testing.T) {
	t.Parallel()
	w := newWorld(t, embedded, totalStory(finish, finish))
	w.start()

	comment := w.awaitEnd(incident.Failed, incident.NoProgress)
	assert.Contains(t, comment, "No file was changed")
	assertExpected(t, "no-change.comment.md", comment)
	w.assertNothingPublished()
}

func TestWrongModelKeyFailsWithTheCause(t *testing.T) {
	t.Parallel()
	w := newWorld(t, embedded, totalStory(provedFix...))
	wrongKey := strings.ToLower(w.workerEnv["LLM_API_KEY"])
	w.workerEnv["LLM_API_KEY"] = wrongKey
	w.start()

	comment := w.awaitEnd(incident.Failed, incident.Error)
	assert.Contains(t, comment, "rejected the key (401): check LLM_API_KEY")
	assert.NotContains(t, comment+w.worker.log(), wrongKey)
	assert.Zero(t, w.incident().Runs[0].Failures, "a wrong key is not worth another try")
	w.assertNothingPublished()
}

func TestUnreachableRepositoryFailsWithTheCause(t *testing.T) {
	t.Parallel()
	w := newWorld(t, embedded, totalStory(provedFix...))
	w.serverEnv["GITHUB_SERVER_URL"] += "/elsewhere"
	w.start()

	comment := w.awaitEnd(incident.Failed, incident.Error)
	assert.Contains(t, comment, "cannot fetch demo/shop; check GITHUB_SERVER_URL")
	assert.Contains(t, comment, "not found")
	assert.Equal(t, 3, w.incident().Runs[0].Failures)
	assert.Empty(t, w.model.Prompts())
}
