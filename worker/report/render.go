package report

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/fixpoint-agent/fixpoint/pkg/github"
	"github.com/fixpoint-agent/fixpoint/pkg/text"
	"github.com/fixpoint-agent/fixpoint/worker/proof"
)

// publicLimit leaves room for what the publisher and the orchestrator add.
const publicLimit = github.MaxBodyLength - 4096

// JSON returns repair.json.
func (r Report) JSON() ([]byte, error) {
	if r.Attempts == nil {
		r.Attempts = []Attempt{}
	}
	return json.MarshalIndent(r, "", "  ")
}

// PullRequest returns the body of a pull request for the offered patch. issue is 0 if there is none
// to close, and template is the repository's, if it has one.
func (r *Report) PullRequest(issue int, template string) string {
	closes := ""
	if issue > 0 {
		closes = fmt.Sprintf("Fixes #%d", issue)
	}
	return within(publicLimit, slices.Concat([]string{r.verdict(), closes, r.scripted()}, fillTemplate(template, r.review(r.repeatOnBranch())))...)
}

// Comment returns the summary for the issue.
func (r *Report) Comment() string {
	if offered := r.Offered(); offered != nil && r.Outcome.HasPatch() {
		return within(publicLimit, r.verdict(), r.scripted(), "**Root cause.** "+prose(offered.Rationale.RootCause))
	}
	return within(publicLimit, slices.Concat([]string{r.verdict(), r.scripted()}, r.findings())...)
}

// Markdown returns report.md, the one account that also has the cost and the infrastructure.
func (r *Report) Markdown(diff string) string {
	sections := []string{"# Fixpoint report: " + string(r.Outcome), r.verdict(), r.scripted()}
	heading := "Patch"
	if r.Offered() != nil {
		sections = append(sections, r.review(r.repeatWithPatch())...)
	} else {
		sections, heading = append(sections, r.findings()...), "Unfinished patch, not proved"
	}
	if diff != "" {
		sections = append(sections, section(heading, github.Block("diff", text.Clip(diff, 256<<10))))
	}
	return within(1<<20, append(sections, r.accounts())...) + "\n"
}

// within joins the sections that are not empty, and leaves out any that would pass the limit.
func within(limit int, sections ...string) string {
	var kept []string
	for _, section := range sections {
		if section != "" && len(section)+2 <= limit {
			kept, limit = append(kept, section), limit-len(section)-2
		}
	}
	return strings.Join(kept, "\n\n")
}

func (r *Report) scripted() string {
	if !r.Replies.Scripted {
		return ""
	}
	return "> The model's replies in this run were **scripted**: they were played from a file. Git, the sandbox and the tests were real."
}

func (r *Report) accounts() string {
	replies := "none"
	if r.Replies.Scripted {
		replies = "scripted"
	} else if r.Replies.Model != "" {
		replies = github.Code(r.Replies.Model)
	}
	lines := []string{
		"Replies: " + replies,
		fmt.Sprintf("Steps: %d; tokens: %d in (%d cached), %d out", r.Spend.Steps, r.Spend.InputTokens, r.Spend.CachedTokens, r.Spend.OutputTokens),
	}
	if r.Spend.Cost > 0 {
		lines = append(lines, fmt.Sprintf("Cost: %.4f", r.Spend.Cost))
	}
	if r.Context.Source != "" {
		lines = append(lines, "Context: "+github.Code(r.Context.Source))
	}
	if r.Sandbox != "" {
		lines = append(lines, "Sandbox: "+github.Code(r.Sandbox))
	}
	var times []string
	for _, stage := range slices.Sorted(maps.Keys(r.Seconds)) {
		times = append(times, fmt.Sprintf("%s %.1f s", stage, r.Seconds[stage]))
	}
	if len(times) > 0 {
		lines = append(lines, "Time: "+strings.Join(times, ", "))
	}
	return section("Run", bullets(lines))
}

const (
	maxProseBytes = 2000
	maxRows       = 10
)

// prose returns untrusted text as one inert paragraph of bounded size.
func prose(untrusted string) string { return github.Text(text.Clip(untrusted, maxProseBytes)) }

func code(untrusted string) string { return github.Code(text.Line(untrusted, 200)) }

func section(heading string, paragraphs ...string) string {
	body := within(1<<20, paragraphs...)
	if body == "" {
		return ""
	}
	return "## " + heading + "\n\n" + body
}

func folded(summary, body string) string {
	if body == "" {
		return ""
	}
	return "<details>\n<summary>" + summary + "</summary>\n\n" + body + "\n\n</details>"
}

func bullets(lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	return "- " + strings.Join(lines, "\n- ")
}

// each renders the first items of a list, and says how many more there are.
func each[T any](items []T, render func(T) string) (lines []string) {
	for _, item := range items[:min(len(items), maxRows)] {
		lines = append(lines, render(item))
	}
	if len(items) == proof.MaxListed {
		lines = append(lines, "and more")
	} else if len(items) > maxRows {
		lines = append(lines, fmt.Sprintf("and %d more", len(items)-maxRows))
	}
	return lines
}
