package proof

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/fixpoint-agent/fixpoint/pkg/failure"
	"github.com/fixpoint-agent/fixpoint/worker/testrun"
)

// checkRegressions runs the base's own tests, untouched by the patch, on the patched source.
func (t *trial) checkRegressions(ctx context.Context) error {
	t.Progress(fmt.Sprintf("Running the whole suite on the patch; expect about %s", max(time.Second, t.Baseline.Duration.Round(time.Second))))
	all := t.Runner.All()
	full, err := t.run(ctx, t.source, all)
	if err != nil {
		return err
	}
	t.proof.After = new(full.Counts())

	// A red test of the base's has to pass as the base wrote it.
	mustPass := append(testrun.Filter(t.Baseline.Tests, passesIn(t.Baseline)), testrun.Filter(t.proof.Red, failsIn(t.Baseline))...)
	_, lapsed := partition(mustPass, passesIn(full))
	unknown := except(full.Failing(), t.Baseline.Failing(), lapsed)
	suspects := slices.Concat(unknown, asIn(full, lapsed))
	guilty, err := t.blame(ctx, t.source, all, suspects)
	if err != nil {
		return err
	}
	t.proof.Red = except(t.proof.Red, testrun.Filter(suspects, failsIn(t.Baseline)))
	t.proof.AlreadyFailing = except(full.Failing(), guilty, t.proof.Flaky)

	if reported := except(t.Reported, t.proof.Red); len(reported) > 0 {
		t.fail("Reported tests, as the base has them, still do not pass: "+testrun.Names(reported)+".", asIn(full, reported)...)
		return nil
	}
	rewritten, broken := partition(guilty, t.rewritten)
	if len(broken) > 0 {
		t.fail("The patch breaks tests: "+testrun.Names(broken)+".", broken...)
		t.proof.Gain -= count(broken)
		return nil
	}
	t.weighChanges(rewritten)
	t.weighCoverage(full)
	return nil
}

// rewritten reports whether the patch's version of a test passes, or is gone, where the base's fails.
func (t *trial) rewritten(test testrun.Test) bool {
	status := t.green.Of(test).Status
	if !t.edited.Covers(test) || test.Status == testrun.Skipped {
		return false
	}
	// Gone with either version of the test file means that the source made it vanish.
	return status == testrun.Passed || (status == testrun.Missing && test.Status != testrun.Missing)
}

func (t *trial) weighChanges(rewritten []testrun.Test) {
	removed := except(testrun.Filter(t.became(testrun.Missing), t.edited.Covers), rewritten, t.proof.Flaky)
	t.proof.Changed = slices.Concat(rewritten, removed)
	if len(rewritten) > 0 {
		t.doubt("The patch changes what existing tests expect: %s.", testrun.Names(rewritten))
	}
	if len(removed) > 0 {
		t.doubt("The patch removes or renames existing tests: %s.", testrun.Names(removed))
	}
	if len(t.proof.Red) == 0 && t.proof.Verdict == Verified {
		t.doubt("No test steadily fails without the patch and passes with it.")
	}
}

// weighCoverage doubts a run in which too little could be seen, and notes what could not.
func (t *trial) weighCoverage(full *testrun.Results) {
	for _, test := range full.Tests {
		whole := test.Scope == "" && (test.ExitCodeOnly || test.Status == testrun.Broken)
		switch {
		case whole && failing(test) && test.ExitCodeOnly && t.touched(test):
			t.fail(fmt.Sprintf("The test command `%s` still fails.", test.Name), test)
		case whole && failing(test) && t.touched(test):
			t.doubt("`%s` does not run to its end, with or without the patch.", test.Name)
		case whole && failing(test):
			t.proof.NotChecked = append(t.proof.NotChecked, fmt.Sprintf("`%s` fails as a whole, with or without the patch.", test.ID))
		case whole:
			t.proof.NotChecked = append(t.proof.NotChecked, fmt.Sprintf("Only the exit code of `%s` was seen, so it counts as one test.", test.Name))
		}
	}
	relevant := testrun.Leaves(testrun.Filter(full.Tests, func(test testrun.Test) bool { return test.Status != testrun.Skipped && t.touched(test) }))
	unstarted := testrun.Filter(relevant, func(test testrun.Test) bool {
		return test.Status == testrun.Errored || test.Status == testrun.Broken ||
			(failing(test) && failure.Categorize(test.Message) == failure.Environment)
	})
	if 2*len(unstarted) > len(relevant) {
		t.doubt("%d of %d tests could not start in the sandbox, so most of the suite checked nothing.", len(unstarted), len(relevant))
		last := len(t.proof.Reasons) - 1
		t.proof.Reasons = append(t.proof.Reasons[last:], t.proof.Reasons[:last]...)
	}
}
