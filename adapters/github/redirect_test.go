package github_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/adaptertest/fakegithub"
	"github.com/greenroom/greenroom/adapters/envelope"
	"github.com/greenroom/greenroom/adapters/github"
)

func TestARenamedRepositoryKeepsWorking(t *testing.T) {
	w := newWorld(t)
	w.Rename(repo, "acme/store")
	keepRecord(t, w)
	w.wantLabels("acme/store", envelope.LabelDone)
}

func TestATransferredIssueKeepsWorking(t *testing.T) {
	w := newWorld(t)
	issue := w.open()
	w.AddRepo(fakegithub.Repo{Name: "acme/attic", Writers: []string{login}})
	w.AddIssue("acme/attic", fakegithub.Issue{Author: "ada", Title: "Unrelated"})
	w.Transfer(repo, issue.Number, "acme/attic")

	must(t, w.Comment(t.Context(), issue, marked))
	must(t, w.SetState(t.Context(), issue, done))
	if found, err := w.FindComment(t.Context(), issue, marker, time.Time{}); err != nil || !found {
		t.Errorf("FindComment = %t, %v", found, err)
	}
	if got := w.Issues("acme/attic"); got[0].Closed || len(got[0].Comments) > 0 || !got[1].Closed || len(got[1].Comments) != 1 {
		t.Errorf("GitHub holds %+v", got)
	}
}

func TestARedirectedWriteStaysAWrite(t *testing.T) {
	for _, status := range []int{301, 302, 307, 308} {
		address := serve(t, func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/api/v3/repos/acme/shop/issues" {
				http.Redirect(w, r, "/api/v3/repositories/1/issues", status)
			} else if r.Method == http.MethodPost && r.ContentLength > 0 && r.Header.Get("Authorization") == "Bearer "+token {
				_, _ = w.Write([]byte(`{"number":1}`))
			}
		})
		_, err := connect(t, github.Options{APIURL: address + "/api/v3/"}).OpenIssue(t.Context(), repo, adapters.Draft{Title: "Plan"})
		must(t, err)
	}
}

func TestUnsafeRedirectsAreNotFollowed(t *testing.T) {
	elsewhere := serve(t, func(_ http.ResponseWriter, r *http.Request) { t.Errorf("another server got %s", r.URL) })
	for _, target := range []string{elsewhere + "/issues/1/comments", "/repos/acme/shop/issues/1/comments", "/repositories/2/issues/7"} {
		address := serve(t, func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodPost && r.URL.Path == "/repositories/2/issues/7" {
				t.Error("a comment was sent to the issue itself")
			}
			http.Redirect(w, r, target, http.StatusMovedPermanently)
		})
		err := connect(t, github.Options{APIURL: address}).Comment(t.Context(), adapters.Issue{Repo: repo, Number: 1}, marked)
		wantPermanent(t, err, "where they are now")
	}
}
