package github_test

import (
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/adaptertest/fakegithub"
	"github.com/greenroom/greenroom/adapters/envelope"
	"github.com/greenroom/greenroom/adapters/github"
)

const (
	repo  = "acme/shop"
	login = "greenroom"
	token = "ghp_secret"
)

var (
	marker = envelope.Marker("e1:1")
	marked = "Hello 🌍\n\n" + marker
	draft  = adapters.Draft{Title: "Plan", Body: marked, Labels: []string{envelope.LabelInProgress}}
	done   = adapters.IssueState{Label: envelope.LabelDone, Close: adapters.Completed}
)

// world is a tracker with push access to one private repository.
type world struct {
	*fakegithub.Server
	adapters.Tracker
	t    *testing.T
	logs strings.Builder
}

func newWorld(t *testing.T) *world {
	w := &world{Server: fakegithub.New(t), t: t}
	w.AddUser(fakegithub.User{Login: login, Token: token})
	w.AddRepo(fakegithub.Repo{Name: repo, Writers: []string{login}})
	w.restart()
	return w
}

func (w *world) restart() {
	w.Tracker = connect(w.t, github.Options{APIURL: w.URL, Logger: slog.New(slog.NewTextHandler(&w.logs, nil))})
}

func (w *world) open() adapters.Issue {
	w.t.Helper()
	issue, err := w.OpenIssue(w.t.Context(), repo, draft)
	must(w.t, err)
	return issue
}

func (w *world) wantLabels(repo string, want ...string) {
	w.t.Helper()
	if got := w.Issues(repo)[0].Labels; !slices.Equal(got, want) {
		w.t.Errorf("labels are %q, want %q", got, want)
	}
}

func connect(t *testing.T, opts github.Options) adapters.Tracker {
	t.Helper()
	opts.Token = token
	tracker, err := github.New(opts)
	must(t, err)
	return tracker
}

// serve starts a server for answers that GitHub itself is not known to give.
func serve(t *testing.T, h http.HandlerFunc) string {
	server := httptest.NewServer(h)
	t.Cleanup(server.Close)
	return server.URL
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantPermanent(t *testing.T, err error, words string) {
	t.Helper()
	if _, ok := errors.AsType[*adapters.PermanentError](err); !ok || !strings.Contains(err.Error(), words) || strings.Contains(err.Error(), token) {
		t.Errorf("got %v, want a permanent error with %q and no token", err, words)
	}
}

func wantAmbiguous(t *testing.T, err error) {
	t.Helper()
	_, permanent := errors.AsType[*adapters.PermanentError](err)
	_, limited := errors.AsType[*adapters.RateLimitError](err)
	if err == nil || permanent || limited || strings.Contains(err.Error(), token) {
		t.Errorf("got %v, want an error that leaves the outcome open, with no token", err)
	}
}

func wantFound(t *testing.T, tracker adapters.Tracker, issue adapters.Issue, since time.Time, want bool) {
	t.Helper()
	got, found, err := tracker.FindIssue(t.Context(), issue.Repo, marker, since)
	if err != nil || found != want || found && got.Number != issue.Number {
		t.Errorf("FindIssue = %v, %t, %v; want #%d, %t", got, found, err, issue.Number, want)
	}
	if found, err := tracker.FindComment(t.Context(), issue, marker, since); err != nil || found != want {
		t.Errorf("FindComment = %t, %v; want %t", found, err, want)
	}
}

// keepRecord makes every call of the contract, as one engagement would.
func keepRecord(t *testing.T, tracker adapters.Tracker) adapters.Issue {
	t.Helper()
	ctx, start := t.Context(), time.Now()
	if private, err := tracker.IsPrivate(ctx, repo); err != nil || !private {
		t.Fatalf("IsPrivate = %t, %v", private, err)
	}
	issue, err := tracker.OpenIssue(ctx, repo, draft)
	must(t, err)
	must(t, tracker.Comment(ctx, issue, marked))
	must(t, tracker.SetState(ctx, issue, adapters.IssueState{Label: envelope.LabelBlocked}))
	for range 2 {
		must(t, tracker.SetState(ctx, issue, adapters.IssueState{Label: envelope.LabelDone, Close: adapters.NotPlanned}))
	}
	wantFound(t, tracker, issue, start, true)
	return issue
}
