package workspace

import (
	"fmt"
	"slices"
	"strings"
)

const (
	byteOrderMark = "\ufeff"
	maxCandidates = 8
)

// replaceOnce replaces the single match of find. It forgives line ends and indentation and nothing else.
func replaceOnce(content, find, replace string) (string, error) {
	toLF := strings.NewReplacer("\r\n", "\n")
	view, find, replace := toLF.Replace(content), toLF.Replace(find), toLF.Replace(replace)

	starts := occurrences(view, find)
	if len(starts) > 1 {
		return "", ambiguous(view, starts)
	}
	if len(starts) == 1 && !splitsIndent(view, starts[0], find, replace) {
		return splice(content, view, starts[0], find, replace), nil
	}
	start, found, err := matchLines(view, find)
	switch {
	case err == nil:
		return splice(content, view, start, found, reindent(replace, find, found)), nil
	case len(starts) == 1:
		return splice(content, view, starts[0], find, replace), nil
	}
	return "", err
}

func occurrences(view, find string) (starts []int) {
	for from := 0; len(starts) <= maxCandidates; {
		i := strings.Index(view[from:], find)
		if i < 0 {
			break
		}
		starts = append(starts, from+i)
		from += i + 1
	}
	return starts
}

// splitsIndent reports whether find matched by taking only part of a line's indentation, so that
// further lines of replace would come out too shallow.
func splitsIndent(view string, start int, find, replace string) bool {
	before := view[strings.LastIndexByte(view[:start], '\n')+1 : start]
	return before != "" && before == indentOf(before) && indentOf(find) != "" &&
		strings.Contains(strings.TrimSuffix(replace, "\n"), "\n")
}

// splice rewrites only the bytes that differ. view is content with LF line ends, and holds old at start.
func splice(content, view string, start int, old, replacement string) string {
	for old != "" && replacement != "" && old[0] == replacement[0] {
		start, old, replacement = start+1, old[1:], replacement[1:]
	}
	for old != "" && replacement != "" && old[len(old)-1] == replacement[len(replacement)-1] {
		old, replacement = old[:len(old)-1], replacement[:len(replacement)-1]
	}
	from := skip(content, 0, start)
	to := skip(content, from, len(old))
	lineEnd := strings.LastIndexByte(content, '\n')
	if strings.Contains(view[start:], "\n") {
		lineEnd = from + strings.IndexByte(content[from:], '\n')
	}
	if lineEnd > 0 && content[lineEnd-1] == '\r' {
		replacement = strings.ReplaceAll(replacement, "\n", "\r\n")
	}
	return content[:from] + replacement + content[to:]
}

// skip moves n bytes on from an offset, counting CRLF as one.
func skip(content string, offset, n int) int {
	for range n {
		if strings.HasPrefix(content[offset:], "\r\n") {
			offset++
		}
		offset++
	}
	return offset
}

// matchLines finds the one run of lines that equals find but for the white space around each line.
func matchLines(view, find string) (start int, found string, err error) {
	offset := len(view) - len(strings.TrimPrefix(view, byteOrderMark))
	lines := strings.Split(view[offset:], "\n")
	have, want := trimmed(lines), trimmed(strings.Split(strings.TrimSuffix(find, "\n"), "\n"))
	var starts []int
	nearest, nearestScore := 0, 0
	for i := range len(lines) - len(want) + 1 {
		window := have[i : i+len(want)]
		if slices.Equal(window, want) {
			starts = append(starts, offset)
			found = strings.Join(lines[i:i+len(want)], "\n")
		}
		if score := likeness(window, want); score > nearestScore {
			nearest, nearestScore = offset, score
		}
		offset += len(lines[i]) + 1
	}
	switch {
	case len(starts) > 1:
		return 0, "", ambiguous(view, starts)
	case len(starts) == 0 && nearestScore == 0:
		return 0, "", fmt.Errorf("find matches nothing; read the file and copy the text exactly")
	case len(starts) == 0:
		return 0, "", fmt.Errorf("find matches nothing; the nearest lines are:\n%s", numbered(view, nearest, len(want)))
	}
	if strings.HasSuffix(find, "\n") && strings.HasPrefix(view[starts[0]+len(found):], "\n") {
		found += "\n"
	}
	return starts[0], found, nil
}

func trimmed(lines []string) []string {
	bare := make([]string, len(lines))
	for i, line := range lines {
		bare[i] = strings.TrimSpace(line)
	}
	return bare
}

// likeness counts the leading bytes that each pair of lines shares.
func likeness(have, want []string) (score int) {
	for i, line := range want {
		for j := 0; j < len(line) && j < len(have[i]) && line[j] == have[i][j]; j++ {
			score++
		}
	}
	return score
}

// reindent shifts the lines of replace as those of find had to shift to become found.
func reindent(replace, find, found string) string {
	foundLines := strings.Split(found, "\n")
	shifts := map[string]string{}
	for i, line := range strings.Split(strings.TrimSuffix(find, "\n"), "\n") {
		if _, seen := shifts[indentOf(line)]; !seen && strings.TrimSpace(line) != "" {
			shifts[indentOf(line)] = indentOf(foundLines[i])
		}
	}
	lines := strings.Split(replace, "\n")
	for i, line := range lines {
		sent := indentOf(line)
		for n := len(sent); n >= 0 && line != sent; n-- {
			if wanted, ok := shifts[sent[:n]]; ok {
				deeper := sent[n:]
				if strings.Contains(wanted, "\t") {
					deeper = strings.ReplaceAll(deeper, "    ", "\t")
				}
				lines[i] = wanted + deeper + line[len(sent):]
				break
			}
		}
	}
	return strings.Join(lines, "\n")
}

func indentOf(line string) string { return line[:len(line)-len(strings.TrimLeft(line, " \t"))] }

func ambiguous(view string, starts []int) error {
	var candidates strings.Builder
	for _, start := range starts[:min(len(starts), maxCandidates)] {
		candidates.WriteString(numbered(view, start, 1))
	}
	return fmt.Errorf("find matches more than once; add neighbouring lines to pick one of:\n%s", candidates.String())
}

// numbered returns count lines, from the one that holds offset, each after its number.
func numbered(view string, offset, count int) string {
	first := strings.Count(view[:offset], "\n")
	return numberedLines(view, first, first+count)
}
