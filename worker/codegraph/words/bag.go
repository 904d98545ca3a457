package words

import (
	"encoding/binary"
	"math"
	"slices"
)

// Bag holds how often each term occurs in a text: four bytes of term and one of count, by term.
// As a string it is read straight from the cache, with nothing to decode.
type Bag string

const entryBytes = 5

// NewBag counts terms. It sorts its argument.
func NewBag(terms []Term) Bag {
	slices.Sort(terms)
	data := make([]byte, 0, len(terms)*entryBytes)
	for i, term := range terms {
		if i == 0 || term != terms[i-1] {
			data = append(binary.LittleEndian.AppendUint32(data, uint32(term)), 1)
		} else if count := &data[len(data)-1]; *count < math.MaxUint8 {
			*count++
		}
	}
	return Bag(data)
}

// Query is the distinct terms of a question.
type Query struct {
	position map[Term]int
	counts   []float64
	// maybe rules out most terms faster than the map does.
	maybe [1 << 16]bool
}

// NewQuery returns the query for some terms, in which a repeated term counts for more.
func NewQuery(terms []Term) *Query {
	q := &Query{position: map[Term]int{}}
	for _, term := range terms {
		if _, seen := q.position[term]; !seen {
			q.position[term], q.maybe[uint16(term)] = len(q.counts), true
			q.counts = append(q.counts, 0)
		}
		q.counts[q.position[term]]++
	}
	return q
}

// match is what a text shares with a query.
type match struct {
	length float64
	hits   []hit
}

type hit struct{ term, count int32 }

func (q *Query) match(bag Bag) (found match) {
	length := 0
	for ; len(bag) >= entryBytes; bag = bag[entryBytes:] {
		term := Term(bag[0]) | Term(bag[1])<<8 | Term(bag[2])<<16 | Term(bag[3])<<24
		length += int(bag[4])
		if !q.maybe[uint16(term)] {
			continue
		}
		if position, ok := q.position[term]; ok {
			found.hits = append(found.hits, hit{int32(position), int32(bag[4])})
		}
	}
	found.length = float64(length)
	return found
}

// search returns the match of each text, and for each term how many texts hold it.
func (q *Query) search(bags []Bag) (matches []match, holders []float64) {
	matches, holders = make([]match, len(bags)), make([]float64, len(q.counts))
	for i, bag := range bags {
		matches[i] = q.match(bag)
		for _, hit := range matches[i].hits {
			holders[hit.term]++
		}
	}
	return matches, holders
}

// BM25 scores each text of a collection.
func (q *Query) BM25(bags []Bag) []float64 {
	const saturation, lengthShare, repeatSaturation = 1.2, 0.75, 4
	matches, holders := q.search(bags)
	texts, total := float64(len(bags)), 1.0
	for _, match := range matches {
		total += match.length
	}
	weights := make([]float64, len(q.counts))
	for term, count := range q.counts {
		repeats := count * (repeatSaturation + 1) / (count + repeatSaturation)
		weights[term] = repeats * math.Log(1+(texts-holders[term]+0.5)/(holders[term]+0.5))
	}
	scores := make([]float64, len(bags))
	for i, match := range matches {
		damping := saturation * (1 - lengthShare + lengthShare*match.length*texts/total)
		for _, hit := range match.hits {
			scores[i] += weights[hit.term] * float64(hit.count) / (float64(hit.count) + damping)
		}
	}
	return scores
}

// Rare shares out a point for each of the query's terms among the texts that hold it.
func (q *Query) Rare(bags []Bag) []float64 {
	matches, holders := q.search(bags)
	scores := make([]float64, len(bags))
	for i, match := range matches {
		for _, hit := range match.hits {
			scores[i] += 1 / holders[hit.term]
		}
	}
	return scores
}
