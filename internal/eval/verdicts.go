package eval

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/fixpoint-agent/fixpoint/worker/testrun"
)

// verdicts says, under every name that a data set may have for a test, whether all tests of that name passed.
type verdicts struct {
	passed    map[string]bool
	passedIDs []string
}

// projectPrefix is how an id starts in a project below the root.
var projectPrefix = regexp.MustCompile(`^([\w./-]+): `)

// unittestID matches the end of an id that unittest, and so Django, prints as "test_x (module.Class)".
var unittestID = regexp.MustCompile(`([\w./]+?)(?:\.py)?::(\w+)::(\w+)$`)

func verdictsOf(results *testrun.Results) verdicts {
	v := verdicts{passed: map[string]bool{}}
	for _, test := range results.Tests {
		fromRoot := projectPrefix.ReplaceAllString(test.ID, "$1/")
		// SWE-bench cuts pytest's ids at the first space.
		cut, _, _ := strings.Cut(fromRoot, " ")
		names := []string{test.ID, test.Name, fromRoot, cut}
		if parts := unittestID.FindStringSubmatch(test.ID); parts != nil {
			for module := strings.ReplaceAll(parts[1], "/", "."); module != ""; _, module, _ = strings.Cut(module, ".") {
				names = append(names, fmt.Sprintf("%s (%s.%s)", parts[3], module, parts[2]))
			}
		}
		for _, name := range names {
			others, seen := v.passed[name]
			v.passed[name] = test.Status == testrun.Passed && (others || !seen)
		}
		if test.Status == testrun.Passed {
			v.passedIDs = append(v.passedIDs, test.ID)
		}
	}
	return v
}

func (v verdicts) lacks(name string) bool {
	_, seen := v.passed[name]
	return !seen
}

// split parts names into those that passed and the others.
func (v verdicts) split(names []string) (passing, others []string) {
	for _, name := range names {
		if v.passed[name] {
			passing = append(passing, name)
		} else {
			others = append(others, name)
		}
	}
	return passing, others
}

func list(names []string) string {
	const shown = 3
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}
