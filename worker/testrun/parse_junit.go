package testrun

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/joshdk/go-junit"
)

// parseJUnit reads JUnit XML, and lets name fill in what is particular to the runner that wrote it.
func parseJUnit(report []byte, name func(junit.Test, *Test)) (tests []Test) {
	statuses := map[junit.Status]Status{
		junit.StatusPassed: Passed, junit.StatusSkipped: Skipped, junit.StatusFailed: Failed, junit.StatusError: Failed,
	}
	var walk func([]junit.Suite)
	walk = func(suites []junit.Suite) {
		for _, suite := range suites {
			for _, result := range suite.Tests {
				test := Test{ID: strings.TrimPrefix(result.Classname+"::"+result.Name, "::"), Name: result.Name, Status: statuses[result.Status]}
				if problem, ok := result.Error.(junit.Error); ok { //nolint:errorlint // The library never wraps it.
					test.Message = strings.TrimSpace(problem.Message + "\n" + problem.Body)
				}
				name(result, &test)
				tests = append(tests, test)
			}
			walk(suite.Suites)
		}
	}
	suites, _ := junit.Ingest(report) // A report that was cut short holds no results.
	walk(suites)
	return tests
}

func parseAnyJUnit(report []byte) []Test { return parseJUnit(report, func(junit.Test, *Test) {}) }

func parsePytest(report []byte) []Test {
	return parseJUnit(report, func(result junit.Test, test *Test) {
		if result.Classname == "" {
			// A module that failed to load, or skipped itself, is listed under its dotted name.
			test.ID = cmp.Or(result.Properties["file"], result.Name)
			test.Scope = path.Base(strings.ReplaceAll(result.Name, ".", "/")) + ".py"
			test.Key = test.Scope
			if test.Status == Failed {
				test.Status = Broken
			}
			return
		}
		// The file attribute is no use here: for an inherited test it names the base class's file.
		parts := strings.Split(result.Classname, ".")
		classes := len(parts)
		for classes > 1 && strings.IndexFunc(parts[classes-1], unicode.IsUpper) == 0 {
			classes--
		}
		file := strings.Join(parts[:classes], "/") + ".py"
		test.ID = strings.Join(slices.Concat([]string{file}, parts[classes:], []string{result.Name}), "::")
		test.Scope = path.Base(file)
		test.Key, _, _ = strings.Cut(result.Name, "[")
		if result.Status == junit.StatusError {
			test.Status = Errored
		}
	})
}

func parsePHPUnit(report []byte) []Test {
	return parseJUnit(report, func(result junit.Test, test *Test) {
		if class := result.Classname[strings.LastIndexByte(result.Classname, '.')+1:]; class != "" {
			method, _, _ := strings.Cut(result.Name, " ")
			test.Scope, test.Key = class+"::", class+"::"+method
		}
		// The message begins with the test's own name.
		if first, rest, _ := strings.Cut(test.Message, "\n"); strings.Contains(first, test.Key) {
			test.Message = rest
		}
	})
}
