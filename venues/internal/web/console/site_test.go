package console

import (
	"fmt"
	"html"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/chat/connection"
	"github.com/greenroom/greenroom/venues/internal/chat/live"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/engine"
	"github.com/greenroom/greenroom/venues/internal/store"
	"github.com/greenroom/greenroom/venues/internal/turn"
	"github.com/greenroom/greenroom/venues/internal/watch"
)

const exampleRoom = "product-room"

// site is a console over a real database, with the example's venue and team.
type site struct {
	*Console
	tb  testing.TB
	mux *http.ServeMux
}

func newSite(tb testing.TB, endpoints ...connection.Status) site {
	tb.Helper()
	cfg, err := config.Load("../../../../venues.example.yaml", config.Options{})
	if err != nil {
		tb.Fatal(err)
	}
	db, err := store.Open(tb.Context(), "sqlite:"+filepath.Join(tb.TempDir(), "greenroom.db"))
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { db.Close() })
	s := site{tb: tb, mux: http.NewServeMux(), Console: &Console{
		Engine: engine.New(cfg, &turn.Runner{}, engine.Options{Store: db}), Posted: new(watch.Hub[string]),
		Store:     db,
		Live:      live.New(nil),
		Endpoints: func() []connection.Status { return endpoints },
		Logger:    slog.New(slog.NewTextHandler(tb.Output(), nil)),
	}}
	s.Register(s.mux)
	return s
}

func (s site) write(change func(*store.Tx) error) {
	s.tb.Helper()
	if err := s.Store.Write(s.tb.Context(), change); err != nil {
		s.tb.Fatal(err)
	}
}

// keep stores an engagement as the engine would.
func (s site) keep(state *engagement.State) {
	s.tb.Helper()
	line := store.Engagement{
		ID: state.ID, Venue: state.Venue, State: string(state.Phase()), OpenedAt: state.Journal[0].At,
		Summary: store.Summary{Principal: state.Principal, Lead: state.Lead, Title: state.Root().Text, Spent: state.Spent},
	}
	if state.Ending != nil {
		line.Outcome = state.Ending.Outcome
	}
	s.write(func(tx *store.Tx) error { return tx.AddEngagement(line, nil) })
	s.write(func(tx *store.Tx) error { return tx.Append(state.ID, state.Journal) })
}

// fill stores n of something, in a few transactions.
func (s site) fill(n int, add func(tx *store.Tx, i int) error) {
	s.tb.Helper()
	const batch = 5000
	for first := 0; first < n; first += batch {
		s.write(func(tx *store.Tx) (err error) {
			for i := first; i < min(first+batch, n) && err == nil; i++ {
				err = add(tx, i)
			}
			return err
		})
	}
}

func listed(i int, venue string, phase engagement.Phase) store.Engagement {
	return store.Engagement{
		ID: event.EngagementID(fmt.Sprintf("e%015d", i)), Venue: venue, State: string(phase), OpenedAt: time.Now(),
		Summary: store.Summary{Principal: event.Person{ID: "ann"}, Lead: "planner", Title: fmt.Sprint("Request ", i), Outcome: event.Success},
	}
}

func said(id, thread, text string) store.Message {
	return store.Message{
		Location: adapters.Location{Platform: "sandbox", Scene: exampleRoom, Thread: adapters.ThreadID(thread)},
		ID:       adapters.MessageID(id), Venue: exampleRoom, At: time.Now(),
		Content: store.Content{Text: text, From: &event.Person{ID: "ann", Name: "ann"}},
	}
}

func (s site) post(messages ...store.Message) {
	s.tb.Helper()
	s.fill(len(messages), func(tx *store.Tx, i int) error { return tx.AddMessage(messages[i]) })
}

func (s site) request(path string) *httptest.ResponseRecorder {
	response := httptest.NewRecorder()
	s.mux.ServeHTTP(response, httptest.NewRequest(http.MethodGet, path, nil))
	return response
}

// get returns a page, which must be there.
func (s site) get(path string) string {
	s.tb.Helper()
	response := s.request(path)
	if response.Code != http.StatusOK {
		s.tb.Fatalf("%s answered %d %s", path, response.Code, response.Body)
	}
	return response.Body.String()
}

// all returns what a pattern's group matches, wherever it does.
func all(page, pattern string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(page, -1) {
		found = append(found, html.UnescapeString(match[1]))
	}
	return found
}

func wantAll(t *testing.T, page, pattern string, want ...string) {
	t.Helper()
	if got := all(page, pattern); !slices.Equal(got, want) {
		t.Errorf("%s matches %q, want %q", pattern, got, want)
	}
}

func wantText(t *testing.T, page string, want ...string) {
	t.Helper()
	for _, text := range want {
		if !strings.Contains(page, text) {
			t.Errorf("the page lacks %q", text)
		}
	}
}
