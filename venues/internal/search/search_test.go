package search

import (
	"cmp"
	"fmt"
	"log/slog"
	"maps"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/migrations/testdata/dbtest"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/store"
)

func init() { adapters.RegisterPlatform(adapters.Platform{Name: "chat", PrivateThreads: true}) }

var (
	noon = time.Date(2026, 3, 14, 12, 0, 0, 0, time.UTC)
	room = adapters.Location{Platform: "chat", Scene: "room"}
)

type rig struct {
	testing.TB
	*Index
	written int
}

func open(t testing.TB, url string) *rig {
	db, err := store.Open(t.Context(), url)
	r := &rig{TB: t, Index: New(db)}
	r.must(err)
	t.Cleanup(func() { r.must(db.Close()) })
	return r
}

func (r *rig) must(err error) {
	if r.Helper(); err != nil {
		r.Fatal(err)
	}
}

func (r *rig) write(change func(*store.Tx) error) {
	r.Helper()
	r.must(r.store.Write(r.Context(), change))
}

// message has its number for an id, and comes a minute after the one before.
func (r *rig) message(thread, name, text string) store.Message {
	r.written++
	return store.Message{
		Location: adapters.Location{Platform: "chat", Scene: "room", Thread: adapters.ThreadID(thread)}, ID: adapters.MessageID(strconv.Itoa(r.written)),
		Venue: "venue", At: noon.Add(time.Duration(r.written) * time.Minute),
		Content: store.Content{Text: text, From: &event.Person{ID: adapters.UserID("id-" + name), Name: name}, InPublicThread: thread != "" && thread != "private"},
	}
}

func (r *rig) add(messages ...store.Message) {
	for some := range slices.Chunk(messages, 2000) {
		r.write(func(tx *store.Tx) (err error) {
			for _, m := range some {
				err = cmp.Or(err, tx.AddMessage(m))
			}
			return err
		})
	}
}

// fillChunk adds enough messages that all before them are in a stored chunk.
func (r *rig) fillChunk() {
	var filler []store.Message
	for range chunkSize {
		filler = append(filler, r.message("filler", "zed", ""))
	}
	r.add(filler...)
}

func (r *rig) find(q Query) (ids []string) {
	r.Helper()
	q.Venue, q.Location, q.Limit = cmp.Or(q.Venue, "venue"), cmp.Or(q.Location, room), cmp.Or(q.Limit, 10)
	found, err := r.Search(r.Context(), q)
	r.must(err)
	for _, m := range found.Hits {
		ids = append(ids, string(m.ID))
	}
	return ids
}

func (r *rig) want(q Query, ids string) {
	r.Helper()
	if got := strings.Join(r.find(q), " "); got != ids {
		r.Errorf("%q by %q found %q, want %q", q.Text, q.Person, got, ids)
	}
}

func TestEveryDatabaseFindsTheSameInMemoryAndStored(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, url string) {
		r := open(t, url)
		for i, text := range []string{
			"We migrated the databases", "我们决定使用数据库迁移", "データベースの移行は金曜日", "Le CAFÉ is ＣＩ's \x00 problem", "bump user_id to v1.2.3", "我的猫",
		} {
			r.add(r.message(fmt.Sprint("t", i), "Ann Lee", text))
		}
		r.add(r.message("t9", "Bob", "the database migration is done"))
		check := func() {
			for query, ids := range map[string]string{
				"database migrations": "7 1", "数据库": "2", "迁移": "2", "移行": "3", "ﾃﾞｰﾀﾍﾞｰｽ": "3", "cafe": "4", "ci": "4", "1.2.3 user": "5", "猫": "6",
				"what's up?": "", `" OR bump -- %`: "5", "what did ann say of the database": "1 7 6 5 4 3 2", "the": "", "🎭": "",
			} {
				r.want(Query{Text: query}, ids)
			}
			r.want(Query{Text: "database", Person: "lee"}, "1")
			r.want(Query{Text: "database", Person: "id-Bob"}, "7")
			r.want(Query{Text: "database", Person: "ann smith"}, "")
			r.want(Query{Person: "ann", Limit: 2}, "6 5")
			r.want(Query{Text: "database", Since: noon.Add(7 * time.Minute)}, "7")
			r.want(Query{Text: "database", Until: noon.Add(7 * time.Minute), Limit: 1}, "1")
		}
		check()
		r.fillChunk()
		check()
		r.Index = New(r.store)
		check()
	})
}

func TestChangesLeaveTheIndex(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, url string) {
		r := open(t, url)
		for _, stored := range []bool{false, true} {
			edited, removed := r.message(fmt.Sprint("a", stored), "ann", "walrus"), r.message(fmt.Sprint("b", stored), "ann", "walrus")
			if r.add(edited, removed); stored {
				r.fillChunk()
			}
			r.want(Query{Text: "walrus"}, string(removed.ID+" "+edited.ID))
			edited.Text = fmt.Sprint("otter", stored)
			r.write(func(tx *store.Tx) error {
				first, _ := tx.SeqOf(room, edited.ID)
				return cmp.Or(tx.UpdateMessage(first, edited.Content), tx.RemoveMessage(first+1))
			})
			if stored { // The change is followed after a restart too.
				r.Index = New(r.store)
			}
			r.want(Query{Text: "walrus"}, "")
			r.want(Query{Text: edited.Text}, string(edited.ID))
		}
	})
}

func TestDatesHoldWhileAChunkChanges(t *testing.T) {
	r := open(t, dbtest.New(t, "sqlite"))
	first := r.message("", "ann", "apple")
	r.add(first, r.message("", "ann", "pear"))
	r.fillChunk()
	later := noon.AddDate(1, 0, 0)
	for range 2 { // The second time, the chunk's period is known.
		r.want(Query{Person: "ann", Since: noon, Until: later}, "2 1")
		r.want(Query{Person: "ann", Since: noon.Add(2 * time.Minute)}, "2")
		r.want(Query{Person: "ann", Since: later}, "")
	}
	first.Seq, first.At = 1, later
	r.write(func(tx *store.Tx) error { return tx.ReplaceMessage(first) })
	r.want(Query{Person: "ann", Since: later}, "1")
}

func TestOtherAudiencesTakeNoPositions(t *testing.T) {
	r := open(t, dbtest.New(t, "sqlite"))
	r.add(r.message("open", "ann", "a long line that says little of the walrus"))
	for range 50 {
		elsewhere, direct, command := r.message("", "bob", "walrus"), r.message("", "bob", "walrus"), r.message("", "bob", "walrus")
		elsewhere.Venue, direct.Location.Scene, command.OutsideHistory = "other", "direct", true
		r.add(elsewhere, direct, command, r.message("private", "bob", "walrus"), r.message("denied", "mallory", "walrus"))
	}
	q := Query{Text: "walrus", Limit: 1, Admits: func(m *store.Message) bool { return m.From.Name != "mallory" }}
	r.want(q, "1")
	q.Location, q.Limit = adapters.Location{Platform: "chat", Scene: "room", Thread: "private"}, 100
	if got := r.find(q); len(got) != 51 {
		t.Errorf("the private thread finds %d, want its own 50 and the channel's one", len(got))
	}
}

func TestAnUpgradedDatabaseIsIndexedInTheBackground(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := open(t, dbtest.New(t, "sqlite"))
		for range chunksPerSearch + 1 {
			r.add(r.message(strconv.Itoa(r.written), "ann", "walrus"))
			r.fillChunk()
		}
		q := Query{Venue: "venue", Location: room, Text: "walrus", Person: "ann", Limit: 10}
		if found, err := r.Search(t.Context(), q); err != nil || !found.Incomplete {
			t.Fatalf("before the index is complete: %+v, %v", found, err)
		}
		go r.Run(t.Context(), slog.New(slog.DiscardHandler))
		synctest.Wait()
		if chunks, err := r.store.IndexedChunks(t.Context()); len(chunks) != chunksPerSearch+1 {
			t.Fatalf("the stored chunks are %v, %v", chunks, err)
		}
	})
}

func TestPassageStartsAtTheLineWithTheWords(t *testing.T) {
	text := strings.Repeat("filler\n", 100) + "the walrus sleeps\nmore"
	if got := text[Passage(text, "sleeping walrus", 100):]; got != "the walrus sleeps\nmore" {
		t.Errorf("got %q", got)
	}
}

// plainBM25 has the index's own stems and pairs, so that only the ranking differs.
func plainBM25(messages []store.Message, query string) (ids []string) {
	counts, lengths, holders, total := make([]map[term]float64, len(messages)), make([]float64, len(messages)), map[term]float64{}, 0.0
	for i, m := range messages {
		counts[i] = map[term]float64{}
		for _, w := range wordsOf(m.Text) {
			if counts[i][w.term()]++; counts[i][w.term()] == 1 {
				holders[w.term()]++
			}
			lengths[i]++
			total++
		}
	}
	n, scores := float64(len(messages)), map[int]float64{}
	for _, w := range queryWords(query) {
		for i := range messages {
			if count := counts[i][w.term]; count > 0 {
				scores[i] += math.Log(1+(n-holders[w.term]+0.5)/(holders[w.term]+0.5)) * count / (count + 1.2*(0.25+0.75*lengths[i]*n/total))
			}
		}
	}
	for _, i := range slices.SortedFunc(maps.Keys(scores), func(i, j int) int { return cmp.Or(cmp.Compare(scores[j], scores[i]), j-i) }) {
		ids = append(ids, string(messages[i].ID))
	}
	return ids[:min(len(ids), 10)]
}

func TestRecallIsAFifthAbovePlainBM25(t *testing.T) {
	r := open(t, dbtest.New(t, "sqlite"))
	data, err := os.ReadFile("testdata/conversations.txt")
	r.must(err)
	var messages []store.Message
	evidence, start := map[string][]string{}, 0
	for line := range strings.Lines(string(data)) {
		switch first, rest, _ := strings.Cut(strings.TrimSpace(line), " "); first {
		case "//":
		case "#":
			start = r.written
		case "?":
			numbers, question, _ := strings.Cut(rest, " ")
			for number := range strings.SplitSeq(numbers, ",") {
				n, err := strconv.Atoi(number)
				r.must(err)
				evidence[question] = append(evidence[question], strconv.Itoa(start+n))
			}
		default:
			messages = append(messages, r.message(fmt.Sprint("t", start), strings.TrimSuffix(first, ":"), rest))
		}
	}
	r.add(messages...)
	recall := func(top int, find func(string) []string) (mean float64) {
		for question, lines := range evidence {
			found := find(question)
			for _, id := range lines {
				if slices.Contains(found[:min(len(found), top)], id) {
					mean += 1 / float64(len(lines)*len(evidence))
				}
			}
		}
		return mean
	}
	ours, plain := func(q string) []string { return r.find(Query{Text: q}) }, func(q string) []string { return plainBM25(messages, q) }
	for _, top := range []int{1, 3, 10} {
		t.Logf("%d messages, %d questions: recall in the top %d is %.2f, and %.2f with plain BM25", len(messages), len(evidence), top, recall(top, ours), recall(top, plain))
	}
	if recall(10, ours) < 1.2*recall(10, plain) {
		t.Error("that is not a fifth higher")
	}
}
