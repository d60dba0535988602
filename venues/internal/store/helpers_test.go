package store

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/migrations/testdata/dbtest"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// awkwardText is 64 KiB of characters that databases and encoders often mishandle.
var awkwardText = strings.Repeat("🎭\x00<'\"\\%_é\r\n ", 4<<10)

var (
	noon = time.Date(2026, 3, 14, 12, 0, 0, 0, time.UTC)
	room = adapters.Location{Platform: "slack", Scene: "C1", Thread: "t1"}
)

// testStore is an open store whose helpers end the test on an error.
type testStore struct {
	*Store
	t   testing.TB
	url string
}

func open(t testing.TB, url string, options ...Option) testStore {
	t.Helper()
	s, err := Open(t.Context(), url, options...)
	check(t, err)
	t.Cleanup(func() { check(t, s.Close()) })
	return testStore{s, t, url}
}

// eachStore runs test on an empty store of each kind, then checks the plans of what it ran on SQLite.
func eachStore(t *testing.T, test func(*testing.T, testStore)) {
	t.Parallel()
	dbtest.Each(t, func(t *testing.T, url string) {
		s := open(t, url)
		test(t, s)
		if s.lease == nil {
			s.checkPlans()
		}
	})
}

// eachServer runs test on an empty database of each server.
func eachServer(t *testing.T, test func(t *testing.T, url string)) {
	t.Parallel()
	for _, kind := range []string{"postgres", "mysql"} {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			test(t, dbtest.New(t, kind))
		})
	}
}

func (r testStore) write(change func(*Tx) error) {
	r.t.Helper()
	check(r.t, r.Write(r.t.Context(), change))
}

// sql runs a statement on a separate connection.
func (r testStore) sql(statement string) {
	r.t.Helper()
	_, err := dbtest.Connect(r.t, r.url).Exec(statement)
	check(r.t, err)
}

// column returns the first column of a query's rows.
func (r testStore) column(query string) string {
	r.t.Helper()
	rows := must(dbtest.Connect(r.t, r.url).Query(query))
	var values []string
	for rows.Next() {
		values = append(values, "")
		check(r.t, rows.Scan(&values[len(values)-1]))
	}
	check(r.t, rows.Err())
	return strings.Join(values, " ")
}

// addToken is a change that shows how often it has been stored.
func addToken(tx *Tx) error { return addTokens(tx, noon, "venue", "ann", 1) }

func (r testStore) tokens() int64 {
	r.t.Helper()
	fresh := must(OpenReader(r.t.Context(), r.url)) // The store's own connections may just have been cut.
	defer fresh.Close()
	return tokensUsed(r.t.Context(), fresh.MonthUsage, noon, "venue", "ann").Person
}

// group commits changes together, as if they had queued up, and returns each one's result.
// The writer must be idle.
func (r testStore) group(changes ...func(*Tx) error) []error {
	r.t.Helper()
	var opened closers
	defer func() { check(r.t, opened.close()) }()
	w := &writer{settings: r.writer.settings, lease: r.lease, caches: r.writer.caches, running: r.t.Context(), commits: 1 << 40}
	w.session = must(openSession(r.t.Context(), r.writer.session.dialect, w.settings, &opened))
	defer w.session.disconnect()
	writes := mapped(changes, func(change func(*Tx) error) write { return write{change, make(chan error, 1)} })
	w.commit(writes)
	return mapped(writes, func(each write) error { return <-each.done })
}

func addMessage(p adapters.Location, id string, at time.Time, files ...event.Attachment) func(*Tx) error {
	return func(tx *Tx) error {
		return tx.AddMessage(Message{Location: p, ID: adapters.MessageID(id), Venue: "venue", At: at, Content: Content{Attachments: files}})
	}
}

func records(first int, events ...event.Event) []event.Record {
	list := make([]event.Record, len(events))
	for i, e := range events {
		list[i] = event.Record{Seq: first + i, At: noon, Event: e}
	}
	return list
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func errorOf[T any](_ T, err error) error { return err }

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func is(t testing.TB, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got the error %v, want %v", err, want)
	}
}

func errorContains(t testing.TB, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Fatalf("got the error %v, want one with %q", err, want)
	}
}

func equal[T any](t testing.TB, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("got  %.600q\nwant %.600q", fmt.Sprintf("%+v", got), fmt.Sprintf("%+v", want))
	}
}

func addTokens(tx *Tx, at time.Time, venue string, user adapters.UserID, n int64) error {
	return tx.AddUsage(Usage{Day: at.UTC().Format(time.DateOnly), Venue: venue, UserID: user, Charge: event.Charge{Tokens: n}})
}

type tokens struct{ Person, Venue int64 }

func tokensUsed(ctx context.Context, read func(context.Context, time.Time) ([]Usage, error), at time.Time, venue string, user adapters.UserID) (sum tokens) {
	for _, u := range must(read(ctx, at)) {
		if u.Day == at.UTC().Format(time.DateOnly) && u.Venue == venue {
			if sum.Venue += u.Tokens; u.UserID == user {
				sum.Person += u.Tokens
			}
		}
	}
	return sum
}
