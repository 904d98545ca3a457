package main

import (
	"math"

	"github.com/fixpoint-agent/fixpoint/worker/codegraph/rank"
)

// penalty pulls the weights towards zero.
const penalty = 2.0

func (e example) scores(weights []float64) []float64 {
	scores := make([]float64, len(e.Values))
	for i, row := range e.Values {
		for j, value := range row {
			scores[i] += weights[j] * float64(value)
		}
	}
	return scores
}

// fit returns the weights under which the fixed files get the largest share of a softmax over each
// issue's candidates. No weight is negative, so that every signal can be given as a reason.
func fit(examples []example, used []bool) []float64 {
	perRepo := map[string]float64{}
	for _, e := range examples {
		perRepo[e.Repo]++
	}
	weights := make([]float64, len(used))
	for range 30 {
		loss := newQuadratic(weights)
		for _, e := range examples {
			// A repository with many issues must not decide for all the others.
			loss.add(e, weights, math.Sqrt(float64(len(examples))/float64(len(perRepo))/perRepo[e.Repo]))
		}
		if loss.descend(weights, used) < 0.01 {
			break
		}
	}
	return weights
}

// quadratic is the slope and curvature of the loss at some weights, for Newton's method.
type quadratic struct {
	slope     []float64
	curvature [][]float64
}

func newQuadratic(weights []float64) quadratic {
	var q quadratic
	for i, weight := range weights {
		q.slope, q.curvature = append(q.slope, penalty*weight), append(q.curvature, make([]float64, len(weights)))
		q.curvature[i][i] = penalty
	}
	return q
}

func (q quadratic) add(e example, weights []float64, importance float64) {
	if len(e.Gold) == 0 {
		return
	}
	shares, mean := rank.Softmax(e.scores(weights)), make([]float64, len(weights))
	for i, row := range e.Values {
		for j, value := range row {
			mean[j] += shares[i] * float64(value)
		}
	}
	for _, file := range e.Gold {
		for j, value := range e.Values[file] {
			q.slope[j] += importance * (mean[j] - float64(value)) / float64(len(e.Gold))
		}
	}
	for i, row := range e.Values {
		if shares[i] < 0.002 {
			continue // the curvature only sets the length of a step, so it may be rough
		}
		for j := range row {
			spread := importance * shares[i] * (float64(row[j]) - mean[j])
			for k, value := range row {
				q.curvature[j][k] += spread * (float64(value) - mean[k])
			}
		}
	}
}

// descend moves the weights towards the quadratic's lowest point, and returns how far off it was.
func (q quadratic) descend(weights []float64, used []bool) float64 {
	step := make([]float64, len(weights))
	for range 200 {
		for j := range step {
			slope := q.slope[j]
			for k := range step {
				slope += q.curvature[j][k] * step[k]
			}
			if used[j] {
				step[j] = max(step[j]-slope/q.curvature[j][j], -weights[j])
			}
		}
	}
	// Far from the lowest point a whole step overshoots.
	length := 0.0
	for _, move := range step {
		length += move * move
	}
	length = math.Sqrt(length)
	for j, move := range step {
		weights[j] += move / max(1, length)
	}
	return length
}
