package repair

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/fixpoint-agent/fixpoint/pkg/incident"
	"github.com/fixpoint-agent/fixpoint/worker/project"
	"github.com/fixpoint-agent/fixpoint/worker/proof"
	"github.com/fixpoint-agent/fixpoint/worker/workspace"
)

// CatchUp brings an offered patch up to a newer base, if that has changed one of the patch's files.
// It does so once for a checkpoint, and returns the repository that the patch is then based on.
func (p Pipeline) CatchUp(ctx context.Context, old, tip *workspace.Repo, task Task, checkpoint *Checkpoint, journal Journal) (*workspace.Repo, error) {
	moved := func(name string) bool { return old.BlobID(name) != tip.BlobID(name) }
	if checkpoint.CaughtUp || !slices.ContainsFunc(checkpoint.Patch.Paths(), moved) {
		return old, nil
	}
	r, base := p.newRun(tip, task, checkpoint, journal), old
	newer := fmt.Sprintf("the newer commit `%.7s`", tip.Base)
	rebased, err := tip.Rebase(ctx, checkpoint.Patch)
	if conflict, ok := errors.AsType[*workspace.ConflictError](err); ok {
		r.demote(fmt.Sprintf("The patch conflicts with %s in `%s`. The proof below holds for its own base only.", newer, strings.Join(conflict.Paths, "`, `")))
	} else if err != nil {
		return nil, err
	} else if len(rebased.Only(func(c workspace.Change) bool { return !project.IsTest(c.Path) })) == 0 {
		r.Report.Accepted = 0
		r.end(incident.NotReproduced, "The same change has been made in "+newer+".")
	} else if results, err := p.proveAgain(ctx, tip, task, &Checkpoint{Patch: rebased, Projects: checkpoint.Projects}, journal); err != nil {
		return nil, err
	} else if results.Verdict != r.Report.Offered().Results.Verdict {
		r.demote(fmt.Sprintf("On %s, which changes the same files, the patch is not proved: %s The proof below holds for its own base only.",
			newer, strings.Join(results.Reasons, " ")))
	} else {
		base, r.Report.Base, r.Report.Offered().Results = tip, tip.Base, results
		r.Patch, r.Submitted, r.Best = rebased, nil, nil
		r.announce(incident.StagePublish, fmt.Sprintf("Rebased onto %.7s and proved again", tip.Base), "")
	}
	checkpoint.CaughtUp = true
	return base, r.save(ctx)
}

// demote makes a draft of the offered patch.
func (r *run) demote(reason string) {
	if r.Report.Outcome == incident.Unverified {
		reason += " " + r.Report.Reason
	}
	r.end(incident.Unverified, reason)
	r.announce(incident.StagePublish, reason, "")
}

// proveAgain runs the stages that need no model.
func (p Pipeline) proveAgain(ctx context.Context, repo *workspace.Repo, task Task, fresh *Checkpoint, journal Journal) (results proof.Proof, err error) {
	r := p.newRun(repo, task, fresh, journal)
	err = r.stages(ctx, stage{incident.StageEnvironment, r.prepare}, stage{incident.StageReproduce, r.reproduce},
		stage{incident.StageRepair, func(ctx context.Context) (err error) {
			results, err = r.prove(ctx, fresh.Patch, true)
			return err
		}})
	if r.Report.Outcome != "" {
		results = proof.Proof{Verdict: proof.Failed, Reasons: []string{r.Report.Reason}}
	}
	return results, err
}
