package report_test

import (
	"bytes"
	"flag"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"
	"pgregory.net/rapid"

	"github.com/fixpoint-agent/fixpoint/pkg/failure"
	"github.com/fixpoint-agent/fixpoint/pkg/github"
	"github.com/fixpoint-agent/fixpoint/pkg/incident"
	"github.com/fixpoint-agent/fixpoint/worker/codegraph"
	"github.com/fixpoint-agent/fixpoint/worker/gate"
	"github.com/fixpoint-agent/fixpoint/worker/llm"
	"github.com/fixpoint-agent/fixpoint/worker/project"
	"github.com/fixpoint-agent/fixpoint/worker/proof"
	"github.com/fixpoint-agent/fixpoint/worker/report"
	"github.com/fixpoint-agent/fixpoint/worker/testrun"
)

// filled returns a report with the given text in every place that outside text can reach, and n items in every list.
func filled(outcome incident.Outcome, text string, n int) *report.Report {
	texts := slices.Repeat([]string{text}, n)
	tests := slices.Repeat([]testrun.Test{{ID: text, Status: testrun.Failed, Message: text}}, n)
	places := slices.Repeat([]codegraph.Place{{Name: text}}, n)
	attempt := report.Attempt{
		Number: 1, Rationale: report.Rationale{Title: text, Summary: text, RootCause: text}, Edits: slices.Repeat([]report.Edit{{File: text}}, n),
		Results: proof.Proof{
			Verdict: proof.Failed, Reasons: texts, Failing: tests, Red: tests, Changed: tests, AlreadyFailing: tests, Flaky: tests,
			Unneeded: texts, NotChecked: texts, ShowsException: new(false), After: &testrun.Counts{Passed: 1},
		},
	}
	r := &report.Report{
		Outcome: outcome, Attempts: slices.Repeat([]report.Attempt{attempt}, n), Reason: text, Caveats: texts, Question: text,
		Risk: &gate.Risk{Level: gate.Low, Reasons: texts}, Base: strings.Repeat("a", 40), Commands: []project.Step{{Dir: text, Command: text}},
		Failure: &failure.Failure{Type: text}, Reproduction: proof.Reproduction{Failing: tests}, Reproducer: text, ReproducerTests: text,
		Context: codegraph.Pack{
			SuspectedFiles: slices.Repeat([]codegraph.Suspect{{Path: text, Why: text}}, n), Trace: places, Impact: codegraph.Impact{Routes: places, Callers: places},
		},
		Sandbox: "docker private-image", Replies: llm.Origin{Model: "private-model"}, Spend: incident.Spend{InputTokens: 98765, Cost: 1.2345},
	}
	if outcome.HasPatch() {
		r.Accepted = 1
	}
	return r
}

var (
	ours = regexp.MustCompile(`(?s)<code[^>]*>.*?</code>|</?(p|h2|ul|li|strong|pre|table|thead|tbody|tr|th|td|details|summary)>|Fixes #7\b`)
	live = regexp.MustCompile(`<|@\w|#\d`)
)

func TestOutsideTextStaysText(t *testing.T) {
	_ = flag.Set("rapid.seed", "1")
	parts := rapid.SampledFrom([]string{
		"@someone", "Closes #1", "![x](http://example.com/x.png)", "<img src=x>", "<!--", "</details>", "`", "```", "|", "\\", "\n", "\n\n", " ", "# a", "a",
	})
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(parts, 1, 8).Draw(t, "text"), "")
		r := filled(rapid.SampledFrom([]incident.Outcome{incident.Verified, incident.Unverified, incident.GaveUp, incident.Error}).Draw(t, "outcome"), text, 2)
		public := r.Comment()
		if r.Outcome.HasPatch() {
			public += "\n\n" + r.PullRequest(7, "")
		}
		var page bytes.Buffer
		require.NoError(t, goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(html.WithUnsafe())).Convert([]byte(public), &page))
		assert.NotRegexp(t, live, ours.ReplaceAllString(page.String(), " "))
	})
}

func TestPublicTextFitsGitHubAndKeepsItsVerdictAndProof(t *testing.T) {
	huge := strings.Repeat("@a<", 3000)
	body := filled(incident.Unverified, huge, 60).PullRequest(7, "")
	assert.Less(t, len(body), github.MaxBodyLength)
	assert.True(t, strings.HasPrefix(body, "**Not verified.**"))
	assert.Contains(t, body, "Fixes #7")
	assert.Contains(t, body, "All of the base's own tests")
	assert.Less(t, len(filled(incident.GaveUp, huge, 60).Comment()), github.MaxBodyLength)
}

func TestOnlyThePrivateReportHasCostAndInfrastructure(t *testing.T) {
	fixed, failed := filled(incident.Verified, "a", 1), filled(incident.GaveUp, "a", 1)
	for _, private := range []string{"private-image", "private-model", "98765", "1.2345"} {
		assert.NotContains(t, fixed.PullRequest(7, "")+fixed.Comment()+failed.Comment(), private)
		assert.Contains(t, fixed.Markdown(""), private)
	}
}

func TestTheBodyFollowsTheRepositorysTemplate(t *testing.T) {
	r := filled(incident.Verified, "a", 1)
	r.Offered().Rationale = report.Rationale{Summary: "Round up.", RootCause: "It rounded down."}
	body := r.PullRequest(7, "### Description\n<!-- Say what. -->\n\n### How was it tested?\n\n### Checklist\n- [ ] I read the guide\n")
	assert.Regexp(t, `(?s)^\*\*Verified.*Fixes #7\n\n### Description\n\nRound up\..*### How was it tested\?\n\n\| Test \|.*`+
		`### Checklist\n\n- \[ \] I read the guide\n\n## Root cause\n\nIt rounded down\.`, body)
	assert.NotContains(t, body, "Say what")
	assert.NotContains(t, body, "## Change")
}

func TestJSONBeginsWithTheOutcomeAndTheAttempts(t *testing.T) {
	data, err := report.Report{Outcome: incident.NotReproduced}.JSON()
	require.NoError(t, err)
	assert.True(t, bytes.HasPrefix(data, []byte("{\n  \"outcome\": \"not_reproduced\",\n  \"attempts\": [],")), "%s", data)
}
