package testrun_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestRunnersAreFoundInsidePackageScripts(t *testing.T) {
	t.Parallel()
	const test, a, b = "require('node:test')(process.env.NAME || 'one', () => {});", "packages/a/a.test.js > one", "packages/b/b.test.js > one"
	bench := host(t).open(t, files{
		"package.json": `{"workspaces": ["packages/*"], "scripts": {"test": "run-s -l check:*",
			"check:a": "npm test -w @shop/a", "check:b": "yarn --cwd packages/b test", "bare": "node --test"}}`,
		"packages/a/package.json": `{"name": "@shop/a", "scripts": {"test": "pnpm unit", "unit": "node --test"}}`, "packages/a/a.test.js": test,
		"packages/b/package.json": `{"name": "b", "scripts": {"test": "node --test"}}`, "packages/b/b.test.js": test,
		"packages/c/package.json": `{"name": "c"}`,
	}, "")
	both := statuses{a: passed, b: passed}
	for command, want := range map[string]statuses{
		"npm test":                               both,
		`pnpm run "/^check:/"`:                   both,
		"npm run test --workspaces --if-present": both,
		"pnpm -r test":                           both,
		"yarn workspaces foreach -A run test":    both,
		"yarn workspace b test":                  {b: passed},
		"pnpm --filter ./packages/a test":        {a: passed},
		"yarn bare packages/a/a.test.js":         {a: passed},
		"cross-env NAME=two npm run check:b":     {"packages/b/b.test.js > two": passed},
	} {
		assert.Equal(t, want, statusesOf(bench.testedBy(command).run(bench.All())), command)
	}
	assert.True(t, bench.testedBy("npm test").RunsPackageScript("packages/a/package.json", "unit"))
}
