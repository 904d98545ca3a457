package incident

// Status is where an incident stands in its life.
type Status string

// The statuses of an incident.
const (
	Queued           Status = "queued"
	Running          Status = "running"
	AwaitingApproval Status = "awaiting_approval"
	Completed        Status = "completed"
	Failed           Status = "failed"
	Cancelled        Status = "cancelled"
)

// Active reports whether more work on the incident is still to come.
func (s Status) Active() bool {
	return s == Queued || s == Running || s == AwaitingApproval
}

// Outcome is how a run ended. Code decides it, never the model.
type Outcome string

// The outcomes of a run.
const (
	Verified        Outcome = "verified"
	Unverified      Outcome = "unverified"
	NotReproduced   Outcome = "not_reproduced"
	Flaky           Outcome = "flaky"
	GaveUp          Outcome = "gave_up"
	NoProgress      Outcome = "no_progress"
	BudgetExhausted Outcome = "budget_exhausted"
	Blocked         Outcome = "blocked"
	NotAttempted    Outcome = "not_attempted"
	Error           Outcome = "error"
)

// HasPatch reports whether the outcome is published as a pull request.
func (o Outcome) HasPatch() bool { return o == Verified || o == Unverified }

// NothingToFix reports whether the run found no steady failure to repair.
func (o Outcome) NothingToFix() bool { return o == NotReproduced || o == Flaky }

// Status returns the status of an incident whose last run ended this way.
func (o Outcome) Status() Status {
	if o.HasPatch() || o.NothingToFix() {
		return Completed
	}
	return Failed
}
