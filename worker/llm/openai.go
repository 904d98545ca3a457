package llm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
	openai "github.com/sashabaranov/go-openai"

	"github.com/fixpoint-agent/fixpoint/pkg/text"
)

// retryWindow bounds the waiting within one call. After it, the worker is freed.
const retryWindow = 2 * time.Minute

// ScriptedModel is the name by which a server that plays scripted replies owns up to it.
const ScriptedModel = "scripted"

// Endpoint is a server that speaks OpenAI's chat API.
type Endpoint struct {
	BaseURL, APIKey, Model string
	// Timeout bounds one request.
	Timeout time.Duration
}

// OpenAI is a Model behind any OpenAI-compatible endpoint.
type OpenAI struct {
	client *openai.Client
	model  string
}

// NewOpenAI returns the model at an endpoint.
func NewOpenAI(endpoint Endpoint) *OpenAI {
	config := openai.DefaultConfig(endpoint.APIKey)
	config.BaseURL = strings.TrimRight(endpoint.BaseURL, "/")
	config.HTTPClient = &http.Client{Timeout: endpoint.Timeout}
	return &OpenAI{client: openai.NewClientWithConfig(config), model: endpoint.Model}
}

// Complete asks for the next message, and waits out throttling and server errors for a while.
func (m *OpenAI) Complete(ctx context.Context, request Request) (Reply, error) {
	chat := m.encode(request)
	var last error
	response, err := backoff.Retry(ctx, func() (openai.ChatCompletionResponse, error) {
		response, err := m.client.CreateChatCompletion(ctx, chat)
		if last = err; err != nil {
			return response, m.classify(err, response.Header())
		}
		return response, nil
	}, backoff.WithMaxElapsedTime(retryWindow))
	if _, rejected := errors.AsType[*Rejection](err); rejected {
		return Reply{}, err
	} else if err != nil {
		return Reply{}, fmt.Errorf("the model did not answer: %w", cmp.Or(ctx.Err(), last))
	}
	return m.decode(response), nil
}

// classify tells the retry loop whether, and when, to ask again.
func (m *OpenAI) classify(err error, header http.Header) error {
	status, detail := 0, text.Line(err.Error(), 500)
	if apiErr, ok := errors.AsType[*openai.APIError](err); ok {
		status, detail = apiErr.HTTPStatusCode, text.Line(apiErr.Message, 500)
	} else if requestErr, ok := errors.AsType[*openai.RequestError](err); ok {
		status, detail = requestErr.HTTPStatusCode, text.Line(strings.Join(strings.Fields(string(requestErr.Body)), " "), 500)
	} else if _, network := errors.AsType[net.Error](err); !network && header == nil {
		// go-openai turned the request down without sending it.
		return backoff.Permanent(&Rejection{Reason: "the model " + m.model + " cannot be used: " + detail})
	}
	switch {
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		// The server's own words may quote the key.
		return backoff.Permanent(&Rejection{Reason: fmt.Sprintf("the model's server rejected the key (%d): check LLM_API_KEY", status)})
	case status == http.StatusNotFound:
		return backoff.Permanent(&Rejection{Reason: "the model's server answered 404: check LLM_BASE_URL and LLM_MODEL. It said: " + detail})
	case status >= 400 && status < 500 && status != http.StatusRequestTimeout && status != http.StatusTooManyRequests:
		return backoff.Permanent(&Rejection{Reason: fmt.Sprintf("the model's server rejected the request (%d): %s", status, detail)})
	}
	if seconds, invalid := strconv.Atoi(header.Get("Retry-After")); invalid == nil && seconds > 0 {
		return backoff.RetryAfter(seconds)
	}
	return err
}

func (m *OpenAI) encode(request Request) openai.ChatCompletionRequest {
	chat := openai.ChatCompletionRequest{Model: m.model}
	for _, tool := range request.Tools {
		chat.Tools = append(chat.Tools, openai.Tool{
			Type:     openai.ToolTypeFunction,
			Function: &openai.FunctionDefinition{Name: tool.Name, Description: tool.Description, Parameters: tool.Parameters},
		})
	}
	for _, message := range request.Messages {
		encoded := openai.ChatCompletionMessage{
			Role: string(message.Role), Content: message.Text, ReasoningContent: message.Reasoning, ToolCallID: message.CallID,
		}
		for _, call := range message.Calls {
			encoded.ToolCalls = append(encoded.ToolCalls, openai.ToolCall{
				ID: call.ID, Type: openai.ToolTypeFunction, Function: openai.FunctionCall{Name: call.Name, Arguments: call.Arguments},
			})
		}
		// go-openai omits empty content, and servers refuse a message with nothing in it.
		if encoded.Content == "" && len(encoded.ToolCalls) == 0 {
			encoded.Content = "(nothing)"
		}
		chat.Messages = append(chat.Messages, encoded)
	}
	return chat
}

// decode turns an answer with no choices into an empty message, so that it is still counted.
func (m *OpenAI) decode(response openai.ChatCompletionResponse) Reply {
	reply := Reply{
		Message: Message{Role: Assistant},
		Usage:   Usage{Input: response.Usage.PromptTokens, Output: response.Usage.CompletionTokens},
		Origin:  Origin{Model: cmp.Or(response.Model, m.model), Scripted: response.Model == ScriptedModel},
	}
	if details := response.Usage.PromptTokensDetails; details != nil {
		reply.Usage.Cached = details.CachedTokens
	}
	if len(response.Choices) > 0 {
		message := response.Choices[0].Message
		reply.Message.Text, reply.Message.Reasoning = message.Content, message.ReasoningContent
		for _, call := range message.ToolCalls {
			reply.Message.Calls = append(reply.Message.Calls, Call{ID: call.ID, Name: call.Function.Name, Arguments: call.Function.Arguments})
		}
	}
	return reply
}
