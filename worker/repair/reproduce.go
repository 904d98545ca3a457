package repair

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/fixpoint-agent/fixpoint/pkg/failure"
	"github.com/fixpoint-agent/fixpoint/pkg/incident"
	"github.com/fixpoint-agent/fixpoint/worker/project"
	"github.com/fixpoint-agent/fixpoint/worker/proof"
	"github.com/fixpoint-agent/fixpoint/worker/testrun"
)

var (
	testName = regexp.MustCompile(`\b(test_\w+|[tT]est[A-Z]\w+)\b`)
	// noRunner is what is printed when the test command itself is not there.
	noRunner = regexp.MustCompile(`(?m)sh: .*: (command )?not found$|: No module named \w+$|Could not open input file|Missing script: `)
)

// runBaseline runs the base's tests, and refuses to go on if no command can even start.
func (r *run) runBaseline(ctx context.Context) (*testrun.Results, error) {
	baseline, cached, err := r.prover.RunBaseline(ctx)
	if err != nil {
		return nil, err
	}
	started := func(t testrun.Test) bool { return t.Scope != "" || !noRunner.MatchString(t.Message) }
	if len(baseline.Tests) > 0 && !slices.ContainsFunc(baseline.Tests, started) {
		return nil, unfixable{fmt.Errorf("the tests cannot start in the sandbox: give an `image:`, `setup:` or `test:` in %s that works. `%s` said: %s",
			project.ConfigFile, baseline.Tests[0].Name, strings.TrimSpace(baseline.Tests[0].Message))}
	}
	title := "Tests on the base: " + baseline.Counts().String()
	if cached {
		title += " (cached)"
	}
	r.announce(incident.StageReproduce, title, testrun.Describe(baseline.Failing()))
	return baseline, nil
}

// reproduce confirms a reported test failure before any token is spent. For any other incident the
// base's tests go on in the background.
func (r *run) reproduce(ctx context.Context) error {
	incidentText := r.task.Title + "\n" + r.task.Body
	testsAreTheIncident := strings.TrimSpace(incidentText) == ""
	mentioned := testName.FindAllString(incidentText, -1)
	if r.failure.Type != "" {
		r.Report.Failure = &r.failure
	}
	resumed := len(r.Agent.Messages) > 0
	if resumed || (r.repairing() && !testsAreTheIncident && len(r.failure.Tests)+len(mentioned) == 0) {
		return nil
	}
	baseline, err := r.baseline.wait(ctx)
	if err != nil {
		return err
	}
	r.Report.Baseline = new(baseline.Counts())
	named, allKnown := namedTests(baseline, r.failure.Tests, mentioned)
	if testsAreTheIncident {
		named, allKnown = baseline.Failing(), true
	}
	switch {
	case testsAreTheIncident && len(named) == 0:
		r.end(incident.NotReproduced, "No test fails, so there is nothing to fix.")
		return nil
	case !r.repairing():
		r.Report.Reproduction = proof.Reproduction{Failing: baseline.Failing()}.Brief()
		r.end(incident.NotAttempted, r.whyNoRepair())
		return nil
	}
	found, err := r.prover.Reproduce(ctx, named)
	r.Report.Reproduction = found.Brief()
	switch {
	case err != nil:
		return err
	case len(found.Failing) > 0:
		first := testrun.Leaves(found.Failing)[0]
		r.announce(incident.StageReproduce, fmt.Sprintf("Reproduced (%s): %s", failure.Categorize(first.Message), first.Gist()), testrun.Describe(found.Failing))
	case allKnown && len(found.Flaky) > 0:
		r.end(incident.Flaky, "The failure comes and goes with no change to the code: "+testrun.Names(found.Flaky)+".")
	case allKnown && len(found.Passing) > 0:
		r.end(incident.NotReproduced, "The reported tests pass, run after run: "+testrun.Names(found.Passing)+".")
	}
	return nil
}

func (r *run) whyNoRepair() string {
	if r.task.NoRepair {
		return "No repair was asked for."
	}
	return "No model is configured: set LLM_BASE_URL, LLM_API_KEY and LLM_MODEL."
}

// namedTests finds the base's tests that an incident shows failing, or speaks of while they fail.
// allKnown is false if it shows one that the base does not run, such as the reporter's own.
func namedTests(baseline *testrun.Results, shown, mentioned []string) (named []testrun.Test, allKnown bool) {
	unknown := slices.Clone(shown)
	for _, test := range baseline.Tests {
		isShown := test.Status != testrun.Skipped && slices.ContainsFunc(shown, test.NamedBy)
		if isShown {
			unknown = slices.DeleteFunc(unknown, test.NamedBy)
		}
		method := test.Name[strings.LastIndexByte(test.Name, ':')+1:]
		if isShown || (len(shown) == 0 && test.Status.Failing() && slices.Contains(mentioned, method)) {
			named = append(named, test)
		}
	}
	return named, len(unknown) == 0
}
