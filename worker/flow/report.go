package flow

import (
	"time"

	"github.com/fixpoint-agent/fixpoint/pkg/incident"
	"github.com/fixpoint-agent/fixpoint/worker/llm"
)

// Report is the sidecar, NAME.repair.json.
type Report struct {
	Outcome  incident.Outcome `json:"outcome"`
	Attempts []Attempt        `json:"attempts"`
	Reason   string           `json:"reason"`
	// NotChecked is what a verified repair's runs could not show.
	NotChecked []string `json:"not_checked,omitempty"`
	Question   string   `json:"question,omitempty"`

	File    string `json:"file"`
	Command string `json:"command"`
	// Reproduction holds the runs of the flow as it was found.
	Reproduction []Result `json:"reproduction"`

	Replies llm.Origin     `json:"replies"`
	Spend   incident.Spend `json:"spend"`
	Seconds float64        `json:"seconds"`
	EndedAt time.Time      `json:"ended_at,omitzero"`

	Trial *trial `json:"trial,omitempty"`
}

// Attempt is one replacement that was run.
type Attempt struct {
	Number int `json:"number"`
	// Category is the kind of failure, for an attempt that failed.
	Category  Category `json:"category,omitempty"`
	Rationale string   `json:"rationale"`
	Index     int      `json:"index"`
	Before    string   `json:"before"`
	After     string   `json:"after"`
	// Results are the runs with the replacement. Control is the run of the original between them.
	Results    []Result `json:"results"`
	Control    *Result  `json:"control,omitempty"`
	RolledBack bool     `json:"rolled_back,omitempty"`
}

// Result is one run of the command.
type Result struct {
	// Failure is nil for a run that passed.
	Failure  *Failure `json:"failure,omitempty"`
	ExitCode int      `json:"exit_code"`
	Output   string   `json:"output"`
	Seconds  float64  `json:"seconds"`
}

func (a Attempt) last() Result { return a.Results[len(a.Results)-1] }
