package llm

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// A longer text is prose, and searching it for JSON takes quadratic time.
const maxTextWithCalls = 64 << 10

var (
	// Qwen3-Coder writes calls as tags.
	functionTag  = regexp.MustCompile(`(?s)^<function=([\w-]+)>(.*?)</function>`)
	parameterTag = regexp.MustCompile(`(?s)<parameter=(\w+)>\n?(.*?)\n?</parameter>`)
	// wrapping is what is left around calls once they are taken out.
	wrapping = regexp.MustCompile("</?tool_call>|\\[TOOL_CALLS\\]|<\\|python_tag\\|>|```\\w*[\\s,\\[\\]]*```|(?m)^[\\s,\\[\\]]+$")
)

// callsInText finds the calls that a small model wrote as text, and returns them with the rest of the text.
func callsInText(written string, tools []ToolSpec) (rest string, calls []Call) {
	if len(written) > maxTextWithCalls {
		return written, nil
	}
	// A call that the model only thought about is not one that it made.
	start := strings.LastIndex(written, "</think>")
	if strings.LastIndex(written, "<think>") > start {
		return written, nil
	}
	var prose strings.Builder
	for i := 0; i < len(written); {
		if i > start {
			if call, length := callAt(written[i:], tools); length > 0 {
				calls, i = append(calls, call), i+length
				continue
			}
		}
		prose.WriteByte(written[i])
		i++
	}
	if len(calls) == 0 {
		return written, nil
	}
	rest = wrapping.ReplaceAllString(prose.String(), "")
	return strings.TrimSpace(wrapping.ReplaceAllString(rest, "")), calls
}

// callAt returns the call that a text starts with and its length, or a length of 0.
func callAt(text string, tools []ToolSpec) (call Call, length int) {
	var raw json.RawMessage
	if text[0] == '{' && json.NewDecoder(strings.NewReader(text)).Decode(&raw) == nil {
		object := gjson.ParseBytes(raw)
		call.Name = object.Get("name").Str
		call.Arguments = cmp.Or(object.Get("arguments").String(), object.Get("parameters").String())
		// A model may also repeat the description of a tool, which has a name and parameters too.
		if _, known := findTool(tools, call.Name); known && !object.Get("parameters.properties").Exists() {
			return call, len(raw)
		}
	} else if tag := functionTag.FindStringSubmatch(text); tag != nil {
		if tool, known := findTool(tools, tag[1]); known {
			return Call{Name: tool.Name, Arguments: taggedArguments(tag[2], tool)}, len(tag[0])
		}
	}
	return Call{}, 0
}

// taggedArguments needs the tool's schema, as tags do not tell the text "1" from the number.
func taggedArguments(tags string, tool ToolSpec) string {
	arguments := map[string]any{}
	for _, tag := range parameterTag.FindAllStringSubmatch(tags, -1) {
		name, value := tag[1], tag[2]
		arguments[name] = value
		if gjson.GetBytes(tool.Parameters, "properties."+name+".type").Str != "string" && json.Valid([]byte(value)) {
			arguments[name] = json.RawMessage(value)
		}
	}
	encoded, _ := json.Marshal(arguments) // Strings and valid JSON always encode.
	return string(encoded)
}

func findTool(tools []ToolSpec, name string) (ToolSpec, bool) {
	if i := slices.IndexFunc(tools, func(tool ToolSpec) bool { return tool.Name == name }); i >= 0 {
		return tools[i], true
	}
	return ToolSpec{}, false
}
