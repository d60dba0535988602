package recorder_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/envelope"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/engagement/scenario"
	"github.com/greenroom/greenroom/venues/internal/github/recorder"
	"github.com/greenroom/greenroom/venues/internal/store"
)

func TestWritesARecordInOrderAndPaced(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.start()
		p := r.open().consult().escalate()
		p.Answer("Blue.")
		p.finish().commit()
		r.flush()
		if text := r.wantRecord(p, 5, completed).text(); !strings.Contains(text, "Secret plan") {
			t.Errorf("a private repository lacks the answer:\n%s", text)
		}
		var got []string
		for _, c := range r.calls {
			got = append(got, fmt.Sprint(c.at.Sub(r.calls[0].at).Seconds(), c.name))
		}
		want := "0private 0open 1comment 2comment 3comment 4state 5comment 6state 7comment 8state 9body"
		if strings.Join(got, " ") != want || len(r.outbox()) > 0 {
			t.Errorf("got %s, want %s; left: %v", got, want, r.outbox())
		}
	})
}

func TestTheBodyFollowsTheWorkAndItsContinuation(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.start()
		wantBody := func(p *play, parts ...string) {
			t.Helper()
			p.commit()
			r.flush()
			for _, part := range parts {
				if body := r.issues[0].posts[0].text; !strings.Contains(body, part) {
					t.Errorf("want %q in:\n%s", part, body)
				}
			}
		}
		p := r.open().consult()
		wantBody(p, "**In progress.**", "`builder` answered")
		wantBody(p.escalate(), "**Waiting for a person.**")
		p.Wait(24 * time.Hour)
		wantBody(p, "**Outcome: Blocked.**")

		next := r.openOn(&event.Assignment{Repo: "acme/shop", Number: 1, Continues: p.ID})
		wantBody(next, "**In progress.**", "Secret request 1")
		wantBody(next.finish(), "**Outcome: Success.**", "Secret request 1", envelope.Marker(string(p.ID)+"-0"))

		edits := len(r.callsOf("body"))
		wantBody(r.openOn(&event.Assignment{Repo: "acme/shop", Number: 1}).finish())
		if len(r.callsOf("body")) != edits {
			t.Error("the body of an issue that was taken from the inbox is edited")
		}
	})
}

func TestAFailingEditCostsNoComment(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.fail("body", -1, errRefused)
		r.start()
		p := r.open().consult().commit()
		r.flush()
		p.finish().commit()
		r.flush()
		if left := r.outbox(); len(left) != 1 || len(r.issues[0].posts) != 4 || r.issues[0].state != completed {
			t.Errorf("want all but one edit written, got %+v left and:\n%s", left, r.issues[0].text())
		}
		r.failWith(nil)
		r.retry()
		r.flush()
		r.wantRecord(p, 3, completed)
	})
}

func TestItemsHoldNoMoreThanMayBeSent(t *testing.T) {
	p := scenario.New(t)
	p.Open("Secret request")
	p.Calls(scenario.Planner, scenario.Ask(scenario.Builder, "Secret question"))
	if items, err := recorder.Items(p.State, 0, p.Now); items != nil || err != nil {
		t.Errorf("with no repository: %v, %v", items, err)
	}
	p.Recording = event.Recording{Repo: "acme/shop", DecisionsOnly: true}
	items, err := recorder.Items(p.State, 0, p.Now)
	if len(items) != 2 || err != nil {
		t.Fatalf("got %d items, %v", len(items), err)
	}
	for _, item := range items {
		if strings.Contains(string(item.Data), "Secret") {
			t.Errorf("stored: %s", item.Data)
		}
	}
}

func TestReadsTheStoredFormat(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		id := r.open().ID
		for i, data := range []string{
			`{"repo":"acme/shop","message":{"role":"request","kind":"handoff","status":"open",
				"full":{"title":"T","account":"A"},"bare":{"title":"t","account":"a"},"footer":"F"}}`,
			`{"repo":"acme/shop","issue":1,"message":{"number":1,"role":"ending","kind":"verdict","status":"done",
				"bare":{"account":"b"},"footer":"G"},"state":{"label":"agent:done","close":"completed"}}`,
			`not JSON`,
		} {
			r.write(func(tx *store.Tx) error {
				return tx.Enqueue(store.OutboxItem{Destination: store.GitHub, Queue: string(id), Engagement: id, Key: fmt.Sprint("k", i), Data: []byte(data)})
			})
		}
		r.start()
		r.flush()
		want := "T\n<!-- plenipo-agent kind=handoff from=shop status=open -->\n\nA\n\nF\n\n<!-- greenroom-key k0 -->\n" +
			"<!-- plenipo-agent kind=verdict from=shop ref=shop#1 status=done -->\n\nb\n\nG\n\n<!-- greenroom-key k1 -->"
		if got := r.issues[0]; got.text() != want || got.state != completed {
			t.Errorf("got %v and:\n%s", got.state, got.text())
		}
		if left := r.outbox(); len(left) != 1 || left[0].State != store.GivenUp {
			t.Errorf("the unreadable item is not given up: %v", left)
		}
	})
}

func TestOnlyAPrivateRepositoryGetsTheWords(t *testing.T) {
	tests := map[string]struct {
		arrange func(*rig)
		words   bool
	}{
		"public":          {func(r *rig) { r.public = true }, false},
		"public, allowed": {func(r *rig) { r.public, r.options.AllowPublic = true, true }, true},
		"will not say":    {func(r *rig) { r.fail("private", -1, errRefused) }, false},
		"says later":      {func(r *rig) { r.fail("private", 3, errTransient) }, true},
		"made public between two attempts": {func(r *rig) {
			r.fail("open", 1, &adapters.RateLimitError{RetryAfter: 5 * time.Minute})
			time.AfterFunc(time.Minute, func() { r.change(func() { r.public = true }) })
		}, false},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			withRig(t, func(t *testing.T, r *rig) {
				test.arrange(r)
				p := r.open().consult().finish().commit()
				r.start()
				r.flush()
				got := r.wantRecord(p, 3, completed)
				for _, text := range []string{got.title, got.posts[0].text, got.posts[1].text} {
					if strings.Contains(text, "Secret") != test.words {
						t.Errorf("want the words: %t, got:\n%s", test.words, text)
					}
				}
			})
		})
	}
}

func TestABacklogFoldsAndQuestionsGoFirst(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		older := r.open().consult().consult().finish().commit()
		asking := r.open().consult().escalate()
		asking.Answer("Blue.")
		asking.consult().escalate().commit()
		r.pass(2 * time.Minute)
		r.start()
		r.flush()
		if got := r.wantRecord(asking, 7, blocked); len(got.posts) != 5 || got != r.issues[0] {
			t.Errorf("want first a body, then twice a digest and a question:\n%s", got.text())
		}
		if got := r.wantRecord(older, 5, completed); len(got.posts) != 3 || !strings.Contains(got.posts[1].text, "kind=handoff from=shop ref=shop#2 status=done") {
			t.Errorf("want a body, a digest and an ending:\n%s", got.text())
		}
	})
}

func TestStaysInsideGitHubsLimits(t *testing.T) {
	withRig(t, func(t *testing.T, r *rig) {
		r.options.WriteInterval = 0
		var last *play
		for range 130 {
			last = r.open().consult().finish().commit()
		}
		r.start()
		r.flush()
		r.wantRecord(last, 3, completed)
		writes := r.callsOf("open", "comment", "state", "body")
		if len(writes) <= 500 || len(writes) >= 130*6 {
			t.Fatalf("%d writes either test no cap or show no folding", len(writes))
		}
		for limit, window := range map[int]time.Duration{80: time.Minute, 500: time.Hour} {
			for i, w := range writes[limit:] {
				if span := w.at.Sub(writes[i].at); span < window {
					t.Fatalf("%d writes in %s", limit+1, span)
				}
			}
		}
	})
}

func TestRetentionNotice(t *testing.T) {
	tests := map[string]struct {
		end   func(*play)
		adds  int
		state adapters.IssueState
	}{
		"closed":    {func(p *play) { p.finish() }, 0, completed},
		"stopped":   {func(p *play) { p.Stop() }, 0, abandoned},
		"left open": {func(p *play) { p.escalate().Wait(24 * time.Hour) }, 1, abandoned},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			withRig(t, func(t *testing.T, r *rig) {
				p := r.open().consult()
				test.end(p)
				if items, _ := recorder.RetentionNotice(store.Engagement{ID: p.ID, Summary: store.Summary{Outcome: p.Ending.Outcome}}, time.Now()); items != nil {
					t.Error("an engagement with no issue has a retention notice")
				}
				p.commit()
				r.start()
				r.flush()
				before := len(r.issues[0].posts)

				r.pass(720 * time.Hour)
				e, err := r.store.Engagement(t.Context(), p.ID)
				r.must(err)
				e.Outcome = p.Ending.Outcome
				items, err := recorder.RetentionNotice(e, time.Now())
				r.must(err)
				r.must(r.sql("DELETE FROM engagements"))
				r.write(func(tx *store.Tx) error { return tx.Enqueue(items...) })
				r.flush()

				got := r.issues[0]
				last := got.posts[len(got.posts)-1].text
				r.must(envelope.Check(last))
				if len(got.posts) != before+test.adds || got.state != test.state || !strings.Contains(last, string(e.Outcome)) {
					t.Errorf("got %v and:\n%s", got.state, got.text())
				}
			})
		})
	}
}
