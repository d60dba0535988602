package search

import (
	"cmp"
	"math"
	"slices"
)

// A line scores by BM25 for each word of the query: in full if it has the word itself, and in part if a line near it does.
const (
	// asking is what a question keeps of its own score, since what is searched for is mostly an answer.
	asking = 0.7
	// fromNext is the share that goes to the line before one with the word.
	fromNext = 0.3
	// bySpeaker multiplies the score of a line whose author the query names.
	bySpeaker = 1.7
	// asMention is the share of an author's name in a text.
	asMention = 0.3
	// onlySpeaker is what such an author's line scores with none of the words.
	onlySpeaker = 1e-6
)

// The shares that go to the three lines after a question, and after any other line.
var (
	afterQuestion = [followers]float32{0.85, 0.6, 0.4}
	afterOther    = [followers]float32{0.5, 0.3, 0.15}
)

// entries are those of one term and role, for the audiences of a search.
type entries struct {
	count   int
	byChunk map[int64][][]byte
}

func (e *entries) each(chunk int64, do func(n int, p posting)) {
	for _, postings := range e.byChunk[chunk] {
		postingsOf(postings, do)
	}
}

func (e *entries) lines(chunk int64) (set lineSet) {
	e.each(chunk, func(n int, _ posting) { set.add(n) })
	return set
}

type wordEntries struct{ inText, inName *entries }

type lineSet [chunkSize / 64]uint64

func (s *lineSet) add(n int)      { s[n/64] |= 1 << (n % 64) }
func (s *lineSet) has(n int) bool { return s[n/64]&(1<<(n%64)) != 0 }

// ranking is what a search has read of the index.
type ranking struct {
	newest int64
	all    *entries
	words  []wordEntries
	// anyText is set if the query has only filters.
	anyText bool
	// author and name are set for a query's Person, and inTime for its times.
	author *entries
	name   []*entries
	inTime map[int64]*lineSet
}

type candidate struct {
	score float32
	chunk int64
	line  int
}

// best returns up to size lines, best first. Of two that are as good, the one that is later in the index is first.
func (r *ranking) best(size int) (best []candidate) {
	cut := func() {
		slices.SortFunc(best, func(x, y candidate) int {
			return cmp.Or(cmp.Compare(y.score, x.score), cmp.Compare(y.chunk, x.chunk), cmp.Compare(y.line, x.line))
		})
		best = best[:min(len(best), size)]
	}
	var least float32
	var scores [chunkSize]float32
	for chunk := r.newest; chunk >= 0; chunk-- {
		if r.all.byChunk[chunk] == nil || r.inTime != nil && r.inTime[chunk] == nil {
			continue
		}
		person := r.linesOfPerson(chunk)
		named := r.score(chunk, &scores)
		for n := chunkSize - 1; n >= 0; n-- {
			score := scores[n]
			if named.has(n) || r.anyText && person.has(n) {
				score = max(score*bySpeaker, onlySpeaker)
			}
			if score <= least || r.author != nil && !person.has(n) || r.inTime != nil && !r.inTime[chunk].has(n) {
				continue
			}
			if best = append(best, candidate{score, chunk, n}); len(best) == 2*size {
				cut()
				least = best[size-1].score
			}
		}
	}
	cut()
	return best
}

// linesOfPerson returns those whose author has the id, or every word of the name.
func (r *ranking) linesOfPerson(chunk int64) (set lineSet) {
	for i, word := range r.name {
		for j, bits := range word.lines(chunk) {
			if i > 0 {
				bits &= set[j]
			}
			set[j] = bits
		}
	}
	if r.author != nil {
		r.author.each(chunk, func(n int, _ posting) { set.add(n) })
	}
	return set
}

// score fills in a chunk's scores, and returns the lines whose author the query names.
func (r *ranking) score(chunk int64, scores *[chunkSize]float32) (named lineSet) {
	clear(scores[:])
	for _, w := range r.words {
		w.inName.each(chunk, func(n int, _ posting) { named.add(n) })
		if w.inText.byChunk[chunk] == nil {
			continue
		}
		rarity := float32(math.Log(1 + (float64(r.all.count-w.inText.count)+0.5)/(float64(w.inText.count)+0.5)))
		if w.inName.count > 0 {
			rarity *= asMention
		}
		var got [chunkSize]float32 // A line gets the most that any one line gives it for the word.
		give := func(n int, score float32) {
			if score > got[n] {
				scores[n], got[n] = scores[n]-got[n]+score, score
			}
		}
		w.inText.each(chunk, func(n int, p posting) {
			score, after := rarity*p.weight(), &afterOther
			if p&isQuestion != 0 {
				after = &afterQuestion
				give(n, score*asking)
			} else {
				give(n, score)
			}
			if p&hasPrevious != 0 {
				give(n-1, score*fromNext)
			}
			for i := range int(p & followers) {
				give(n+1+i, score*after[i])
			}
		})
	}
	return named
}
