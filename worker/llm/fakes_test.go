package llm_test

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"
)

// These fakes refuse what the providers' documentation and users' reports say that the real ones do.
// Each plays the same part: two reads at every step, and after the last, a call of done.

const fakeSteps = 12

type fakeCall struct{ name, arguments string }

func callsOf(step int) []fakeCall {
	if step == fakeSteps {
		return []fakeCall{{"done", "{}"}}
	}
	return []fakeCall{{"read", fmt.Sprintf(`{"path":"a%d"}`, step)}, {"read", fmt.Sprintf(`{"path":"b%d"}`, step)}}
}

// chatFake is one server with the chat API.
type chatFake struct {
	// check refuses a request, and checkReply the model's nth earlier message in it.
	check      func(r request) *answer
	checkReply func(message gjson.Result, step int) *answer
	// dress gives a reply, its calls and its body this server's form.
	dress func(step int, message object, calls []object, body object)
}

func (f chatFake) respond(r request, _ int) *answer {
	switch {
	case r.path != "/v1/chat/completions":
		return refuse(http.StatusNotFound, "no such path")
	case r.header.Get("Authorization") != "Bearer "+key:
		return refuse(http.StatusUnauthorized, "no key")
	case f.check != nil && f.check(r) != nil:
		return f.check(r)
	}
	step, waiting := 0, []string{}
	for _, message := range r.Get("messages").Array() {
		if message.Get("content").Str == "" && !message.Get("tool_calls").Exists() {
			return refuse(http.StatusBadRequest, "a message has neither content nor tool calls")
		}
		if message.Get("role").Str == "tool" {
			if len(waiting) == 0 || waiting[0] != message.Get("tool_call_id").Str {
				return refuse(http.StatusBadRequest, "a tool message answers no call")
			}
			waiting = waiting[1:]
		}
		if message.Get("role").Str != "assistant" {
			continue
		}
		for _, call := range message.Get("tool_calls").Array() {
			if call.Get("id").Str == "" || !gjson.Parse(call.Get("function.arguments").Str).IsObject() {
				return refuse(http.StatusBadRequest, "invalid tool call")
			}
			waiting = append(waiting, call.Get("id").Str)
		}
		if step++; f.checkReply != nil && f.checkReply(message, step) != nil {
			return f.checkReply(message, step)
		}
	}
	if step++; len(waiting) > 0 {
		return refuse(http.StatusBadRequest, "a call has no tool message")
	}
	var calls []object
	for i, call := range callsOf(step) {
		calls = append(calls, object{"id": fmt.Sprint("id", step, "_", i), "type": "function", "function": object{"name": call.name, "arguments": call.arguments}})
	}
	message := object{"role": "assistant", "content": nil, "tool_calls": calls}
	reply := chatAnswer(message)
	if f.dress != nil {
		f.dress(step, message, calls, reply.body.(object))
	}
	return reply
}

func unless(ok bool, message string) *answer {
	if ok {
		return nil
	}
	return refuse(http.StatusBadRequest, message)
}

var (
	qwen = chatFake{
		check: func(r request) *answer {
			return unless(r.Get("enable_thinking").Type == gjson.False, "parameter.enable_thinking must be set to false for non-streaming calls")
		},
		dress: func(_ int, _ object, _ []object, body object) {
			body["usage"].(object)["prompt_tokens_details"] = object{"cached_tokens": 60}
		},
	}
	qwenThinking = chatFake{check: func(r request) *answer {
		return unless(r.Get("enable_thinking").Type != gjson.False, "The value of the enable_thinking parameter is restricted to True.")
	}}
	gemini = chatFake{
		checkReply: func(message gjson.Result, step int) *answer {
			signature := message.Get("tool_calls.0.extra_content.google.thought_signature").Str
			return unless(signature == fmt.Sprint("signature ", step), "Function call is missing a thought_signature in functionCall parts.")
		},
		dress: func(step int, _ object, calls []object, body object) {
			calls[0]["extra_content"] = object{"google": object{"thought_signature": fmt.Sprint("signature ", step)}}
			for _, call := range calls {
				call["id"] = ""
			}
			body["usage"].(object)["total_tokens"] = 150
		},
	}
	vertexGateway = chatFake{
		checkReply: func(message gjson.Result, step int) *answer {
			return unless(message.Get("tool_calls.0.extra_content.vertex.thought_signature").Int() == int64(step) &&
				message.Get("reasoning_details.0.data").Str == "sealed", "an opaque field did not come back")
		},
		dress: func(step int, message object, calls []object, _ object) {
			calls[0]["extra_content"], message["reasoning_details"] = object{"vertex": object{"thought_signature": step}}, []object{{"data": "sealed"}}
		},
	}
	deepSeek = chatFake{
		checkReply: func(message gjson.Result, step int) *answer {
			reasoning := message.Get("reasoning_content")
			return unless(reasoning.Exists() && reasoning.Str == strings.Repeat("hm", step%2), "The `reasoning_content` in the thinking mode must be passed back to the API.")
		},
		dress: func(step int, message object, _ []object, body object) {
			if step%2 == 1 {
				message["reasoning_content"] = "hm"
			}
			body["usage"].(object)["prompt_cache_hit_tokens"] = 64
		},
	}
	// Ollama ignores max_completion_tokens. Both it and vLLM have renamed reasoning_content.
	ollama = chatFake{
		check: func(r request) *answer { return unless(r.Get("max_tokens").Int() > 0, "the reply would have no limit") },
		checkReply: func(message gjson.Result, _ int) *answer {
			return unless(message.Get("reasoning").Str == "hm" && !message.Get("reasoning_content").Exists(), "the reasoning is in the wrong field")
		},
		dress: func(_ int, message object, _ []object, _ object) { message["reasoning"] = "hm" },
	}
	// With the wrong parser for its model, vLLM leaves the calls in the text.
	vLLMWithoutParser = chatFake{dress: func(step int, message object, _ []object, _ object) {
		text := ""
		for _, call := range callsOf(step) {
			text += fmt.Sprintf("<tool_call>\n{\"name\": %q, \"arguments\": %s}\n</tool_call>\n", call.name, call.arguments)
		}
		message["content"], message["tool_calls"] = text, []object{}
	}}
	llamaCpp = chatFake{dress: func(_ int, _ object, calls []object, body object) {
		for _, call := range calls {
			function := call["function"].(object)
			call["id"], function["arguments"] = "call_0", gjson.Parse(function["arguments"].(string)).Value()
		}
		body["timings"] = object{"cache_n": 90}
	}}
	openAIChat = chatFake{check: func(r request) *answer {
		return unless(r.Get("max_completion_tokens").Int() > 0 && !r.Get("max_tokens").Exists(),
			"Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.")
	}}
)

// openAI has a reasoning model, or one that knows nothing of reasoning.
func openAI(reasons bool) func(request, int) *answer {
	return func(r request, _ int) *answer {
		switch {
		case r.path != "/v1/responses":
			return refuse(http.StatusBadRequest, "Function tools with reasoning_effort are not supported in /v1/chat/completions. Please use /v1/responses instead.")
		case r.header.Get("Authorization") != "Bearer "+key:
			return refuse(http.StatusUnauthorized, "no key")
		case r.Get("store").Type != gjson.False || r.Get("tools.0.strict").Type != gjson.False || r.Get("tools.0.name").Str != "read" || !r.Get("max_output_tokens").Exists():
			return refuse(http.StatusBadRequest, "the request is stored, strict, malformed or without a limit")
		case r.Get("include.0").Exists() != reasons:
			return refuse(http.StatusBadRequest, "Encrypted content is not supported with this model.")
		}
		var kinds string
		for _, item := range r.Get("input").Array() {
			kinds += " " + item.Get("type").Str + item.Get("role").Str + item.Get("phase").Str + item.Get("encrypted_content").Str
		}
		want, step := " system user", 1+strings.Count(kinds, "assistant")
		for earlier := 1; earlier < step; earlier++ {
			if reasons {
				want += fmt.Sprint(" reasoningsealed", earlier)
			}
			want += " assistantcommentary function_call function_call function_call_output function_call_output"
		}
		if kinds != want || r.Get(`input.#(type=="function_call")#.call_id`).Raw != r.Get(`input.#(type=="function_call_output")#.call_id`).Raw {
			return refuse(http.StatusBadRequest, "the items are not as they were:"+kinds)
		}
		var output []object
		if reasons {
			output = append(output, object{"type": "reasoning", "id": fmt.Sprint("rs_", step), "summary": []object{}, "encrypted_content": fmt.Sprint("sealed", step)})
		}
		output = append(output, object{"type": "message", "phase": "commentary", "content": []object{{"type": "output_text", "text": "Reading."}}})
		for i, call := range callsOf(step) {
			output = append(output, object{"type": "function_call", "id": "fc_x", "call_id": fmt.Sprint("id", step, "_", i), "name": call.name, "arguments": call.arguments})
		}
		return &answer{body: object{"status": "completed", "error": nil, "output": output, "usage": object{
			"input_tokens": 100, "output_tokens": 10, "input_tokens_details": object{"cached_tokens": 70, "cache_write_tokens": 20},
		}}}
	}
}

var cacheMark = regexp.MustCompile(`,?"cache_control":\{[^}]*\},?`)

// signatureOver stands for a signature that covers the messages before its block.
func signatureOver(messages []gjson.Result) string {
	hash := sha256.New()
	for _, message := range messages {
		_, _ = fmt.Fprint(hash, strings.ReplaceAll(cacheMark.ReplaceAllString(message.Raw, ""), ",", ""))
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

func anthropic(r request, _ int) *answer {
	messages, marks := r.Get("messages").Array(), len(cacheMark.FindAllString(r.Raw, -1))
	switch {
	case r.path != "/v1/messages" || r.header.Get("Anthropic-Version") == "":
		return refuse(http.StatusNotFound, "no such path")
	case r.header.Get("X-Api-Key") != key || r.header.Get("Authorization") != "":
		return refuse(http.StatusUnauthorized, "invalid x-api-key")
	case r.Get("max_tokens").Int() <= 0 || r.Get("tools.0.input_schema.required.0").Str != "path":
		return refuse(http.StatusBadRequest, "max_tokens and input_schema are required")
	case marks > 4 || !r.Get("system.0.cache_control").Exists() || !messages[len(messages)-1].Get("content.@reverse.0.cache_control").Exists():
		return refuse(http.StatusBadRequest, "at most 4 blocks may have cache_control, and without them nothing is cached")
	}
	for i, message := range messages {
		if message.Get("role").Str != []string{"user", "assistant"}[i%2] || message.Get(`content.#(text=="")`).Exists() {
			return refuse(http.StatusBadRequest, "roles must alternate, and text must not be empty")
		}
		if i%2 == 0 {
			continue
		}
		if message.Get(`content.#(type=="tool_use")#.id`).Raw != messages[i+1].Get("content.#.tool_use_id").Raw {
			return refuse(http.StatusBadRequest, "tool_use ids were found without tool_result blocks immediately after")
		}
		// Thinking may be left out only when the conversation has been changed.
		if first := message.Get("content.0"); first.Get("type").Str == "thinking" && first.Get("signature").Str != signatureOver(messages[:i]) ||
			first.Get("type").Str != "thinking" && !strings.Contains(r.Raw, "removed to save space") {
			return refuse(http.StatusBadRequest, "Invalid `signature` in `thinking` block")
		}
	}
	step := len(messages)/2 + 1
	content := []object{{"type": "thinking", "thinking": "hm", "signature": signatureOver(messages)}}
	for i, call := range callsOf(step) {
		content = append(content, object{"type": "tool_use", "id": fmt.Sprint("toolu_", step, "_", i), "name": call.name, "input": gjson.Parse(call.arguments).Value()})
	}
	return &answer{body: object{"type": "message", "role": "assistant", "content": content, "stop_reason": "tool_use", "usage": object{
		"input_tokens": 5, "cache_read_input_tokens": 80, "cache_creation_input_tokens": 15, "output_tokens": 10,
	}}}
}
