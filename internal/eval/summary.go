package eval

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/fixpoint-agent/fixpoint/pkg/incident"
	"github.com/fixpoint-agent/fixpoint/pkg/text"
)

// Result is how one instance ended.
type Result struct {
	ID      string           `json:"instance_id"`
	Outcome incident.Outcome `json:"outcome"`
	Reason  string           `json:"reason"`
	Grade   Grade            `json:"grade,omitempty"`
	// Why explains a grade other than Resolved.
	Why   string         `json:"why,omitempty"`
	Spend incident.Spend `json:"spend"`
	// Seconds is the time of the repair, without the grading.
	Seconds  float64 `json:"seconds"`
	Scripted bool    `json:"scripted"`
}

func (r Result) String() string {
	line := fmt.Sprintf("%s: %s", r.ID, strings.TrimSuffix(string(r.Outcome)+", "+string(r.Grade), ", "))
	if r.Scripted {
		line += ", scripted"
	}
	line += fmt.Sprintf(" (%s, %d tokens, %.0f s)", text.Count(r.Spend.Steps, "step"), r.Spend.Tokens(), r.Seconds)
	switch {
	case r.Outcome == incident.Error:
		line += " " + text.Line(r.Reason, 300)
	case r.Grade == Ungraded:
		line += " " + text.Line(r.Why, 300)
	}
	return line
}

// Summary adds up the results.
type Summary struct {
	Model     string                   `json:"model"`
	Instances int                      `json:"instances"`
	Outcomes  map[incident.Outcome]int `json:"outcomes"`
	Spend     incident.Spend           `json:"spend"`
	Seconds   float64                  `json:"seconds"`
	// Scripted says that some replies came from a file. There are then no rates.
	Scripted bool `json:"scripted"`
	// Resolved is out of the finished instances with hidden tests. An error counts as unresolved.
	Resolved *Rate `json:"resolved,omitempty"`
	// VerifiedRight is how many of the graded patches that Fixpoint called verified are resolved.
	VerifiedRight *Rate    `json:"verified_right,omitempty"`
	Ungraded      int      `json:"ungraded"`
	Results       []Result `json:"results"`
}

// Rate is a count out of a total.
type Rate struct {
	Count int `json:"count"`
	Of    int `json:"of"`
}

// plus counts one more case. A rate is nil until it has one.
func (r *Rate) plus(success bool) *Rate {
	if r == nil {
		r = &Rate{}
	}
	if r.Of++; success {
		r.Count++
	}
	return r
}

func (r *Rate) String() string {
	return fmt.Sprintf("%d of %d (%.1f%%)", r.Count, r.Of, 100*float64(r.Count)/float64(r.Of))
}

func summarise(model string, instances []Instance, results []Result) Summary {
	s := Summary{Model: model, Instances: len(instances), Outcomes: map[incident.Outcome]int{}, Results: []Result{}}
	for i, result := range results {
		if result.Outcome == "" {
			continue
		}
		s.Outcomes[result.Outcome]++
		s.Results, s.Spend, s.Seconds, s.Scripted = append(s.Results, result), s.Spend.Plus(result.Spend), s.Seconds+result.Seconds, s.Scripted || result.Scripted
		if result.Grade == Ungraded {
			s.Ungraded++
		} else if len(instances[i].FailToPass) > 0 {
			s.Resolved = s.Resolved.plus(result.Grade == Resolved)
			if result.Outcome == incident.Verified {
				s.VerifiedRight = s.VerifiedRight.plus(result.Grade == Resolved)
			}
		}
	}
	if s.Scripted {
		s.Resolved, s.VerifiedRight = nil, nil
	}
	return s
}

func (s Summary) String() string {
	var out strings.Builder
	line := func(label, format string, args ...any) {
		fmt.Fprintf(&out, "%-12s %s\n", label, fmt.Sprintf(format, args...))
	}
	line("model", "%s", s.Model)
	line("finished", "%d of %d", len(s.Results), s.Instances)
	if len(s.Results) == 0 {
		return out.String()
	}
	var outcomes []string
	for _, outcome := range slices.Sorted(maps.Keys(s.Outcomes)) {
		outcomes = append(outcomes, fmt.Sprintf("%d %s", s.Outcomes[outcome], outcome))
	}
	line("outcomes", "%s", strings.Join(outcomes, ", "))
	if s.Scripted {
		line("resolved", "no rate: the replies were SCRIPTED, so this checks Fixpoint and says nothing about a model")
	}
	if s.Resolved != nil {
		line("resolved", "%v, by the hidden tests", s.Resolved)
	}
	if s.VerifiedRight != nil {
		line("verified", "right in %v", s.VerifiedRight)
	}
	if s.Ungraded > 0 {
		line("ungraded", "%d, left out of the rates: their hidden tests do not behave as stated here", s.Ungraded)
	}
	each := func(total float64) float64 { return total / float64(len(s.Results)) }
	line("steps", "%d, %.1f each", s.Spend.Steps, each(float64(s.Spend.Steps)))
	line("tokens", "%d in, of which %d cached; %d out", s.Spend.InputTokens, s.Spend.CachedTokens, s.Spend.OutputTokens)
	if s.Spend.Cost > 0 {
		line("cost", "%.4f, %.4f each", s.Spend.Cost, each(s.Spend.Cost))
	}
	line("time", "%.0f s, %.0f s each", s.Seconds, each(s.Seconds))
	return out.String()
}
