package delivery_test

import (
	"database/sql"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/venues/internal/chat/delivery"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/store"
)

// edit replaces the text of the first post that say made.
func (w *world) edit(text string, files ...event.Attachment) {
	w.post(delivery.Post{Cause: "1", Edit: true, Content: store.Content{Text: text, Attachments: files}})
}

func (w *world) file(name string) event.Attachment {
	blob, err := w.store.PutBlob(w.Context(), []byte(name))
	w.must(err)
	return event.Attachment{Name: name, Blob: blob, Size: int64(len(name))}
}

// wantHistory checks the stored messages of C1, oldest first, as "text" or "text+files".
func (w *world) wantHistory(platform string, want ...string) {
	w.Helper()
	recent, err := w.store.Recent(w.Context(), adapters.Location{Platform: platform, Scene: "C1"}, 0, math.MaxInt64, 100)
	w.must(err)
	var got []string
	for _, m := range slices.Backward(recent) {
		for _, f := range m.Attachments {
			m.Text += "+" + f.Name
		}
		got = append(got, m.Text)
	}
	if !slices.Equal(got, want) {
		w.Fatalf("the history is %q, want %q", got, want)
	}
}

func (w *world) sql(statement string) {
	db, err := sql.Open("sqlite", w.path)
	w.must(err)
	defer db.Close()
	_, err = db.Exec(statement)
	w.must(err)
}

func TestAnEditChangesAddsAndRemovesMessages(t *testing.T) {
	inWorld(t, func(w *world) {
		w.say("planner", "", "one two")
		w.say("builder", "", "other")
		w.edit("a b c")
		w.after(0, "planner:a", "planner:b", "builder:other", "planner:c")
		w.wantHistory("slack", "a b c", "", "other", "")
		addedKey := w.posts[3].Key

		w.edit("x")
		w.after(0, "planner:x", "builder:other")
		w.wantHistory("slack", "x", "other")
		if w.edit("a b c"); w.posts[3].Key == addedKey {
			w.Error("a new message has the key of a deleted one")
		}
		w.edit(" ")
		w.after(0, "builder:other")
		w.edit("again")
		w.after(0, "builder:other", "planner:again")
		w.wantItems()
	})
}

func TestAnEditKeepsFilesAndAddsNewOnesOnce(t *testing.T) {
	for platform, want := range map[string][]string{"slack": {"x+old", "+new"}, "sandbox": {"x+old+new"}} {
		t.Run(platform, func(t *testing.T) {
			inWorld(t, func(w *world) {
				old, added := w.file("old"), w.file("new")
				p := delivery.Post{Cause: "1", Content: store.Content{Text: "one", Attachments: []event.Attachment{old}}}
				p.Platform = platform
				w.post(p)
				p.Edit, p.Text = true, "x"
				for _, files := range [][]event.Attachment{{old, added}, {old, added}, nil} {
					p.Attachments = files
					w.post(p)
					w.wantHistory(platform, want...)
				}
			})
		})
	}
}

func TestASandboxEditUpdatesTheRow(t *testing.T) {
	inWorld(t, func(w *world) {
		edit := func(key, text string) {
			w.post(delivery.Post{Cause: key, Edit: true, Route: delivery.Route{Location: adapters.Location{Platform: "sandbox"}}, Content: store.Content{Text: text}})
		}
		edit("a", "first")
		edit("b", "second")
		edit("c", "")
		edit("a", "edited")
		w.wantHistory("sandbox", "edited", "second")
		edit("a", "")
		w.wantHistory("sandbox", "second")
	})
}

func TestARelayedPostIsEditedByTheBotThatPostedIt(t *testing.T) {
	inWorld(t, func(w *world) {
		w.fail(forbid("builder"))
		w.say("builder", "", "one")
		w.fail(nil)
		for _, text := range []string{"two", "three"} {
			w.post(delivery.Post{Cause: "1", Edit: true, Content: store.Content{Text: text, Agent: "builder"}})
			w.after(0, "planner/builder:"+text, "planner:notice")
		}
	})
}

func TestARetryDoesNotBringBackAnOlderText(t *testing.T) {
	inWorld(t, func(w *world) {
		w.failSends(nil, errForbidden)
		w.say("planner", "", "one two")
		w.wantItems(store.GivenUp)
		w.edit("a b")
		w.retry()
		w.after(time.Minute, "planner:a", "planner:b")
	})
}

func TestPostsAndEditsSurviveFailuresAndRestarts(t *testing.T) {
	inWorld(t, func(w *world) {
		random := rand.New(rand.NewPCG(1, 2))
		results := []error{nil, nil, errUnavailable, errLostAnswer, &adapters.RateLimitError{RetryAfter: time.Second}}
		for round, words := range []int{5, 2, 6, 6, 1, 4} {
			w.fail(func(string, string, adapters.Part) error { return results[random.IntN(len(results))] })
			text := strings.Repeat(fmt.Sprint("w", round, " "), words)
			w.post(delivery.Post{Cause: "1", Edit: round > 0, Content: store.Content{Text: text}})
			for range 5 {
				w.kill()
				w.start()
				time.Sleep(2500 * time.Millisecond)
			}
			w.fail(nil)
			w.after(time.Minute, slices.Repeat([]string{fmt.Sprint("planner:w", round)}, words)...)
			w.wantItems()
		}
	})
}

func TestWithoutOptionalCapabilitiesNothingIsLost(t *testing.T) {
	inWorld(t, func(w *world) {
		w.kill()
		w.basic = true
		w.start()
		w.failSends(errLostAnswer)
		w.say("planner", "", "one")
		w.edit("two")
		w.after(time.Minute, "planner:one", "planner:one", "planner:two")
		w.wantItems()
	})
}

func TestTheIssueIsLinkedIfItExistsAtDelivery(t *testing.T) {
	inWorld(t, func(w *world) {
		write := func(change func(*store.Tx) error) { w.must(w.store.Write(w.Context(), change)) }
		write(func(tx *store.Tx) error { return tx.AddEngagement(store.Engagement{ID: "e1"}, nil) })
		summary := func(key, platform string) {
			p := delivery.Post{Cause: key, LinksIssue: true, Content: store.Content{Text: key, Engagement: "e1"}}
			p.Platform = platform
			w.post(p)
		}
		w.failSends(errLostAnswer)
		summary("early", "sandbox")
		summary("early", "slack")
		summary("late", "slack")
		write(func(tx *store.Tx) error {
			return tx.SetIssue("e1", adapters.Issue{Repo: "a/b", Number: 1, URL: "link"})
		})
		summary("late", "sandbox")
		w.after(time.Minute, "planner:early", "planner:late", "planner:Record:", "planner:link")
		w.wantHistory("sandbox", "early", "late Record: link")
	})
}

func TestItemsOfRelease1AreSentAsTheyWereRendered(t *testing.T) {
	inWorld(t, func(w *world) {
		const route = `"route":{"venue":"room","platform":"slack","scene":"C1","entry":"planner","entryEndpoint":"planner"}`
		for i, data := range []string{
			`"record":{"text":"**a** b c","agent":"planner","endpoint":"planner"},"text":"*a* b","ping":"U1"`,
			`"record":{"text":"","agent":"planner","endpoint":"planner"},"text":"c"`,
			`"record":{"text":"","attachments":[{"name":"f","blob":"` + string(w.file("f").Blob) + `"}],"agent":"builder","endpoint":"builder"},"text":"","refusal":"no"`,
		} {
			w.must(w.store.Write(w.Context(), func(tx *store.Tx) error {
				return tx.Enqueue(store.OutboxItem{Destination: store.Chat, Queue: "slack/C1/", Key: fmt.Sprint("k", i), Data: []byte("{" + route + "," + data + "}")})
			}))
		}
		w.failSends(errLostAnswer)
		w.retry()
		w.after(time.Minute, "planner:*a* b", "planner:c", "planner/builder:", "planner:notice")
		if first, last := w.posts[0], w.posts[2]; first.Key != "k0" || first.Ping != "U1" || len(last.Uploads) != 1 {
			w.Errorf("got %+v", w.posts)
		}
	})
}

func TestAFailingFileReadBacksOff(t *testing.T) {
	inWorld(t, func(w *world) {
		file := w.file("notes")
		w.sql("ALTER TABLE blobs RENAME TO hidden")
		w.post(delivery.Post{Cause: "1", Content: store.Content{Text: "one", Attachments: []event.Attachment{file}}})
		w.after(time.Minute)
		if items, err := w.store.OutboxItems(w.Context()); err != nil || items[0].Attempts < 2 || items[0].Attempts > 12 {
			w.Errorf("after a minute, the outbox holds %+v (%v)", items, err)
		}
		w.sql("ALTER TABLE hidden RENAME TO blobs")
		w.after(10*time.Second, "planner:one")
	})
}

func TestALongPostBecomesItsOpeningAndAFile(t *testing.T) {
	inWorld(t, func(w *world) {
		text := "one two " + strings.Repeat("more ", 100_000)
		w.post(delivery.Post{Cause: "1", EndAt: len(text), Content: store.Content{Text: text + "Blocked"}})
		w.after(0, "planner:one", "planner:two", "planner:file", "planner:Blocked")
		if uploads := w.posts[2].Uploads; len(uploads) != 1 || string(uploads[0].Data) != text+"Blocked" {
			w.Errorf("%d files go with it", len(uploads))
		}
	})
}
