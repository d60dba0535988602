package github_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/adaptertest/fakegithub"
	"github.com/greenroom/greenroom/adapters/github"
)

var first = adapters.Issue{Repo: repo, Number: 1}

// seed adds an issue whose body and one comment are both body.
func (w *world) seed(author, body string) {
	w.AddIssue(repo, fakegithub.Issue{Author: author, Body: body})
	w.AddComment(repo, 1, fakegithub.Comment{Author: author, Body: body})
}

func TestAWriteWhoseAnswerWasLostIsFoundAfterARestart(t *testing.T) {
	for _, app := range []bool{false, true} {
		w, start := newWorld(t), time.Now()
		w.AddUser(fakegithub.User{Login: login, Token: token, App: app})
		w.SetFailures(func(r fakegithub.Request) fakegithub.Failure { return fakegithub.Failure{LoseAnswer: r.IsWrite()} })
		_, err := w.OpenIssue(t.Context(), repo, draft)
		wantAmbiguous(t, err)
		wantAmbiguous(t, w.Comment(t.Context(), first, marked))
		w.restart()
		wantFound(t, w, first, start, true)
		if got := w.Issues(repo); len(got) != 1 || len(got[0].Comments) != 1 {
			t.Errorf("GitHub holds %+v", got)
		}
	}
}

func TestOnlyOurOwnLastLineCounts(t *testing.T) {
	for _, app := range []bool{false, true} {
		w := newWorld(t)
		w.AddUser(fakegithub.User{Login: login, Token: token, App: app})
		w.seed("mallory", marked)
		w.seed(login, "")
		w.seed(login, marked+"\nmore")
		w.seed(login, "> "+marker)
		w.AddIssue(repo, fakegithub.Issue{Author: login, Body: marked, PullRequest: true})
		wantFound(t, w, first, time.Now(), false)

		must(t, w.Comment(t.Context(), first, "This write tells an app who it is."))
		w.AddUser(fakegithub.User{Login: "other[bot]", App: true})
		w.seed("other[bot]", marked)
		wantFound(t, w, first, time.Now(), false)
	}
}

func TestFindReadsEveryPageAndBrowserEdits(t *testing.T) {
	w := newWorld(t)
	w.AddIssue(repo, fakegithub.Issue{Author: login, Body: "Edited\r\n" + marker + "\r\n", Closed: true})
	for range 250 {
		w.seed("ada", "Hello")
	}
	w.AddComment(repo, 1, fakegithub.Comment{Author: login, Body: marked})
	wantFound(t, w, first, time.Now(), true)
}

func TestFindAllowsForGitHubsClock(t *testing.T) {
	for _, offset := range []time.Duration{-3 * time.Hour, -time.Minute, 3 * time.Hour} {
		w, start := newWorld(t), time.Now()
		w.SetClockOffset(offset)
		w.seed(login, marked)
		wantFound(t, w, first, start, true)
		wantFound(t, w, first, start.Add(4*time.Hour), false)
	}
}

func TestAFailedSearchIsNotAMiss(t *testing.T) {
	w := newWorld(t)
	w.seed(login, marked)
	w.SetFailures(func(r fakegithub.Request) fakegithub.Failure {
		if r.Path == "/user" {
			return fakegithub.Failure{Limit: fakegithub.Secondary}
		}
		return fakegithub.Failure{}
	})
	_, _, err := w.FindIssue(t.Context(), repo, marker, time.Now())
	wantLimit(t, err, time.Minute)

	w.SetFailures(fakegithub.Once(http.MethodGet, fakegithub.Failure{Status: 500}))
	_, err = w.FindComment(t.Context(), first, marker, time.Now())
	wantAmbiguous(t, err)
}

func TestPagingTakesCursorsAndStaysOnOurHost(t *testing.T) {
	elsewhere := serve(t, func(_ http.ResponseWriter, r *http.Request) { t.Errorf("another server got %s", r.URL) })
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/user":
			fmt.Fprint(w, `{"id":5}`)
		case r.URL.Query().Get("after") == "Y3=":
			fmt.Fprintf(w, `[{"number":1,"user":{"id":5},"body":%q}]`, marker)
		default:
			w.Header().Set("Link", fmt.Sprintf(`<%[1]s/x?page=1>; rel="prev", <%[1]s/x?after=Y3%%3D>; rel="next"`, elsewhere))
			fmt.Fprint(w, `[]`)
		}
	})
	wantFound(t, connect(t, github.Options{APIURL: address}), first, time.Now(), true)
}
