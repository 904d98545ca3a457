// Package clip bounds text before it is stored.
package clip

import "strings"

const ellipsis = "…"

// Bytes returns at most limit bytes of text, ending in an ellipsis if any was cut.
func Bytes(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit-len(ellipsis)], "") + ellipsis
}

// Lines is Bytes for Markdown. It keeps whole lines, because half a code span is no longer inert.
func Lines(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return text[:strings.LastIndexByte(text[:limit-len(ellipsis)], '\n')+1] + ellipsis
}
