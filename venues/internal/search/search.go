package search

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/venues/internal/store"
)

// Query is a search.
type Query struct {
	// Venue and Location are where the results will be read. Only what can be read from there is searched.
	Venue    string
	Location adapters.Location
	Text     string
	// Person, if set, is an author's id or name. With no Text, their latest messages are found.
	Person string
	// Since is included, and Until is not. Zero is no bound.
	Since, Until time.Time
	Limit        int
	// Admits, if set, reports whether a message may be a hit. One that may not takes no hit's position.
	Admits func(*store.Message) bool
}

// Result is what a search found.
type Result struct {
	// Hits are the best first. Do not change them.
	Hits []*store.Message
	// Incomplete is set if some messages have yet to be indexed.
	Incomplete bool
}

const (
	maxQueryWords = 64
	// chunksPerSearch is how many missing chunks a search waits for.
	chunksPerSearch = 2
)

type queryWord struct {
	term   term
	isStop bool
}

func queryWords(text string) (distinct []queryWord) {
	for _, w := range wordsOf(text) {
		if q := (queryWord{w.term(), w.isStop()}); !w.inCompound && len(distinct) < maxQueryWords && !slices.Contains(distinct, q) {
			distinct = append(distinct, q)
		}
	}
	return distinct
}

// Search finds what was stored before the call.
func (x *Index) Search(ctx context.Context, q Query) (Result, error) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if err := x.update(ctx, chunksPerSearch); err != nil {
		return Result{}, err
	}
	s := &searching{Index: x, Query: q, tables: map[int64][]byte{}}
	r, err := s.read(ctx)
	if err != nil {
		return Result{}, err
	}
	for size := 4 * q.Limit; ; size *= 16 {
		best := r.best(size)
		hits, err := s.admitted(ctx, best)
		if err != nil || len(hits) == q.Limit || len(best) < size {
			return Result{hits, len(x.missing) > 0}, err
		}
	}
}

// searching is one search.
type searching struct {
	*Index
	Query
	// recent is the buckets of the tail, and tables the buckets zero that have been read.
	recent [][]byte
	tables map[int64][]byte
}

// read collects the entries of the query's terms.
func (s *searching) read(ctx context.Context) (*ranking, error) {
	r := &ranking{newest: s.newest, anyText: len(wordsOf(s.Text)) == 0}
	audiences := slices.Compact([]audience{audienceOf(s.Venue, s.Location.TopLevel()), audienceOf(s.Venue, s.Location)})
	terms, wanted := map[term]bool{}, map[int]map[uint32]*entries{}
	want := func(t term, as role) *entries {
		if terms[t] = true; wanted[t.bucket()] == nil {
			wanted[t.bucket()] = map[uint32]*entries{}
		}
		e := wanted[t.bucket()][keyOf(t, as, audiences[0])]
		if e == nil {
			e = &entries{byChunk: map[int64][][]byte{}}
		}
		for _, a := range audiences {
			wanted[t.bucket()][keyOf(t, as, a)] = e
		}
		return e
	}
	r.all = want(0, counted)
	for _, w := range queryWords(s.Text) {
		if !w.isStop {
			r.words = append(r.words, wordEntries{want(w.term, inText), want(w.term, inName)})
		}
	}
	if s.Person != "" {
		r.author = want(authorTerm(s.Person), asAuthor)
		for _, w := range queryWords(s.Person) {
			r.name = append(r.name, want(w.term, inName))
		}
	}

	s.recent = encode(s.tail, terms)
	for bucket, keys := range wanted {
		if err := s.eachRow(ctx, bucket, 0, s.newest, func(chunk int64, row []byte) {
			entriesOf(row, func(key uint32, count int, postings []byte) {
				if e := keys[key]; e != nil {
					e.count, e.byChunk[chunk] = e.count+count, append(e.byChunk[chunk], slices.Clone(postings))
				}
			})
		}); err != nil {
			return nil, err
		}
	}
	if s.Since.IsZero() && s.Until.IsZero() {
		return r, nil
	}
	r.inTime = map[int64]*lineSet{}
	for chunk := range r.all.byChunk {
		set, err := s.linesInTime(ctx, chunk)
		if err != nil {
			return nil, err
		}
		r.inTime[chunk] = set
	}
	return r, nil
}

var everyLine = func() (set lineSet) {
	for n := range chunkSize {
		set.add(n)
	}
	return set
}()

// linesInTime returns a chunk's lines from the query's time, or nil. It reads the chunk only if its period leaves that open.
func (s *searching) linesInTime(ctx context.Context, chunk int64) (set *lineSet, _ error) {
	since, until := s.Since.Unix(), int64(math.MaxInt64)
	if !s.Until.IsZero() {
		until = s.Until.Unix()
	}
	switch p, known := s.periods[chunk]; {
	case known && (p.last < since || p.first > until):
		return nil, nil
	case known && p.first >= since && p.last <= until:
		return &everyLine, nil
	}
	set = new(lineSet)
	return set, s.eachRow(ctx, 0, chunk, chunk, func(_ int64, row []byte) {
		p := period{first: math.MaxInt64}
		for n := range len(row) / lineBytes {
			_, at := lineAt(row, chunk, n)
			if p = (period{min(p.first, at), max(p.last, at)}); at >= since && at <= until {
				set.add(n)
			}
		}
		if chunk != s.newest {
			s.periods[chunk] = p
		}
	})
}

func (s *searching) eachRow(ctx context.Context, bucket int, first, last int64, each func(chunk int64, row []byte)) error {
	if last == s.newest {
		each(last, s.recent[bucket])
		last--
	}
	if first > last {
		return nil
	}
	return s.store.ReadIndex(ctx, bucket, first, last, each)
}

// admitted returns the first candidates whose messages, as they are now, may be hits.
func (s *searching) admitted(ctx context.Context, best []candidate) (hits []*store.Message, _ error) {
	for some := range slices.Chunk(best, s.Limit) {
		seqs := make([]int64, len(some))
		for i, c := range some {
			if s.tables[c.chunk] == nil {
				if err := s.eachRow(ctx, 0, c.chunk, c.chunk, func(_ int64, row []byte) { s.tables[c.chunk] = slices.Clone(row) }); err != nil {
					return nil, err
				}
			}
			seqs[i], _ = lineAt(s.tables[c.chunk], c.chunk, c.line)
		}
		messages, err := s.store.Messages(ctx, seqs)
		if err != nil {
			return nil, err
		}
		for _, m := range messages {
			ok, err := s.admits(ctx, m)
			if ok {
				hits = append(hits, m)
			}
			if err != nil || len(hits) == s.Limit {
				return hits, err
			}
		}
	}
	return hits, nil
}

// admits checks the audience again, so that two keys with one hash cannot show a message to another.
func (s *searching) admits(ctx context.Context, m *store.Message) (bool, error) {
	if !Searchable(m) || m.Venue != s.Venue || m.WrittenAt().Before(s.Since) || !s.Until.IsZero() && !m.WrittenAt().Before(s.Until) || s.Admits != nil && !s.Admits(m) {
		return false, nil
	}
	return Readable(ctx, s.store, m.Location, s.Location)
}
