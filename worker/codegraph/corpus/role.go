package corpus

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/fixpoint-agent/fixpoint/worker/codegraph/syntax"
)

// Role is what a file is to the index.
type Role uint8

// The roles.
const (
	Ignored Role = iota // prose, data, or code that nobody here edits
	Source
	Test    // holds tests
	Support // lies among the tests: a fixture or a helper
)

var (
	// textOnly are the extensions of code, templates and settings that have no grammar here.
	textOnly = strings.Fields(`.c .h .cc .cpp .cxx .hpp .m .mm .cs .fs .java .kt .kts .scala .groovy .clj .rb .erb .rs .swift
		.dart .ex .exs .erl .hs .ml .lua .pl .pm .r .R .jl .zig .nim .pyx .sh .bash .ps1 .sql .graphql .proto .tf
		.vue .svelte .astro .html .twig .jinja .j2 .tmpl .tpl .hbs .ejs .css .scss .less .yml .yaml .toml .ini .cfg`)

	foreignFolders = strings.Fields(`node_modules bower_components vendor vendored _vendor third_party thirdparty
		site-packages .venv venv dist .next .yarn __generated__ __snapshots__`)
	generatedEndings = strings.Fields(`.min.js .min.css -min.js .bundle.js .pb.go .pb.gw.go _pb2.py _pb2_grpc.py _pb.js
		.generated.ts _gen.go -lock.yaml`)
	generatedMark = regexp.MustCompile(`(?im)^\W*(?:code generated .*do not edit|@generated\b|(?:this file (?:is|was) )?auto-?generated\b.*do not (?:edit|modify))`)

	testFolders  = strings.Fields(`tests Tests __tests__ __mocks__ testdata spec e2e cypress`)
	testSuffixes = strings.Fields(`_test _tests _spec .test .spec .cy Test Tests`)
)

func roleOf(file string) Role {
	folders := strings.Split(path.Dir(file), "/")
	extension := path.Ext(file)
	name := strings.TrimSuffix(path.Base(file), extension)
	inside := func(names []string) bool {
		return slices.ContainsFunc(folders, func(folder string) bool { return slices.Contains(names, folder) })
	}
	ends := func(text string, endings []string) bool {
		return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(text, ending) })
	}
	code := syntax.For(file) != nil
	// Inside a Python package, a folder named "test" or "testing" is as a rule a part of the product.
	amongTests := inside(testFolders) || folders[0] == "test" || folders[0] == "testing" || extension != ".py" && inside([]string{"test"})
	switch {
	case !code && !slices.Contains(textOnly, extension), inside(foreignFolders), ends(file, generatedEndings):
		return Ignored
	case ends(name, testSuffixes), strings.HasPrefix(name, "test_"), name == "tests":
		return Test
	case amongTests && !code:
		return Ignored
	case amongTests && syntax.For(file).Family == syntax.JavaScript && !inside([]string{"fixtures", "support", "helpers", "__mocks__"}):
		return Test // Mocha and Jest run whatever lies there
	case amongTests, name == "conftest":
		return Support
	}
	return Source
}

// machineMade reports whether content is binary, minified or marked as generated.
func machineMade(content []byte) bool {
	const longestMeanLine = 300
	head := content[:min(len(content), 1000)]
	return bytes.IndexByte(head, 0) >= 0 || len(content) > 2000+longestMeanLine*bytes.Count(content, []byte("\n")) ||
		bytes.Contains(bytes.ToLower(head), []byte("generated")) && generatedMark.Match(head)
}

// IsSource reports whether the file is a part of the product.
func (f *File) IsSource() bool { return f.Role == Source }
