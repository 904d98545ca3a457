package intake

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	gogithub "github.com/google/go-github/v62/github"

	"github.com/fixpoint-agent/fixpoint/orchestrator/internal/clip"
	"github.com/fixpoint-agent/fixpoint/orchestrator/store"
	"github.com/fixpoint-agent/fixpoint/pkg/github"
	"github.com/fixpoint-agent/fixpoint/pkg/incident"
)

// The ways in which a delivery can be at fault. Any other error is the store's.
var (
	ErrSignature = errors.New("the signature is not accepted")
	ErrMalformed = errors.New("malformed delivery")
)

const (
	// twinWindow covers the "labeled" event of an issue that was opened with the label, which can be
	// stamped a little later than the "opened" one.
	twinWindow = 3 * time.Second
	// GitHub's limits are in characters, of up to four bytes.
	maxTitleBytes = 4 * github.MaxTitleLength
	maxBodyBytes  = 4 * github.MaxBodyLength
)

// pathSegment is a login or a repository's name, which both go into URLs. Apps' logins end in [bot].
var pathSegment = regexp.MustCompile(`^\.*[\w-][\w.-]{0,99}(\[bot\])?$`)

// ReceiveGitHub checks a webhook delivery and durably stores the trigger in it.
// If there is none, it stores nothing and says why the delivery was ignored.
func (in *Intake) ReceiveGitHub(ctx context.Context, header http.Header, body []byte) (ignored string, err error) {
	if err := in.checkSignature(header, body); err != nil {
		return "", err
	}
	payload, err := payloadOf(header, body)
	if err != nil {
		return "", err
	}
	if header.Get(gogithub.EventTypeHeader) != "issues" {
		return "the event is of no interest", nil
	}
	var event gogithub.IssuesEvent
	if err := json.Unmarshal(payload, &event); err != nil || event.Issue == nil {
		return "", fmt.Errorf("%w: the payload is not an issues event", ErrMalformed)
	}
	if reason := in.whyIgnored(&event); reason != "" {
		return reason, nil
	}
	trigger, err := in.distil(&event)
	if err != nil {
		return "", err
	}
	return "", in.accept(ctx, trigger)
}

// checkSignature does not use go-github's ValidatePayload, which accepts SHA-1 and an empty secret.
func (in *Intake) checkSignature(header http.Header, body []byte) error {
	if in.config.WebhookSecret == "" {
		return fmt.Errorf("%w: GITHUB_WEBHOOK_SECRET is not set; set it to the webhook's secret", ErrSignature)
	}
	signature := header.Get(gogithub.SHA256SignatureHeader)
	if !strings.HasPrefix(signature, "sha256=") || gogithub.ValidateSignature(signature, body, []byte(in.config.WebhookSecret)) != nil {
		return fmt.Errorf("%w: give the webhook the same secret as GITHUB_WEBHOOK_SECRET", ErrSignature)
	}
	return nil
}

// payloadOf returns the JSON object in a JSON or form body.
func payloadOf(header http.Header, body []byte) ([]byte, error) {
	if header.Get(gogithub.EventTypeHeader) == "" {
		return nil, fmt.Errorf("%w: the %s header is missing", ErrMalformed, gogithub.EventTypeHeader)
	}
	if kind, _, _ := mime.ParseMediaType(header.Get("Content-Type")); kind == "application/x-www-form-urlencoded" {
		form, err := url.ParseQuery(string(body))
		if err != nil || !form.Has("payload") {
			return nil, fmt.Errorf("%w: the body is not a form with a payload field", ErrMalformed)
		}
		body = []byte(form.Get("payload"))
	}
	var object *struct{}
	if err := json.Unmarshal(body, &object); err != nil || object == nil {
		return nil, fmt.Errorf("%w: the payload is not a JSON object", ErrMalformed)
	}
	return body, nil
}

func (in *Intake) whyIgnored(event *gogithub.IssuesEvent) string {
	var added []*gogithub.Label
	switch event.GetAction() {
	case "labeled":
		added = append(added, event.Label)
	case "opened":
		added = event.Issue.Labels
	default:
		return "the action is of no interest"
	}
	isTrigger := func(label *gogithub.Label) bool { return strings.EqualFold(label.GetName(), in.config.Label) }
	switch {
	case !slices.ContainsFunc(added, isTrigger):
		return "the trigger label was not added"
	case event.Issue.IsPullRequest():
		return "the label is on a pull request"
	case event.Issue.GetState() != "open":
		return "the issue is not open"
	}
	return ""
}

// distil keeps only what an incident needs, so that the raw delivery is never stored.
func (in *Intake) distil(event *gogithub.IssuesEvent) (store.Trigger, error) {
	issue, sender := event.Issue, event.GetSender().GetLogin()
	repository := incident.Repository{
		ID:            event.GetRepo().GetID(),
		Owner:         event.GetRepo().GetOwner().GetLogin(),
		Name:          event.GetRepo().GetName(),
		DefaultBranch: event.GetRepo().GetDefaultBranch(),
	}
	// A labelling has no id of its own, but every copy of it carries the same time.
	at, through := issue.GetUpdatedAt().UTC(), issue.GetUpdatedAt().UTC()
	if event.GetAction() == "opened" {
		at = issue.GetCreatedAt().UTC()
		through = at.Add(twinWindow)
	}
	if repository.ID <= 0 || repository.DefaultBranch == "" || issue.GetNumber() <= 0 || at.IsZero() ||
		!pathSegment.MatchString(repository.Owner) || !pathSegment.MatchString(repository.Name) || !pathSegment.MatchString(sender) {
		return store.Trigger{}, fmt.Errorf("%w: the event lacks its repository, its sender, or the issue's number or times", ErrMalformed)
	}
	key := fmt.Sprintf("%s:%d:%d", incident.SourceGitHubIssue, repository.ID, issue.GetNumber())
	return store.Trigger{
		ID: fmt.Sprintf("%s:%s:%s:%d", key, event.GetAction(), sender, at.UnixMilli()),
		At: at, Through: through,
		Incident: incident.Incident{
			Source:     incident.SourceGitHubIssue,
			Key:        key,
			Repository: repository,
			BaseRef:    repository.DefaultBranch,
			// Redaction comes last, so that it sees a secret that hidden text had split.
			Title:       in.config.Redactor.String(visible(clip.Bytes(issue.GetTitle(), maxTitleBytes))),
			Body:        in.config.Redactor.String(visibleMarkdown(clip.Bytes(issue.GetBody(), maxBodyBytes))),
			RequestedBy: sender,
			Issue:       &incident.Issue{Number: issue.GetNumber(), URL: issue.GetHTMLURL()},
		},
	}, nil
}
