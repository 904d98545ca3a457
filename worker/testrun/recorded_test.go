package testrun_test

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fixpoint-agent/fixpoint/worker/repair/repairtest"
	"github.com/fixpoint-agent/fixpoint/worker/testrun"
)

// player stands in for a runner that is not installed. It notes its arguments, and puts where they
// say the report that the real one wrote for the tests in testdata.
const player = `const fs = require('fs');
let line = process.argv.slice(3).join(' ').replace(/fixpoint=(\w+)/, (_, hex) => decodeURIComponent(Buffer.from(hex, 'hex')));
fs.writeFileSync('arguments', line);
fs.copyFileSync('reports/' + process.argv[2], line.match(/\/fixpoint\/scratch\/report-[\w-]+/)[0]);
process.exit(1);
`

func recorded(t *testing.T, script, report string) *bench {
	t.Helper()
	repo := repairtest.FilesOf(t, os.DirFS("testdata"))
	repo["player.js"] = player
	repo["package.json"] = `{"scripts": {"test": "` + script + `"}}`
	var functions string
	for _, runner := range []string{"jest", "vitest", "mocha", "pest"} {
		functions += runner + `() { node player.js ` + report + ` "$@"; }; `
	}
	return host(t).open(t, repo, functions+"npm test")
}

func (b *bench) arguments() string {
	b.t.Helper()
	line, err := b.box.Tree.ReadFile(b.t.Context(), "arguments")
	require.NoError(b.t, err)
	return line
}

const cart, other, unloadedSpec = "test/cart.test.js > cart > ", "test/other.test.js > other", "test/unloaded.test.js"

var specs = statuses{cart + "adds": passed, cart + "totals": failed, cart + "later": skipped, other: passed, unloadedSpec: broken}

func TestJestVitestAndMocha(t *testing.T) {
	t.Parallel()
	for _, row := range []struct{ script, report, selects string }{
		{"jest --watchAll --bail 1 -c jest.json", "jest-29.json", `^/workspace/test/other\\.test\\.js --passWithNoTests -c jest.json --json`},
		{"jest src --bail", "jest-29.json", `^src --json`},
		{"vitest watch --reporter verbose --globals", "vitest-3.json", `^run /workspace/test/other.test.js --passWithNoTests --globals --reporter=dot`},
		{"mocha -R spec --bail --ui bdd test/", "mocha-10.jsonl", `^--ui bdd test/ --reporter \S+ --reporter-options only=/workspace/test/other.test.js&`},
	} {
		t.Run(row.script, func(t *testing.T) {
			t.Parallel()
			b := recorded(t, row.script, row.report)
			all := b.run(b.All())
			assert.Equal(t, specs, statusesOf(all))
			assert.Contains(t, find(all, cart+"totals").Message, "12")
			assert.Contains(t, find(all, unloadedSpec).Gist(), "./absent")
			b.only(all, other)
			assert.Regexp(t, row.selects, b.arguments())

			helper := testrun.Selection{}
			b.AddFile(helper, "test/shared.js", "module.exports = () => {\n  it('shared', () => {});\n};")
			assert.True(t, helper.Whole(0))
			assert.Contains(t, b.Sabotage(find(all, other), "test/other.test.js", "it('other', () => {});"), testrun.Canary)
		})
	}
}

func TestPest(t *testing.T) {
	t.Parallel()
	b := recorded(t, "pest --stop-on-failure", "pest-1.xml")
	all := b.run(b.All())
	assert.Equal(t, testrun.Counts{Passed: 4, Failed: 1, Skipped: 1}, all.Counts())
	assert.Equal(t, "it totals: with tax", all.Failing()[0].Name)
	assert.Contains(t, all.Failing()[0].Gist(), "10 is identical to 12")
	b.only(all, all.Failing()[0].ID)
	assert.Regexp(t, `--filter /CartTest::/$`, b.arguments())
}
