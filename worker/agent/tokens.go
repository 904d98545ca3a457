package agent

import (
	"cmp"

	"github.com/fixpoint-agent/fixpoint/pkg/incident"
	"github.com/fixpoint-agent/fixpoint/worker/llm"
)

// usualTokensPerByte holds for prose and code until a provider has counted a request.
const usualTokensPerByte = 0.25

// Prices are per million tokens.
type Prices struct{ Input, Cached, CacheWrite, Output float64 }

// of returns the spend of one call.
func (p Prices) of(usage llm.Usage) incident.Spend {
	fresh := max(usage.Input-usage.Cached-usage.CacheWrite, 0)
	cost := float64(fresh)*p.Input + float64(usage.Cached)*p.Cached + float64(usage.CacheWrite)*cmp.Or(p.CacheWrite, p.Input) + float64(usage.Output)*p.Output
	return incident.Spend{Steps: 1, InputTokens: usage.Input, CachedTokens: usage.Cached, OutputTokens: usage.Output, Cost: cost / 1e6}
}

// estimate returns the tokens that the provider is likely to count in a request.
func (s *State) estimate(request llm.Request) int {
	return int(float64(requestSize(request)) * cmp.Or(s.TokensPerByte, usualTokensPerByte))
}

// count returns the usage of a call. A server that reports none is charged by size, so that the limits still hold.
func (s *State) count(request llm.Request, reply llm.Reply) llm.Usage {
	usage := reply.Usage
	if usage.Input > 0 {
		s.TokensPerByte = min(float64(usage.Input)/float64(requestSize(request)+1), 1)
	} else if !reply.Origin.Scripted {
		usage.Input, usage.Output = s.estimate(request), cmp.Or(usage.Output, int(float64(size(reply.Message))*usualTokensPerByte))
	}
	return usage
}

func requestSize(request llm.Request) int {
	bytes := size(request.Messages...)
	for _, tool := range request.Tools {
		bytes += len(tool.Name) + len(tool.Description) + len(tool.Parameters)
	}
	return bytes
}

// size returns the bytes that a model reads.
func size(messages ...llm.Message) (bytes int) {
	for _, message := range messages {
		bytes += len(message.Text) + len(message.Reasoning)
		for _, call := range message.Calls {
			bytes += len(call.Name) + len(call.Arguments)
		}
	}
	return bytes
}
