package github_test

import (
	"bytes"
	"flag"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"
	"pgregory.net/rapid"

	"github.com/fixpoint-agent/fixpoint/pkg/github"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1")
	_ = flag.Set("rapid.checks", "3000")
	m.Run()
}

var hostile = rapid.Custom(func(t *rapid.T) string {
	return strings.Join(rapid.SliceOfN(rapid.SampledFrom([]string{
		"@someone", "@", "Fixes #1", "#", "GH-2", "1", "![x](http://example.com/x.png)", "[x]: y", "<img src=x>", "<!--", "&#64;x", "www.example.com",
		"`", "``", "```", "~~~", "\\", "|", "\n", "\r", "\n\n", " ", "    ", "# ", "> ", "- ", "1. ", "---", "===", "*", "_", "a",
	}), 0, 12).Draw(t, "parts"), "")
})

func render(t require.TestingT, markdown string) string {
	var out bytes.Buffer
	require.NoError(t, goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(html.WithUnsafe())).Convert([]byte(markdown), &out))
	return strings.TrimSpace(out.String())
}

var (
	codeElement = regexp.MustCompile(`(?s)<code[^>]*>.*?</code>`)
	// live is what GitHub acts on outside code: an element, a mention or a reference.
	live = regexp.MustCompile(`(?i)<|@\w|#\d|\bgh-\d`)
)

func TestTextStaysOneInertParagraph(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		page := render(t, github.Text(hostile.Draw(t, "text")))
		inner := strings.TrimSuffix(strings.TrimPrefix(page, "<p>"), "</p>")
		assert.NotRegexp(t, live, codeElement.ReplaceAllString(inner, " "))
	})
}

func TestCodeStaysInItsTableCell(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		page := render(t, "| a | b |\n|---|---|\n| "+github.Code(hostile.Draw(t, "text"))+" | end |")
		assert.Contains(t, codeElement.ReplaceAllString(page, ""), "<td></td>\n<td>end</td>")
	})
}

func TestBlockCannotBeClosedFromInside(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		page := render(t, github.Block("text", hostile.Draw(t, "text"))+"\n\nend")
		assert.Equal(t, "<pre></pre>\n<p>end</p>", codeElement.ReplaceAllString(page, ""))
	})
}

func TestOrdinaryTextReadsAsItWasWritten(t *testing.T) {
	assert.Equal(t, "<p>Call <code>total_amount()</code> when a &lt; b, not total_amount.</p>",
		render(t, github.Text("Call `total_amount()` when a < b,\nnot total_amount.")))
	assert.Equal(t, "Fixes #\u20601 for @\u2060someone", github.Plain("Fixes #1 for @someone"))
}
