package recorder_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/envelope"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/engagement/scenario"
	"github.com/greenroom/greenroom/venues/internal/github/recorder"
	"github.com/greenroom/greenroom/venues/internal/store"
)

var (
	completed = adapters.IssueState{Label: envelope.LabelDone, Close: adapters.Completed}
	abandoned = adapters.IssueState{Label: envelope.LabelDone, Close: adapters.NotPlanned}
	blocked   = adapters.IssueState{Label: envelope.LabelBlocked}
)

// rig is a recorder between a real store and a tracker in memory, on a fake clock.
type rig struct {
	*tracker
	t        *testing.T
	path     string
	store    *store.Store
	options  recorder.Options
	recorder *recorder.Recorder
	log      logBuffer
	stop     func()
	plays    int
}

func withRig(t *testing.T, test func(*testing.T, *rig)) {
	// gorm's statement cache starts a goroutine that nothing can stop, which synctest reports once
	// the test is over. The recorder's own goroutine has been waited for by then.
	defer func() {
		if p := recover(); p != nil && !strings.Contains(fmt.Sprint(p), "main bubble goroutine has exited") {
			panic(p)
		}
	}()
	synctest.Test(t, func(t *testing.T) {
		r := &rig{tracker: &tracker{}, t: t, path: filepath.Join(t.TempDir(), "greenroom.db"), stop: func() {}}
		var err error
		r.store, err = store.Open(t.Context(), "sqlite:"+r.path)
		r.must(err)
		r.options = recorder.Options{Store: r.store, Tracker: r.tracker, WriteInterval: time.Second, Logger: slog.New(slog.NewTextHandler(&r.log, nil))}
		defer func() {
			r.stop()
			r.must(r.store.Close())
		}()
		test(t, r)
	})
}

func (r *rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

// start runs a new recorder, which knows only what the store does.
func (r *rig) start() {
	ctx, cancel := context.WithCancel(r.t.Context())
	fresh := recorder.New(r.options)
	var running sync.WaitGroup
	running.Go(func() { fresh.Run(ctx) })
	r.recorder, r.stop = fresh, func() { cancel(); running.Wait() }
}

func (r *rig) write(change func(*store.Tx) error) {
	r.t.Helper()
	r.must(r.store.Write(r.t.Context(), change))
	if r.recorder != nil {
		r.recorder.Wake()
	}
}

func (r *rig) retry() {
	r.write(func(tx *store.Tx) error { _, err := tx.RetryItems(); return err })
}

// sql reaches the database behind the store's back.
func (r *rig) sql(statements string) error {
	db, err := sql.Open("sqlite", r.path)
	if err != nil {
		return err
	}
	defer db.Close()
	_, err = db.Exec(statements)
	return err
}

const (
	breakStore = `CREATE TRIGGER no_update BEFORE UPDATE ON outbox BEGIN SELECT RAISE(ABORT, 'disk full'); END;
		CREATE TRIGGER no_delete BEFORE DELETE ON outbox BEGIN SELECT RAISE(ABORT, 'disk full'); END`
	fixStore = `DROP TRIGGER no_update; DROP TRIGGER no_delete`
)

func (r *rig) flush() {
	r.t.Helper()
	ctx, cancel := context.WithTimeout(r.t.Context(), 3*time.Hour)
	defer cancel()
	r.must(r.recorder.Flush(ctx))
	synctest.Wait()
}

func (r *rig) pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func (r *rig) outbox() []store.OutboxItem {
	items, err := r.store.OutboxItems(r.t.Context())
	r.must(err)
	return items
}

// play is an engagement whose items a test enqueues, as the engine would.
type play struct {
	*scenario.Play
	rig       *rig
	committed int
}

func (r *rig) open() *play { return r.openOn(nil) }

func (r *rig) openOn(issue *event.Assignment) *play {
	r.plays++
	p := &play{Play: scenario.New(r.t), rig: r}
	p.ID, p.Setting.Recording.Repo = event.EngagementID(fmt.Sprintf("%08d", r.plays)), "acme/shop"
	p.Setting.Assignment = issue
	p.Open(fmt.Sprint("Secret request ", r.plays))
	r.write(func(tx *store.Tx) error {
		return tx.AddEngagement(store.Engagement{ID: p.ID, OpenedAt: time.Now()}, nil)
	})
	return p
}

func (p *play) commit() *play {
	items, err := recorder.Items(p.State, p.committed, time.Now())
	p.rig.must(err)
	p.rig.write(func(tx *store.Tx) error {
		return errors.Join(tx.Append(p.ID, p.Journal[p.committed:]), tx.Enqueue(items...))
	})
	p.committed = len(p.Journal)
	return p
}

// consult adds two decisions.
func (p *play) consult() *play {
	p.Calls(scenario.Planner, scenario.Ask(scenario.Builder, fmt.Sprint("Secret question ", len(p.Mail))))
	p.Replies(scenario.Builder, "Secret answer")
	return p
}

func (p *play) escalate() *play {
	p.Calls(scenario.Planner, scenario.Escalate("Which colour?"))
	return p
}

func (p *play) finish() *play {
	p.Replies(scenario.Planner, "Secret plan")
	return p
}

var heading = regexp.MustCompile(`(?m)^### (\d+)\. `)

// wantRecord checks that an engagement's issue has each decision once, in order, in sound messages.
func (r *rig) wantRecord(p *play, decisions int, state adapters.IssueState) *issue {
	r.t.Helper()
	e, err := r.store.Engagement(r.t.Context(), p.ID)
	r.must(err)
	if e.Issue.Number == 0 {
		r.t.Fatalf("%s has no issue", p.ID)
	}
	got := r.issues[e.Issue.Number-1]
	for i, post := range got.posts {
		r.must(envelope.Check(post.text))
		if opening, _ := envelope.Parse(post.text); i > 0 && opening.Ref != (envelope.Ref{Repo: "shop", Number: e.Issue.Number}) {
			r.t.Errorf("comment %d refers to %s", i, opening.Ref)
		}
	}
	if body := got.posts[0].text; p.Ending != nil && !strings.Contains(body, "**Outcome: "+string(p.Ending.Outcome)) {
		r.t.Errorf("the body lacks the outcome:\n%s", body)
	}
	headings := heading.FindAllStringSubmatch(got.text(), -1)
	for i, h := range headings {
		if h[1] != fmt.Sprint(i+1) {
			r.t.Fatalf("decision %s is in place %d:\n%s", h[1], i+1, got.text())
		}
	}
	if len(headings) != decisions || got.state != state || len(r.issues) > r.plays {
		r.t.Errorf("got %d decisions and %v in one of %d issues, want %d and %v", len(headings), got.state, len(r.issues), decisions, state)
	}
	return got
}

// logBuffer is read while the recorder writes to it.
type logBuffer struct {
	mu   sync.Mutex
	text strings.Builder
}

func (b *logBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *logBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}
