package llm

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/tidwall/gjson"

	"github.com/fixpoint-agent/fixpoint/pkg/text"
)

var errTimeout = errors.New("no reply came")

// Providers agree on no status or code for these, so their words are matched.
var (
	overflowWords = regexp.MustCompile(`(?i)context_length_exceeded|exceed_context_size|maximum context length|prompt is too long|` +
		`exceeds? (the )?(available )?context|exceeds the maximum number of tokens|Range of input length|request_too_large`)
	noCreditWords = regexp.MustCompile(`Arrearage|credit balance is too low|billing_error|credit_balance_exhausted`)
	badKeyWords   = regexp.MustCompile(`API key not valid|API_KEY_INVALID|valid API key`)
	// badCallWords are what a server says when it cannot parse the call that its own model wrote.
	badCallWords = regexp.MustCompile(`(?i)error parsing tool call|failed to parse (tool call|input at pos)|tool_use_failed`)
)

// fault returns nil for an answer that is to be read as a reply. Otherwise its error tells the retry
// loop whether, and when, to ask again.
func (x *exchange) fault() error {
	body := gjson.ParseBytes(x.body)
	if body.IsArray() { // Gemini
		body = body.Get("0")
	}
	problem, status := body.Get("error"), x.status
	words := cmp.Or(problem.Get("message").Str, problem.Str, body.Get("message").Str, string(x.body))
	if len(x.APIKey) >= 8 {
		words = strings.ReplaceAll(words, x.APIKey, "the key")
	}
	words = text.Line(strings.Join(strings.Fields(words), " "), 500)
	if status/100 == 2 {
		if bytes.HasPrefix(bytes.TrimSpace(x.body), []byte("<")) {
			return badSettings("the model's server answered with a web page: check LLM_BASE_URL, which usually ends in /v1")
		}
		if problem.Type == gjson.Null || count(body, "usage.total_tokens", "usage.prompt_tokens") > 0 {
			return nil
		}
		// A gateway that has begun its answer can report a failure only in the body.
		if status = count(problem, "code"); status < 400 || status > 599 {
			status = http.StatusBadGateway
		}
	}
	noQuota := problem.Get("type").Str == "insufficient_quota" && !x.quotaIsThrottling
	switch {
	case status == http.StatusPaymentRequired || noQuota || noCreditWords.Match(x.body):
		return badSettings("the account behind %s has no credit left: top it up, then try again. The server said: %s", x.KeySetting, words)
	case status == http.StatusUnauthorized || badKeyWords.Match(x.body):
		// The server's own words may quote a part of the key.
		return badSettings("the model's server rejected the key (%d): check %s", status, x.KeySetting)
	case status == http.StatusForbidden:
		return badSettings("the model's server rejected the key (403): check %s, and that it may use %s", x.KeySetting, x.Model)
	case status == http.StatusRequestEntityTooLarge || (status != http.StatusTooManyRequests && overflowWords.Match(x.body)):
		return backoff.Permanent(fmt.Errorf("%w: %s", ErrOverflow, words))
	case badCallWords.Match(x.body):
		return nil // The tokens were spent, and the model has to be told.
	case status == http.StatusNotFound || status/100 == 3:
		return badSettings("the model's server answered %d: check LLM_BASE_URL and LLM_MODEL. It said: %s", status, words)
	case strings.Contains(words, "--jinja"), // llama.cpp says with a 500 that tools are switched off.
		status < 500 && status != http.StatusRequestTimeout && status != http.StatusConflict && status != http.StatusTooManyRequests:
		return backoff.Permanent(&Rejection{Reason: fmt.Sprintf("the model's server rejected the request (%d): %s", status, words)})
	}
	passing := fmt.Errorf("its server answered %d: %s", status, words)
	if wait := x.retryAfter(problem); wait > 0 {
		return fmt.Errorf("%w (%w)", passing, &backoff.RetryAfterError{Duration: wait})
	}
	return passing
}

func badSettings(format string, args ...any) error {
	return backoff.Permanent(&Rejection{Reason: fmt.Sprintf(format, args...), Settings: true})
}

// retryAfter returns how long the server asks to be left alone, in seconds, as a date, or in Google's way.
func (x *exchange) retryAfter(problem gjson.Result) time.Duration {
	told := x.header.Get("Retry-After")
	if date, err := http.ParseTime(told); err == nil {
		return time.Until(date)
	}
	told = cmp.Or(told, strings.TrimSuffix(problem.Get("details.#.retryDelay|0").Str, "s"))
	if seconds, _ := strconv.ParseFloat(told, 64); seconds > 0 {
		return time.Duration(math.Ceil(min(seconds, 1e6))) * time.Second
	}
	return 0
}
