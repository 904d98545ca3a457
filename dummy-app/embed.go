// Package dummyapp embeds a small shop with planted bugs, and an incident for each of them.
package dummyapp

import (
	"embed"
	"encoding/json"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
)

// A folder pattern leaves out names that start with "." or "_". That keeps stray caches out,
// which "all:" would not, so the wanted files with such names are listed.
//
//go:embed incidents shop
//go:embed shop/.fixpoint.yml shop/.gitignore shop/orders/order_service/__*.py
var files embed.FS

// showcaseID comes first because its two stacked bugs show self-correction.
const showcaseID = "ledger-monthly-summary"

// Scenario is one planted bug: its issue, and the scripted model replies that repair it.
type Scenario struct {
	ID       string
	Project  string // folder in the shop
	Kind     string // such as "crash" or "paging"
	Requires string // shell command that succeeds when the project's toolchain is present
	Title    string
	Body     string
	Replies  []byte // JSON Lines, one reply a step
}

// Shop returns the repository to repair. File modes are not kept.
func Shop() fs.FS {
	shop, err := fs.Sub(files, "shop")
	if err != nil {
		panic(err) // Sub fails only on an invalid path.
	}
	return shop
}

// Scenarios returns the ledger's stacked bugs first, then the rest by ID.
func Scenarios() ([]Scenario, error) {
	entries, err := files.ReadDir("incidents")
	if err != nil {
		return nil, fmt.Errorf("list scenarios: %w", err)
	}
	var scenarios []Scenario
	for _, entry := range entries {
		scenario, err := readScenario(entry.Name())
		if err != nil {
			return nil, fmt.Errorf("scenario %s: %w", entry.Name(), err)
		}
		if scenario.ID == showcaseID {
			scenarios = slices.Insert(scenarios, 0, scenario)
		} else {
			scenarios = append(scenarios, scenario)
		}
	}
	return scenarios, nil
}

func readScenario(id string) (Scenario, error) {
	dir := path.Join("incidents", id)
	scenario := Scenario{ID: id}

	settings, err := files.ReadFile(path.Join(dir, "scenario.json"))
	if err != nil {
		return Scenario{}, err
	}
	if err := json.Unmarshal(settings, &scenario); err != nil {
		return Scenario{}, fmt.Errorf("scenario.json: %w", err)
	}

	issue, err := files.ReadFile(path.Join(dir, "issue.md"))
	if err != nil {
		return Scenario{}, err
	}
	heading, body, _ := strings.Cut(string(issue), "\n")
	title, ok := strings.CutPrefix(heading, "# ")
	if !ok {
		return Scenario{}, fmt.Errorf(`issue.md starts with %q, not "# Title"`, heading)
	}
	scenario.Title, scenario.Body = strings.TrimSpace(title), strings.TrimSpace(body)

	scenario.Replies, err = files.ReadFile(path.Join(dir, "replies.jsonl"))
	return scenario, err
}
