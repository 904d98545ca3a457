package report

import (
	"regexp"
	"slices"
	"strings"
)

var (
	htmlComment = regexp.MustCompile(`(?s)<!--.*?(-->|$)`)
	heading     = regexp.MustCompile(`(?m)^#{1,6} .*$`)

	// asksFor recognises the headings of a pull request template that one of our sections answers.
	asksFor = []struct {
		section string
		heading *regexp.Regexp
	}{
		{proofHeading, regexp.MustCompile(`(?i)\btest|verif|\bQA\b`)},
		{causeHeading, regexp.MustCompile(`(?i)\bwhy\b|motivation|cause|problem|context`)},
		{changeHeading, regexp.MustCompile(`(?i)summary|description|\bwhat\b|\bchanges\b|solution`)},
	}
)

// fillTemplate puts our sections under the template's headings where one asks for them, and the
// others after it. The template's own text stays, and none of its boxes is ticked.
func fillTemplate(template string, sections []string) []string {
	template = htmlComment.ReplaceAllString(template, "")
	var parts []string
	done := 0
	for _, at := range heading.FindAllStringIndex(template, -1) {
		parts, done = append(parts, strings.TrimSpace(template[done:at[1]])), at[1]
		for _, ask := range asksFor {
			ours := "## " + ask.section + "\n\n"
			i := slices.IndexFunc(sections, func(section string) bool { return strings.HasPrefix(section, ours) })
			if i >= 0 && ask.heading.MatchString(template[at[0]:at[1]]) {
				parts = append(parts, strings.TrimPrefix(sections[i], ours))
				sections = slices.Delete(sections, i, i+1)
				break
			}
		}
	}
	return slices.Concat(parts, []string{strings.TrimSpace(template[done:])}, sections)
}
