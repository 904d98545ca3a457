package agent

import (
	"fmt"
	"time"

	"github.com/fixpoint-agent/fixpoint/pkg/incident"
	"github.com/fixpoint-agent/fixpoint/worker/llm"
)

// Budget holds the hard limits of one incident.
type Budget struct {
	Steps, Tokens int
	// Cost is in the currency of Prices; zero means that only the other limits apply.
	Cost float64
	// Time bounds the loop, with its tools and proofs.
	Time   time.Duration
	Prices Prices
	// Spent is what the incident's earlier runs have used.
	Spent incident.Spend
}

// Prices are per million tokens.
type Prices struct{ Input, Cached, Output float64 }

const (
	bytesPerToken = 4
	// maxConversationBytes keeps a checkpoint within what the store takes, whatever the token limit.
	maxConversationBytes = 2 << 20
)

// exhausted returns a Stop if the next call, whose input is at least the last one's, would pass a limit.
func (b Budget) exhausted(state *State) *Stop {
	spent, next := b.Spent.Plus(state.Spend), state.ContextTokens
	var limit string
	switch {
	case spent.Steps >= b.Steps:
		limit = fmt.Sprintf("%d steps (FIXPOINT_MAX_STEPS)", b.Steps)
	case spent.Tokens()+next >= b.Tokens:
		limit = fmt.Sprintf("%d tokens (FIXPOINT_MAX_TOKENS)", b.Tokens)
	case b.Cost > 0 && spent.Cost+b.cost(llm.Usage{Input: next}) >= b.Cost:
		limit = "cost (FIXPOINT_MAX_COST)"
	case size(state.Messages...) > maxConversationBytes:
		limit = fmt.Sprintf("%d MB of conversation", maxConversationBytes>>20)
	default:
		return nil
	}
	return &Stop{incident.BudgetExhausted, "The limit of " + limit + " was reached."}
}

// price returns the spend of one call. A server that reports no usage is charged by size, so that
// the token limit still holds.
func (b Budget) price(request llm.Request, reply llm.Reply) incident.Spend {
	usage := reply.Usage
	if usage.Input+usage.Output <= 0 && !reply.Origin.Scripted {
		usage = llm.Usage{Input: size(request.Messages...) / bytesPerToken, Output: size(reply.Message) / bytesPerToken}
	}
	return incident.Spend{Steps: 1, InputTokens: usage.Input, CachedTokens: usage.Cached, OutputTokens: usage.Output, Cost: b.cost(usage)}
}

func (b Budget) cost(usage llm.Usage) float64 {
	return (float64(usage.Input-usage.Cached)*b.Prices.Input + float64(usage.Cached)*b.Prices.Cached + float64(usage.Output)*b.Prices.Output) / 1e6
}

func size(messages ...llm.Message) (bytes int) {
	for _, message := range messages {
		bytes += len(message.Text) + len(message.Reasoning)
		for _, call := range message.Calls {
			bytes += len(call.Arguments)
		}
	}
	return bytes
}
