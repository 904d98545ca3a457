package project

import (
	"encoding/json"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// manifests are the files that say what a project depends on and which toolchain it uses.
var manifests = []string{
	"go.mod", "go.sum", "go.work",
	"pyproject.toml", "setup.py", "setup.cfg", "*requirements*.txt", "Pipfile", "Pipfile.lock", "poetry.lock", "uv.lock",
	"package.json", "package-lock.json", "npm-shrinkwrap.json", "yarn.lock", "pnpm-lock.yaml", "pnpm-workspace.yaml", ".npmrc", ".yarnrc.yml",
	"composer.json", "composer.lock", "Cargo.toml", "Cargo.lock", "Gemfile", "Gemfile.lock", "pom.xml", "build.gradle*",
	".python-version", ".nvmrc", ".node-version", ".tool-versions",
}

// IsManifest reports whether a file says what a project depends on or which toolchain it uses.
func IsManifest(name string) bool {
	base := path.Base(name)
	return (path.Base(path.Dir(name)) == "requirements" && path.Ext(name) == ".txt") ||
		slices.ContainsFunc(manifests, func(glob string) bool { return match(glob, base) })
}

var dependencyKey = regexp.MustCompile(`(?i)dependencies$|^(require|require-dev|overrides|resolutions|engines|packageManager|repositories)$`)

// ChangesDependencies reports whether an edit to a file changes what would be installed.
func ChangesDependencies(name, before, after string) bool {
	switch path.Base(name) {
	case "package.json", "composer.json":
		return !reflect.DeepEqual(JSONKeys(before, dependencyKey), JSONKeys(after, dependencyKey))
	case "pyproject.toml":
		return !reflect.DeepEqual(pythonDependencies(before), pythonDependencies(after))
	}
	return IsManifest(name)
}

// pythonDependencies returns the parts of a pyproject.toml that an installer reads, or all of one that does not parse.
func pythonDependencies(content string) any {
	var parts struct {
		Project struct {
			Dependencies, Dynamic any
			Optional              any `toml:"optional-dependencies"`
			Python                any `toml:"requires-python"`
		}
		Groups any `toml:"dependency-groups"`
		Build  any `toml:"build-system"`
		Tool   struct{ Poetry, UV, PDM, Hatch, Setuptools any }
	}
	if toml.Unmarshal([]byte(content), &parts) != nil {
		return content
	}
	return parts
}

// JSONKeys returns the members of a JSON object whose names match.
func JSONKeys(content string, name *regexp.Regexp) map[string]any {
	var object map[string]any
	_ = json.Unmarshal([]byte(strings.TrimPrefix(content, "\ufeff")), &object) // What does not parse has no members.
	matching := map[string]any{}
	for key, value := range object {
		if name.MatchString(key) {
			matching[key] = value
		}
	}
	return matching
}

var testFile = regexp.MustCompile(`(^|/)([Tt]ests?|__tests__|__snapshots__|__mocks__|__fixtures__|testdata|specs?)/|` +
	`(^|/)(test_[^/]*\.py|tests\.py|conftest\.py|tests?(-[^/]*)?\.([cm]?js|php|sh))$|` +
	`(_test\.(go|py)|[._-](test|spec)\.[cm]?[jt]sx?|Test\.php|\.snap|\.golden)$`)

// IsTest reports whether a file is a test, or a helper or fixture of tests, going by its path.
func IsTest(name string) bool { return testFile.MatchString(name) }
