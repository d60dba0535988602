package e2e

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/greenroom/greenroom/adapters/adaptertest/fakegithub"
	"github.com/greenroom/greenroom/adapters/adaptertest/fakemodel"
	"github.com/greenroom/greenroom/adapters/adaptertest/npmtest"
	"github.com/greenroom/greenroom/adapters/envelope"
	"github.com/greenroom/greenroom/cmd/greenroom/internal/rig"
)

const recordedRequest = "Plan a login page"

// standardRecord is the kind and status of each message of the standard engagement's issue.
var standardRecord = []string{"handoff/open", "handoff/accepted", "verdict/answered", "handoff/accepted", "verdict/answered", "verdict/done"}

// recordingSite is a sandbox team whose record goes to a fake GitHub.
func recordingSite(t *testing.T, play func(fakemodel.Call) fakemodel.Reply, venueSettings ...string) (*rig.Site, *rig.GitHub) {
	t.Helper()
	hub := rig.NewGitHub(t)
	return rig.NewSite(t, rig.SandboxYAML(fakemodel.New(t, play), venueSettings...)+rig.GitHubYAML(hub.URL)), hub
}

// askThePerson plays a planner that puts a question, and then answers.
func askThePerson(call fakemodel.Call) fakemodel.Reply {
	if len(call.Results()) == 0 {
		return fakemodel.Use(fakemodel.Tool("escalate", map[string]string{"reason": "Which colour?"}))
	}
	return fakemodel.Say(rig.Answer)
}

func bodiesOfIssue(issue fakegithub.Issue) []string {
	bodies := []string{issue.Body}
	for _, comment := range issue.Comments {
		bodies = append(bodies, comment.Body)
	}
	return bodies
}

var kindAndStatus = regexp.MustCompile(`^<!-- plenipo-agent kind=(\S+) .*status=(\S+) -->`)

func wantRecord(t *testing.T, issue fakegithub.Issue, label string, messages ...string) {
	t.Helper()
	var got []string
	for _, body := range bodiesOfIssue(issue) {
		opening, _, _ := strings.Cut(body, "\n")
		got = append(got, kindAndStatus.ReplaceAllString(opening, "$1/$2"))
	}
	if !slices.Equal(got, messages) || strings.Join(issue.Labels, " ") != label {
		t.Errorf("the issue is labelled %q, and holds\n%q, want %q and\n%q", issue.Labels, got, label, messages)
	}
}

func labelledOnly(label string) func(fakegithub.Issue) bool {
	return func(issue fakegithub.Issue) bool { return slices.Equal(issue.Labels, []string{label}) }
}

func TestTheRecordIsWholeWhateverTheRoomSees(t *testing.T) {
	t.Parallel()
	for _, visibility := range []string{"visible", "summary", "backstage"} {
		t.Run(visibility, func(t *testing.T) {
			t.Parallel()
			site, hub := recordingSite(t, rig.Standard, "visibility: "+visibility)
			g := site.Serve()
			id := g.Say("ann", recordedRequest)

			issue := hub.AwaitClosed(1)
			wantRecord(t, issue, envelope.LabelDone, standardRecord...)
			for i, text := range []string{recordedRequest, "Please draft it.", rig.Draft, "Please review it.", rig.Review, rig.Answer} {
				if body := bodiesOfIssue(issue)[i]; !strings.Contains(body, text) {
					t.Errorf("message %d lacks %q:\n%s", i, text, body)
				}
			}
			hub.AwaitIssue(1, func(issue fakegithub.Issue) bool {
				return strings.HasPrefix(envelope.Prose(issue.Body), "**Outcome: Success.**")
			})
			if link := g.Engagement(id).Issue; issue.StateReason != "completed" || !strings.HasSuffix(link, "/issues/1") {
				t.Errorf("the issue is closed as %q, and the engagement links %q", issue.StateReason, link)
			}
			g.Stop()
		})
	}
}

func TestTheRecordFollowsAFreeze(t *testing.T) {
	t.Parallel()
	for answer, want := range map[string]struct {
		reason string
		rest   []string
	}{
		"Blue":  {"completed", []string{"verdict/accepted", "verdict/done"}},
		"!stop": {"not_planned", []string{"verdict/rejected"}},
	} {
		t.Run(answer, func(t *testing.T) {
			t.Parallel()
			site, hub := recordingSite(t, askThePerson)
			g := site.Serve()
			g.Say("ann", recordedRequest)
			frozen := []string{"handoff/open", "blocked/blocked"}
			wantRecord(t, hub.AwaitIssue(1, labelledOnly(envelope.LabelBlocked)), envelope.LabelBlocked, frozen...)

			hub.AddLabel(rig.Repo, 1, "design")
			g.Send(rig.Room, rig.Input{User: "ann", Text: answer})
			issue := hub.AwaitClosed(1)
			wantRecord(t, issue, "design "+envelope.LabelDone, append(frozen, want.rest...)...)
			if issue.StateReason != want.reason {
				t.Errorf("the issue is closed as %q, want %q", issue.StateReason, want.reason)
			}
		})
	}
}

func TestAnUnhappyEndingLeavesTheRecordOpen(t *testing.T) {
	t.Parallel()
	for outcome, test := range map[string]struct {
		builder fakemodel.Reply
		rest    []string
	}{
		"Blocked":   {fakemodel.Reply{Status: http.StatusBadRequest, Text: "no"}, []string{"finding/open", "blocked/blocked"}},
		"Exhausted": {fakemodel.Reply{Text: "Half a draft", Finish: "length"}, []string{"verdict/answered", "handoff/blocked"}},
	} {
		t.Run(outcome, func(t *testing.T) {
			t.Parallel()
			site, hub := recordingSite(t, func(call fakemodel.Call) fakemodel.Reply {
				if rig.AgentOf(call) == "builder" {
					return test.builder
				}
				return rig.Standard(call)
			})
			site.Serve().Say("ann", recordedRequest)
			issue := hub.AwaitIssue(1, labelledOnly(envelope.LabelBlocked))
			wantRecord(t, issue, envelope.LabelBlocked, append([]string{"handoff/open", "handoff/accepted"}, test.rest...)...)
			if last := issue.Comments[len(issue.Comments)-1].Body; issue.Closed || !strings.Contains(last, outcome) {
				t.Errorf("closed: %v; the last comment should name the outcome:\n%s", issue.Closed, last)
			}
		})
	}
}

func TestWhatTheRecordDiscloses(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		public       bool
		file, venue  string
		wantsContent bool
	}{
		"private repository":     {wantsContent: true},
		"public repository":      {public: true},
		"allowPublic":            {public: true, file: "allowPublic: true", wantsContent: true},
		"decisions":              {file: "content: decisions"},
		"decisions in one venue": {file: "allowPublic: true", venue: "github: {content: decisions}"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			hub := rig.NewGitHub(t)
			hub.AddRepo(fakegithub.Repo{Name: rig.Repo, Public: test.public, Writers: []string{rig.GitHubLogin}})
			site := rig.NewSite(t, rig.SandboxYAML(fakemodel.New(t, rig.Standard), test.venue)+rig.GitHubYAML(hub.URL, test.file))
			site.Serve().Say("annabel", recordedRequest)

			wantRecord(t, hub.AwaitClosed(1), envelope.LabelDone, standardRecord...)
			for _, text := range []string{"annabel", recordedRequest, "Please draft it.", rig.Draft, rig.Answer} {
				sent := slices.ContainsFunc(hub.Requests(), func(r fakegithub.Request) bool { return strings.Contains(r.Body, text) })
				if sent != test.wantsContent {
					t.Errorf("GitHub was sent %q: %v", text, sent)
				}
			}
		})
	}
}

func TestTheSummaryLinksTheRecord(t *testing.T) {
	t.Parallel()
	play, release := holdBack("reviewer")
	site, hub := recordingSite(t, play, "visibility: summary")
	g := site.Serve()
	id := g.Say("ann", recordedRequest)
	hub.AwaitIssue(1, func(issue fakegithub.Issue) bool { return len(issue.Comments) > 0 })
	release()
	if summary, link := g.Posts(rig.Room, 1)[0].Text, g.Engagement(id).Issue; link == "" || !strings.HasSuffix(summary, "Record: "+link) {
		t.Errorf("the summary does not link %q:\n%s", link, summary)
	}
}

// holdBack plays the standard engagement, but answers no call of one agent until release.
func holdBack(agent string) (play func(fakemodel.Call) fakemodel.Reply, release func()) {
	released := make(chan struct{})
	return func(call fakemodel.Call) fakemodel.Reply {
		if rig.AgentOf(call) == agent {
			select {
			case <-released:
			case <-call.Context.Done():
			}
		}
		return rig.Standard(call)
	}, func() { close(released) }
}

func TestChatWritesTheRecordBeforeItExits(t *testing.T) {
	t.Parallel()
	site, hub := recordingSite(t, rig.Standard)
	result := site.Run("chat", recordedRequest)
	issues := hub.Issues(rig.Repo)
	if result.Exit != 0 || len(issues) != 1 || !issues[0].Closed {
		t.Fatalf("chat ended as %+v, and left %+v", result, issues)
	}
	wantRecord(t, issues[0], envelope.LabelDone, standardRecord...)
}

func TestTheRecordOnEmulate(t *testing.T) {
	t.Parallel()
	seed := filepath.Join(t.TempDir(), "seed.yaml")
	if err := os.WriteFile(seed, []byte("tokens: {"+rig.GitHubToken+": {login: acme, scopes: [repo, user]}}\n"+
		"github: {users: [{login: acme}], repos: [{owner: acme, name: shop, private: true}]}\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	address := npmtest.Serve(t, "emulate", "start", "--host", "127.0.0.1", "--port", npmtest.Port, "--service", "github", "--seed", seed)
	site := rig.NewSite(t, rig.SandboxYAML(fakemodel.New(t, rig.Standard))+rig.GitHubYAML(address))
	if result := site.Run("chat", recordedRequest); result.Exit != 0 {
		t.Fatalf("chat ended as %+v", result)
	}

	get := func(path string, into any) {
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, address+"/repos/"+rig.Repo+path, nil)
		request.Header.Set("Authorization", "Bearer "+rig.GitHubToken)
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		if err := json.NewDecoder(response.Body).Decode(into); err != nil {
			t.Fatal(err)
		}
	}
	var held struct {
		Body, State string
		Labels      []struct{ Name string }
	}
	get("/issues/1", &held)
	issue := fakegithub.Issue{Body: held.Body}
	get("/issues/1/comments", &issue.Comments)
	for _, label := range held.Labels {
		issue.Labels = append(issue.Labels, label.Name)
	}
	wantRecord(t, issue, envelope.LabelDone, standardRecord...)
	if held.State != "closed" || !strings.Contains(held.Body, recordedRequest) || !strings.Contains(held.Body, "**Outcome: Success.**") {
		t.Errorf("emulate holds %+v", held)
	}
}
