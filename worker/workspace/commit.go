package workspace

import (
	"context"
	"fmt"
	"strings"
	"time"
)

const (
	committerName  = "Fixpoint"
	committerEmail = "fixpoint@noreply.invalid"
)

// PushRefusedError means that the server took the push and said no, so trying again is no use.
type PushRefusedError struct{ Reason string }

func (e *PushRefusedError) Error() string { return "the push was refused: " + e.Reason }

// Commit stores the patch as one commit on the base. The same arguments give the same commit.
func (r *Repo) Commit(ctx context.Context, patch Patch, message string, at time.Time) (string, error) {
	tree, err := r.writeTree(ctx, patch)
	if err != nil {
		return "", err
	}
	return r.commitTree(ctx, tree, r.Base, message, at)
}

func (r *Repo) commitTree(ctx context.Context, tree, parent, message string, at time.Time) (string, error) {
	g, args := r.git, []string{"commit-tree", tree}
	if parent != "" {
		args = append(args, "-p", parent)
	}
	for _, role := range []string{"GIT_AUTHOR", "GIT_COMMITTER"} {
		g = g.with(role+"_NAME="+committerName, role+"_EMAIL="+committerEmail, fmt.Sprintf("%s_DATE=@%d +0000", role, at.Unix()))
	}
	return g.id(ctx, strings.ReplaceAll(message, "\x00", ""), args...)
}

// Push sets a branch of the remote to commit. It replaces only a tip that Commit made, and only
// while that is still the tip, so it never removes someone else's work.
func (r *Repo) Push(ctx context.Context, remote Remote, branch, commit string) error {
	g, ref := r.git.signedIn(remote), "refs/heads/"+branch
	listing, err := g.run(ctx, "ls-remote", "--", remote.URL, ref)
	if err != nil {
		return err
	}
	tip, _, _ := strings.Cut(listing, "\t")
	if tip == commit {
		return nil
	}
	if tip != "" {
		if _, err := g.run(ctx, "fetch", "--quiet", "--no-tags", "--", remote.URL, ref); err != nil {
			return err
		}
		committer, err := g.id(ctx, "", "log", "-1", "--format=%ce", tip)
		if err != nil {
			return err
		}
		if committer != committerEmail {
			return &PushRefusedError{Reason: "the branch " + branch + " holds someone else's commit"}
		}
	}
	status, err := g.run(ctx, "push", "--porcelain", "--force-with-lease="+ref+":"+tip, "--", remote.URL, commit+":"+ref)
	if err != nil && (strings.Contains(status, "[remote rejected]") || strings.Contains(err.Error(), "error: 403")) {
		return &PushRefusedError{Reason: err.Error() + "\n" + status}
	}
	return err
}
