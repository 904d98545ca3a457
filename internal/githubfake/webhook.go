package githubfake

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/google/uuid"
)

// Webhook says where the events of every repository go.
type Webhook struct {
	URL string
	// Secret signs each delivery. Without one they go unsigned, as on GitHub.
	Secret string
	// Form sends the payload as a form field, GitHub's default, in place of a JSON body.
	Form bool
}

// webhookClient is as impatient as GitHub, and like it follows no redirect.
var webhookClient = &http.Client{
	Timeout:       10 * time.Second,
	Transport:     &http.Transport{DisableKeepAlives: true},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

// SetWebhook replaces the webhook.
func (s *Server) SetWebhook(webhook Webhook) {
	defer s.change()()
	s.webhook = webhook
}

// Label labels an issue as sender, delivers the event and returns the receiver's HTTP status.
// A label that is there already counts as taken off and put on again. The sender needs no
// permission, since an issue template applies labels in anyone's name.
func (r *Repository) Label(ctx context.Context, number int, label, sender string) (int, error) {
	payload, err := r.applyLabel(number, label, sender)
	if err != nil {
		return 0, err
	}
	return r.server.deliver(ctx, "issues", payload)
}

func (r *Repository) applyLabel(number int, label, sender string) (object, error) {
	defer r.server.change()()
	t, err := r.liveIssue(number)
	if err != nil {
		return nil, err
	}
	t.addLabel(label)
	return object{
		"action":     "labeled",
		"issue":      r.issueJSON(t),
		"label":      r.labelJSON(label),
		"repository": r.repositoryJSON(),
		"sender":     r.userJSON(sender),
	}, nil
}

func (s *Server) deliver(ctx context.Context, event string, payload object) (int, error) {
	s.mu.Lock()
	webhook := s.webhook
	s.mu.Unlock()
	if webhook.URL == "" {
		return 0, errors.New("the GitHub stand-in has no webhook to deliver to")
	}
	request, err := webhook.request(ctx, event, payload)
	if err != nil {
		return 0, fmt.Errorf("build the webhook: %w", err)
	}
	response, err := webhookClient.Do(request)
	if err != nil {
		return 0, fmt.Errorf("deliver the webhook: %w", err)
	}
	return response.StatusCode, response.Body.Close()
}

func (w Webhook) request(ctx context.Context, event string, payload object) (*http.Request, error) {
	body, err := json.Marshal(payload)
	if err != nil {
		return nil, err
	}
	contentType := "application/json"
	if w.Form {
		contentType = "application/x-www-form-urlencoded"
		body = []byte(url.Values{"payload": {string(body)}}.Encode())
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, w.URL, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", contentType)
	request.Header.Set("User-Agent", "GitHub-Hookshot/stand-in")
	request.Header.Set("X-GitHub-Event", event)
	request.Header.Set("X-GitHub-Delivery", uuid.NewString())
	if w.Secret != "" {
		mac := hmac.New(sha256.New, []byte(w.Secret))
		mac.Write(body)
		request.Header.Set("X-Hub-Signature-256", "sha256="+hex.EncodeToString(mac.Sum(nil)))
	}
	return request, nil
}
