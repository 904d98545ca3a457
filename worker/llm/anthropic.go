package llm

import (
	"context"
	"encoding/json"
	"strings"

	"github.com/anthropics/anthropic-sdk-go"
	"github.com/anthropics/anthropic-sdk-go/option"
	"github.com/anthropics/anthropic-sdk-go/packages/param"
	"github.com/tidwall/gjson"
)

// sendMessages speaks Anthropic's own API, because its OpenAI-compatible one has no prompt caching.
func (x *exchange) sendMessages(ctx context.Context, request Request) error {
	params := anthropic.MessageNewParams{
		Model: x.Model, MaxTokens: int64(request.MaxTokens), OutputConfig: anthropic.OutputConfigParam{Effort: anthropic.OutputConfigEffort(x.Effort)},
	}
	for _, tool := range request.Tools {
		params.Tools = append(params.Tools, anthropic.ToolUnionParam{OfTool: &anthropic.ToolParam{
			Name: tool.Name, Description: anthropic.String(tool.Description), InputSchema: param.Override[anthropic.ToolInputSchemaParam](tool.Parameters),
		}})
	}
	for _, message := range request.Messages {
		role, last := anthropic.MessageParamRoleUser, len(params.Messages)-1
		if message.Role == Assistant {
			role = anthropic.MessageParamRoleAssistant
		}
		switch {
		case message.Role == System:
			params.System = append(params.System, anthropic.TextBlockParam{Text: said(message)})
		case last >= 0 && params.Messages[last].Role == role:
			// The results of one reply's calls have to come in one message.
			params.Messages[last].Content = append(params.Messages[last].Content, x.blocks(message)...)
		default:
			params.Messages = append(params.Messages, anthropic.MessageParam{Role: role, Content: x.blocks(message)})
		}
	}
	markForCache(&params)
	// Not anthropic.NewClient, which would read keys, profiles and an address from the environment.
	service := anthropic.NewMessageService(option.WithBaseURL(strings.TrimSuffix(x.BaseURL, "/v1")), option.WithAPIKey(x.APIKey),
		option.WithHTTPClient(x), option.WithMaxRetries(0), option.WithRequestTimeout(2*x.Timeout))
	_, err := service.New(ctx, params)
	return err
}

// markForCache sets the four marks that a request may have: on the system prompt, which all incidents
// share; on the task, which outlives trimming; where the last request ended; and where this one does.
func markForCache(params *anthropic.MessageNewParams) {
	mark := anthropic.NewCacheControlEphemeralParam()
	if last := len(params.System) - 1; last >= 0 {
		params.System[last].CacheControl = mark
	}
	for i, message := range params.Messages {
		if message.Role == anthropic.MessageParamRoleUser && (i == 0 || i >= len(params.Messages)-3) {
			*message.Content[len(message.Content)-1].GetCacheControl() = mark
		}
	}
}

func (x *exchange) blocks(message Message) (blocks []anthropic.ContentBlockParamUnion) {
	if message.Role == Tool {
		return append(blocks, anthropic.NewToolResultBlock(message.CallID, said(message), false))
	}
	addThinking := func(opaque Opaque) {
		for _, block := range x.kept(opaque).Get(thoughts).Array() {
			blocks = append(blocks, param.Override[anthropic.ContentBlockParamUnion](json.RawMessage(block.Raw)))
		}
	}
	addThinking(message.Opaque)
	if text := said(message); strings.TrimSpace(text) != "" {
		blocks = append(blocks, anthropic.NewTextBlock(text))
	}
	for _, call := range message.Calls {
		addThinking(call.Opaque)
		blocks = append(blocks, anthropic.NewToolUseBlock(call.ID, json.RawMessage(call.Arguments), call.Name))
	}
	return blocks
}

func (x *exchange) readMessages(body gjson.Result) Reply {
	// A thinking block's signature covers the conversation before it.
	draft := draft{exchange: x, bound: true}
	for _, block := range body.Get("content").Array() {
		switch block.Get("type").Str {
		case "thinking", "redacted_thinking":
			draft.Reasoning += block.Get("thinking").Str
			draft.think(block)
		case "text":
			draft.say(block.Get("text").Str)
		case "tool_use":
			draft.call(block.Get("id").Str, block.Get("name").Str, block.Get("input").Raw)
		}
	}
	stop := body.Get("stop_reason").Str
	draft.CutOff = stop == "max_tokens" || stop == "model_context_window_exceeded"
	usage := Usage{
		Cached: count(body, "usage.cache_read_input_tokens"), CacheWrite: count(body, "usage.cache_creation_input_tokens"),
		Output: count(body, "usage.output_tokens"),
	}
	// Here input_tokens is only what the cache had no part in.
	usage.Input = count(body, "usage.input_tokens") + usage.Cached + usage.CacheWrite
	return Reply{Message: draft.Message, Usage: usage}
}
