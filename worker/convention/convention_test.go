package convention_test

import (
	"context"
	"flag"
	"maps"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"pgregory.net/rapid"

	"github.com/fixpoint-agent/fixpoint/worker/convention"
)

type repository struct {
	files    map[string]string
	subjects []string
}

func (r repository) Paths() []string                   { return slices.Sorted(maps.Keys(r.files)) }
func (r repository) Subjects(context.Context) []string { return r.subjects }
func (r repository) ReadFile(_ context.Context, name string) (string, error) {
	return r.files[name], nil
}

const prose = "When I add a second mug to the cart from the product page the quantity becomes eleven rather than two, which is wrong."

func TestTitleFollowsTheRepository(t *testing.T) {
	commitlint := repository{files: map[string]string{"commitlint.config.js": `{rules: {'header-max-length': [2, 'always', 50]}}`}}
	typed := repository{subjects: []string{"feat(cart): add totals", "fix: round", "Release 1.2"}}
	lower := repository{subjects: []string{"cart: add totals", "round prices"}}
	for _, c := range []struct {
		repo        repository
		prose, want string
	}{
		{repository{}, "Add quantities as numbers.", "Add quantities as numbers"},
		{repository{}, prose, "When I add a second mug to the cart from the product page the quantity"},
		{commitlint, prose, "fix: when I add a second mug to the cart from the"},
		{typed, "Add quantities as numbers", "fix: add quantities as numbers"},
		{typed, "Fix(cart): Add quantities\nas numbers", "fix(cart): add quantities"},
		{lower, "Add quantities", "add quantities"},
		{lower, "VAT is included", "VAT is included"},
	} {
		assert.Equal(t, c.want, convention.Read(t.Context(), c.repo).Title(c.prose))
	}
}

func TestAnyProseGivesATitleThatCommitlintTakes(t *testing.T) {
	_ = flag.Set("rapid.seed", "1")
	conventions := convention.Read(t.Context(), repository{files: map[string]string{".commitlintrc.json": "{}"}})
	rapid.Check(t, func(t *rapid.T) {
		title := conventions.Title("A" + rapid.StringN(0, 200, -1).Draw(t, "prose"))
		assert.True(t, strings.HasPrefix(title, "fix: a") || title == "fix", title)
		assert.LessOrEqual(t, utf8.RuneCountInString(title), 72)
		assert.NotRegexp(t, `\n|\.$`, title)
	})
}

func TestGuidancePrefersTheGuideForAgents(t *testing.T) {
	repo := repository{files: map[string]string{"AGENTS.md": "\ufeffUse tabs.\r\n", "CONTRIBUTING.md": "Be kind."}, subjects: slices.Repeat([]string{"Add a thing"}, 9)}
	guidance := convention.Read(t.Context(), repo).Guidance()
	assert.Contains(t, guidance, "AGENTS.md, for its coding conventions:\n<guide>\nUse tabs.\n</guide>")
	assert.Equal(t, 5, strings.Count(guidance, "- Add a thing"))

	delete(repo.files, "AGENTS.md")
	assert.Contains(t, convention.Read(t.Context(), repo).Guidance(), "Be kind.")
	assert.Empty(t, convention.Read(t.Context(), repository{}).Guidance())
}
