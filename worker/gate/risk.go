package gate

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/fixpoint-agent/fixpoint/pkg/text"
	"github.com/fixpoint-agent/fixpoint/worker/project"
	"github.com/fixpoint-agent/fixpoint/worker/workspace"
)

// Level is how much care a patch's review needs.
type Level string

// The levels, from least to most.
const (
	Low    Level = "low"
	Medium Level = "medium"
	High   Level = "high"
)

// Risk is a level and the facts behind it. The model's own estimate plays no part.
type Risk struct {
	Level   Level    `json:"level"`
	Reasons []string `json:"reasons"`
}

// Sizes of the change outside tests, above which the level rises.
const (
	mediumFiles, mediumLines = 3, 50
	highFiles, highLines     = 6, 200
)

var sensitive = regexp.MustCompile(`(?i)(^|[/_.-])(auth(n|z|entication|orization)?|login|passwords?|permissions?|security|crypto|` +
	`sessions?|payments?|billing|migrations?|dockerfile|docker-compose|terraform|helm|deploy|github|codeowners|gitlab-ci|circleci|jenkinsfile)([/_.-]|$)`)

// camelCase finds where a word begins in a name such as AuthController.
var camelCase = regexp.MustCompile(`([a-z])([A-Z])`)

// Assess rates a patch. scope lists the files where the fault was expected; it may be empty.
func Assess(patch workspace.Patch, scope []string) Risk {
	source := patch.Only(func(c workspace.Change) bool { return !project.IsTest(c.Path) })
	added, removed := source.Lines()
	risk := Risk{Level: Low, Reasons: []string{
		fmt.Sprintf("%s changed in %s outside tests", text.Count(added+removed, "line"), text.Count(len(source), "file")),
	}}
	switch {
	case len(source) > highFiles || added+removed > highLines:
		risk.Level = High
	case len(source) > mediumFiles || added+removed > mediumLines:
		risk.Level = Medium
	}
	risk.note(Medium, "outside the expected scope", source.Only(func(c workspace.Change) bool {
		return len(scope) > 0 && !slices.Contains(scope, c.Path)
	}))
	risk.note(Medium, "deleted", patch.Only(workspace.Change.Deleted))
	risk.note(High, "sensitive path", source.Only(func(c workspace.Change) bool {
		return sensitive.MatchString(camelCase.ReplaceAllString(c.Path, "${1}_${2}"))
	}))
	risk.note(High, "dependencies or toolchain changed", DependencyChanges(patch))
	return risk
}

func (r *Risk) note(level Level, what string, changes workspace.Patch) {
	if len(changes) == 0 {
		return
	}
	r.Reasons = append(r.Reasons, what+": "+strings.Join(changes.Paths(), ", "))
	if r.Level != High {
		r.Level = level
	}
}

// DependencyChanges returns the part of a patch that changes what would be installed.
func DependencyChanges(patch workspace.Patch) workspace.Patch {
	return patch.Only(func(c workspace.Change) bool { return project.ChangesDependencies(c.Path, c.Before, c.After) })
}
