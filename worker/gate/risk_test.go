package gate_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/fixpoint-agent/fixpoint/worker/gate"
	"github.com/fixpoint-agent/fixpoint/worker/workspace"
)

func TestRisk(t *testing.T) {
	type patch = workspace.Patch
	manifest := func(after string) patch {
		return patch{{Path: "package.json", Mode: workspace.ModeFile, Before: `{"dependencies": {"a": "1"}}`, After: after}}
	}
	for name, row := range map[string]struct {
		patch  patch
		scope  []string
		level  gate.Level
		reason string
	}{
		"small":                  {patch{lines("a.py", 50)}, []string{"a.py"}, gate.Low, "50 lines changed in 1 file"},
		"tests do not count":     {patch{lines("a.py", 1), lines("tests/test_auth.py", 300)}, []string{"a.py"}, gate.Low, "1 line changed"},
		"more lines":             {patch{lines("a.py", 51)}, nil, gate.Medium, "51 lines"},
		"many lines":             {patch{lines("a.py", 201)}, nil, gate.High, "201 lines"},
		"more files":             {manyFiles(4), nil, gate.Medium, "4 files"},
		"many files":             {manyFiles(7), nil, gate.High, "7 files"},
		"outside the scope":      {patch{lines("b.py", 1)}, []string{"a.py"}, gate.Medium, "outside the expected scope: b.py"},
		"a deleted file":         {patch{{Path: "a.py", BaseMode: workspace.ModeFile}}, nil, gate.Medium, "deleted: a.py"},
		"a sensitive folder":     {patch{lines("db/migrations/1.sql", 1)}, nil, gate.High, "sensitive path"},
		"a sensitive class":      {patch{lines("app/UserAuthController.php", 1)}, nil, gate.High, "sensitive path"},
		"a word that looks so":   {patch{lines("blog/author.py", 1)}, nil, gate.Low, "1 line"},
		"a dependency":           {manifest(`{"dependencies": {"a": "2"}}`), nil, gate.High, "dependencies or toolchain changed: package.json"},
		"a manifest's other key": {manifest(`{"dependencies": {"a": "1"}, "main": "a.js"}`), nil, gate.Low, "1 file"},
		"the toolchain":          {patch{lines(".nvmrc", 1)}, nil, gate.High, "toolchain"},
	} {
		risk := gate.Assess(row.patch, row.scope)
		assert.Equal(t, row.level, risk.Level, name)
		assert.Contains(t, strings.Join(risk.Reasons, "\n"), row.reason, name)
	}
}

func TestAFurtherChangeNeverLowersTheRisk(t *testing.T) {
	change := rapid.Custom(func(t *rapid.T) workspace.Change {
		name := rapid.SampledFrom([]string{"a.py", "b.py", "c.py", "d.py", "auth.py", "go.mod", "test_a.py"}).Draw(t, "name")
		return lines(name, rapid.IntRange(1, 120).Draw(t, "lines"))
	})
	rank := func(patch workspace.Patch) int {
		return slices.Index([]gate.Level{gate.Low, gate.Medium, gate.High}, gate.Assess(patch, []string{"a.py", "b.py"}).Level)
	}
	rapid.Check(t, func(t *rapid.T) {
		patch := rapid.SliceOfNDistinct(change, 1, 7, func(c workspace.Change) string { return c.Path }).Draw(t, "patch")
		require.GreaterOrEqual(t, rank(patch), rank(patch[1:]))
	})
}
