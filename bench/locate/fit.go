package main

import (
	"cmp"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
)

type fitCommand struct {
	Dump    string   `arg:"" type:"existingfile" help:"What dump wrote."`
	Out     string   `help:"Write the weights, fitted on all issues, to this file."`
	Without []string `help:"Leave out these signals."`
	Verbose bool     `help:"Also print each repository's accuracy, and the rank of each issue's files."`
}

func (c fitCommand) Run() error {
	examples, err := readDump(c.Dump)
	if err != nil {
		return err
	}
	signals := examples[0].Signals
	byRepo := map[string][]example{}
	for _, e := range examples {
		byRepo[e.Repo] = append(byRepo[e.Repo], e)
	}
	used := make([]bool, len(signals))
	for i, name := range signals {
		used[i] = !slices.Contains(c.Without, name)
	}

	var python, others accuracy
	for _, repo := range slices.Sorted(maps.Keys(byRepo)) {
		weights := fit(slices.DeleteFunc(slices.Clone(examples), func(e example) bool { return e.Repo == repo }), used)
		var own accuracy
		for _, e := range byRepo[repo] {
			ranks := e.ranks(weights)
			own.count(ranks, e.Fixed)
			if e.Language == "python" {
				python.count(ranks, e.Fixed)
			} else {
				others.count(ranks, e.Fixed)
			}
			if c.Verbose {
				fmt.Printf("  %s %v of %d\n", e.ID, ranks, e.Fixed)
			}
		}
		if c.Verbose {
			fmt.Printf("%-32s %v\n", repo, own)
		}
	}
	fmt.Printf("%-32s %v\n%-32s %v\n", "Python", python, "Other languages", others)
	if c.Out == "" {
		return nil
	}
	return writeWeights(c.Out, signals, fit(examples, used))
}

func readDump(name string) (examples []example, err error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	if err := gob.NewDecoder(file).Decode(&examples); err != nil || len(examples) == 0 {
		return nil, errors.Join(fmt.Errorf("%s holds no issues", name), err)
	}
	return examples, nil
}

func writeWeights(name string, signals []string, weights []float64) error {
	named := map[string]float64{}
	for i, signal := range signals {
		named[signal] = math.Round(weights[i]*1000) / 1000
	}
	data, err := json.MarshalIndent(named, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(name, append(data, '\n'), 0o644)
}

// ranks returns the places, from 1, at which the weights put the files that the fix changed.
func (e example) ranks(weights []float64) []int {
	scores := e.scores(weights)
	order := make([]int, len(scores))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(scores[b], scores[a]) })
	var ranks []int
	for place, file := range order {
		if slices.Contains(e.Gold, file) {
			ranks = append(ranks, place+1)
		}
	}
	return ranks
}

var cutoffs = [...]int{1, 3, 5, 10}

// accuracy counts an issue at k when the top k hold min(k, files fixed) of the fixed files.
type accuracy struct {
	issues int
	hits   [len(cutoffs)]int
}

func (a *accuracy) count(ranks []int, fixed int) {
	a.issues++
	for i, k := range cutoffs {
		if needed := min(k, fixed); len(ranks) >= needed && ranks[needed-1] <= k {
			a.hits[i]++
		}
	}
}

func (a accuracy) String() string {
	line := fmt.Sprintf("%4d issues", a.issues)
	for i, k := range cutoffs {
		line += fmt.Sprintf("  Acc@%d %5.1f", k, 100*float64(a.hits[i])/float64(max(a.issues, 1)))
	}
	return line
}
