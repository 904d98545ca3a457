package github

import (
	"regexp"
	"strings"
)

// joiner is invisible, and keeps GitHub from reading the characters around it as one token.
const joiner = "\u2060"

var (
	backticks = regexp.MustCompile("`+")
	codeSpan  = regexp.MustCompile("`[^`|]+`")
	// reference matches the start of whatever GitHub would turn into a mention, an issue or a link.
	reference   = regexp.MustCompile(`(?i)(@|#|\bgh-|\bwww|:/)([\w/.])`)
	markup      = regexp.MustCompile("[\\\\`*_\\[\\]<>&|~$#]")
	blockMarker = regexp.MustCompile(`^(\d*)([-+=.)])`)
)

// Plain disarms mentions and issue references, and so closing keywords, in text that GitHub
// does not render as Markdown, such as a title or a commit message.
func Plain(text string) string {
	for reference.MatchString(text) {
		text = reference.ReplaceAllString(text, "${1}"+joiner+"${2}")
	}
	return text
}

// Text returns Markdown that shows untrusted text on one line, with no mention, link, image or HTML.
// Code in single backticks stays code.
func Text(text string) string {
	text = oneLine(text)
	var out strings.Builder
	for {
		span := codeSpan.FindStringIndex(text)
		if span == nil {
			out.WriteString(escape(text))
			return blockMarker.ReplaceAllString(out.String(), `${1}\${2}`)
		}
		// A backtick next to the span would join its delimiter and leave the code unfenced.
		before := escape(text[:span[0]])
		if strings.HasSuffix(before, "`") || (before == "" && out.Len() > 0) {
			before += joiner
		}
		out.WriteString(before + text[span[0]:span[1]])
		text = text[span[1]:]
	}
}

// Code returns untrusted text as a code span that is also safe in a table cell.
func Code(text string) string {
	text = strings.ReplaceAll(oneLine(text), "|", "\u2223")
	if text == "" {
		return ""
	}
	if !strings.Contains(text, "`") {
		return "`" + text + "`"
	}
	fence := fenceFor(text, 1)
	return fence + " " + text + " " + fence
}

// Block returns untrusted text as a fenced block that the text cannot close.
func Block(language, text string) string {
	fence := fenceFor(text, 3)
	return fence + language + "\n" + strings.TrimRight(text, "\n") + "\n" + fence
}

func escape(text string) string { return markup.ReplaceAllString(Plain(text), `\${0}`) }

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

func fenceFor(text string, least int) string {
	for _, run := range backticks.FindAllString(text, -1) {
		least = max(least, len(run)+1)
	}
	return strings.Repeat("`", least)
}
