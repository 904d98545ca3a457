package workspace

import (
	"fmt"
	"slices"
	"strings"
)

const (
	aroundLines    = 2
	maxAroundLines = 12
	maxAroundHunks = 6
)

// Around shows, with line numbers, the lines around each place where the patch differs from an
// earlier one. A new file is not shown: whoever wrote it knows it.
func (p Patch) Around(earlier Patch) string {
	var places []string
	for _, change := range p {
		if i := slices.IndexFunc(earlier, func(c Change) bool { return c.Path == change.Path }); i >= 0 {
			change.Before = earlier[i].After
			change = change.becomes(change.After, change.Mode)
		}
		if change.Before == "" || change.Deleted() {
			continue
		}
		shift, shownUntil := 0, 0
		for _, hunk := range change.Hunks[:min(len(change.Hunks), maxAroundHunks)] {
			start := hunk.Start + shift
			shift += len(hunk.New) - (hunk.End - hunk.Start)
			line := strings.Count(change.After[:start], "\n")
			first := max(line-aroundLines, shownUntil)
			shownUntil = min(line+strings.Count(string(hunk.New), "\n")+aroundLines, first+maxAroundLines)
			if lines := numberedLines(change.After, first, shownUntil); lines != "" {
				places = append(places, change.Path+"\n"+lines)
			}
		}
	}
	return strings.Join(places, "")
}

// numberedLines returns the lines from first up to end, counted from 0, each after its number.
func numberedLines(content string, first, end int) string {
	var out strings.Builder
	number := 0
	for line := range strings.Lines(content) {
		if number++; number > end {
			break
		} else if number > first {
			fmt.Fprintf(&out, "%d: %.300s\n", number, strings.TrimRight(line, "\r\n"))
		}
	}
	return out.String()
}
