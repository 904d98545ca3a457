package flow

import (
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/token"

	"github.com/fixpoint-agent/fixpoint/pkg/redact"
	"github.com/fixpoint-agent/fixpoint/pkg/text"
)

// answer is a step that the model wrote: its YAML, flush left, and what that means.
type answer struct {
	source string
	step   any
}

func parseAnswer(source string) (answer, error) {
	source = dedent(text.Decode([]byte(source)))
	if strings.ContainsFunc(source, isHiddenBreak) {
		return answer{}, errors.New("it holds a control character")
	}
	if strings.Contains(source, redact.Mask) {
		return answer{}, errors.New(redact.Mask + " stands for a secret that you cannot see, and must not be written to the file")
	}
	for _, t := range lexer.Tokenize(source) {
		switch t.Type {
		case token.AnchorType, token.AliasType, token.TagType, token.MergeKeyType:
			return answer{}, errors.New("it uses an anchor, alias, merge or tag; write the step out")
		}
	}
	_, step, err := parseYAML(source)
	if err != nil {
		return answer{}, err
	}
	if list, ok := step.([]any); ok {
		if len(list) != 1 {
			return answer{}, fmt.Errorf("it holds %s; give exactly one", text.Count(len(list), "step"))
		}
		if rest, stray := strings.CutPrefix(source, "-"); stray && !strings.HasPrefix(rest, "-") {
			return parseAnswer(" " + rest)
		}
		source, step = oneLine(list[0]), list[0]
	}
	sentence, _ := step.(string)
	if fields, _ := step.(map[string]any); len(fields) == 0 && strings.TrimSpace(sentence) == "" {
		return answer{}, errors.New("a step is a sentence or a mapping, and cannot be empty")
	}
	return answer{source, step}, nil
}

// isHiddenBreak covers the characters that end a line for some YAML parsers and not for others.
func isHiddenBreak(r rune) bool {
	return r != '\n' && r != '\t' && unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp)
}

// dedent removes blank lines at both ends, and the first line's indentation from every line.
func dedent(source string) string {
	body := strings.TrimLeft(source, " \n")
	lead := source[:len(source)-len(body)]
	margin := lead[strings.LastIndexByte(lead, '\n')+1:]
	return strings.ReplaceAll(strings.TrimRight(body, " \t\n"), "\n"+margin, "\n")
}
