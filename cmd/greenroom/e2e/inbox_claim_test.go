package e2e

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/greenroom/greenroom/adapters/adaptertest/fakegithub"
	"github.com/greenroom/greenroom/adapters/adaptertest/fakemodel"
	"github.com/greenroom/greenroom/adapters/envelope"
	"github.com/greenroom/greenroom/cmd/greenroom/internal/rig"
)

// rival is a team with the same inbox as any other, and the token of the account that is named.
func (h gitHubSite) rival(model *fakemodel.Server, login string) *rig.Site {
	if login == rig.GitHubLogin {
		return h.site(model)
	}
	h.AddUser(fakegithub.User{Login: login, Token: "ghp_rival"})
	return rig.NewSite(h.t, rig.SandboxYAML(model)+strings.Replace(rig.GitHubYAML(h.URL, inboxPolling, inboxInbox), rig.GitHubToken, "ghp_rival", 1))
}

func inboxEngagements(g *rig.Gateway) int {
	var list struct{ Engagements []struct{ ID string } }
	g.Get("/api/engagements?limit=100", &list)
	return len(list.Engagements)
}

func TestRacingGatewaysWorkEachIssueOnce(t *testing.T) {
	t.Parallel()
	for _, login := range []string{rig.GitHubLogin, inboxWriter} {
		t.Run("the second is "+login, func(t *testing.T) {
			t.Parallel()
			const issues = 50
			hub, model := newGitHubSite(t), fakemodel.New(t, inboxResolving("done", "done"))
			sites := []*rig.Site{hub.site(model), hub.rival(model, login)}
			gateways := []*rig.Gateway{sites[0].Serve(), sites[1].Serve()}
			for range issues {
				hub.offer("Please")
			}
			finished := func() bool {
				return !slices.ContainsFunc(hub.Issues(rig.Repo), func(i fakegithub.Issue) bool { return !i.Closed || !labelledOnly(envelope.LabelDone)(i) })
			}
			// A gateway makes 80 writes a minute, and a restart starts the count again.
			for from := 0; ; from = len(hub.Requests()) {
				hub.await("progress", func() bool {
					return finished() || len(slices.DeleteFunc(hub.Requests()[from:], func(r fakegithub.Request) bool { return !r.IsWrite() })) >= 70
				})
				if finished() {
					break
				}
				for i, site := range sites {
					gateways[i].Stop()
					gateways[i] = site.Serve()
				}
			}

			contested := 0
			for _, issue := range hub.Issues(rig.Repo) {
				if contested += len(issue.Comments) - 2; strings.Count(inboxComments(issue), "verdict/done") != 1 {
					t.Errorf("issue %d has %s", issue.Number, inboxComments(issue))
				}
			}
			first, second := inboxEngagements(gateways[0]), inboxEngagements(gateways[1])
			if t.Logf("%d and %d engagements; %d claims lost", first, second, contested); first+second != issues {
				t.Errorf("there were %d and %d engagements", first, second)
			}
		})
	}
}

func TestAKillStrandsNoClaim(t *testing.T) {
	t.Parallel()
	// A claim makes eleven requests about its issue. Each is cut off twice: undone, and done but unanswered.
	for step := range 22 {
		t.Run(fmt.Sprint(step), func(t *testing.T) {
			t.Parallel()
			hub := newGitHubSite(t)
			site := hub.site(fakemodel.New(t, inboxResolving("done", "done")))
			g := site.Serve()
			var seen atomic.Int64
			hub.SetFailures(func(r fakegithub.Request) (failure fakegithub.Failure) {
				if strings.Contains(r.Path, "/issues/1") && seen.Add(1) == int64(step/2+1) {
					g.Kill()
					failure.Status, failure.LoseAnswer = http.StatusBadGateway, step%2 == 1
				}
				return failure
			})
			hub.offer("Please")
			g.AwaitExit()

			again := site.Serve()
			if inboxWant(t, hub.AwaitClosed(1), "handoff/accepted verdict/done"); inboxEngagements(again) != 1 {
				t.Errorf("there were %d engagements", inboxEngagements(again))
			}
		})
	}
}

func TestALateClaimLosesAndLeavesNoMark(t *testing.T) {
	t.Parallel()
	hub, model := newGitHubSite(t), fakemodel.New(t, inboxResolving("answered", "human"))
	slow := hub.rival(model, inboxWriter)
	held, release := make(chan struct{}), make(chan struct{})
	var holding atomic.Bool
	hub.SetFailures(func(r fakegithub.Request) fakegithub.Failure {
		if r.IsWrite() && strings.Contains(r.Path, "/issues/1") && !holding.Swap(true) {
			close(held)
			select {
			case <-release:
			case <-t.Context().Done():
			}
		}
		return fakegithub.Failure{}
	})
	hub.offer("Please")
	g := slow.Serve()
	<-held
	hub.site(model).Serve()
	hub.AwaitIssue(1, labelledOnly(envelope.LabelBlocked))
	from := len(hub.Requests())
	close(release)

	hub.await("the label's return", func() bool {
		return slices.ContainsFunc(hub.Requests()[from:], func(r fakegithub.Request) bool { return strings.HasSuffix(r.Path, envelope.LabelInProgress) })
	})
	if hub.AwaitIssue(1, labelledOnly(envelope.LabelBlocked)); inboxEngagements(g) != 0 {
		t.Error("the late claim won")
	}
}

func TestGatewaysStopPassingAnIssueOn(t *testing.T) {
	t.Parallel()
	hub, model := newGitHubSite(t), fakemodel.New(t, inboxResolving("accepted", "ready"))
	hub.offer("Please")
	wantPasses := func(want int) {
		t.Helper()
		hub.AwaitIssue(1, func(i fakegithub.Issue) bool {
			return strings.Count(inboxComments(i), "verdict/accepted") >= want && labelledOnly(envelope.LabelReady)(i)
		})
		hub.settle(rig.Repo)
		if hub.settle(rig.Repo); model.Count() != 2*want {
			t.Fatalf("%d passes took %d model calls", want, model.Count())
		}
	}
	for _, passes := range []int{1, 2, 2} {
		g := hub.site(model).Serve()
		wantPasses(passes)
		g.Stop()
	}
	hub.site(model).Serve()
	hub.say(1, inboxWriter, "Once more")
	wantPasses(3)
}

func TestAnAppWorksOnAnIssue(t *testing.T) {
	t.Parallel()
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		t.Fatal(err)
	}
	const bot = "greenroom[bot]"
	hub, model := newGitHubSite(t), fakemodel.New(t, inboxResolving("done", "done"))
	hub.AddApp(fakegithub.App{Login: bot, ID: "7", InstallationID: 8, Key: &key.PublicKey})
	hub.AddRepo(fakegithub.Repo{Name: rig.Repo, Writers: []string{bot}})
	github := rig.GitHubYAML(hub.URL, inboxPolling, "inbox: {venue: room, trusted: ['@Wanda']}", "app: {id: 7, installationId: 8, privateKeyFile: app.pem}")
	site := rig.NewSite(t, rig.SandboxYAML(model)+strings.Replace(github, "token: "+rig.GitHubToken+",", "", 1))
	site.Write("app.pem", string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})))
	hub.offer("Please")

	if chat := site.RunWithInput("", "chat"); chat.Exit != 0 || len(hub.Requests()) > 0 {
		t.Errorf("chat made %d requests, and ended with %+v", len(hub.Requests()), chat)
	}
	site.Serve()
	issue := hub.AwaitClosed(1)
	if inboxWant(t, issue, "handoff/accepted verdict/done"); issue.Comments[1].Author != bot {
		t.Errorf("%s wrote the verdict", issue.Comments[1].Author)
	}
}
