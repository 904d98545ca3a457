package project

import (
	"encoding/json"
	"regexp"
	"strings"
)

// language is what a kind of project needs when .fixpoint.yml does not say.
type language struct {
	image string
	// markers are globs, any of which makes a folder a project of this kind.
	markers []string
	// commands returns the set-up and test commands; either may be empty.
	commands func(folder) (setup, test string)
}

// languages is in order of precedence: a Go or Python project often has a package.json for its assets.
var languages = []language{
	{image: "golang:1", markers: []string{"go.mod"}, commands: goCommands},
	{
		image:    "python:3.12",
		markers:  []string{"pyproject.toml", "setup.py", "pytest.ini", "requirements*.txt", "conftest.py", "{,test/,tests/}{test_*,*_test}.py"},
		commands: pythonCommands,
	},
	{image: "composer:2", markers: []string{"composer.json", "phpunit.xml*", "*.php"}, commands: phpCommands},
	{image: "node:22", markers: []string{"package.json"}, commands: nodeCommands},
}

func goCommands(folder) (setup, test string) {
	// Compiling the tests warms the build cache. A base that does not compile may be the very bug.
	return "go mod download && { go test -exec=true ./... || true; }", "go test ./..."
}

var (
	pythonPackage = regexp.MustCompile(`(?m)^\[(project|build-system)\]`)
	testExtra     = regexp.MustCompile(`(?m)^\s*["']?(tests?|testing)["']?\s*[=:]\s*\[`)
)

func pythonCommands(f folder) (setup, test string) {
	const install = "python3 -m pip install --quiet "
	var steps []string
	for _, name := range []string{"requirements.txt", "requirements-dev.txt", "requirements-test.txt"} {
		if f.has(name) {
			steps = append(steps, install+"-r "+name)
		}
	}
	if manifest := f.read("pyproject.toml"); f.has("setup.py") || pythonPackage.MatchString(manifest) {
		// Editable, so that the tests import the patched source and not a copy of the base.
		target := "."
		if extra := testExtra.FindStringSubmatch(manifest + f.read("setup.py")); extra != nil {
			target = "'.[" + extra[1] + "]'"
		}
		steps = append(steps, install+"--editable "+target)
	}
	steps = append(steps, "{ python3 -m pytest --version || "+install+"pytest; }")
	return strings.Join(steps, " && "), "python3 -m pytest"
}

func nodeCommands(f folder) (setup, test string) {
	var manifest struct{ Scripts, Dependencies, DevDependencies map[string]any }
	_ = json.Unmarshal([]byte(f.read("package.json")), &manifest) // npm reports a broken manifest better.
	if manifest.Scripts["test"] != nil {
		test = "npm test"
	}
	switch {
	case len(manifest.Dependencies)+len(manifest.DevDependencies) == 0:
		return "", test
	case f.has("package-lock.json"):
		return "npm ci --no-audit --no-fund", test
	}
	return "npm install --no-audit --no-fund --no-package-lock", test
}

func phpCommands(f folder) (setup, test string) {
	switch {
	case f.has("composer.json") && f.has("phpunit.xml*"):
		return "composer install --no-interaction", "vendor/bin/phpunit"
	case f.has("composer.json"):
		return "composer install --no-interaction", ""
	case f.has("phpunit.xml*"):
		return "", "phpunit"
	}
	return "", ""
}
