package main

import (
	"context"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/fixpoint-agent/fixpoint/pkg/failure"
	"github.com/fixpoint-agent/fixpoint/worker/codegraph/corpus"
	"github.com/fixpoint-agent/fixpoint/worker/codegraph/graph"
	"github.com/fixpoint-agent/fixpoint/worker/codegraph/rank"
)

type dumpCommand struct {
	Issues string `arg:"" type:"existingfile" help:"JSON lines with id, repo, base_commit, language, problem_statement and gold_files."`
	Clones string `arg:"" type:"existingdir" help:"A folder with a bare clone of each repository, as owner/name."`
	Out    string `arg:"" help:"The file to write."`
	Cache  string `required:"" help:"A folder for the index's caches."`
}

type issue struct {
	ID, Repo, Language string
	Base               string   `json:"base_commit"`
	Text               string   `json:"problem_statement"`
	Gold               []string `json:"gold_files"`
}

// example is an issue as the ranker sees it.
type example struct {
	ID, Repo, Language string
	// Fixed is how many files the fix changed. Gold has the positions of those that are candidates.
	Fixed   int
	Gold    []int
	Paths   []string
	Signals []string
	// Values has a row of signals for each candidate.
	Values [][]float32
}

func (c dumpCommand) Run(ctx context.Context) error {
	issues, err := readIssues(c.Issues)
	if err != nil {
		return err
	}
	examples := make([]example, len(issues))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, issue := range issues {
		group.Go(func() (err error) {
			examples[i], err = c.measure(ctx, issue)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	out, err := os.Create(c.Out)
	if err != nil {
		return err
	}
	return errors.Join(gob.NewEncoder(out).Encode(examples), out.Close())
}

func readIssues(name string) ([]issue, error) {
	data, err := os.ReadFile(name)
	if err != nil {
		return nil, err
	}
	var issues []issue
	for line := range strings.Lines(string(data)) {
		issues = append(issues, issue{})
		if err := json.Unmarshal([]byte(line), &issues[len(issues)-1]); err != nil {
			return nil, fmt.Errorf("%s:%d: %w", name, len(issues), err)
		}
	}
	return issues, nil
}

// measure sees only the issue's text, and the tree and ancestry of its base commit.
func (c dumpCommand) measure(ctx context.Context, issue issue) (example, error) {
	code, err := corpus.Load(ctx, filepath.Join(c.Clones, issue.Repo), issue.Base, issue.Base, filepath.Join(c.Cache, issue.Repo))
	if err != nil {
		return example{}, fmt.Errorf("%s: %w", issue.ID, err)
	}
	title, body, _ := strings.Cut(issue.Text, "\n")
	evidence := rank.Gather(code, graph.New(code), title, body, failure.Parse(issue.Text))
	found := example{ID: issue.ID, Repo: issue.Repo, Language: issue.Language, Fixed: len(issue.Gold)}
	for _, signal := range evidence.Signals {
		found.Signals = append(found.Signals, signal.Name)
	}
	for i, file := range evidence.Files {
		if slices.Contains(issue.Gold, file.Path) {
			found.Gold = append(found.Gold, i)
		}
		row := make([]float32, len(evidence.Signals))
		for j, signal := range evidence.Signals {
			row[j] = float32(signal.Values[i])
		}
		found.Paths, found.Values = append(found.Paths, strings.Clone(file.Path)), append(found.Values, row)
	}
	return found, nil
}
