// Package convention reads how a repository likes its changes to be written and described.
package convention

import (
	"cmp"
	"context"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/fixpoint-agent/fixpoint/pkg/text"
	"github.com/fixpoint-agent/fixpoint/worker/project"
)

const (
	titleLength    = 72
	maxGuideBytes  = 6 << 10
	exampleTitles  = 5
	maxTemplateLen = 16 << 10
)

// Repository is the base of a run.
type Repository interface {
	project.Files
	// Subjects lists the first lines of the latest commits.
	Subjects(ctx context.Context) []string
}

// Conventions are one repository's habits.
type Conventions struct {
	// Template is its pull request template, or empty.
	Template string

	guideFile, guide string
	subjects         []string
	// typed means Conventional Commits: "fix(cart): add quantities as numbers".
	typed, lowerCase bool
	maxTitle         int
}

var (
	typedTitle  = regexp.MustCompile(`^(?i:(build|chore|ci|docs|feat|fix|perf|refactor|revert|style|test))(\([^)]+\))?!?: +`)
	headerLimit = regexp.MustCompile(`header-max-length\W+\d\W+always\W+(\d+)`)
)

// Read looks at a repository's files and recent commits.
func Read(ctx context.Context, repo Repository) Conventions {
	first := func(globs ...string) (name, content string) {
		for _, glob := range globs {
			for _, name := range repo.Paths() {
				if matched, _ := path.Match(glob, strings.ToLower(name)); matched {
					content, _ := repo.ReadFile(ctx, name) // What cannot be read is no convention.
					return name, text.Decode([]byte(content))
				}
			}
		}
		return "", ""
	}
	c := Conventions{subjects: repo.Subjects(ctx), maxTitle: titleLength}
	c.guideFile, c.guide = first("agents.md", "contributing.*", ".github/contributing.*", "docs/contributing.*")
	if _, template := first(".github/pull_request_template.md", "pull_request_template.md", "docs/pull_request_template.md"); len(template) <= maxTemplateLen {
		c.Template = template
	}
	lintFile, rules := first("commitlint.config.*", ".commitlintrc*")
	if _, manifest := first("package.json"); lintFile == "" && strings.Contains(manifest, `"commitlint": {`) {
		lintFile, rules = "package.json", manifest
	}
	if match := headerLimit.FindStringSubmatch(rules); match != nil {
		limit, _ := strconv.Atoi(match[1])
		c.maxTitle = min(titleLength, max(limit, 20))
	}
	c.typed = lintFile != "" || c.most(typedTitle.MatchString)
	c.lowerCase = c.typed || c.most(func(subject string) bool { return strings.IndexFunc(subject, unicode.IsLower) == 0 })
	return c
}

func (c Conventions) most(is func(subject string) bool) bool {
	others := slices.DeleteFunc(slices.Clone(c.subjects), is)
	return len(c.subjects) > 0 && 3*len(others) <= len(c.subjects)
}

// Guidance is what the model should know of the conventions, or "".
func (c Conventions) Guidance() string {
	var parts []string
	if guide := strings.TrimSpace(c.guide); guide != "" {
		parts = append(parts, "The repository's "+c.guideFile+", for its coding conventions:\n<guide>\n"+text.Clip(guide, maxGuideBytes)+"\n</guide>")
	}
	if len(c.subjects) >= exampleTitles {
		titles := "Write the title in the style of these recent ones:"
		for _, subject := range c.subjects[:exampleTitles] {
			titles += "\n- " + text.Line(subject, 100)
		}
		parts = append(parts, titles)
	}
	return strings.Join(parts, "\n\n")
}

// Title returns a line of prose as the title of a commit and a pull request in this repository.
func (c Conventions) Title(prose string) string {
	subject, prefix := strings.Join(strings.Fields(text.Line(prose, 400)), " "), ""
	if c.typed {
		prefix = cmp.Or(typedTitle.FindString(subject), "fix: ")
		subject, prefix = strings.TrimPrefix(subject, prefix), strings.ToLower(prefix)
	}
	if first, size := utf8.DecodeRuneInString(subject); c.lowerCase && subject != "" {
		// An acronym keeps its case, unless commitlint would refuse that.
		if c.typed || strings.IndexFunc(subject[size:], unicode.IsUpper) != 0 {
			subject = string(unicode.ToLower(first)) + subject[size:]
		}
	}
	title := []rune(prefix + subject)
	if len(title) > c.maxTitle {
		end := c.maxTitle
		for end > c.maxTitle/2 && title[end] != ' ' {
			end--
		}
		title = title[:end]
	}
	return strings.TrimRight(string(title), " .,;:")
}
