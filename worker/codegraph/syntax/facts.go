package syntax

import (
	"cmp"
	"slices"
	"strings"

	sitter "github.com/tree-sitter/go-tree-sitter"

	"github.com/fixpoint-agent/fixpoint/worker/codegraph/words"
)

// Kind is what a fact states. It decides what the fact's Name and Of mean.
type Kind uint8

// The kinds. Those up to Value are definitions.
const (
	Class    Kind = iota // Name
	Function             // Name, and Of the class that it is a method of
	Route                // Name such as "GET /orders"; its handler is a Call inside it
	Value                // Name of a constant or setting, and Of its class
	Call                 // Name, and Of the last name in the receiver
	Import               // Name that it brings in, if any, and Of the module
	Extends              // Name of the base, interface or trait
	Binding              // Name of a variable or field, and Of its class
)

var kinds = map[string]Kind{
	"class": Class, "function": Function, "route": Route, "value": Value,
	"call": Call, "import": Import, "extends": Extends, "binding": Binding,
}

// Unknown is the Of of a call whose receiver has no name, such as another call's result.
const Unknown = "?"

// Fact is one thing that a file states.
type Fact struct {
	Name, Of  string
	Line, End int32
	// Parent is the position of the definition that holds the fact, or -1.
	Parent int32
	Kind   Kind
}

// Defines reports whether the fact is a definition.
func (f Fact) Defines() bool { return f.Kind <= Value }

// placed is a fact and the bytes that it spans.
type placed struct {
	Fact
	from, to uint
}

// Facts returns what a source file states, in order, and whether all of it parsed.
func (l *Language) Facts(source []byte) (facts []Fact, clean bool) {
	tree := l.parse(source)
	defer tree.Close()
	cursor := sitter.NewQueryCursor()
	defer cursor.Close()

	var found []placed
	query, text := l.query(), string(source)
	matches := cursor.Matches(query, tree.RootNode(), source)
	for match := matches.Next(); match != nil; match = matches.Next() {
		found = appendMatch(found, match, query.CaptureNames(), text)
	}
	slices.SortStableFunc(found, func(a, b placed) int {
		return cmp.Or(cmp.Compare(a.from, b.from), cmp.Compare(b.to, a.to), cmp.Compare(a.Kind, b.Kind))
	})
	return nest(found), !tree.RootNode().HasError()
}

func appendMatch(found []placed, match *sitter.QueryMatch, captures []string, text string) []placed {
	var fact placed
	var method, handler string
	for i := range match.Captures {
		node, capture := &match.Captures[i].Node, captures[match.Captures[i].Index]
		from, to := node.StartByte(), node.EndByte()
		switch capture {
		case "name":
			fact.Name = text[from:to]
			fact.Line = int32(node.StartPosition().Row) + 1
		case "of":
			fact.Of = text[from:to]
		case "method":
			method = text[from:to]
		case "handler":
			handler = text[from:to]
		default:
			if kind, ok := kinds[capture]; ok {
				fact.Kind, fact.from, fact.to = kind, from, to
				fact.End = int32(node.EndPosition().Row) + 1
			}
		}
	}
	switch fact.Kind {
	case Route:
		return appendRoute(found, fact, method, handler)
	case Import:
		fact.Of = unquote(fact.Of)
	default:
		fact.Name, fact.Of = lastName(fact.Name), lastName(fact.Of)
	}
	fact.Line = cmp.Or(fact.Line, fact.End)
	return append(found, fact)
}

// lastName returns the name that an expression ends with: "reports" for "$this->reports".
func lastName(expression string) string {
	if expression == "super()" {
		return "super"
	}
	start := strings.LastIndexFunc(expression, func(r rune) bool { return r < 0x80 && !words.InIdentifier(byte(r)) }) + 1
	if start > 0 && start == len(expression) {
		return Unknown
	}
	return expression[start:]
}

func unquote(literal string) string {
	if quote := strings.IndexAny(literal, "'\"`"); quote >= 0 {
		return strings.Trim(literal[quote:], "'\"`")
	}
	return literal
}

// nest gives each fact its parent, and drops what a definition states twice.
func nest(found []placed) []Fact {
	type holder struct {
		position int32
		to       uint
	}
	facts := make([]Fact, 0, len(found))
	open := []holder{{-1, ^uint(0)}}
	seen := map[Fact]bool{}
	for _, fact := range found {
		for fact.from >= open[len(open)-1].to {
			open = open[:len(open)-1]
		}
		fact.Parent = open[len(open)-1].position
		if fact.Defines() && fact.Of == "" && fact.Parent >= 0 && facts[fact.Parent].Kind == Class {
			fact.Of = facts[fact.Parent].Name
		}
		key := Fact{Kind: fact.Kind, Name: fact.Name, Of: fact.Of, Parent: fact.Parent}
		if fact.Defines() {
			key = Fact{Name: fact.Name, Line: fact.Line} // two patterns may match one definition
		}
		if seen[key] {
			continue
		}
		seen[key] = true
		if fact.Defines() && fact.Kind != Value {
			open = append(open, holder{int32(len(facts)), fact.to})
		}
		facts = append(facts, fact.Fact)
	}
	return facts
}
