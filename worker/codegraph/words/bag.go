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

// Match is what a text shares with a query.
type Match struct {
	length float64
	hits   []hit
}

type hit struct{ term, count int32 }

// Match looks for the query's terms in a text.
func (q *Query) Match(bag Bag) Match {
	var match Match
	length := 0
	for ; len(bag) >= entryBytes; bag = bag[entryBytes:] {
		term := Term(bag[0]) | Term(bag[1])<<8 | Term(bag[2])<<16 | Term(bag[3])<<24
		length += int(bag[4])
		if !q.maybe[uint16(term)] {
			continue
		}
		if position, ok := q.position[term]; ok {
			match.hits = append(match.hits, hit{int32(position), int32(bag[4])})
		}
	}
	match.length = float64(length)
	return match
}

// Join returns the match for two texts as one. The receiver is spent.
func (m Match) Join(other Match) Match {
	m.length += other.length
	for _, next := range other.hits {
		if i := slices.IndexFunc(m.hits, func(h hit) bool { return h.term == next.term }); i >= 0 {
			m.hits[i].count += next.count
		} else {
			m.hits = append(m.hits, next)
		}
	}
	return m
}

// Matches returns the match of each text.
func (q *Query) Matches(bags []Bag) []Match {
	matches := make([]Match, len(bags))
	for i, bag := range bags {
		matches[i] = q.Match(bag)
	}
	return matches
}

// BM25 scores each text of a collection.
func (q *Query) BM25(matches []Match) []float64 {
	const saturation, lengthShare, repeatSaturation = 1.2, 0.75, 4
	texts, total := float64(len(matches)), 1.0
	weights := make([]float64, len(q.counts))
	for _, match := range matches {
		total += match.length
		for _, hit := range match.hits {
			weights[hit.term]++
		}
	}
	for term, holders := range weights {
		repeats := q.counts[term] * (repeatSaturation + 1) / (q.counts[term] + repeatSaturation)
		weights[term] = repeats * math.Log(1+(texts-holders+0.5)/(holders+0.5))
	}
	scores := make([]float64, len(matches))
	for i, match := range matches {
		damping := saturation * (1 - lengthShare + lengthShare*match.length*texts/total)
		for _, hit := range match.hits {
			scores[i] += weights[hit.term] * float64(hit.count) / (float64(hit.count) + damping)
		}
	}
	return scores
}

// Rare scores each text by the terms that it shares with the query and with few other texts.
func (q *Query) Rare(matches []Match) []float64 {
	holders := make([]float64, len(q.counts))
	for _, match := range matches {
		for _, hit := range match.hits {
			holders[hit.term]++
		}
	}
	scores := make([]float64, len(matches))
	for i, match := range matches {
		for _, hit := range match.hits {
			scores[i] += 1 / holders[hit.term]
		}
	}
	return scores
}

// Coverage returns the share of the text's terms that the query has.
func (m Match) Coverage() float64 {
	shared := 0.0
	for _, hit := range m.hits {
		shared += float64(hit.count)
	}
	return shared / max(m.length, 1)
}
