package project

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fixpoint-agent/fixpoint/pkg/text"
)

const (
	pythonManifests = "{pyproject.toml,setup.py,setup.cfg,*requirements*.txt,requirements/*.txt}"
	pythonTooling   = "{pyproject.toml,setup.py,setup.cfg,*requirements*.txt,requirements/*.txt,tox.ini,noxfile.py,Makefile,.github/workflows/*}"
)

var (
	pythonMinor    = regexp.MustCompile(`(?m)^\s*(?:c?python-)?(3\.\d+)`)
	pythonRequires = regexp.MustCompile(`(?m)(?:requires-python|python_requires|^python)\s*=\s*["']?([<>=!~^\d][^"'\n]*)`)
)

func detectPython(s *survey, f folder) unit {
	u := unit{test: pythonTest(f), links: links{needs: s.pythonNeeds(f)}, lintsNeedSetup: true}
	root := pythonInstaller(f)
	var constraint string
	if found := pythonRequires.FindStringSubmatch(root.readAll("{pyproject.toml,setup.py,setup.cfg}")); found != nil {
		constraint = found[1]
	}
	u.image = "python:" + cmp.Or(pinned(root, "{.python-version,runtime.txt}", "python", pythonMinor),
		allowed(constraint, "3.12", "3.13", "3.14", "3.11", "3.10", "3.9", "3.8"))

	if f.has("manage.py") && strings.Contains(f.readAll("*/{settings,settings/*}.py"), "ManifestStaticFilesStorage") {
		// No template renders without the manifest. It may be only production that wants one, and can make it.
		u.build = "python3 manage.py collectstatic --noinput || true"
	}

	var steps []string
	if root.dir != f.dir {
		u.installer = root.dir
	} else {
		steps, u.env = pythonInstall(f, u.needs)
	}
	if strings.Contains(u.test, "pytest") {
		steps = append(steps, "{ python3 -m pytest --version || "+pipInstall+"pytest; }")
	}
	for _, linter := range pythonLinters(f) {
		// Tests matter more than a check, so a linter that cannot be had does not fail set-up.
		steps = append(steps, "{ python3 -m "+linter.name+" --version || "+pipInstall+text.ShellWord(linter.requirement(f))+" || true; }")
		u.lints = append(u.lints, "python3 -m "+linter.name+" "+linter.arguments)
	}
	u.setup = chain(slices.Compact(steps)...)
	return u
}

// pythonInstaller returns the folder that says what to install for f: its uv workspace, or the nearest with a manifest.
func pythonInstaller(f folder) folder {
	for _, above := range f.upwards()[1:] {
		if slices.Contains(uvMembers(above), f.dir) {
			return above
		}
	}
	for _, above := range f.upwards() {
		if above.has(pythonManifests) {
			return above
		}
	}
	return f
}

var (
	callsUnittest = regexp.MustCompile(`-m\s+unittest\b`)
	pytestStyle   = regexp.MustCompile(`(?m)^(async )?def test|^(import|from) pytest|^class Test\w*:`)
)

func pythonTest(f folder) string {
	tooling := f.readAll(pythonTooling)
	configured := f.has("{pytest.ini,pytest.toml,{,*/}conftest.py}") || strings.Contains(tooling, "pytest")
	switch {
	case f.has("manage.py") && !strings.Contains(pythonInstaller(f).readAll(pythonTooling)+f.read("pytest.ini")+tooling, "pytest-django") &&
		!strings.Contains(f.readAll("{pytest.ini,conftest.py}"), "DJANGO_SETTINGS_MODULE"):
		return "python3 manage.py test"
	case configured:
		return "python3 -m pytest"
	}
	// pytest runs unittest's tests too, and finds more of them, so unittest is taken only where it surely fits.
	tests := f.glob("**/test*.py")
	contents := strings.Join(f.readEach(tests), "\n")
	if len(tests) == 0 || pytestStyle.MatchString(contents) || f.has("**/*_test.py") {
		return "python3 -m pytest"
	}
	start := path.Dir(tests[0])
	oneFolder := !slices.ContainsFunc(tests, func(name string) bool { return path.Dir(name) != start })
	switch {
	case oneFolder && !f.has(path.Join(start, "__init__.py")) && strings.Contains(contents, "unittest"):
		return "python3 -m unittest discover -s " + text.ShellWord(start)
	case (oneFolder && !strings.Contains(start, "/") && strings.Contains(contents, "unittest")) ||
		(callsUnittest.MatchString(tooling) && f.has("{test,tests}/__init__.py")):
		return "python3 -m unittest discover"
	}
	return "python3 -m pytest"
}

type pythonLinter struct{ name, arguments string }

// pythonLinters prefers Ruff, because the settings of the tools that it replaced are often left behind.
func pythonLinters(f folder) (linters []pythonLinter) {
	settings := f.readAll("{pyproject.toml,setup.cfg,tox.ini,.pre-commit-config.yaml}")
	says := func(marks ...string) bool {
		return slices.ContainsFunc(marks, func(mark string) bool { return strings.Contains(settings, mark) })
	}
	if f.has("{,.}ruff.toml") || says("[tool.ruff") {
		linters = append(linters, pythonLinter{"ruff", "check --no-fix --no-cache --output-format concise ."})
	} else if f.has(".flake8") || says("[flake8]") {
		linters = append(linters, pythonLinter{"flake8", "."})
	}
	if says("[tool.ruff.format", "id: ruff-format") || strings.Contains(f.readAll("{,.}ruff.toml"), "[format]") {
		linters = append(linters, pythonLinter{"ruff", "format --check --no-cache ."})
	} else if says("[tool.black]", "id: black") {
		linters = append(linters, pythonLinter{"black", "--check ."})
	}
	return linters
}

// requirement names the linter at the version that the repository's pre-commit hooks pin, if they do.
func (l pythonLinter) requirement(f folder) string {
	hook := regexp.MustCompile(`/` + l.name + `(?:-pre-commit(?:-mirror)?)?(?:\.git)?\s+rev: *["']?v?(\d+\.[\d.]+)`)
	if found := hook.FindStringSubmatch(f.read(".pre-commit-config.yaml")); found != nil {
		return l.name + "==" + found[1]
	}
	return l.name
}
