package github_test

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/adaptertest/fakegithub"
	"github.com/greenroom/greenroom/adapters/github"
)

func TestRefusalsArePermanentAndSayWhy(t *testing.T) {
	for words, breakIt := range map[string]func(*world){
		"replace the token": func(w *world) { w.AddUser(fakegithub.User{Login: login, Token: "other"}) },
		"may read":          func(w *world) { w.AddRepo(fakegithub.Repo{Name: repo}) },
		"turn on Issues":    func(w *world) { w.AddRepo(fakegithub.Repo{Name: repo, Public: true, IssuesDisabled: true}) },
		"was deleted":       func(w *world) { w.Delete(repo, 1) },
		"unlock the issue": func(w *world) {
			w.AddRepo(fakegithub.Repo{Name: repo, Public: true})
			w.Lock(repo, 1)
		},
		"in a new issue": func(w *world) {
			for range 2500 {
				w.AddComment(repo, 1, fakegithub.Comment{Author: "ada", Body: "+1"})
			}
		},
	} {
		w := newWorld(t)
		issue := w.open()
		breakIt(w)
		wantPermanent(t, w.Comment(t.Context(), issue, marked), words)
	}
}

func TestLengthsAreCountedInCharacters(t *testing.T) {
	w := newWorld(t)
	issue := w.open()
	must(t, w.Comment(t.Context(), issue, strings.Repeat("é", 65536)))
	wantPermanent(t, w.Comment(t.Context(), issue, strings.Repeat("é", 65537)), "body invalid")
	_, err := w.OpenIssue(t.Context(), repo, adapters.Draft{Title: strings.Repeat("a", 257)})
	wantPermanent(t, err, "title invalid")
}

// wantLimit leaves room below the wait for a slow machine.
func wantLimit(t *testing.T, err error, wait time.Duration) {
	t.Helper()
	limit, ok := errors.AsType[*adapters.RateLimitError](err)
	if !ok || limit.RetryAfter < wait*3/4 || limit.RetryAfter > wait*5/4 {
		t.Errorf("got %v, want a limit of about %s", err, wait)
	}
}

func TestRateLimitsGiveTheirWait(t *testing.T) {
	const wait = 20 * time.Minute
	for _, status := range []int{403, 429} {
		for name, c := range map[string]struct {
			failure fakegithub.Failure
			clock   time.Duration
			want    time.Duration
		}{
			"primary":            {fakegithub.Failure{Limit: fakegithub.Primary, RetryAfter: wait}, 0, wait},
			"primary, slow":      {fakegithub.Failure{Limit: fakegithub.Primary, RetryAfter: wait}, -time.Hour, wait},
			"secondary":          {fakegithub.Failure{Limit: fakegithub.Secondary, RetryAfter: wait}, 0, wait},
			"secondary, no wait": {fakegithub.Failure{Limit: fakegithub.Secondary}, 0, time.Minute},
		} {
			t.Run(fmt.Sprint(status, " ", name), func(t *testing.T) {
				w := newWorld(t)
				w.SetClockOffset(c.clock)
				c.failure.Status = status
				w.SetFailures(func(fakegithub.Request) fakegithub.Failure { return c.failure })
				for range 2 { // The library may refuse the second call itself.
					_, err := w.OpenIssue(t.Context(), repo, draft)
					wantLimit(t, err, c.want)
				}
			})
		}
	}
}

func TestTheHourlyCapOnContentIsALimit(t *testing.T) {
	w := newWorld(t)
	w.LimitContent(2, time.Hour)
	issue := w.open()
	must(t, w.Comment(t.Context(), issue, marked))
	wantLimit(t, w.Comment(t.Context(), issue, marked), time.Hour)
}

func TestOddAnswers(t *testing.T) {
	answer := func(status int, body string) error {
		address := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(status)
			fmt.Fprint(w, body)
		})
		_, err := connect(t, github.Options{APIURL: address}).OpenIssue(t.Context(), repo, draft)
		return err
	}
	wantLimit(t, answer(422, `{"errors":[{"message":"was submitted too quickly"}]}`), time.Minute)
	wantLimit(t, answer(403, `{"message":"You have exceeded a secondary rate limit"}`), time.Minute)
	wantPermanent(t, answer(400, `{"message":"bad header: Bearer `+token+`"}`), "bad header")
	for status, body := range map[int]string{200: "<html>", 201: "", 202: "{}", 303: "", 408: "", 503: "<html>"} {
		wantAmbiguous(t, answer(status, body))
	}
}

func TestASlowWriteTimesOut(t *testing.T) {
	w := newWorld(t)
	w.SetFailures(fakegithub.Once(http.MethodPost, fakegithub.Failure{Delay: time.Hour}))
	_, err := connect(t, github.Options{APIURL: w.URL, Timeout: 20 * time.Millisecond}).OpenIssue(t.Context(), repo, draft)
	wantAmbiguous(t, err)
}
