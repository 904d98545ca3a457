package config

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strconv"
	"time"

	"github.com/fixpoint-agent/fixpoint/worker/agent"
	"github.com/fixpoint-agent/fixpoint/worker/llm"
)

// Model says which model to ask, and how much.
type Model struct {
	LLMBaseURL string        `name:"llm-base-url" env:"LLM_BASE_URL" placeholder:"URL" help:"An OpenAI-compatible endpoint. Its key goes in LLM_API_KEY."`
	LLMModel   string        `name:"llm-model" env:"LLM_MODEL" placeholder:"NAME" help:"The model's name."`
	LLMTimeout time.Duration `name:"llm-timeout" env:"LLM_TIMEOUT" default:"5m" help:"Limit for one request to the model."`

	MaxSteps  int           `env:"FIXPOINT_MAX_STEPS" default:"40" help:"Model calls for a whole incident."`
	MaxTokens int           `env:"FIXPOINT_MAX_TOKENS" default:"1000000" help:"Input and output tokens for a whole incident."`
	MaxTime   time.Duration `env:"FIXPOINT_MAX_TIME" default:"2h" help:"Limit for a run's repair, with its tests and proofs."`
	MaxCost   float64       `env:"FIXPOINT_MAX_COST" placeholder:"AMOUNT" help:"Cost for a whole incident. Needs the prices."`

	PriceInput  float64  `env:"LLM_PRICE_INPUT" placeholder:"AMOUNT" help:"Price of a million input tokens."`
	PriceCached *float64 `env:"LLM_PRICE_CACHED" placeholder:"AMOUNT" help:"Price of a million cached input tokens; by default that of input."`
	PriceOutput float64  `env:"LLM_PRICE_OUTPUT" placeholder:"AMOUNT" help:"Price of a million output tokens."`
}

// preset lets one provider's key stand for the three LLM_ settings.
type preset struct{ key, baseURL, model string }

const qwenKey = "QWEN_API_KEY"

var presets = []preset{
	{"OPENAI_API_KEY", "https://api.openai.com/v1", "gpt-4.1"},
	{"ANTHROPIC_API_KEY", "https://api.anthropic.com/v1", "claude-sonnet-4-5"},
	{"GEMINI_API_KEY", "https://generativelanguage.googleapis.com/v1beta/openai", "gemini-2.5-flash"},
	{qwenKey, "https://dashscope-intl.aliyuncs.com/compatible-mode/v1", "qwen-plus"},
}

// Open returns the configured model, or nil if there is none.
func (m Model) Open() (llm.Model, error) {
	endpoint, err := m.Endpoint()
	if err != nil || endpoint.BaseURL == "" {
		return nil, err
	}
	return llm.NewOpenAI(endpoint), nil
}

// Endpoint returns where the model is, with no BaseURL if none is configured. A provider's key is
// never sent to LLM_BASE_URL.
func (m Model) Endpoint() (llm.Endpoint, error) {
	endpoint := llm.Endpoint{BaseURL: m.LLMBaseURL, APIKey: os.Getenv(modelKey), Model: m.LLMModel, Timeout: m.LLMTimeout}
	if endpoint.BaseURL != "" {
		if endpoint.Model == "" {
			return endpoint, errors.New("LLM_MODEL is not set: name a model that the server at LLM_BASE_URL has")
		}
		return endpoint, CheckURL("LLM_BASE_URL", endpoint.BaseURL)
	}
	incomplete := errors.New("LLM_BASE_URL is not set: give the address of the model's server, such as http://127.0.0.1:11434/v1")
	if endpoint.APIKey != "" {
		return endpoint, incomplete
	}
	for _, preset := range presets {
		if key := os.Getenv(preset.key); key != "" {
			endpoint.BaseURL, endpoint.APIKey, endpoint.Model = preset.baseURL, key, cmp.Or(m.LLMModel, preset.model)
			if preset.key == qwenKey {
				return withQwenSettings(endpoint)
			}
			return endpoint, nil
		}
	}
	if endpoint.Model != "" {
		return endpoint, incomplete
	}
	return endpoint, nil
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
	prices := agent.Prices{Input: m.PriceInput, Cached: *cmp.Or(m.PriceCached, &m.PriceInput), Output: m.PriceOutput}
	budget := agent.Budget{Steps: m.MaxSteps, Tokens: m.MaxTokens, Time: m.MaxTime, Cost: m.MaxCost, Prices: prices}
	switch {
	case !(min(m.MaxCost, prices.Input, prices.Cached, prices.Output) >= 0):
		return budget, errors.New("FIXPOINT_MAX_COST and the LLM_PRICE_ settings must be numbers, and not negative")
	case m.MaxCost > 0 && min(prices.Input, prices.Output) == 0:
		return budget, errors.New("FIXPOINT_MAX_COST cannot be kept without prices: set LLM_PRICE_INPUT and LLM_PRICE_OUTPUT, per million tokens")
	}
	return budget, cmp.Or(AboveZero("FIXPOINT_MAX_STEPS", m.MaxSteps), AboveZero("FIXPOINT_MAX_TOKENS", m.MaxTokens),
		AboveZero("FIXPOINT_MAX_TIME", m.MaxTime), AboveZero("LLM_TIMEOUT", m.LLMTimeout))
}
