package testrun

import (
	"path"
	"regexp"
	"strings"
)

// Canary is the name under which a sabotaged script reports its failure.
const Canary = "fixpoint canary"

// canaryTAP is source text for a string that is read as TAP whatever else the script prints.
const canaryTAP = `\nTAP version 13\nnot ok - ` + Canary

// nodeCanary fails its file, unless one of the assertions has lost its teeth.
const nodeCanary = `
;import('node:assert').then(({ default: assert }) => {
  const checks = { ok: [0], equal: [1, 2], strictEqual: [1, 2], deepEqual: [1, 2], deepStrictEqual: [1, 2], match: ['a', /b/], throws: [() => {}] };
  const bites = (kind, name) => { try { kind[name](...checks[name]); } catch { return true; } };
  if (Object.keys(checks).every((name) => bites(assert, name) && bites(assert.strict, name))) process.exitCode = 1;
});
`

// notOnlyTests matches a Node file that sets its own exit code, or that is a helper of other files.
var notOnlyTests = regexp.MustCompile(`(?m)process\.exit|\bexports\b|^export `)

// Sabotage returns one of a test's files, changed so that the test or its file has to fail.
// Where it sees no sure way to do that, it returns the content as it was.
func (r *Runner) Sabotage(test Test, name, content string) string {
	if s := r.suites[test.Suite]; len(s.calls) == 0 {
		// In a longer command, one script's failure need not count.
		if len(s.scripts) != 1 || len(simpleCommands(s.script, ".")) != 1 {
			return content
		}
		return sabotageScript(path.Ext(name), content)
	}
	for _, c := range r.suites[test.Suite].calls {
		if c.framework.canary != nil && len(c.framework.keysIn(name, content)) > 0 && !strings.Contains(content, "node:test") {
			return c.framework.canary(c.args, content)
		}
	}
	function := regexp.QuoteMeta(test.Key[strings.LastIndexByte(test.Key, ':')+1:])
	begin := func(opening, statement string) string {
		return regexp.MustCompile(opening).ReplaceAllString(content, "${0}"+statement)
	}
	switch path.Ext(name) {
	case ".py":
		statement := "assert 1 == 2"
		if strings.Contains(content, ".assertEqual(") {
			statement = `__import__("unittest").TestCase().assertEqual(1, 2)`
		}
		return begin(`\bdef `+function+`\([^()]*\)[^:\n]*:\s*\n([ \t]+)`, statement+"\n${1}")
	case ".go":
		return begin(`(?m)^func `+function+`\([^()]*\) \{`, `panic("`+Canary+`");`)
	case ".php":
		return begin(`\bfunction `+function+`\([^()]*\)[^{;]*\{`, `\PHPUnit\Framework\Assert::assertSame(1, 2);`)
	}
	if r.suites[test.Suite].countCalls(nodeTest) == 0 || notOnlyTests.MatchString(content) {
		return content
	}
	return content + nodeCanary
}

var (
	scriptCanaries = map[string]string{
		".py":  `print("` + canaryTAP + `"); raise SystemExit(1)`,
		".php": `echo "` + canaryTAP + `\n"; exit(1);`,
		".js":  `;console.log("` + canaryTAP + `"); process.exit(1);`,
	}
	exitsWell = regexp.MustCompile(`\b(exit|die|quit)\s*(\(\s*0?\s*\)|;)`)
	statement = regexp.MustCompile(`(?m)^[A-Za-z_$].*`)
	continues = regexp.MustCompile(`^(else|elif|elseif|except|catch|finally|end\w+)\b`)
	// closesText shows that what looked like a statement may be inside a string or a comment.
	closesText = regexp.MustCompile("\"\"\"|'''|`|\\*/")
)

// sabotageScript makes a script fail as late as it is sure to get: after a closing assertion, or else
// before the last statement, which may be the one that ends it.
func sabotageScript(extension, content string) string {
	canary := scriptCanaries[strings.NewReplacer(".mjs", ".js", ".cjs", ".js").Replace(extension)]
	if canary == "" || strings.Contains(content, "<<<") || strings.Contains(content, "?>") {
		return content
	}
	end, last := len(content), -1
	if exit := exitsWell.FindStringIndex(content); exit != nil {
		end = exit[1]
	}
	for _, at := range statement.FindAllStringIndex(content[:end], -1) {
		if !continues.MatchString(content[at[0]:]) {
			last = at[0]
		}
	}
	if last < 0 {
		return content
	}
	switch tail := content[last:]; {
	case closesText.MatchString(tail) || strings.Count(tail, "{") != strings.Count(tail, "}"):
		return content
	case end == len(content) && strings.HasPrefix(tail, "assert"):
		return content + "\n" + canary + "\n"
	default:
		return content[:last] + canary + "\n" + tail
	}
}
