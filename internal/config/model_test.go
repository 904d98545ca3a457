package config_test

import (
	"strings"
	"testing"
	"time"

	"github.com/alecthomas/kong"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fixpoint-agent/fixpoint/internal/config"
	"github.com/fixpoint-agent/fixpoint/worker/agent"
	"github.com/fixpoint-agent/fixpoint/worker/llm"
)

// modelSettings reads the settings from an environment that has only the given ones. Nothing here
// opens the model, so no address is dialled.
func modelSettings(t *testing.T, environment string) (model config.Model) {
	t.Helper()
	parser := kong.Must(&model)
	names := append(config.Secrets(), "QWEN_BASE_URL", "QWEN_MODEL", "QWEN_TIMEOUT_SECONDS")
	for _, flag := range parser.Model.Flags {
		names = append(names, flag.Envs...)
	}
	for _, name := range names {
		t.Setenv(name, "")
	}
	config.DropEmpty()
	for _, setting := range strings.Fields(environment) {
		name, value, _ := strings.Cut(setting, "=")
		t.Setenv(name, value)
	}
	_, err := parser.Parse(nil)
	require.NoError(t, err)
	return model
}

func TestOneProvidersKeyIsEnough(t *testing.T) {
	for _, name := range []string{"openai", "anthropic", "gemini", "qwen", "deepseek"} {
		setting, provider := strings.ToUpper(name)+"_API_KEY", llm.FindProvider(name, "")
		endpoint, err := modelSettings(t, setting+"=the-key").Endpoint()
		require.NoError(t, err)
		assert.Equal(t, llm.Endpoint{
			Provider: name, BaseURL: provider.BaseURL, Model: provider.Model, APIKey: "the-key", KeySetting: setting,
			Timeout: 5 * time.Minute, RetryFor: 2 * time.Minute,
		}, endpoint)
		assert.Contains(t, config.Secrets(), setting)
	}
}

func TestTheSettingsChooseProviderKeyAndModel(t *testing.T) {
	for environment, want := range map[string]string{
		"":                                 "",
		"OPENAI_API_KEY=a LLM_MODEL=novel": "openai a novel",
		"OPENAI_API_KEY=a GEMINI_API_KEY=b LLM_PROVIDER=gemini LLM_MODEL=m":                   "gemini b m",
		"LLM_PROVIDER=deepseek LLM_API_KEY=c LLM_MODEL=m":                                     "deepseek c m",
		"LLM_PROVIDER=anthropic LLM_BASE_URL=http://127.0.0.1:1 LLM_API_KEY=c LLM_MODEL=m":    "anthropic c m",
		"LLM_PROVIDER=openai OPENAI_API_KEY=a LLM_BASE_URL=http://127.0.0.1:1/v1 LLM_MODEL=m": "openai  m",
		"LLM_BASE_URL=http://127.0.0.1:11434/v1 LLM_MODEL=m":                                  "ollama  m",
		"QWEN_API_KEY=q QWEN_MODEL=m QWEN_BASE_URL=http://127.0.0.1:1/v1":                     "qwen q m",
	} {
		endpoint, err := modelSettings(t, environment).Endpoint()
		require.NoError(t, err, environment)
		assert.Equal(t, want, strings.TrimSpace(endpoint.Provider+" "+endpoint.APIKey+" "+endpoint.Model), environment)
	}
}

func TestAWrongModelSettingIsNamed(t *testing.T) {
	for environment, want := range map[string]string{
		"LLM_API_KEY=k OPENAI_API_KEY=a":           "LLM_BASE_URL is not set",
		"LLM_MODEL=m":                              "LLM_BASE_URL is not set",
		"LLM_BASE_URL=http://127.0.0.1:1":          "LLM_MODEL is not set",
		"LLM_BASE_URL=localhost LLM_MODEL=m":       "LLM_BASE_URL must be",
		"LLM_PROVIDER=claude":                      "choose from openai, anthropic",
		"LLM_PROVIDER=gemini OPENAI_API_KEY=a":     "no key is set",
		"QWEN_API_KEY=q QWEN_TIMEOUT_SECONDS=soon": "QWEN_TIMEOUT_SECONDS",
	} {
		_, err := modelSettings(t, environment).Endpoint()
		assert.ErrorContains(t, err, want, environment)
	}
	for environment, want := range map[string]string{
		"FIXPOINT_MAX_COST=5": "without prices", "LLM_PRICE_INPUT=NaN": "must be numbers", "LLM_PRICE_OUTPUT=Inf": "must be numbers",
		"FIXPOINT_MAX_TOKENS=0": "FIXPOINT_MAX_TOKENS", "LLM_MAX_REPLY_TOKENS=0": "LLM_MAX_REPLY_TOKENS", "LLM_CONTEXT_TOKENS=-1": "LLM_CONTEXT_TOKENS",
	} {
		_, err := modelSettings(t, environment).Budget()
		assert.ErrorContains(t, err, want, environment)
	}
}

func TestThereIsAlwaysABudget(t *testing.T) {
	budget, err := modelSettings(t, "").Budget()
	require.NoError(t, err)
	assert.Equal(t, agent.Budget{Steps: 40, Tokens: 1_000_000, Time: 2 * time.Hour, ReplyTokens: llm.DefaultReplyTokens}, budget)

	budget, err = modelSettings(t, "LLM_PRICE_INPUT=4 LLM_PRICE_OUTPUT=20 LLM_BASE_URL=http://127.0.0.1:11434/v1").Budget()
	require.NoError(t, err)
	assert.Equal(t, agent.Prices{Input: 4, Cached: 4, CacheWrite: 5, Output: 20}, budget.Prices)
	assert.Equal(t, 4096, budget.ContextTokens, "Ollama's default")
}
