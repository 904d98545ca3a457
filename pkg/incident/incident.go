// Package incident holds the types that the orchestrator stores and the worker acts on.
package incident

import "time"

// Source says how an incident came in.
type Source string

// SourceGitHubIssue is an issue that was given the trigger label.
const SourceGitHubIssue Source = "github_issue"

// Incident is one problem to fix, with every run made at it.
type Incident struct {
	ID     string `json:"id"`
	Source Source `json:"source"`
	// Key names the cause. At most one active incident holds a given key.
	Key        string     `json:"key"`
	Repository Repository `json:"repository"`
	BaseRef    string     `json:"base_ref"`
	// Title and Body are the text as it stood when the run was asked for, redacted.
	Title       string `json:"title"`
	Body        string `json:"body"`
	RequestedBy string `json:"requested_by,omitempty"`
	// Issue is the place to reply, if there is one.
	Issue *Issue `json:"issue,omitempty"`

	Status  Status  `json:"status"`
	Outcome Outcome `json:"outcome"`
	// Summary explains the outcome in Markdown that is safe to post.
	Summary        string `json:"summary,omitempty"`
	PullRequestURL string `json:"pull_request_url"`
	Spend          Spend  `json:"spend"`
	Runs           []Run  `json:"runs"`

	CreatedAt time.Time `json:"created_at"`
	UpdatedAt time.Time `json:"updated_at"`
}

// Repository is a GitHub repository. Only its ID survives a rename.
type Repository struct {
	ID            int64  `json:"id"`
	Owner         string `json:"owner"`
	Name          string `json:"name"`
	DefaultBranch string `json:"default_branch"`
}

// FullName returns owner/name.
func (r Repository) FullName() string { return r.Owner + "/" + r.Name }

// Issue is a GitHub issue in the incident's repository.
type Issue struct {
	Number int    `json:"number"`
	URL    string `json:"url"`
}

// Run is one go at an incident: the first, or one that a person asked for later.
// A run that passes from one worker to another is still the same run.
type Run struct {
	Number int `json:"number"`
	// Worker holds, or last held, the lease.
	Worker string `json:"worker,omitempty"`
	// Failures counts the leases that ended in broken infrastructure or a lost worker.
	Failures  int       `json:"failures"`
	Outcome   Outcome   `json:"outcome,omitempty"`
	Spend     Spend     `json:"spend"`
	QueuedAt  time.Time `json:"queued_at"`
	StartedAt time.Time `json:"started_at,omitzero"`
	EndedAt   time.Time `json:"ended_at,omitzero"`
}

// Spend is what the model has been asked to do, as the provider counts it.
type Spend struct {
	Steps        int `json:"steps"`
	InputTokens  int `json:"input_tokens"`
	CachedTokens int `json:"cached_tokens"`
	OutputTokens int `json:"output_tokens"`
	// Cost is in the currency of the configured prices, and zero when none are set.
	Cost float64 `json:"cost"`
}

// Tokens returns input plus output tokens. Cached tokens are part of the input.
func (s Spend) Tokens() int { return s.InputTokens + s.OutputTokens }

// Plus returns the sum of two spends.
func (s Spend) Plus(more Spend) Spend {
	return Spend{
		Steps:        s.Steps + more.Steps,
		InputTokens:  s.InputTokens + more.InputTokens,
		CachedTokens: s.CachedTokens + more.CachedTokens,
		OutputTokens: s.OutputTokens + more.OutputTokens,
		Cost:         s.Cost + more.Cost,
	}
}
