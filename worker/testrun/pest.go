package testrun

import (
	"regexp"
	"strings"
)

// pest also serves Laravel's `artisan test`, which hands its options to Pest or PHPUnit.
var pest = &framework{
	headLength: func(words []word) int {
		if n := programAt(words, "artisan"); n > 0 && n < len(words) && words[n].value == "test" {
			return n + 1
		}
		return programAt(words, "pest")
	},
	arguments: phpunitArguments, keysIn: phpKeys, parse: parsePest, canary: pestCanary,
}

// parsePest selects by file, because a test's name is a sentence that Pest may respell in its report.
func parsePest(report []byte) []Test {
	tests := parsePHPUnit(report)
	for i, test := range tests {
		tests[i].Key = test.Scope
		if first, rest, _ := strings.Cut(test.Message, "\n"); strings.HasSuffix(first, "::"+test.Name) {
			tests[i].Message = rest
		}
	}
	return tests
}

var (
	pestTest = regexp.MustCompile(`(?m)^(it|test|describe)\(`)
	// pestClosed matches a file in which a test added at the end would not run.
	pestClosed = regexp.MustCompile(`\?>|->only\(`)
)

func pestCanary(_ []word, content string) string {
	if !pestTest.MatchString(content) || pestClosed.MatchString(content) {
		return content
	}
	return content + "\ntest('" + Canary + "', function () { expect(1)->toBe(2); });\n"
}
