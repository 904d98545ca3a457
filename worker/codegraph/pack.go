package codegraph

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/fixpoint-agent/fixpoint/pkg/failure"
)

// Where a pack came from.
const (
	FromGraph = "graph"
	// FromText means that the first suspect has no grammar, so words alone found it.
	FromText = "text_fallback"
	FromFile = "static"
)

// Pack is what is known about a failure before any model is asked.
type Pack struct {
	Failure failure.Failure `json:"failure"`
	// NearMisses are the definitions that an undefined name may stand for.
	NearMisses     []Place   `json:"near_misses,omitempty"`
	SuspectedFiles []Suspect `json:"suspected_files"`
	// Trace leads from a route or the outermost frame, through the first suspect, to what it calls.
	Trace  []Place `json:"trace"`
	Impact Impact  `json:"impact"`
	// Tests are the test files that cover the suspects, best first.
	Tests []string `json:"tests"`
	// SafePatchScope are the files that a fix is expected to stay within.
	SafePatchScope []string `json:"safe_patch_scope"`
	Source         string   `json:"source"`
	Notes          []string `json:"notes,omitempty"`
}

// Suspect is a file that may hold the fault.
type Suspect struct {
	Path string `json:"path"`
	// Score is the file's share of the suspicion, from 0 to 1.
	Score   float64 `json:"score"`
	Why     string  `json:"why"`
	Symbols []Place `json:"symbols,omitempty"`
}

// Place is a line in a definition or a route.
type Place struct {
	Name string `json:"name"`
	Path string `json:"path"`
	Line int    `json:"line"`
	Note string `json:"note,omitempty"`
}

// Impact is what depends on the suspected code.
type Impact struct {
	Callers []Place `json:"callers"`
	Routes  []Place `json:"routes"`
}

func (p Place) String() string {
	if p.Note != "" {
		return fmt.Sprintf("%s (%s:%d): %s", p.Name, p.Path, p.Line, p.Note)
	}
	return fmt.Sprintf("%s (%s:%d)", p.Name, p.Path, p.Line)
}

// LoadPack reads a pack that was saved as JSON.
func LoadPack(text string) (Pack, error) {
	const hint = "save one with `fixpoint locate --json`"
	var pack Pack
	if err := json.Unmarshal([]byte(text), &pack); err != nil {
		if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
			err = fmt.Errorf("%s cannot be a JSON %s", wrong.Field, wrong.Value)
		}
		return Pack{}, fmt.Errorf("not a context pack: %w; %s", err, hint)
	}
	if pack.SuspectedFiles == nil {
		return Pack{}, errors.New("the context pack has no suspected_files; " + hint)
	}
	paths := slices.Concat(pack.Tests, pack.SafePatchScope)
	for _, suspect := range pack.SuspectedFiles {
		paths = append(paths, suspect.Path)
	}
	for _, path := range paths {
		if !fs.ValidPath(path) {
			return Pack{}, fmt.Errorf("the context pack names %q, which is not a path inside a repository", path)
		}
	}
	pack.Source = FromFile
	return pack, nil
}

// String returns the pack as text for a terminal.
func (p Pack) String() string {
	var out strings.Builder
	if p.Failure.Type != "" {
		fmt.Fprintf(&out, "Failure\n  %s: %s\n\n", p.Failure.Type, p.Failure.Message)
	}
	section(&out, "Did you mean", p.NearMisses)
	var suspects []string
	for i, suspect := range p.SuspectedFiles {
		suspects = append(suspects, fmt.Sprintf("%d. %s (%.2f)", i+1, suspect.Path, suspect.Score), "   "+suspect.Why)
		var symbols []string
		for _, symbol := range suspect.Symbols {
			symbols = append(symbols, fmt.Sprintf("%s:%d", symbol.Name, symbol.Line))
		}
		if symbols != nil {
			suspects = append(suspects, "   look at "+strings.Join(symbols, ", "))
		}
	}
	section(&out, "Suspected files", suspects)
	var trace []string
	for _, place := range p.Trace {
		trace = append(trace, strings.Repeat("-> ", min(1, len(trace)))+place.String())
	}
	section(&out, "Trace", trace)
	section(&out, "Callers affected", p.Impact.Callers)
	section(&out, "Routes affected", p.Impact.Routes)
	section(&out, "Tests", p.Tests)
	section(&out, "Safe patch scope", p.SafePatchScope)
	section(&out, "Notes", p.Notes)
	return out.String() + "Source: " + p.Source + "\n"
}

func section[T any](out *strings.Builder, title string, items []T) {
	if len(items) == 0 {
		return
	}
	fmt.Fprintln(out, title)
	for _, item := range items {
		fmt.Fprintf(out, "  %v\n", item)
	}
	fmt.Fprintln(out)
}
