package codegraph_test

import (
	"encoding/json"
	"flag"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/fixpoint-agent/fixpoint/worker/codegraph"
)

func TestSavedPackLoadsAsStatic(t *testing.T) {
	pack := locate(t, newRepo(t, library).open(), renewal)
	saved, err := json.Marshal(pack)
	require.NoError(t, err)
	var fields map[string]any
	require.NoError(t, json.Unmarshal(saved, &fields))
	for _, name := range []string{"failure", "suspected_files", "trace", "impact", "tests", "safe_patch_scope", "source"} {
		assert.NotNil(t, fields[name], name)
	}

	loaded, err := codegraph.LoadPack(string(saved))
	require.NoError(t, err)
	pack.Source = "static"
	assert.Equal(t, pack, loaded)
}

func TestLoadPackSaysWhatIsWrong(t *testing.T) {
	for text, want := range map[string]string{
		"# An issue":                               "not a context pack",
		`{"outcome": "verified"}`:                  "no suspected_files",
		`{"suspected_files": "a.py"}`:              "suspected_files cannot be a JSON string",
		`{"suspected_files": [{"path": "../up"}]}`: `"../up", which is not a path inside`,
	} {
		_, err := codegraph.LoadPack(text)
		assert.ErrorContains(t, err, want)
	}
}

func TestBriefShowsNumberedCodeOnce(t *testing.T) {
	padding := strings.Repeat("def other():\n    pass\n", 100)
	index := newRepo(t, files{"long.py": padding + "def pay():\n    return rates[1]\n" + padding}).open()
	brief, err := index.Brief(t.Context(), locate(t, index, "Crash\n  File \"long.py\", line 202, in pay\nKeyError: 1"), 2000)
	require.NoError(t, err)
	assert.Contains(t, brief, "KeyError: 1")
	assert.Equal(t, 1, strings.Count(brief, "201\tdef pay():\n202\t    return rates[1]\n"))
}

func TestBriefOfAWrittenPackSkipsFilesThatAreGone(t *testing.T) {
	pack, err := codegraph.LoadPack(`{"suspected_files": [{"path": "gone.py"}, {"path": "lib/fines.py", "symbols": [{"line": 900}]}]}`)
	require.NoError(t, err)
	brief, err := newRepo(t, library).open().Brief(t.Context(), pack, 500)
	require.NoError(t, err)
	assert.Contains(t, brief, "1\tdef daily_fine():")
}

func TestAnyReportGivesTheSamePackTwiceAndABriefWithinBudget(t *testing.T) {
	index := newRepo(t, library).open()
	pieces := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{
		"Loan.renew", "lib/fines.py:2", "KeyError: ", "\n", "GET /", "```", "../", "name 'dialy_fine' is not defined", `  File "lib/loans.py", line 999`,
	}))
	require.NoError(t, flag.Set("rapid.seed", "1"))
	rapid.Check(t, func(r *rapid.T) {
		issue := strings.Join(rapid.SliceOf(pieces).Draw(r, "issue"), " ")
		pack := locate(t, index, issue)
		require.Equal(r, pack, locate(t, index, issue))
		tokens := rapid.IntRange(0, 600).Draw(r, "tokens")
		brief, err := index.Brief(t.Context(), pack, tokens)
		require.NoError(r, err)
		assert.LessOrEqual(r, len(brief), 3*tokens)
	})
}

func TestFindSymbol(t *testing.T) {
	r := newRepo(t, library)
	r.commit("Add many", files{"many.py": strings.Repeat("def twin():\n    twin()\n", 2000)})
	index := r.open()
	for name, wants := range map[string][]string{
		"Loan::fine()": {
			"Loan.fine (lib/loans.py:10)", "11\t        return daily_fine()",
			"Called by\n  ShortLoan.close (lib/loans.py:16)", "Calls\n  daily_fine (lib/fines.py:1)\n  Loan.overdue_days",
		},
		"ShortLoan":  {"Extends\n  Loan (lib/loans.py:3)"},
		"Loan":       {"ShortLoan (lib/loans.py:13)", "test_renew (tests/test_loans.py:4)"},
		"dialy_fine": {"No definition", "Did you mean\n  daily_fine (lib/fines.py:1)"},
		"twin":       {"1997 more definitions"},
		" ":          {"Give the name"},
	} {
		answer, err := index.FindSymbol(t.Context(), name)
		require.NoError(t, err)
		assert.LessOrEqual(t, len(answer), 12000)
		for _, want := range wants {
			assert.Contains(t, answer, want)
		}
	}
}
