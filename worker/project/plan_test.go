package project_test

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fixpoint-agent/fixpoint/worker/project"
)

type files map[string]string

func (f files) Paths() []string { return slices.Collect(maps.Keys(f)) }

func (f files) ReadFile(_ context.Context, name string) (string, error) {
	if content, ok := f[name]; ok {
		return content, nil
	}
	return "", fs.ErrNotExist
}

func (f files) with(more files) files {
	all := maps.Clone(f)
	maps.Copy(all, more)
	return all
}

func load(t testing.TB, f files) project.Plan {
	t.Helper()
	plan, err := project.Load(t.Context(), f, project.Overrides{})
	require.NoError(t, err)
	return plan
}

func each(steps []project.Step, part func(project.Step) string) (parts []string) {
	for _, step := range steps {
		parts = append(parts, part(step))
	}
	return parts
}

func dirs(steps []project.Step) []string {
	return each(steps, func(s project.Step) string { return s.Dir })
}
func images(steps []project.Step) []string {
	return each(steps, func(s project.Step) string { return s.Image })
}
func commands(steps []project.Step) []string { return each(steps, project.Step.String) }

var mixed = files{
	"api/go.mod": "module api\ngo 1.24.2", "api/a_test.go": "",
	"web/package.json":      `{"scripts": {"test": "jest", "lint": "eslint ."}, "devDependencies": {"jest": "29"}}`,
	"jobs/requirements.txt": "pytest", "jobs/tests/test_a.py": "",
	"tools/go.mod": "module tools", "README.md": "",
	"examples/one/go.mod": "module one", "examples/one/a_test.go": "",
	"docs/package.json":              `{"scripts": {"test": "x"}}`,
	"api/testdata/m/go.mod":          "module m",
	"web/test/fixtures/package.json": `{"scripts": {"test": "x"}}`,
	"third_party/lib/setup.py":       "", "third_party/lib/test_lib.py": "",
}

func TestFindsTheProjectsOfAMonorepo(t *testing.T) {
	plan := load(t, mixed)
	assert.Equal(t, []string{"(cd api && go test ./...)", "(cd jobs && python3 -m pytest)", "(cd web && npm test)"}, commands(plan.Tests))
	assert.Equal(t, []string{"golang:1.24", "python:3.12", "node:22"}, images(plan.Tests))
	assert.Equal(t, images(plan.Tests), images(plan.Setups))
	assert.False(t, plan.CustomSetup)
}

func TestAnImageComesFromTheFileThenTheOperatorThenDetection(t *testing.T) {
	listed := "projects: [{path: api, image: own}, {path: web}]\n"
	for config, want := range map[string][]string{listed: {"own", "operator"}, listed + "image: shared": {"own", "shared"}} {
		plan, err := project.Load(t.Context(), mixed.with(files{project.ConfigFile: config}), project.Overrides{Image: "operator"})
		require.NoError(t, err)
		for _, steps := range [][]project.Step{plan.Setups, plan.Tests, plan.Lints} {
			assert.Equal(t, want, images(steps))
		}
	}
}

func TestAWorkspaceIsInstalledInItsMembersImage(t *testing.T) {
	plan := load(t, workspace.with(files{project.ConfigFile: "projects: [{path: apps/shop, image: own}]"}))
	assert.Equal(t, []string{"own", "own", "own", "own"}, images(slices.Concat(plan.Setups, plan.Builds, plan.Tests)))
}

func TestCommandsForTheWholeRepositoryReplaceDetectedOnes(t *testing.T) {
	plan := load(t, mixed.with(files{project.ConfigFile: "image: all\nsetup: make deps\nbuild: make\nlint: make lint\ntest: make test"}))
	all := slices.Concat(plan.Setups, plan.Builds, plan.Lints, plan.Tests)
	assert.Equal(t, []string{"make deps", "make", "make lint", "make test"}, commands(all))
	assert.Equal(t, []string{"all", "all", "all", "all"}, images(all))
	assert.True(t, plan.CustomSetup)

	plan = load(t, mixed.with(files{project.ConfigFile: "setup: ''\nlint: ''"}))
	assert.Empty(t, slices.Concat(plan.Setups, plan.Lints))
	assert.Len(t, plan.Tests, 3)
}

func TestAGivenTestCommandKeepsTheDetectedSetUp(t *testing.T) {
	plan, err := project.Load(t.Context(), mixed, project.Overrides{Test: "make check"})
	require.NoError(t, err)
	plan = plan.Only(plan.Affected([]string{"api/a.go"}))
	assert.Equal(t, []string{"make check"}, commands(plan.Tests))
	assert.Equal(t, []string{"api", "jobs", "web"}, dirs(plan.Setups))
}

func TestSaysWhatIsMissing(t *testing.T) {
	for want, repository := range map[string]files{
		"give the command as `test:`": {"main.c": "", "package.json": `{"scripts": {"test": "echo \"Error: no test specified\" && exit 1"}}`},
		"did you mean `jobs`?":        mixed.with(files{project.ConfigFile: "projects: [{path: job}]"}),
		"names the project gone":      mixed.with(files{project.ConfigFile: "projects: [{path: api, depends_on: [gone]}]"}),
	} {
		_, err := project.Load(t.Context(), repository, project.Overrides{})
		assert.ErrorContains(t, err, want)
	}
}

var workspace = files{
	"package.json":        `{"scripts": {"test": "turbo run test"}, "devDependencies": {"turbo": "2"}}`,
	"pnpm-workspace.yaml": "packages: ['packages/*', 'apps/*', 'examples/*']", "turbo.json": "{}",
	"packages/core/package.json": `{"name": "core", "main": "dist/index.js", "scripts": {"build": "tsc", "test": "vitest"}}`,
	"packages/ui/package.json":   `{"name": "ui", "exports": {".": "./dist/ui.js"}, "scripts": {"build": "tsc"}, "dependencies": {"core": "workspace:*"}}`,
	"apps/shop/package.json":     `{"name": "shop", "scripts": {"build": "vite build", "test": "vitest"}, "dependencies": {"ui": "^1"}}`,
	"apps/blog/package.json":     `{"name": "blog", "scripts": {"test": "vitest"}}`,
	"examples/a/package.json":    `{"name": "a", "scripts": {"test": "vitest"}, "dependencies": {"core": "*"}}`,
}

func TestAffected(t *testing.T) {
	goWork := files{
		"go.work": "go 1.25\nuse (\n./a\n./b\n./c\n)", "a/go.mod": "module x.test/one", "a/a_test.go": "",
		"b/go.mod": "module x.test/two", "b/b_test.go": `import "x.test/one"`, "c/go.mod": "module x.test/three", "c/c_test.go": "",
		"d/go.mod": "module x.test/four\nreplace x.test/two => ../b", "d/d_test.go": "",
	}
	python := files{
		"lib/pyproject.toml": "[project]\nname = 'our_lib'", "lib/test_a.py": "", "other/setup.py": "", "other/test_a.py": "",
		"named/pyproject.toml": "[project]\nname = 'n'\ndependencies = ['Our-Lib>=1']", "named/test_a.py": "",
		"path/requirements.txt": "-e ../lib", "path/test_a.py": "",
	}
	declared := mixed.with(files{"schema/a.proto": "", project.ConfigFile: "projects: [{path: api, depends_on: [schema]}, {path: jobs}, {path: web, depends_on: [api/]}]"})
	for _, c := range []struct {
		in   files
		path string
		want []string
	}{
		{mixed, "web/new/file.js", []string{"web"}},
		{mixed, "README.md", []string{"api", "jobs", "web"}},
		{workspace, "packages/core/a.ts", []string{"apps/shop", "packages/core"}},
		{workspace, "packages/ui/a.ts", []string{"apps/shop"}},
		{workspace, "pnpm-lock.yaml", []string{"apps/blog", "apps/shop", "packages/core"}},
		{goWork, "a/a.go", []string{"a", "b", "d"}},
		{goWork, "c/c.go", []string{"c"}},
		{python, "lib/a.py", []string{"lib", "named", "path"}},
		{declared, "schema/a.proto", []string{"api", "web"}},
	} {
		assert.Equal(t, c.want, load(t, c.in).Affected([]string{c.path}), c.path)
	}
	assert.Contains(t, commands(load(t, goWork).Tests), "(cd d && GOWORK=off go test ./...)")
	assert.Contains(t, load(t, python).Only([]string{"named"}).Setups[1].Command, "--editable ./../lib")
}

func TestARootScriptTestsTheMembersThatHaveNone(t *testing.T) {
	plan := load(t, files{
		"package.json":   `{"workspaces": ["a"], "scripts": {"test": "vitest"}}`,
		"a/package.json": `{"name": "a", "devDependencies": {"vitest": "3"}}`, "a/a.test.js": "",
	})
	assert.Equal(t, []string{"npm test"}, commands(plan.Only(plan.Affected([]string{"a/a.js"})).Tests))
}

func TestOnlyKeepsWhatTheProjectsNeed(t *testing.T) {
	plan := load(t, workspace)
	assert.Equal(t, "true", plan.Env["TURBO_FORCE"])

	only := plan.Only([]string{"packages/core", "apps/shop"})
	assert.Equal(t, []string{"packages/core", "apps/shop"}, dirs(only.Tests))
	assert.Equal(t, []string{"."}, dirs(only.Setups))
	assert.Equal(t, []string{"(cd packages/core && pnpm run build)", "(cd packages/ui && pnpm run build)"}, commands(only.Builds))
	assert.Empty(t, plan.Only([]string{"apps/blog"}).Builds)
	assert.Len(t, plan.Tests, 3, "the whole plan is left as it was")

	assert.Equal(t, []string{"web"}, dirs(load(t, mixed).Only([]string{"web"}).Setups))
	assert.Equal(t, []string{"make"}, commands(load(t, mixed.with(files{project.ConfigFile: "setup: make"})).Only([]string{"web"}).Setups))
}

func BenchmarkLoad150000Files(b *testing.B) {
	large := files{}
	for i := range 150_000 {
		large[fmt.Sprintf("services/s%d/pkg%d/f%d.py", i%100, i%977, i)] = ""
		large[fmt.Sprintf("services/s%d/requirements.txt", i%100)] = "pytest"
		large[fmt.Sprintf("services/s%d/tests/test_a.py", i%100)] = ""
	}
	for b.Loop() {
		require.Len(b, load(b, large).Tests, 100)
	}
}
