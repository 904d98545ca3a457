package rank

import (
	"cmp"
	"math"
	"slices"

	"github.com/fixpoint-agent/fixpoint/worker/codegraph/corpus"
)

// Signal is one kind of evidence, with a value of about 0 to 1 for each candidate.
type Signal struct {
	Name   string
	Values []float64
	// why says what the evidence is for one candidate. A signal that is only a prior has none.
	why func(file int) string
	// particular says that the reason names a line, a symbol or a commit.
	particular bool
}

func (e *Evidence) zeros() []float64 { return make([]float64, len(e.Files)) }

func (e *Evidence) add(name string, values []float64, reason string) {
	e.Signals = append(e.Signals, Signal{Name: name, Values: values, why: func(int) string { return reason }})
}

// clues adds up what speaks against each file, and remembers the strongest for the reason.
type clues struct {
	evidence         *Evidence
	total, strongest []float64
	reason           []string
}

func (e *Evidence) newClues() clues {
	return clues{e, e.zeros(), e.zeros(), make([]string, len(e.Files))}
}

func (c clues) note(file *corpus.File, weight float64, reason string) {
	if i, ok := c.evidence.position[file.Path]; ok {
		if c.total[i] += weight; weight > c.strongest[i] {
			c.strongest[i], c.reason[i] = weight, reason
		}
	}
}

func (c clues) add(name string, values []float64) {
	c.evidence.Signals = append(c.evidence.Signals, Signal{name, values, func(file int) string { return c.reason[file] }, true})
}

// best returns the positions of the highest values above zero. Of equal ones the earlier comes first.
func best(values []float64, count int) []int {
	var order []int
	for i, value := range values {
		if value > 0 {
			order = append(order, i)
		}
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(cmp.Compare(values[b], values[a]), cmp.Compare(a, b)) })
	return order[:min(count, len(order))]
}

// scaled divides values, in place, by the highest, so that a signal means the same in any repository.
func scaled(values []float64) []float64 {
	highest := 1e-9
	for _, value := range values {
		highest = max(highest, value)
	}
	return apply(values, func(value float64) float64 { return value / highest })
}

func apply(values []float64, change func(float64) float64) []float64 {
	for i, value := range values {
		values[i] = change(value)
	}
	return values
}

// Softmax turns scores, in place, into shares that add up to 1.
func Softmax(scores []float64) []float64 {
	highest, total := math.Inf(-1), 0.0
	for _, score := range scores {
		highest = max(highest, score)
	}
	for i, score := range scores {
		scores[i] = math.Exp(score - highest)
		total += scores[i]
	}
	return apply(scores, func(share float64) float64 { return share / total })
}
