package corpus

import (
	"context"
	"strconv"
	"strings"

	"github.com/fixpoint-agent/fixpoint/worker/codegraph/cache"
	"github.com/fixpoint-agent/fixpoint/worker/codegraph/words"
)

const (
	maxCommits      = 10000
	maxMessageBytes = 1500
	// A commit that touches more files is a sweep, and says nothing about any of them.
	maxCommitPaths = 30
)

// Commit is an earlier change. A merge counts as one, as its message is often a pull request's title.
type Commit struct {
	Subject string
	// Text has the terms of the whole message.
	Text  words.Bag
	Paths []string
}

// history returns the latest commits that lead to head, newest first, and the cache values that are new.
// History only improves the ranking, so a shallow or damaged one gives what can be read of it.
func (g git) history(ctx context.Context, head string, store cache.Cache) ([]Commit, map[string]string) {
	if head == "" {
		return nil, nil
	}
	out, _ := g.run(ctx, nil, "rev-list", "--min-parents=1", "--max-count="+strconv.Itoa(maxCommits), "--end-of-options", head, "--")
	ids := strings.Fields(out)
	keys := make([]string, len(ids))
	for i, id := range ids {
		keys[i] = cacheKey(id, "")
	}
	known := store.Get(ctx, keys)
	var unknown []string
	for i, id := range ids {
		if known[keys[i]] == "" {
			unknown = append(unknown, id)
		}
	}
	fresh := g.readCommits(ctx, unknown)
	commits := make([]Commit, 0, len(keys))
	for _, key := range keys {
		if data := known[key] + fresh[key]; data != "" {
			commits = append(commits, Commit{})
			decode(data, &commits[len(commits)-1])
		}
	}
	return commits, fresh
}

func (g git) readCommits(ctx context.Context, ids []string) map[string]string {
	if len(ids) == 0 {
		return nil
	}
	out, err := g.run(ctx, ids, "diff-tree", "--stdin", "-r", "-z", "--always", "--name-only", "--no-renames",
		"--diff-merges=first-parent", "--format=%x00%H %s%n%b")
	// A record starts with an empty field: no path is empty, and no message holds a NUL.
	records := strings.Split("\x00"+out, "\x00\x00")[1:]
	if err != nil && len(records) > 0 {
		records = records[:len(records)-1]
	}
	values, splitter := map[string]string{}, words.NewSplitter()
	for _, record := range records {
		header, names, _ := strings.Cut(record, "\x00")
		id, message, _ := strings.Cut(header, " ")
		message = message[:min(len(message), maxMessageBytes)]
		subject, _, _ := strings.Cut(message, "\n")
		commit := Commit{Subject: subject, Text: words.NewBag(splitter.Terms(nil, message))}
		if paths := strings.FieldsFunc(strings.TrimPrefix(names, "\n"), func(r rune) bool { return r == 0 }); len(paths) <= maxCommitPaths {
			commit.Paths = paths
		}
		values[cacheKey(id, "")] = encode(&commit)
	}
	return values
}
