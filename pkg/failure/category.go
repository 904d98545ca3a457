package failure

import (
	"regexp"
	"strings"
)

// Category is the kind of a test failure.
type Category string

// The categories.
const (
	UndefinedSymbol Category = "undefined_symbol"
	MissingKey      Category = "missing_key"
	Import          Category = "import"
	Type            Category = "type"
	Syntax          Category = "syntax"
	Assertion       Category = "assertion"
	Timeout         Category = "timeout"
	Environment     Category = "environment"
	Unknown         Category = "unknown"
)

// signs is in order of precedence: runners wrap most failures in words about assertions.
var signs = []struct {
	category Category
	pattern  *regexp.Regexp
}{
	{Timeout, regexp.MustCompile(`test timed out|did not finish within|Timeout >|Maximum execution time`)},
	{Environment, regexp.MustCompile(`\b(ECONNREFUSED|ENOTFOUND|EAI_AGAIN)\b|(?i)connection ?refused|network is unreachable|` +
		`failure in name resolution|could not connect|could not resolve host|no such host|getaddrinfo|` +
		`read-only file system|no space left|ran out of memory|: (command )?not found\n|No module named pytest`)},
	// An assertion's own words may name any other kind.
	{Assertion, regexp.MustCompile(`\A(E +)?AssertionError\b|\AE +(assert |Failed: DID NOT RAISE)`)},
	{Syntax, regexp.MustCompile(`(?m)(Indentation|Tab|Parse)Error|Parse error|syntax error|SyntaxError: (?:[^T]|T[^h])|\.go:\d+:\d+: expected`)},
	{Import, regexp.MustCompile(`ImportError|ModuleNotFoundError|Cannot find (module|package)|does not provide an export|` +
		`no required module provides|is not in std|imported and not used|import cycle|Failed opening required`)},
	{Type, regexp.MustCompile(`'NoneType' object|Call to a member function`)},
	{UndefinedSymbol, regexp.MustCompile(`NameError|ReferenceError|AttributeError|is not a (function|constructor)|\bundefined: |` +
		`undefined \(type|Call to undefined|Undefined (variable|constant|property)|Class "\S+" not found`)},
	{MissingKey, regexp.MustCompile(`KeyError|IndexError|Undefined (array key|index|offset)|index out of range|no such column`)},
	{Type, regexp.MustCompile(`TypeError|cannot use .* as |mismatched types|interface conversion|arguments in call|nil pointer`)},
	{Assertion, regexp.MustCompile(`(?i)assert|\bexpected\b|\bwant\b|\bgot\b|DID NOT RAISE|_test\.go:\d+: `)},
}

// pytestVerdict matches the lines in which pytest says what happened. The rest quotes source code.
var pytestVerdict = regexp.MustCompile(`(?m)^E {2,}.*`)

// Categorize returns the kind of failure that a test's message shows.
func Categorize(message string) Category {
	if lines := pytestVerdict.FindAllString(message, -1); lines != nil {
		message = strings.Join(lines, "\n")
	}
	for _, sign := range signs {
		if sign.pattern.MatchString(message + "\n") {
			return sign.category
		}
	}
	return Unknown
}

var missingName = regexp.MustCompile(strings.Join([]string{
	`cannot import name '(\w+)'`, `No module named '(?:[\w.]+\.)?(\w+)'`, `has no attribute '(\w+)'`, `does not have the attribute '(\w+)'`,
	`name '(\w+)' is not defined`, `unexpected keyword argument '(\w+)'`, `hasattr\(.*, '(\w+)'\)`,
	`(\w+)\)? is not (?:a function|a constructor|defined)`, `does not provide an export named '(\w+)'`, `Named export '(\w+)'`,
	`Cannot find module '(?:[^']*/)?([\w-]+)[\w.]*'`,
	`undefined: (?:\w+\.)?(\w+)`, `(\w+) undefined \(type`, `unknown field (\w+)`,
	`Call to undefined (?:function|method) (?:[\w\\]+(?:::|\\))?(\w+)`, `(?:Class|Undefined constant) "?(?:[\w\\]+(?:::|\\))?(\w+)`,
	`Failed opening required '(?:[^']*/)?([\w-]+)[\w.]*'`,
}, "|"))

// MissingNames lists the functions, classes and modules that a message says do not exist.
func MissingNames(message string) []string {
	var names []string
	for _, groups := range missingName.FindAllStringSubmatch(message, -1) {
		names = appendNew(names, strings.Join(groups[1:], ""))
	}
	return names
}
