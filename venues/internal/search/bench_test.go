package search

import (
	"context"
	"flag"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/greenroom/greenroom/migrations/testdata/dbtest"
	"github.com/greenroom/greenroom/venues/internal/store"
)

var benchMessages = flag.Int("messages", 1_000_000, "how many messages BenchmarkSearch stores")

// madeUpWord gives the commoner words fewer letters.
func madeUpWord(rank uint64) string {
	var word []byte
	for n := rank + 100; n > 0; n /= 100 {
		word = append(word, "bcdfghjklmnpqrstvwxz"[n%20], "aeiou"[n/20%5])
	}
	return string(word)
}

// BenchmarkSearch has all messages in one channel, which is the worst case. Their words are made up, with the
// frequencies of a natural language. Four in ten are stop words.
func BenchmarkSearch(b *testing.B) {
	url, random := dbtest.New(b, "sqlite"), rand.New(rand.NewPCG(1, 2))
	r, ranks := open(b, url), rand.NewZipf(random, 1.1, 10, 200_000)
	sentence := func(words int) string {
		var text []string
		for range words {
			if random.IntN(10) < 4 {
				text = append(text, []string{"the", "a", "is", "to", "we", "that", "it", "for"}[random.IntN(8)])
			} else {
				text = append(text, madeUpWord(ranks.Uint64()))
			}
		}
		return strings.Join(text, " ") + []string{"?", ".", "", ""}[random.IntN(4)]
	}
	next := func() store.Message {
		return r.message(fmt.Sprint(r.written/40+random.IntN(5)), fmt.Sprint("person", random.IntN(50)), sentence(3+int(random.ExpFloat64()*12)))
	}
	textBytes := 0
	for r.written < *benchMessages {
		batch := make([]store.Message, 2000)
		for i := range batch {
			batch[i] = next()
			textBytes += len(batch[i].Text)
		}
		r.add(batch...)
	}
	db := dbtest.Connect(b, url)
	size := func() (bytes int) {
		r.must(db.QueryRow("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size").Scan(&bytes))
		return bytes
	}
	before, began := size(), time.Now()
	r.must(r.Complete(b.Context()))
	b.Logf("%d messages, %d MB of text: indexed in %v, in %d MB", r.written, textBytes/1e6, time.Since(began).Round(time.Second), (size()-before)/1e6)

	timed := func(took *[]time.Duration, do func()) {
		began := time.Now()
		do()
		*took = append(*took, time.Since(began))
	}
	report := func(name string, took []time.Duration) {
		var sum time.Duration
		for _, d := range took {
			sum += d
		}
		slices.Sort(took)
		b.Logf("%s: median %v, mean %v, p99 %v", name, took[len(took)/2], sum/time.Duration(len(took)), took[len(took)*99/100])
	}
	for name, query := range map[string]func() Query{
		"a question of 8 words": func() Query { return Query{Text: sentence(8)} },
		"the 3 commonest words": func() Query { return Query{Text: madeUpWord(0) + " " + madeUpWord(1) + " " + madeUpWord(2)} },
		"with a person and dates": func() Query {
			return Query{Text: sentence(8), Person: "person7", Since: noon, Until: noon.AddDate(1, 0, 0)}
		},
	} {
		var took []time.Duration
		for range 200 {
			q := query()
			timed(&took, func() { r.find(q) })
		}
		report(name, took)
	}

	// Each spell stores a whole chunk. Indexing it is left to a spell in which the index runs.
	var took [2][]time.Duration
	for spell := range 4 {
		ctx, stop := context.WithCancel(b.Context())
		var running sync.WaitGroup
		if r.must(r.Complete(ctx)); spell%2 == 1 {
			running.Go(func() { r.Run(ctx, slog.New(slog.DiscardHandler)) })
		}
		for range chunkSize {
			m := next()
			timed(&took[spell%2], func() { r.add(m) })
		}
		stop()
		running.Wait()
	}
	report("storing a message, with no index", took[0])
	report("storing a message, while it is indexed", took[1])
}
