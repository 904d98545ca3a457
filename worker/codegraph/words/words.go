// Package words turns code and prose into comparable terms, and scores texts against a query.
package words

import (
	"hash/crc32"
	"iter"
	"strings"

	"github.com/kljensen/snowball/english"
)

// Term is the hash of a stemmed word, a whole identifier or a run of words.
type Term uint32

// Longer runs of letters are hashes or encoded data.
const maxIdentifier = 80

// Splitter remembers the identifiers that it has split, as stemming is slow. It is for one goroutine.
type Splitter struct {
	known map[string]identifier
	stems map[string]Term
}

type identifier struct {
	// terms are the words, and then the whole identifier if it has several.
	terms []Term
	words int
}

// NewSplitter returns a Splitter that remembers nothing yet.
func NewSplitter() *Splitter {
	return &Splitter{known: map[string]identifier{}, stems: map[string]Term{}}
}

// Identifiers yields the runs of letters, digits and underscores in a text.
func Identifiers(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for start := 0; start < len(text); start++ {
			end := start
			for end < len(text) && InIdentifier(text[end]) {
				end++
			}
			if end > start && end-start <= maxIdentifier && !yield(text[start:end]) {
				return
			}
			start = end
		}
	}
}

// Terms appends the terms of a text: getHTTPHeaders gives get, http, header and gethttpheaders.
func (s *Splitter) Terms(terms []Term, text string) []Term {
	for name := range Identifiers(text) {
		terms = append(terms, s.split(name).terms...)
	}
	return terms
}

// words appends only the words of a text, without the whole identifiers.
func (s *Splitter) words(terms []Term, text string) []Term {
	for name := range Identifiers(text) {
		found := s.split(name)
		terms = append(terms, found.terms[:found.words]...)
	}
	return terms
}

// Phrases appends a term for each run of words on a line that has one of the lengths.
func (s *Splitter) Phrases(terms []Term, text string, lengths ...int) []Term {
	var run []Term
	for line := range strings.Lines(text) {
		run = s.words(run[:0], line)
		for _, length := range lengths {
			for end := length; end <= len(run); end++ {
				var phrase Term
				for _, word := range run[end-length : end] {
					phrase = phrase*0x9e3779b1 + word
				}
				terms = append(terms, phrase)
			}
		}
	}
	return terms
}

func (s *Splitter) split(name string) identifier {
	found, ok := s.known[name]
	if ok {
		return found
	}
	parts := Parts(name)
	for _, part := range parts {
		if len(part) > 1 && !isDigit(part[0]) && !filler[part] {
			found.terms = append(found.terms, s.stem(part))
		}
	}
	found.words = len(found.terms)
	if len(parts) > 1 {
		found.terms = append(found.terms, s.stem(strings.Join(parts, "")))
	}
	s.known[strings.Clone(name)] = found
	return found
}

func (s *Splitter) stem(word string) Term {
	term, ok := s.stems[word]
	if !ok {
		term = Term(crc32.ChecksumIEEE([]byte(english.Stem(word, true))))
		s.stems[strings.Clone(word)] = term
	}
	return term
}

// Parts splits an identifier at underscores, digits and changes of case, into lower-case words.
func Parts(name string) []string {
	var parts []string
	start := 0
	for i := 1; i <= len(name); i++ {
		if i < len(name) && !startsWord(name, i) {
			continue
		}
		if part := strings.Trim(name[start:i], "_"); part != "" {
			parts = append(parts, strings.ToLower(part))
		}
		start = i
	}
	return parts
}

func startsWord(name string, i int) bool {
	before, here := name[i-1], name[i]
	endsAcronym := i+1 < len(name) && isLower(name[i+1])
	return here == '_' || isDigit(before) != isDigit(here) || isUpper(here) && (!isUpper(before) || endsAcronym)
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
func isLower(c byte) bool { return 'a' <= c && c <= 'z' }
func isUpper(c byte) bool { return 'A' <= c && c <= 'Z' }

// InIdentifier reports whether a byte can be part of a name.
func InIdentifier(c byte) bool {
	return isLower(c) || isUpper(c) || isDigit(c) || c == '_' || c >= 0x80
}

// filler is English that is rare in code, and so would pass for a telling word.
var filler = func() map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(`the an and or of to in on at by for is are was were be been being am it its this that these those
		we you your my me our they their them he she with as but so if then than there here have has had do does did
		would could should can will might what which who why how when about also just very really please thanks thank
		hi hello think seems seem maybe self`) {
		set[word] = true
	}
	return set
}()
