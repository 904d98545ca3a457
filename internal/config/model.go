package config

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/fixpoint-agent/fixpoint/worker/agent"
	"github.com/fixpoint-agent/fixpoint/worker/llm"
)

// Model says which model to ask, and how much.
type Model struct {
	LLMBaseURL  string        `name:"llm-base-url" env:"LLM_BASE_URL" placeholder:"URL" help:"The address of the model's server. Its key goes in LLM_API_KEY."`
	LLMModel    string        `name:"llm-model" env:"LLM_MODEL" placeholder:"NAME" help:"The model's name."`
	LLMProvider string        `name:"llm-provider" env:"LLM_PROVIDER" placeholder:"NAME" help:"openai, anthropic, gemini, qwen, deepseek, ollama or compatible; by default the key or the address decides."`
	LLMEffort   string        `name:"llm-effort" env:"LLM_EFFORT" placeholder:"LEVEL" help:"How hard a reasoning model thinks, such as low or high; by default as its provider chooses."`
	LLMTimeout  time.Duration `name:"llm-timeout" env:"LLM_TIMEOUT" default:"5m" help:"Limit for one request to the model."`
	LLMRetryFor time.Duration `name:"llm-retry-for" env:"LLM_RETRY_FOR" default:"2m" help:"How long one call waits out throttling and server errors."`

	Temperature   *float64 `name:"llm-temperature" env:"LLM_TEMPERATURE" placeholder:"NUMBER" help:"Sampling temperature; by default the provider's, which for Ollama is 1."`
	ContextTokens int      `name:"llm-context-tokens" env:"LLM_CONTEXT_TOKENS" placeholder:"N" help:"The size of the model's context. Needed for Ollama; other servers report an overflow."`
	ReplyTokens   int      `name:"llm-max-reply-tokens" env:"LLM_MAX_REPLY_TOKENS" default:"8192" help:"Limit for one reply, reasoning included."`

	MaxSteps  int           `env:"FIXPOINT_MAX_STEPS" default:"40" help:"Model calls for a whole incident."`
	MaxTokens int           `env:"FIXPOINT_MAX_TOKENS" default:"1000000" help:"Input and output tokens for a whole incident."`
	MaxTime   time.Duration `env:"FIXPOINT_MAX_TIME" default:"2h" help:"Limit for a run's repair, with its tests and proofs."`
	MaxCost   float64       `env:"FIXPOINT_MAX_COST" placeholder:"AMOUNT" help:"Cost for a whole incident. Needs the prices."`

	PriceInput      float64  `env:"LLM_PRICE_INPUT" placeholder:"AMOUNT" help:"Price of a million input tokens."`
	PriceCached     *float64 `env:"LLM_PRICE_CACHED" placeholder:"AMOUNT" help:"Price of a million cached input tokens; by default that of input."`
	PriceCacheWrite float64  `env:"LLM_PRICE_CACHE_WRITE" placeholder:"AMOUNT" help:"Price of a million input tokens written to the cache; by default 1.25 times that of input."`
	PriceOutput     float64  `env:"LLM_PRICE_OUTPUT" placeholder:"AMOUNT" help:"Price of a million output tokens."`
}

// preset lets one provider's key stand for the three LLM_ settings.
type preset struct{ key, provider string }

const qwenKey = "QWEN_API_KEY"

var presets = []preset{
	{"OPENAI_API_KEY", "openai"}, {"ANTHROPIC_API_KEY", "anthropic"}, {"GEMINI_API_KEY", "gemini"}, {qwenKey, "qwen"}, {"DEEPSEEK_API_KEY", "deepseek"},
}

// usualCacheWrite is Anthropic's price for writing to its cache, as a multiple of that of input.
const usualCacheWrite = 1.25

// Open returns the configured model, or nil if there is none.
func (m Model) Open() (llm.Model, error) {
	endpoint, err := m.Endpoint()
	if err != nil || endpoint.BaseURL == "" {
		return nil, err
	}
	return llm.New(endpoint), nil
}

// Endpoint returns where the model is, with no BaseURL if none is configured. A provider's key is
// never sent to LLM_BASE_URL.
func (m Model) Endpoint() (llm.Endpoint, error) {
	endpoint := llm.Endpoint{
		Provider: m.LLMProvider, BaseURL: m.LLMBaseURL, APIKey: os.Getenv(modelKey), KeySetting: modelKey, Model: m.LLMModel,
		Effort: m.LLMEffort, Temperature: m.Temperature, Timeout: m.LLMTimeout, RetryFor: m.LLMRetryFor,
	}
	if m.LLMProvider != "" && !slices.Contains(llm.ProviderNames(), m.LLMProvider) {
		return endpoint, fmt.Errorf("LLM_PROVIDER is %q: choose from %s", m.LLMProvider, strings.Join(llm.ProviderNames(), ", "))
	}
	if endpoint.BaseURL == "" && endpoint.APIKey == "" {
		endpoint = withPreset(endpoint)
	}
	if endpoint.Provider+endpoint.BaseURL+endpoint.APIKey+endpoint.Model == "" {
		return endpoint, nil
	}
	provider := llm.FindProvider(endpoint.Provider, endpoint.BaseURL)
	endpoint.Provider, endpoint.BaseURL, endpoint.Model = provider.Name, cmp.Or(endpoint.BaseURL, provider.BaseURL), cmp.Or(endpoint.Model, provider.Model)
	switch {
	case endpoint.BaseURL == "":
		return endpoint, errors.New("LLM_BASE_URL is not set: give the address of the model's server, such as http://127.0.0.1:11434/v1")
	case endpoint.Model == "":
		return endpoint, errors.New("LLM_MODEL is not set: name a model that the server at LLM_BASE_URL has")
	case endpoint.APIKey == "" && m.LLMBaseURL == "":
		return endpoint, fmt.Errorf("LLM_PROVIDER is %s, but no key is set: give it in LLM_API_KEY", provider.Name)
	case endpoint.KeySetting == qwenKey:
		return withQwenSettings(endpoint)
	}
	return endpoint, CheckURL("LLM_BASE_URL", endpoint.BaseURL)
}

// withPreset takes the key of the provider that was asked for, or else the first that is set.
func withPreset(endpoint llm.Endpoint) llm.Endpoint {
	for _, preset := range presets {
		if key := os.Getenv(preset.key); key != "" && cmp.Or(endpoint.Provider, preset.provider) == preset.provider {
			endpoint.Provider, endpoint.APIKey, endpoint.KeySetting = preset.provider, key, preset.key
			break
		}
	}
	return endpoint
}

func withQwenSettings(endpoint llm.Endpoint) (llm.Endpoint, error) {
	endpoint.BaseURL, endpoint.Model = cmp.Or(os.Getenv("QWEN_BASE_URL"), endpoint.BaseURL), cmp.Or(os.Getenv("QWEN_MODEL"), endpoint.Model)
	if value := os.Getenv("QWEN_TIMEOUT_SECONDS"); value != "" {
		seconds, err := strconv.Atoi(value)
		if err != nil || seconds <= 0 {
			return endpoint, fmt.Errorf("QWEN_TIMEOUT_SECONDS is %q: give a whole number of seconds", value)
		}
		endpoint.Timeout = time.Duration(seconds) * time.Second
	}
	return endpoint, CheckURL("QWEN_BASE_URL", endpoint.BaseURL)
}

// Budget returns the limits of one incident.
func (m Model) Budget() (agent.Budget, error) {
	prices := agent.Prices{
		Input: m.PriceInput, Cached: *cmp.Or(m.PriceCached, &m.PriceInput),
		CacheWrite: cmp.Or(m.PriceCacheWrite, usualCacheWrite*m.PriceInput), Output: m.PriceOutput,
	}
	budget := agent.Budget{
		Steps: m.MaxSteps, Tokens: m.MaxTokens, Time: m.MaxTime, Cost: m.MaxCost, Prices: prices, ReplyTokens: m.ReplyTokens,
		ContextTokens: cmp.Or(m.ContextTokens, llm.FindProvider(m.LLMProvider, m.LLMBaseURL).ContextTokens),
	}
	amounts := []float64{m.MaxCost, prices.Input, prices.Cached, prices.CacheWrite, prices.Output}
	switch {
	case !(slices.Min(amounts) >= 0) || math.IsInf(slices.Max(amounts), 1):
		return budget, errors.New("FIXPOINT_MAX_COST and the LLM_PRICE_ settings must be numbers, and not negative")
	case m.MaxCost > 0 && min(prices.Input, prices.Output) == 0:
		return budget, errors.New("FIXPOINT_MAX_COST cannot be kept without prices: set LLM_PRICE_INPUT and LLM_PRICE_OUTPUT, per million tokens")
	case m.ContextTokens < 0:
		return budget, AboveZero("LLM_CONTEXT_TOKENS", m.ContextTokens)
	}
	return budget, cmp.Or(AboveZero("FIXPOINT_MAX_STEPS", m.MaxSteps), AboveZero("FIXPOINT_MAX_TOKENS", m.MaxTokens),
		AboveZero("FIXPOINT_MAX_TIME", m.MaxTime), AboveZero("LLM_TIMEOUT", m.LLMTimeout), AboveZero("LLM_RETRY_FOR", m.LLMRetryFor),
		AboveZero("LLM_MAX_REPLY_TOKENS", m.ReplyTokens))
}
