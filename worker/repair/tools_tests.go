package repair

import (
	"cmp"
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/fixpoint-agent/fixpoint/worker/environment"
	"github.com/fixpoint-agent/fixpoint/worker/project"
	"github.com/fixpoint-agent/fixpoint/worker/testrun"
	"github.com/fixpoint-agent/fixpoint/worker/workspace"
)

const maxRelatedFiles = 5

func (r *run) runTests(ctx context.Context, arguments struct{ Target string }) (string, error) {
	target := strings.TrimSuffix(strings.TrimSpace(arguments.Target), "/...")
	name, _, _ := strings.Cut(target, "::")
	files, _, err := r.filesUnder(ctx, name)
	if err != nil {
		return "", err
	}
	if path.Clean(target) == "." {
		target, files = "", nil
	}
	if err := r.cover(ctx, files...); err != nil {
		return "", err
	}
	box, err := r.box.wait(ctx)
	if err != nil {
		return "", err
	}
	// Without the base's results the model could not tell its own failures from old ones.
	baseline, err := r.baseline.wait(ctx)
	if err != nil {
		return "", err
	}
	selection := r.relatedTests(ctx, box)
	if target != "" {
		if selection, err = r.targetTests(ctx, box, baseline, target, files); err != nil {
			return "", err
		}
	}
	results, err := r.prover.Runner.Run(ctx, box, selection)
	if err != nil {
		return "", err
	}
	fresh, _ := r.sortFailures(results, baseline)
	scope := cmp.Or(target, "Related tests only, as some fail")
	if target == "" && len(fresh) == 0 {
		if results, err = r.runTheRest(ctx, box, selection, results); err != nil {
			return "", err
		}
		scope = "All tests"
	}
	if _, err := box.Tree.Revert(ctx); err != nil {
		return "", err
	}
	fresh, old := r.sortFailures(results, baseline)
	answer := scope + ": " + results.Counts().String() + ".\n" + testrun.Describe(fresh)
	if len(old) > 0 && len(fresh) == 0 {
		answer += "These failed before any edit of yours:\n" + testrun.Describe(old)
	} else if len(old) > 0 {
		answer += "\n\nThese also fail, and did before any edit of yours: " + testrun.Names(old)
	}
	return answer, nil
}

// runTheRest returns the results of all tests, running only the suites that were not yet run whole.
func (r *run) runTheRest(ctx context.Context, box *environment.Box, done testrun.Selection, known *testrun.Results) (*testrun.Results, error) {
	rest := r.prover.Runner.All()
	maps.DeleteFunc(rest, func(suite int, _ []string) bool { return done.Whole(suite) })
	results, err := r.prover.Runner.Run(ctx, box, rest)
	if err != nil {
		return nil, err
	}
	whole := testrun.Filter(known.Tests, func(test testrun.Test) bool { return done.Whole(test.Suite) })
	return &testrun.Results{Tests: append(whole, results.Tests...)}, nil
}

// sortFailures parts the failures that are the model's to mend from those that the base has anyway.
func (r *run) sortFailures(results, baseline *testrun.Results) (fresh, old []testrun.Test) {
	reported := testrun.Results{Tests: r.Report.Reproduction.Failing}
	for _, test := range results.Failing() {
		if baseline.Of(test).Status.Failing() && !reported.Of(test).Status.Failing() {
			old = append(old, test)
		} else {
			fresh = append(fresh, test)
		}
	}
	return fresh, old
}

// relatedTests selects the reported tests, the patch's own, and those that cover the code in question.
func (r *run) relatedTests(ctx context.Context, box *environment.Box) testrun.Selection {
	tests, source := r.prover.Split(r.Patch)
	covering := r.Report.Context.Tests
	if index, _ := r.index.peek(); index != nil && len(source) > 0 {
		covering = index.TestsFor(source.Paths())
	}
	files := slices.Concat(tests.Paths(), covering[:min(len(covering), maxRelatedFiles)])
	return r.selectFiles(ctx, box, files).With(r.Report.Reproduction.Failing...)
}

// targetTests selects what a target names. files are those at or under it, if it is a path.
func (r *run) targetTests(ctx context.Context, box *environment.Box, baseline *testrun.Results, target string, files []string) (testrun.Selection, error) {
	if named := testrun.Filter(baseline.Tests, func(t testrun.Test) bool { return t.ID == target || t.Key == target || t.NamedBy(target) }); len(named) > 0 {
		return testrun.Selection{}.With(named...), nil
	}
	if tests := slices.DeleteFunc(slices.Clone(files), func(file string) bool { return !project.IsTest(file) }); len(tests) > 0 {
		files = tests
	} else if len(files) == 0 {
		// It may be the name of a test that the model has just written.
		files = r.Patch.Only(func(c workspace.Change) bool { return project.IsTest(c.Path) && strings.Contains(c.After, target) }).Paths()
	}
	selection := r.selectFiles(ctx, box, files)
	if len(selection) == 0 {
		return nil, workspace.Mistakef("%q is no test, test file or folder with tests; give a path from the repository's root, or no target", target)
	}
	return selection, nil
}

func (r *run) selectFiles(ctx context.Context, box *environment.Box, files []string) testrun.Selection {
	selection := testrun.Selection{}
	for _, name := range files {
		if content, err := box.Tree.ReadFile(ctx, name); err == nil {
			r.prover.Runner.AddFile(selection, name, content)
		}
	}
	return selection
}
