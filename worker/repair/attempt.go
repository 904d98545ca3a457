package repair

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/fixpoint-agent/fixpoint/pkg/failure"
	"github.com/fixpoint-agent/fixpoint/pkg/incident"
	"github.com/fixpoint-agent/fixpoint/pkg/text"
	"github.com/fixpoint-agent/fixpoint/worker/agent"
	"github.com/fixpoint-agent/fixpoint/worker/gate"
	"github.com/fixpoint-agent/fixpoint/worker/proof"
	"github.com/fixpoint-agent/fixpoint/worker/report"
	"github.com/fixpoint-agent/fixpoint/worker/testrun"
	"github.com/fixpoint-agent/fixpoint/worker/workspace"
)

const maxExcerptBytes = 16 << 10

func (r *run) giveUp(_ context.Context, arguments struct{ Reason, Question string }) (agent.Result, error) {
	r.Report.Question = arguments.Question
	return stopWith(incident.GaveUp, "The model gave up: "+arguments.Reason), nil
}

func stopWith(outcome incident.Outcome, reason string) agent.Result {
	return agent.Result{Text: string(outcome) + ": " + reason, Stop: &agent.Stop{Outcome: outcome, Reason: reason}}
}

// finish makes one attempt: the gate, then the proof, then whatever follows from its verdict.
func (r *run) finish(ctx context.Context, rationale report.Rationale) (agent.Result, error) {
	if refusal := r.gate().Check(r.Patch); refusal != nil {
		return stopWith(incident.Blocked, "The gate refused the change: "+refusal.Error()+"."), nil
	}
	if err := r.cover(ctx); err != nil {
		return agent.Result{}, err
	}
	lint, err := r.lint(ctx)
	if err != nil {
		return agent.Result{}, err
	}
	if lint != nil && r.LintRounds < maxLintRounds {
		r.LintRounds++
		return agent.Result{Text: lint.feedback()}, nil
	}
	r.Report.Caveats = r.caveats(lint)
	lastChance := len(r.Report.Attempts)+1 >= r.plan.MaxAttempts
	settle := lastChance || (len(r.Report.Attempts) > 0 && r.Patch.Equal(r.Submitted))
	attempt, err := r.try(ctx, rationale, settle)
	if err != nil {
		return agent.Result{}, err
	}
	switch verdict := attempt.Results.Verdict; {
	case verdict == proof.Verified || (verdict == proof.Unproven && settle):
		return r.accept(attempt), nil
	case r.stuck():
		return stopWith(incident.NoProgress, "Two attempts running failed in the same way. "+attempt.Results.Reasons[0]), nil
	}
	rolledBack, err := r.keepBest(ctx, attempt)
	switch {
	case err != nil:
		return agent.Result{}, err
	case lastChance:
		return r.settleOnBest(ctx)
	}
	return agent.Result{Text: r.feedback(attempt, rolledBack)}, nil
}

// try proves the model's patch and records the attempt.
func (r *run) try(ctx context.Context, rationale report.Rationale, settle bool) (report.Attempt, error) {
	start := time.Now()
	attempt := report.Attempt{Number: len(r.Report.Attempts) + 1, Rationale: rationale}
	var err error
	if attempt.Results, err = r.prove(ctx, r.Patch, settle); err != nil {
		return attempt, err
	}
	if attempt.Diff, err = r.excerpt(ctx, r.Patch); err != nil {
		return attempt, err
	}
	tests, _ := r.prover.Split(r.Patch)
	attempt.Edits = report.EditsOf(r.Patch, tests)
	if attempt.Results.Verdict == proof.Failed {
		attempt.Category = failure.Unknown
		if len(attempt.Results.Failing) > 0 {
			attempt.Category = failure.Categorize(attempt.Results.Failing[0].Message)
		}
	}
	attempt.Seconds = report.Seconds(time.Since(start))
	r.announce(incident.StageProof, attempt.Headline(), strings.Join(attempt.Results.Reasons, "\n"))
	r.Report.Attempts, r.Submitted = append(r.Report.Attempts, attempt), r.Patch
	return attempt, nil
}

func (r *run) prove(ctx context.Context, patch workspace.Patch, settle bool) (proof.Proof, error) {
	start := time.Now()
	baseline, err := r.baseline.wait(ctx)
	if err != nil {
		return proof.Proof{}, err
	}
	r.Report.Baseline = new(baseline.Counts())
	defer func() { r.Report.AddTime(incident.StageProof, time.Since(start)) }()
	return r.prover.Prove(ctx, proof.Claim{
		Patch: patch, Baseline: baseline, Reported: r.Report.Reproduction.Failing, Failure: r.failure, Settle: settle,
	})
}

// excerpt returns a patch's diff in a form that is fit to store and show.
func (r *run) excerpt(ctx context.Context, patch workspace.Patch) (string, error) {
	diff, err := r.repo.Diff(ctx, patch)
	return text.Clip(r.Redactor.String(diff), maxExcerptBytes), err
}

func (r *run) accept(attempt report.Attempt) agent.Result {
	r.Report.Accepted = attempt.Number
	r.Report.Risk = new(gate.Assess(r.Patch, r.Report.Context.SafePatchScope))
	if attempt.Results.Verdict == proof.Verified {
		return stopWith(incident.Verified, "Red before, green after, and nothing else broke.")
	}
	return stopWith(incident.Unverified, strings.Join(attempt.Results.Reasons, " "))
}

// stuck reports whether the last two attempts failed in the same way on the same test, with nothing gained.
func (r *run) stuck() bool {
	attempts := r.Report.Attempts
	if len(attempts) < 2 {
		return false
	}
	culprit := func(p proof.Proof) string {
		if len(p.Failing) > 0 {
			return p.Failing[0].ID
		}
		return p.Reasons[0]
	}
	before, now := attempts[len(attempts)-2], attempts[len(attempts)-1]
	return now.Results.Verdict == proof.Failed && now.Category == before.Category &&
		culprit(now.Results) == culprit(before.Results) && now.Results.Gain <= before.Results.Gain
}

// keepBest remembers the most promising patch, and goes back to it after an attempt that did worse.
func (r *run) keepBest(ctx context.Context, attempt report.Attempt) (rolledBack bool, err error) {
	if r.Patch.Equal(r.Best) {
		r.Best, r.BestAttempt = nil, 0 // This attempt knows more about the same patch.
	}
	bestGain := 0
	if r.BestAttempt > 0 {
		bestGain = r.Report.Attempts[r.BestAttempt-1].Results.Gain
	}
	switch results := attempt.Results; {
	case results.Gain > bestGain || (results.Gain == bestGain && results.Verdict == proof.Unproven):
		r.Best, r.BestAttempt = r.Patch, attempt.Number
	case results.Gain < bestGain:
		box, err := r.box.wait(ctx)
		if err != nil {
			return false, err
		}
		r.Patch, r.Report.Attempts[attempt.Number-1].RolledBack = r.Best, true
		r.announce(incident.StageRepair, fmt.Sprintf("Attempt %d made things worse and was rolled back", attempt.Number), "")
		return true, box.Tree.Set(ctx, r.Patch)
	}
	return false, nil
}

// settleOnBest ends a run whose attempts are used up, with an earlier patch if that breaks nothing.
func (r *run) settleOnBest(ctx context.Context) (agent.Result, error) {
	last := r.Report.Attempts[len(r.Report.Attempts)-1]
	if r.BestAttempt > 0 && r.Report.Attempts[r.BestAttempt-1].Results.Verdict == proof.Unproven {
		best := &r.Report.Attempts[r.BestAttempt-1]
		results, err := r.prove(ctx, r.Best, true)
		if err != nil {
			return agent.Result{}, err
		}
		if best.Results = results; results.Verdict != proof.Failed {
			r.Patch = r.Best
			return r.accept(*best), nil
		}
	}
	return stopWith(incident.BudgetExhausted,
		fmt.Sprintf("The limit of %s (max_attempts) was reached. %s", text.Count(r.plan.MaxAttempts, "attempt"), last.Results.Reasons[0])), nil
}

func (r *run) feedback(attempt report.Attempt, rolledBack bool) string {
	parts := []string{attempt.Headline()}
	parts = append(parts, attempt.Results.Reasons...)
	if len(attempt.Results.Failing) > 0 {
		parts = append(parts, testrun.Describe(attempt.Results.Failing))
	}
	switch {
	case rolledBack:
		parts = append(parts, "That made things worse, so it was rolled back. "+describePatch(r.Patch))
	case attempt.Results.Verdict == proof.Unproven:
		parts = append(parts, "Put that right and call finish again. If it cannot be put right, call finish again with no further edit, "+
			"and the patch will be offered as an unverified draft.")
	case len(r.Patch) > 0:
		parts = append(parts, "Your edits are still in place.")
	}
	return strings.Join(append(parts, text.Count(r.plan.MaxAttempts-attempt.Number, "attempt")+" left."), "\n\n")
}
