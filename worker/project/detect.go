package project

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"
)

// unit is one project: what its files imply, and then what .fixpoint.yml says.
type unit struct {
	links
	dir, image         string
	setup, build, test string
	lints              []string
	// env is what the detected set-up relies on.
	env map[string]string

	language *language
	// scripted says that the repository itself names the test command.
	scripted bool
	// lintsNeedSetup says that only the detected set-up is known to install the lint tools.
	lintsNeedSetup bool
}

// language is one kind of project.
type language struct {
	// manifests is a glob of the files that make their folder a project.
	manifests string
	// loose is a glob that marks a project only in a folder that is already taken for one.
	loose string
	// sources is a glob of the names of its source files.
	sources string
	detect  func(*survey, folder) unit
}

// languages is in order of precedence: a Go, Python or PHP project often has a package.json for its assets.
var languages = []*language{
	{manifests: "go.mod", loose: "go.mod", sources: "*.go", detect: detectGo},
	{
		manifests: "{pyproject.toml,setup.py,pytest.ini,manage.py,requirements.txt}", sources: "*.py", detect: detectPython,
		loose: "{requirements*.txt,conftest.py,tests.py,{,*/,*/*/}{test_*,*_test}.py}",
	},
	{manifests: "{composer.json,phpunit.xml*}", loose: "*.php", sources: "*.php", detect: detectPHP},
	{manifests: "package.json", loose: "{,test/,tests/}*.test.{js,mjs,cjs}", sources: "*.{js,jsx,cjs,mjs,ts,tsx,cts,mts}", detect: detectNode},
}

const foreignNames = `examples?|samples?|demos?|fixtures?|testdata|docs?|documentation|website|templates?|playgrounds?|bench|benchmarks?|` +
	`vendor|vendored|third[_-]?party|node_modules|site-packages|venv|dist|[^/]*[_-](examples|fixtures)`

var (
	// foreign matches the folders whose code belongs to something other than the product.
	foreign = regexp.MustCompile(`(?i)(^|/)(` + foreignNames + `)(/|$)`)
	// aside matches those, and the others in which a manifest makes no project.
	aside = regexp.MustCompile(`(?i)(^|/)([._][^/]+|tests?|e2e|` + foreignNames + `)(/|$)`)
)

// survey finds a repository's projects, and remembers what many of them ask for.
type survey struct {
	root  folder
	units map[string]*unit
	// candidates are the folders that have a manifest and are not set aside.
	candidates     []string
	nodeWorkspaces map[string]nodeWorkspace
	pythonPackages map[string]string
}

func newSurvey(root folder) *survey {
	s := &survey{root: root, units: map[string]*unit{}, nodeWorkspaces: map[string]nodeWorkspace{}}
	dirs := map[string]bool{}
	for _, name := range root.all {
		isManifest := func(l *language) bool { return match(l.manifests, path.Base(name)) }
		if dir := path.Dir(name); slices.ContainsFunc(languages, isManifest) && !aside.MatchString(dir) {
			dirs[dir] = true
		}
	}
	s.candidates = slices.Sorted(maps.Keys(dirs))
	return s
}

// unit returns the project in a folder. Of several languages it takes the first that has tests there.
func (s *survey) unit(dir string) *unit {
	if s.units[dir] != nil {
		return s.units[dir]
	}
	f, best, bestRank := s.root.at(dir), unit{}, 0
	for _, l := range languages {
		declared := f.has(l.manifests)
		if !declared && !f.has(l.loose) {
			continue
		}
		found := l.detect(s, f)
		found.language = l
		rank := 1
		if found.test != "" {
			rank++
		}
		if declared {
			rank += 2
		}
		if found.test != "" && slices.ContainsFunc(f.paths(), found.ownTest(s.candidates, dir)) {
			rank += 2
		}
		if rank > bestRank {
			best, bestRank = found, rank
		}
	}
	best.dir = dir
	best.needs = slices.DeleteFunc(best.needs, func(need string) bool { return need == "" || need == dir })
	s.units[dir] = &best
	return &best
}

// ownTest tells the test files of the project in dir from those of other languages and of the projects inside it.
func (u unit) ownTest(projects []string, dir string) func(name string) bool {
	dirs := map[string]bool{dir: true}
	for _, other := range projects {
		dirs[other] = true
	}
	return func(name string) bool {
		// The cheap question comes first, as a repository may have very many files.
		return (strings.Contains(name, "est") || strings.Contains(name, "spec")) &&
			u.language != nil && match(u.language.sources, path.Base(name)) && holder(dirs, name) == dir &&
			IsTest(name) && !foreign.MatchString(strings.TrimPrefix(name, dir+"/"))
	}
}

// tested returns the folders of the projects whose tests are worth running. With none, the root is the project.
func (s *survey) tested() []string {
	runnable := slices.DeleteFunc(slices.Clone(s.candidates), func(dir string) bool { return s.unit(dir).test == "" })
	if !slices.Contains(s.candidates, ".") && s.root.has("{,test/,tests/}*test*.{py,js,mjs,cjs}") && s.unit(".").test != "" {
		runnable = slices.Insert(runnable, 0, ".") // Tests need no manifest.
	}
	tested := slices.DeleteFunc(slices.Clone(runnable), func(dir string) bool {
		u := s.unit(dir)
		inside := func(other string) bool { return other != dir && (Step{Dir: dir}).Holds(other) }
		if slices.ContainsFunc(runnable, inside) && u.scripted && fansOut(s.root.at(dir)) {
			return true
		}
		hasTests := slices.ContainsFunc(s.root.at(dir).paths(), u.ownTest(runnable, dir))
		return !hasTests && (!u.scripted || slices.ContainsFunc(runnable, inside))
	})
	if len(tested) == 0 {
		return runnable // The first test may be the one that proves a fix.
	}
	return tested
}

// adoptUntested makes each project depend on those inside it that have no tests of their own, as its tests may cover them.
func (s *survey) adoptUntested(tested []string) {
	parents := map[string]bool{}
	for _, dir := range tested {
		parents[dir] = true
	}
	for _, dir := range s.candidates {
		if parent := holder(parents, dir); parent != "" && parent != dir && s.unit(dir).installer != "" &&
			s.unit(dir).language == s.unit(parent).language {
			s.unit(parent).needs = append(s.unit(parent).needs, dir)
		}
	}
}
