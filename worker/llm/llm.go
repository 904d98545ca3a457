// Package llm talks to a model in terms that belong to no provider.
package llm

import (
	"context"
	"encoding/json"
	"errors"
)

// Model answers a conversation. An error that is not a *Rejection may pass if it is asked again later.
type Model interface {
	Complete(ctx context.Context, request Request) (Reply, error)
}

// Rejection is an answer that asking again will not change, such as to a wrong key.
type Rejection struct {
	Reason string
	// Settings says that the key, the account or the address is at fault, so any request would fail.
	Settings bool
}

func (r *Rejection) Error() string { return r.Reason }

// ErrOverflow means that a request did not fit the model's context. A shorter one may.
var ErrOverflow = errors.New("the conversation does not fit the model's context")

// Role says who a message is from.
type Role string

// The roles.
const (
	System    Role = "system"
	User      Role = "user"
	Assistant Role = "assistant"
	Tool      Role = "tool"
)

// Message is one turn of a conversation, in the form that a checkpoint stores.
type Message struct {
	Role Role   `json:"role"`
	Text string `json:"text,omitempty"`
	// Reasoning is sent back in ReasoningField, where it came from, because some servers demand it.
	Reasoning      string `json:"reasoning,omitempty"`
	ReasoningField string `json:"reasoning_field,omitempty"`
	Opaque         Opaque `json:"opaque,omitzero"`
	Calls          []Call `json:"calls,omitempty"`
	// CutOff says that the reply reached its limit of tokens, so its last call may be incomplete.
	CutOff bool `json:"cut_off,omitempty"`
	// CallID is the call that a Tool message answers.
	CallID string `json:"call_id,omitempty"`
}

// Call is the model asking for a tool.
type Call struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// Arguments should be a JSON object, but is whatever the model wrote.
	Arguments string `json:"arguments"`
	// Fault, if set, is the answer to a call that is not to be run.
	Fault  string `json:"fault,omitempty"`
	Opaque Opaque `json:"opaque,omitzero"`
}

// Opaque is what a server wants back unchanged, such as a signature or encrypted reasoning.
type Opaque struct {
	// From is the API and model that wrote it. No other is sent it.
	From string `json:"from"`
	JSON string `json:"json"`
	// Bound says that it is valid only while the conversation before it stays as it was.
	Bound bool `json:"bound,omitempty"`
}

// ToolSpec describes a tool to the model. Parameters is a JSON Schema.
type ToolSpec struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Parameters  json.RawMessage `json:"parameters"`
}

// Request is a conversation and the tools on offer.
type Request struct {
	Messages []Message
	Tools    []ToolSpec
	// MaxTokens limits the reply, reasoning included. Zero means DefaultReplyTokens.
	MaxTokens int
	// MustCall asks the server, if it can, to allow no reply without a call.
	MustCall bool
}

// DefaultReplyTokens is enough for a new test file, and no more than hosted models allow.
const DefaultReplyTokens = 8192

// Reply is the model's next message and what it cost.
type Reply struct {
	Message Message
	Usage   Usage
	Origin  Origin
}

// Usage is tokens as the provider counts them. Those read from its cache or written to it are part
// of the input.
type Usage struct{ Input, Cached, CacheWrite, Output int }

// Origin says where replies came from.
type Origin struct {
	Model string `json:"model,omitempty"`
	// Scripted marks replies that were read from a file and that no model wrote for this run.
	Scripted bool `json:"scripted"`
}
