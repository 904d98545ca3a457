package failure

import (
	"regexp"
	"strings"
)

var failingTests = []*regexp.Regexp{
	regexp.MustCompile(`^(?:\[gw\d+\] (?:\[ *\d+%\] )?)?(?:FAILED|ERROR) (\S+\.py::[^\s\[]+(?:\[.*?\])?)(?: - |$)`), // pytest's summary
	regexp.MustCompile(`^(\S+\.py::[^\s\[]+(?:\[.*\])?) (?:FAILED|ERROR)\b`),                                        // pytest -v
	regexp.MustCompile(`^(?:FAIL|ERROR): (test\w*) \([\w.]+\)`),                                                     // unittest
	regexp.MustCompile(`^--- FAIL: (\S+)`),                                                                          // go test
	regexp.MustCompile(`^not ok(?: \d+)?(?: -)? ([^#]*[^#\s])(?: # time=.*)?$`),                                     // TAP
	regexp.MustCompile(`^[✖✕×] (.+?) \(?[\d.]+ ?m?s\)?$`),                                                           // node:test, Jest, Vitest
	regexp.MustCompile(`^● (.+ › .+)`),                                                                              // Jest
	regexp.MustCompile(`^FAIL +(\S+\.\w+ > .+)`),                                                                    // Vitest
	regexp.MustCompile(`^\d+\) ([\w\\]+::test\w*|[\w\\]+Test::\w+)`),                                                // PHPUnit
}

// failingTest returns the test that a line says has failed, or "".
func failingTest(line string) string {
	if !containsAny(line, testWords) {
		return ""
	}
	for _, pattern := range failingTests {
		if match := pattern.FindStringSubmatch(line); match != nil {
			return strings.Clone(match[1])
		}
	}
	return ""
}
