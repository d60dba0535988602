package github_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/adaptertest/fakegithub"
	"github.com/greenroom/greenroom/adapters/envelope"
	"github.com/greenroom/greenroom/adapters/github"
)

func TestARecordIsKept(t *testing.T) {
	w := newWorld(t)
	issue := keepRecord(t, w)
	if want := (adapters.Issue{Repo: repo, Number: 1, URL: w.URL + "/acme/shop/issues/1"}); issue != want {
		t.Errorf("got %v, want %v", issue, want)
	}
	got := w.Issues(repo)[0]
	if got.Title != "Plan" || got.Body != marked || len(got.Comments) != 1 || got.Comments[0].Body != marked || got.StateReason != "not_planned" {
		t.Errorf("GitHub holds %+v", got)
	}
	w.wantLabels(repo, envelope.LabelDone)
	if w.logs.Len() > 0 {
		t.Errorf("warned: %s", &w.logs)
	}
}

func TestAPublicRepositoryIsNotPrivate(t *testing.T) {
	w := newWorld(t)
	w.AddRepo(fakegithub.Repo{Name: repo, Public: true})
	if private, err := w.IsPrivate(t.Context(), repo); err != nil || private {
		t.Errorf("IsPrivate = %t, %v", private, err)
	}
}

func TestNewRefusesBadOptionsWithoutRepeatingThem(t *testing.T) {
	for _, opts := range []github.Options{
		{Token: " "},
		{Token: token + "\nx"},
		{Token: token, APIURL: "127.0.0.1/api"},
		{Token: token, APIURL: "http://me:" + token + "@127.0.0.1"},
	} {
		if _, err := github.New(opts); err == nil || strings.Contains(err.Error(), token) {
			t.Errorf("%+v: %v", opts, err)
		}
	}
}

func TestABadRepositoryNameSendsNothing(t *testing.T) {
	w := newWorld(t)
	for _, name := range []adapters.Repo{"", "shop", "acme/..", "acme/shop/issues", "acme/shop?x"} {
		_, err := w.OpenIssue(t.Context(), name, draft)
		wantPermanent(t, err, "owner/name")
	}
	if got := w.Requests(); len(got) > 0 {
		t.Errorf("sent %v", got)
	}
}

func TestSetStateKeepsLabelsThatOthersAddMeanwhile(t *testing.T) {
	w := newWorld(t)
	issue := w.open()
	w.AddLabel(repo, 1, "bug")
	w.SetFailures(func(r fakegithub.Request) fakegithub.Failure {
		switch r.Method {
		case http.MethodPost:
			w.AddLabel(repo, 1, "Agent:a/b #1?")
		case http.MethodDelete:
			w.AddLabel(repo, 1, "urgent")
		}
		return fakegithub.Failure{}
	})
	must(t, w.SetState(t.Context(), issue, done))
	w.wantLabels(repo, "bug", envelope.LabelDone, "urgent")
}

func TestSetStateFinishesWhenRepeatedAfterAFailure(t *testing.T) {
	for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodDelete, http.MethodPatch} {
		for _, lost := range []bool{false, true} {
			w := newWorld(t)
			issue := w.open()
			w.SetFailures(fakegithub.Once(method, fakegithub.Failure{Status: 502, LoseAnswer: lost}))
			wantAmbiguous(t, w.SetState(t.Context(), issue, done))
			must(t, w.SetState(t.Context(), issue, done))
			w.wantLabels(repo, envelope.LabelDone)
			if !w.Issues(repo)[0].Closed {
				t.Errorf("still open after a failure on %s", method)
			}
		}
	}
}

func TestALabelThatSomeoneElseRemovedFirstIsNoFailure(t *testing.T) {
	w := newWorld(t)
	issue := w.open()
	w.SetFailures(fakegithub.Once(http.MethodDelete, fakegithub.Failure{Status: 404, LoseAnswer: true}))
	must(t, w.SetState(t.Context(), issue, done))
}

func TestWithoutPushAccessTheIssueIsStillOpenedAndClosed(t *testing.T) {
	w := newWorld(t)
	w.AddRepo(fakegithub.Repo{Name: repo, Readers: []string{login}})
	issue := w.open()
	if logs := w.logs.String(); !strings.Contains(logs, "WARN") || !strings.Contains(logs, "write access") {
		t.Errorf("logged %q", logs)
	}
	wantPermanent(t, w.SetState(t.Context(), issue, done), "write access")
	if got := w.Issues(repo)[0]; !got.Closed || len(got.Labels) > 0 {
		t.Errorf("GitHub holds %+v", got)
	}
}

func TestALabelDroppedInSilenceIsReported(t *testing.T) {
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			_, _ = w.Write([]byte(`[]`))
		} else {
			_, _ = w.Write([]byte(`{"number":1}`))
		}
	})
	err := connect(t, github.Options{APIURL: address}).SetState(t.Context(), adapters.Issue{Repo: repo, Number: 1}, done)
	wantPermanent(t, err, "dropped the label agent:done")
}
