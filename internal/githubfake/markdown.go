package githubfake

import (
	"bytes"
	"html"
	"html/template"
	"regexp"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer"
	htmlrenderer "github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/util"
)

var (
	htmlComment = regexp.MustCompile(`(?s)<!--.*?-->`)
	// markup matches one of the few tags that take effect, or else an angle bracket to escape.
	markup = regexp.MustCompile(`<(/?details|details open|/?summary)>|[<>]`)
)

var markdown = goldmark.New(
	goldmark.WithExtensions(
		// The default would align cells with a style attribute, which the pages' policy forbids.
		extension.NewTable(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute)),
		extension.Linkify, extension.Strikethrough, extension.TaskList,
	),
	goldmark.WithRendererOptions(
		htmlrenderer.WithHardWraps(), // as GitHub does in issues and comments
		renderer.WithNodeRenderers(util.Prioritized(rawHTML{}, 0)),
	),
)

func renderMarkdown(text string) (template.HTML, error) {
	var out bytes.Buffer
	err := markdown.Convert([]byte(text), &out)
	return template.HTML(out.String()), err
}

// rawHTML shows HTML as text, except that it hides comments and lets details and summary work.
type rawHTML struct{}

func (rawHTML) RegisterFuncs(registry renderer.NodeRendererFuncRegisterer) {
	registry.Register(ast.KindHTMLBlock, renderRawHTML)
	registry.Register(ast.KindRawHTML, renderRawHTML)
}

func renderRawHTML(w util.BufWriter, source []byte, node ast.Node, entering bool) (ast.WalkStatus, error) {
	if !entering {
		return ast.WalkContinue, nil
	}
	var raw string
	switch node := node.(type) {
	case *ast.RawHTML:
		raw = string(node.Segments.Value(source))
	case *ast.HTMLBlock:
		raw = string(node.Lines().Value(source))
		if node.HasClosure() {
			raw += string(node.ClosureLine.Value(source))
		}
	}
	_, err := w.WriteString(markup.ReplaceAllStringFunc(htmlComment.ReplaceAllString(raw, ""), escapeBracket))
	return ast.WalkSkipChildren, err
}

func escapeBracket(match string) string {
	if len(match) > 1 {
		return match
	}
	return html.EscapeString(match)
}
