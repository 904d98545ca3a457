package proof

import (
	"slices"

	"github.com/fixpoint-agent/fixpoint/worker/testrun"
)

func failing(test testrun.Test) bool { return test.Status.Failing() }

func partition(tests []testrun.Test, is func(testrun.Test) bool) (yes, no []testrun.Test) {
	for _, test := range tests {
		if is(test) {
			yes = append(yes, test)
		} else {
			no = append(no, test)
		}
	}
	return yes, no
}

func all(tests []testrun.Test, is func(testrun.Test) bool) bool {
	return len(testrun.Filter(tests, is)) == len(tests)
}

// except returns the tests that are in none of the other lists.
func except(tests []testrun.Test, others ...[]testrun.Test) []testrun.Test {
	drop := map[string]bool{}
	for _, test := range slices.Concat(others...) {
		drop[test.ID] = true
	}
	return testrun.Filter(tests, func(t testrun.Test) bool { return !drop[t.ID] })
}

// passesIn returns a test for whether another run saw a test pass.
func passesIn(results *testrun.Results) func(testrun.Test) bool {
	return func(test testrun.Test) bool { return results.Of(test).Status == testrun.Passed }
}

// failsIn returns a test for whether another run saw a test fail.
func failsIn(results *testrun.Results) func(testrun.Test) bool {
	return func(test testrun.Test) bool { return failing(results.Of(test)) }
}

// asIn returns the tests as another run saw them.
func asIn(results *testrun.Results, tests []testrun.Test) []testrun.Test {
	seen := make([]testrun.Test, len(tests))
	for i, test := range tests {
		seen[i] = results.Of(test)
	}
	return seen
}

func count(tests []testrun.Test) int { return len(testrun.Leaves(tests)) }

// MaxListed bounds the lists of tests that are stored.
const MaxListed = 50

func shortList(tests []testrun.Test) []testrun.Test {
	tests = testrun.Leaves(tests)
	return tests[:min(len(tests), MaxListed)]
}
