package github_test

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/adaptertest/fakegithub"
	"github.com/greenroom/greenroom/adapters/envelope"
	"github.com/greenroom/greenroom/adapters/github"
)

const bot = "greenroom[bot]"

var appKey = sync.OnceValues(func() (*rsa.PrivateKey, error) { return rsa.GenerateKey(rand.Reader, 2048) })

func (w *world) reader() adapters.ReadableTracker { return w.Tracker.(adapters.ReadableTracker) }

// asApp installs an app, and signs in as it with options that spoil may change.
func (w *world) asApp(spoil func(*github.Options)) adapters.ReadableTracker {
	key, err := appKey()
	must(w.t, err)
	w.AddApp(fakegithub.App{Login: bot, ID: "7", InstallationID: 8, Key: &key.PublicKey})
	w.AddRepo(fakegithub.Repo{Name: repo, Writers: []string{login, bot}})
	opts := github.Options{
		APIURL: w.URL, AppID: "7", InstallationID: 8,
		PrivateKey: pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}),
	}
	if spoil != nil {
		spoil(&opts)
	}
	tracker, err := github.New(opts)
	must(w.t, err)
	return tracker.(adapters.ReadableTracker)
}

// exerciseReads makes every call of the contract.
func exerciseReads(t *testing.T, w *world, reader adapters.ReadableTracker) {
	t.Helper()
	ctx := t.Context()
	issue := adapters.Issue{Repo: repo, Number: w.AddIssue(repo, fakegithub.Issue{
		Author: "ann", Title: "Work", Labels: []string{"Agent:Ready"}, PullRequest: true, Comments: []fakegithub.Comment{{Author: "bob", Body: "Hello"}},
	})}
	labelled, err := reader.Labelled(ctx, repo, envelope.LabelReady)
	must(t, err)
	updated, err := reader.Updated(ctx, repo, time.Now().Add(-time.Minute))
	must(t, err)
	details, err := reader.Details(ctx, issue)
	must(t, err)
	for _, got := range []adapters.IssueDetails{labelled[0], updated[0], details} {
		if got.Number != issue.Number || got.Author.Login != "ann" || !got.PullRequest || got.Comments != 1 || got.Labels[0] != envelope.LabelReady {
			t.Errorf("read %+v", got)
		}
	}
	if comments, err := reader.Comments(ctx, issue); err != nil || len(comments) != 1 || comments[0].Body != "Hello" {
		t.Errorf("Comments = %+v, %v", comments, err)
	}
	for who, want := range map[string]bool{login: true, "ann": false, bot: false} {
		if may, err := reader.MayWrite(ctx, repo, who); err != nil || may != want {
			t.Errorf("MayWrite(%s) = %t, %v", who, may, err)
		}
	}
	for range 2 {
		must(t, reader.CreateLabel(ctx, repo, adapters.Label{Name: "new", Color: "00ff00", Description: "New"}))
	}
	must(t, reader.AddLabel(ctx, issue, envelope.LabelDemandMulti))
	if names, err := reader.Labels(ctx, repo); err != nil || !slices.Contains(names, "new") || !slices.Contains(names, envelope.LabelDemandMulti) {
		t.Errorf("Labels = %q, %v", names, err)
	}

	w.PlaceCard(repo, issue.Number, "Ready", 1)
	if cards, err := reader.ReadyCards(ctx, repo, fakegithub.Project); err != nil || len(cards) != 1 || cards[0].Issue != issue {
		t.Errorf("ReadyCards = %+v, %v", cards, err)
	}
	must(t, reader.Move(ctx, issue, fakegithub.Project, adapters.ColumnInProgress))
	if column, err := reader.Column(ctx, issue, fakegithub.Project); err != nil || column != adapters.ColumnInProgress {
		t.Errorf("Column = %q, %v", column, err)
	}
	w.Delete(repo, issue.Number)
	if _, err := reader.Details(ctx, issue); !errors.Is(err, adapters.ErrIssueGone) {
		t.Errorf("a deleted issue gave %v", err)
	}
}

func TestEveryCallOfTheBus(t *testing.T) {
	w := newWorld(t)
	exerciseReads(t, w, w.reader())
}

func TestPollingPagesOnlyAfterAChange(t *testing.T) {
	w := newWorld(t)
	w.SetClockOffset(-time.Hour)
	for range 250 {
		w.AddIssue(repo, fakegithub.Issue{Author: "ann", Title: "Old", Labels: []string{envelope.LabelReady}})
	}
	w.SetClockOffset(0)
	wantPoll := func(wantLabelled, wantCharged int) {
		t.Helper()
		before := w.Charged()
		labelled, err := w.reader().Labelled(t.Context(), repo, envelope.LabelReady)
		must(t, err)
		_, err = w.reader().Updated(t.Context(), repo, time.Now().Add(-time.Minute))
		must(t, err)
		if charged := w.Charged() - before; len(labelled) != wantLabelled || charged != wantCharged {
			t.Errorf("%d issues for %d requests, want %d for %d", len(labelled), charged, wantLabelled, wantCharged)
		}
	}
	wantPoll(250, 4)
	wantPoll(250, 0)
	w.AddIssue(repo, fakegithub.Issue{Author: "ann", Title: "New", Labels: []string{envelope.LabelReady}})
	w.SetFailures(func(r fakegithub.Request) fakegithub.Failure {
		if r.Query.Has("page") {
			return fakegithub.Failure{Status: http.StatusBadGateway}
		}
		return fakegithub.Failure{}
	})
	_, err := w.reader().Labelled(t.Context(), repo, envelope.LabelReady)
	wantAmbiguous(t, err)
	w.SetFailures(nil)
	wantPoll(251, 4)
}

func TestCardsComeInBuildOrderFromEveryPage(t *testing.T) {
	w := newWorld(t)
	for n := 1; n <= 120; n++ {
		w.PlaceCard(repo, w.AddIssue(repo, fakegithub.Issue{Author: "ann", Title: "Work"}), "Ready", float64(120-n))
	}
	cards, err := w.reader().ReadyCards(t.Context(), repo, fakegithub.Project)
	if err != nil || len(cards) != 120 || cards[0].Number != 119 || cards[119].Number != 120 {
		t.Errorf("got %+v, %v", cards, err)
	}
	_, err = w.reader().ReadyCards(t.Context(), repo, fakegithub.Project+1)
	wantPermanent(t, err, "github.inbox.project")
}

func TestAnAppRenewsItsToken(t *testing.T) {
	w := newWorld(t)
	app := w.asApp(nil)
	wantTokens := func(want int) {
		t.Helper()
		for range 2 {
			_, err := app.IsPrivate(t.Context(), repo)
			must(t, err)
		}
		asked := slices.DeleteFunc(w.Requests(), func(r fakegithub.Request) bool { return !strings.HasSuffix(r.Path, "/access_tokens") })
		if len(asked) != want {
			t.Errorf("asked for %d tokens, want %d", len(asked), want)
		}
	}
	wantTokens(1)
	w.SetClockOffset(57 * time.Minute)
	wantTokens(2)

	w.AddUser(fakegithub.User{Login: bot, App: true, Token: "revoked"})
	_, err := app.IsPrivate(t.Context(), repo)
	wantPermanent(t, err, "401")
	wantTokens(3)
}

func TestAWrongAppIsToldWhatToCheck(t *testing.T) {
	w := newWorld(t)
	for _, spoil := range []func(*github.Options){func(o *github.Options) { o.AppID = "9" }, func(o *github.Options) { o.InstallationID = 9 }} {
		_, err := w.asApp(spoil).IsPrivate(t.Context(), repo)
		wantPermanent(t, err, "check the app's id")
	}
	if _, err := github.New(github.Options{AppID: "7", InstallationID: 8, PrivateKey: []byte("secret")}); err == nil || strings.Contains(err.Error(), "secret") {
		t.Errorf("a key that is none gave %v", err)
	}
}

func TestEnterpriseServerHasGraphQLBesideREST(t *testing.T) {
	address := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/api/graphql" {
			http.NotFound(w, r)
			return
		}
		fmt.Fprint(w, `{"data":{"repositoryOwner":{"projectV2":{"items":{"nodes":[{"content":{}},{"content":{"number":4}}]}}}}}`)
	})
	cards, err := connect(t, github.Options{APIURL: address + "/api/v3"}).(adapters.ReadableTracker).ReadyCards(t.Context(), repo, 1)
	if err != nil || len(cards) != 1 || cards[0].Number != 4 {
		t.Errorf("got %+v, %v", cards, err)
	}
}

func TestARefusedBoardNamesTheTokenThatItNeeds(t *testing.T) {
	w := newWorld(t)
	w.AddUser(fakegithub.User{Login: login, Token: token, ResourceOwner: "acme"})
	_, err := w.reader().ReadyCards(t.Context(), repo, fakegithub.Project)
	wantPermanent(t, err, "a user's project needs a classic token")
}

func TestAnAppIsToldThatItReachesOneOwner(t *testing.T) {
	duties := adapters.Requirements{Repos: []adapters.RepoRequirement{{Repo: repo}, {Repo: "other/platform"}}}
	findings := newWorld(t).asApp(nil).(adapters.Diagnoser).Diagnose(t.Context(), duties)
	wantPermanent(t, findings[len(findings)-1].Err, "one owner's repositories")
}
