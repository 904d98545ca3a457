package llm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/tidwall/gjson"
)

const (
	defaultTimeout  = 5 * time.Minute
	defaultRetryFor = 2 * time.Minute
)

// Endpoint is a model and the server that has it.
type Endpoint struct {
	// Provider is one of ProviderNames. If it is empty, BaseURL decides.
	Provider               string
	BaseURL, APIKey, Model string
	// KeySetting is the setting that APIKey came from, for messages.
	KeySetting string
	// Effort is how hard a reasoning model thinks, in its provider's words. Empty leaves it to the provider.
	Effort string
	// Temperature is nil to leave it to the provider, as reasoning models demand.
	Temperature *float64
	// Timeout bounds one request, and RetryFor the waiting out of throttling and server errors.
	Timeout, RetryFor time.Duration
}

// Client is the Model at an Endpoint. It is safe for concurrent use.
type Client struct {
	endpoint Endpoint
	http     *http.Client
	quirks   atomic.Pointer[quirks]
}

// New returns the model at an endpoint.
func New(endpoint Endpoint) *Client {
	endpoint.BaseURL, endpoint.KeySetting = strings.TrimRight(endpoint.BaseURL, "/"), cmp.Or(endpoint.KeySetting, "LLM_API_KEY")
	endpoint.Timeout, endpoint.RetryFor = cmp.Or(endpoint.Timeout, defaultTimeout), cmp.Or(endpoint.RetryFor, defaultRetryFor)
	client := &Client{endpoint: endpoint, http: &http.Client{
		Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, IdleConnTimeout: time.Minute},
		// A redirect would carry the key to a server that nobody configured.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
	client.quirks.Store(new(FindProvider(endpoint.Provider, endpoint.BaseURL).quirks))
	return client
}

// apis holds how each API is spoken. Requests go through the SDKs. Replies are read from their JSON,
// because an SDK drops the fields it does not know, and fails on a reply that has been billed all the same.
var apis = map[api]struct {
	send func(*exchange, context.Context, Request) error
	read func(*exchange, gjson.Result) Reply
}{
	chatAPI:      {(*exchange).sendChat, (*exchange).readChat},
	responsesAPI: {(*exchange).sendResponses, (*exchange).readResponses},
	messagesAPI:  {(*exchange).sendMessages, (*exchange).readMessages},
}

// Complete asks for the next message. A reply that cannot be read is an empty one, so that it is still counted.
func (c *Client) Complete(ctx context.Context, request Request) (Reply, error) {
	request.MaxTokens = cmp.Or(request.MaxTokens, DefaultReplyTokens)
	reply, err := c.retry(ctx, request)
	if errors.Is(err, errTimeout) {
		// Only once more, as the provider may bill for each.
		reply, err = c.retry(ctx, request)
	}
	switch _, rejected := errors.AsType[*Rejection](err); {
	case rejected || errors.Is(err, ErrOverflow):
		return Reply{}, err
	case err != nil:
		return Reply{}, fmt.Errorf("the model did not answer: %w", err)
	}
	if len(reply.Message.Calls) == 0 {
		reply.Message.Text, reply.Message.Calls = callsInText(reply.Message.Text, request.Tools)
	}
	return reply, nil
}

func (c *Client) retry(ctx context.Context, request Request) (Reply, error) {
	return backoff.Retry(ctx, func() (Reply, error) { return c.ask(ctx, request) }, backoff.WithMaxElapsedTime(c.endpoint.RetryFor))
}

// ask sends a request, and again at once if the refusal says how to put it right.
func (c *Client) ask(ctx context.Context, request Request) (Reply, error) {
	for round := 0; ; round++ {
		x := &exchange{Endpoint: c.endpoint, quirks: *c.quirks.Load(), http: c.http}
		if x.Temperature != nil {
			// All three APIs have this name for it, and go-openai would drop a zero.
			x.add("temperature", *x.Temperature)
		}
		timed, cancel := context.WithTimeout(ctx, x.Timeout)
		err := apis[x.api].send(x, timed, request)
		timedOut := timed.Err() != nil
		cancel()
		switch {
		case x.status != 0:
		case ctx.Err() != nil:
			return Reply{}, context.Cause(ctx)
		case timedOut:
			return Reply{}, backoff.Permanent(fmt.Errorf("%w within %s (LLM_TIMEOUT)", errTimeout, x.Timeout))
		default:
			return Reply{}, err
		}
		if err = x.fault(); err == nil {
			return x.reply(), nil
		}
		better := x.corrected(string(x.body))
		if better == x.quirks || round == len(corrections) {
			return Reply{}, err
		}
		c.quirks.Store(&better)
	}
}
