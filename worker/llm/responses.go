package llm

import (
	"context"
	"encoding/json"

	openai "github.com/sashabaranov/go-openai"
	"github.com/tidwall/gjson"
)

// sendResponses speaks OpenAI's Responses API. Nothing is stored there, so a checkpoint is all that a run needs.
func (x *exchange) sendResponses(ctx context.Context, request Request) error {
	var input []any
	for _, message := range request.Messages {
		input = append(input, x.responseItems(message)...)
	}
	create := openai.CreateResponseRequest{Model: x.Model, Input: input, MaxOutputTokens: request.MaxTokens, Store: new(false)}
	if !x.noReasoning {
		create.Include = []openai.ResponseInclude{openai.ResponseIncludeReasoningEncryptedContent}
	}
	if x.Effort != "" {
		create.Reasoning = &openai.ResponseReasoning{Effort: x.Effort}
	}
	for _, tool := range request.Tools {
		function := openai.NewResponseFunctionTool(openai.FunctionDefinition{Name: tool.Name, Description: tool.Description, Parameters: tool.Parameters})
		// The default here is strict, which makes every optional argument required.
		function.Parameters["strict"] = false
		create.Tools = append(create.Tools, function)
	}
	_, err := x.openAI().CreateResponse(ctx, create)
	return err
}

func (x *exchange) responseItems(message Message) (items []any) {
	if message.Role == Tool {
		return []any{openai.ResponseFunctionCallOutput{Type: "function_call_output", CallID: message.CallID, Output: said(message)}}
	}
	addReasoning := func(opaque Opaque) {
		for _, item := range x.kept(opaque).Get(thoughts).Array() {
			items = append(items, json.RawMessage(item.Raw))
		}
	}
	addReasoning(message.Opaque)
	if text := said(message); text != "" {
		items = append(items, openai.ResponseInputMessage{Role: string(message.Role), Content: text, Phase: x.kept(message.Opaque).Get("phase").Str})
	}
	for _, call := range message.Calls {
		addReasoning(call.Opaque)
		items = append(items, openai.ResponseOutputItem{Type: "function_call", CallID: call.ID, Name: call.Name, Arguments: call.Arguments})
	}
	return items
}

func (x *exchange) readResponses(body gjson.Result) Reply {
	draft := draft{exchange: x}
	for _, item := range body.Get("output").Array() {
		switch item.Get("type").Str {
		case "reasoning":
			for _, summary := range item.Get("summary.#.text").Array() {
				draft.Reasoning += summary.Str + "\n"
			}
			// Without its content an item is only a reference to something that was not stored.
			if item.Get("encrypted_content").Str != "" {
				draft.think(item)
			}
		case "message":
			for _, part := range item.Get("content").Array() {
				draft.say(part.Get("text").Str + part.Get("refusal").Str)
			}
			x.keep(&draft.Opaque, "phase", item.Get("phase"))
		case "function_call":
			draft.call(item.Get("call_id").Str, item.Get("name").Str, item.Get("arguments").String())
		}
	}
	draft.CutOff = body.Get("status").Str == "incomplete"
	return Reply{Message: draft.Message, Usage: Usage{
		Input: count(body, "usage.input_tokens"), Output: count(body, "usage.output_tokens"),
		Cached: count(body, "usage.input_tokens_details.cached_tokens"), CacheWrite: count(body, "usage.input_tokens_details.cache_write_tokens"),
	}}
}
