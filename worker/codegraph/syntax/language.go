// Package syntax reads definitions, imports, calls and routes out of source code with tree-sitter.
//
// A language is a row of the table below and a query file. In a query, each pattern captures one node
// as the kind of fact (@function, @call, ...), with the fact's Name as @name and its Of as @of.
// A @route also takes @method and @handler.
package syntax

// void ts_set_allocator(void *, void *, void *, void *);
import "C"

import (
	"embed"
	"fmt"
	"path"
	"slices"
	"sync"
	"unsafe"

	sitter "github.com/tree-sitter/go-tree-sitter"
	golang "github.com/tree-sitter/tree-sitter-go/bindings/go"
	javascript "github.com/tree-sitter/tree-sitter-javascript/bindings/go"
	php "github.com/tree-sitter/tree-sitter-php/bindings/go"
	python "github.com/tree-sitter/tree-sitter-python/bindings/go"
	typescript "github.com/tree-sitter/tree-sitter-typescript/bindings/go"
)

// Queries are the query files. What they say is part of the cache's version.
//
//go:embed queries/*.scm
var Queries embed.FS

// The families of languages. Code calls only code of its own family.
const (
	Python     = "python"
	JavaScript = "javascript"
	Go         = "go"
	PHP        = "php"
)

// Language is a grammar and its query.
type Language struct {
	Family     string
	extensions []string
	grammar    *sitter.Language
	query      func() *sitter.Query
}

var languages = []*Language{
	newLanguage(Python, python.Language(), []string{".py", ".pyi"}, "python"),
	newLanguage(JavaScript, javascript.Language(), []string{".js", ".jsx", ".mjs", ".cjs"}, "ecmascript", "javascript"),
	newLanguage(JavaScript, typescript.LanguageTypescript(), []string{".ts", ".mts", ".cts"}, "ecmascript", "typescript"),
	newLanguage(JavaScript, typescript.LanguageTSX(), []string{".tsx"}, "ecmascript", "typescript"),
	newLanguage(Go, golang.Language(), []string{".go"}, "go"),
	newLanguage(PHP, php.LanguagePHP(), []string{".php"}, "php"),
}

// The binding sends each of the parser's allocations through Go and back to malloc, which costs more
// than the parsing. This restores plain malloc.
func init() { C.ts_set_allocator(nil, nil, nil, nil) }

func newLanguage(family string, tables unsafe.Pointer, extensions []string, queries ...string) *Language {
	grammar := sitter.NewLanguage(tables)
	return &Language{Family: family, extensions: extensions, grammar: grammar, query: sync.OnceValue(func() *sitter.Query {
		var source []byte
		for _, name := range queries {
			text, err := Queries.ReadFile("queries/" + name + ".scm")
			if err != nil {
				panic(err)
			}
			source = append(source, text...)
		}
		query, err := sitter.NewQuery(grammar, string(source))
		if err != nil {
			panic(fmt.Sprintf("queries %v: %v", queries, err))
		}
		return query
	})}
}

// For returns the language of a file, or nil.
func For(file string) *Language {
	extension := path.Ext(file)
	for _, language := range languages {
		if slices.Contains(language.extensions, extension) {
			return language
		}
	}
	return nil
}

// parse returns a tree that the caller must close.
func (l *Language) parse(source []byte) *sitter.Tree {
	parser := sitter.NewParser()
	defer parser.Close()
	if err := parser.SetLanguage(l.grammar); err != nil {
		panic(err)
	}
	// The binding copies whatever it is handed, each time the parser steps back.
	const chunk = 8 << 10
	return parser.ParseWithOptions(func(offset int, _ sitter.Point) []byte {
		return source[min(offset, len(source)):min(offset+chunk, len(source))]
	}, nil, nil)
}

// FirstError returns the line of the first thing in the source that does not parse.
func (l *Language) FirstError(source []byte) (line int, found bool) {
	tree := l.parse(source)
	defer tree.Close()
	node := *tree.RootNode()
	if !node.HasError() {
		return 0, false
	}
	cursor := node.Walk()
	defer cursor.Close()
	for {
		children := node.Children(cursor)
		broken := slices.IndexFunc(children, func(child sitter.Node) bool { return child.HasError() })
		if broken < 0 {
			return int(node.StartPosition().Row) + 1, true
		}
		node = children[broken]
	}
}
