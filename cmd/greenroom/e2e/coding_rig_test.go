package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/greenroom/greenroom/adapters/adaptertest/fakeacp"
	"github.com/greenroom/greenroom/adapters/adaptertest/fakegithub"
	"github.com/greenroom/greenroom/adapters/adaptertest/fakemodel"
	"github.com/greenroom/greenroom/adapters/adaptertest/gittest"
	"github.com/greenroom/greenroom/adapters/confine"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/cmd/greenroom/internal/rig"
)

// codingSite is a site whose builder is a coding agent, and whose admin is root.
type codingSite struct {
	*rig.Site
	// model is the coding agent's. The other agents have their own, which plays the standard engagement.
	model *fakemodel.Server
	t     *testing.T
}

// codingOptions are zero for the fake agent, metered on chat completions, in a shared workspace.
type codingOptions struct {
	argv []string
	api  fakemodel.API
	// entry is more of the agent's entry, with MODEL_URL for its model's address. It replaces via if it has "metered".
	entry string
	// budget is the builder's, and venue has more lines of the venue.
	budget string
	venue  []string
	// tools replaces the end of the file, from ai.tools on.
	tools string
}

func needBubblewrap(t *testing.T) {
	if err := confine.Bubblewrap.Probe(); err != nil && os.Getenv("GREENROOM_TEST_ALL") == "1" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip(err)
	}
}

func newCodingSite(t *testing.T, o codingOptions, play func(fakemodel.Call) fakemodel.Reply) codingSite {
	needBubblewrap(t)
	if o.argv == nil {
		o.argv = fakeacp.Argv()
	}
	if o.api == "" {
		o.api = fakemodel.OpenAI
	}
	if !strings.Contains(o.entry, "metered") {
		o.entry += " via: its-model"
	}
	if !slices.ContainsFunc(o.venue, func(line string) bool { return strings.HasPrefix(line, "access:") }) {
		o.venue = append(o.venue, "access: {admins: [root]}")
	}
	model := fakemodel.New(t, func(call fakemodel.Call) fakemodel.Reply {
		reply := play(call)
		reply.Usage = agents.Usage{InputTokens: 1000, OutputTokens: 100}
		return reply
	}, fakemodel.Lenient)
	argv, _ := json.Marshal(o.argv)
	entries := fmt.Sprintf("    its-model: {api: %s, baseUrl: %q, apiKey: %q, model: fake}\n    coder: {api: acp, argv: %s, %s}\n  venues:\n",
		o.api, model.URL, fakemodel.Key, argv, strings.ReplaceAll(o.entry, "MODEL_URL", model.URL))
	venues := strings.Replace(rig.SandboxYAML(fakemodel.New(t, rig.Standard), o.venue...), "  venues:\n", entries, 1)
	site := rig.NewSite(t, venues+cmp.Or(o.tools, "  tools: {"+openWorkspace+"}\n"))
	site.Agent("builder", `{"model": "coder", "tools": ["*"], "collaboration": {"contacts": ["reviewer"], "budget": {`+o.budget+`}}}`)
	site.Write("work/notes.md", "notes")
	return codingSite{site, model, t}
}

func shell(command string) fakemodel.Reply {
	return fakemodel.Use(fakemodel.Tool(fakeacp.Shell, map[string]any{"command": command}))
}

func unasked(command string) fakemodel.Reply {
	return fakemodel.Use(fakemodel.Tool(fakeacp.Shell, map[string]any{"command": command, "unasked": true}))
}

// results joins the tool results that the agent's model was last given.
func (s codingSite) results() (all string) {
	calls := s.model.Calls()
	for _, m := range calls[len(calls)-1].Messages {
		if m.Role == agents.RoleTool {
			all += m.Text + "\n"
		}
	}
	return all
}

// decide answers the approval that an engagement waits for, which must show the phrases.
func (s codingSite) decide(g *rig.Gateway, id, command string, phrases ...string) {
	s.t.Helper()
	e := g.AwaitIdle(id)
	if len(e.Questions) != 1 || e.Questions[0].Kind != "approval" {
		s.t.Fatalf("no approval is open:\n%s\n%s", s.Run("trace", id).Stdout, g.Log())
	}
	wantPhrases(s.t, "the approval", e.Questions[0].Text, phrases...)
	g.Send(rig.Room, rig.Input{User: "root", Text: command + " " + e.Questions[0].ID})
}

// wantEnd returns an engagement that has closed with that outcome.
func (s codingSite) wantEnd(g *rig.Gateway, id, outcome string) rig.Engagement {
	s.t.Helper()
	e := g.AwaitIdle(id)
	if e.Outcome != outcome {
		s.t.Fatalf("the outcome is %q, want %s:\n%s\n%s", e.Outcome, outcome, s.Run("trace", id).Stdout, g.Log())
	}
	return e
}

// wantPostedOnce fails unless exactly one post has the text.
func (s codingSite) wantPostedOnce(g *rig.Gateway, text string) {
	s.t.Helper()
	posts := g.Posts(rig.Room, 1)
	if having := slices.DeleteFunc(slices.Clone(posts), func(m rig.Message) bool { return !strings.Contains(m.Text, text) }); len(having) != 1 {
		s.t.Errorf("%d posts have %q: %+v", len(having), text, posts)
	}
}

func countEvents(e rig.Engagement, kind string) (n int) {
	for _, event := range e.Events {
		if event.Type == kind {
			n++
		}
	}
	return n
}

// awaitOrEnd waits for a signal, and fails if the engagement stops running first.
func awaitOrEnd(t *testing.T, g *rig.Gateway, id string, signal <-chan struct{}) {
	t.Helper()
	for deadline := time.Now().Add(rig.Timeout); ; {
		var e rig.Engagement
		g.Get("/api/engagements/"+id+"?wait=50ms", &e)
		select {
		case <-signal:
			return
		default:
			if e.State != "running" || time.Now().After(deadline) {
				t.Fatalf("the engagement is %s (%s), with the questions %+v:\n%s", e.State, e.Outcome, e.Questions, g.Log())
			}
		}
	}
}

func awaitEvent(t *testing.T, g *rig.Gateway, id, kind string) {
	t.Helper()
	var e rig.Engagement
	for deadline := time.Now().Add(rig.Timeout); countEvents(e, kind) == 0; g.Get("/api/engagements/"+id+"?wait=50ms", &e) {
		if time.Now().After(deadline) {
			t.Fatalf("there is no %s", kind)
		}
	}
}

// fixAndPublish has a coding agent fix a repository with its own tool, which asks for permission, and open a pull request.
// prefix begins its names for the team's tools.
func fixAndPublish(t *testing.T, o codingOptions, prefix string, shell func(string) fakemodel.ToolCall) {
	w := repoWorld{T: t, hub: rig.NewGitHub(t), origin: gittest.New(t, map[string]string{
		"mean.sh": "echo $((($1 + $2) / 3))\n", "test.sh": "test \"$(sh mean.sh 2 4)\" = 3\n", "AGENTS.md": "Use only POSIX sh.\n",
	})}
	w.hub.AddRepo(fakegithub.Repo{Name: rig.Repo, Writers: []string{rig.GitHubLogin}, GitDir: w.origin.Dir})
	o.venue = []string{"access: {admins: [ann]}"}
	o.tools = fmt.Sprintf("  tools: {workspace: {repo: %q}, commands: {run_tests: {argv: [sh, test.sh]}}}\n", w.hub.URL+"/"+rig.Repo+".git") + rig.GitHubYAML(w.hub.URL)
	s := newCodingSite(t, o, fakemodel.InOrder(
		fakemodel.Use(shell("sed -i 's,/ 3,/ 2,' mean.sh")),
		fakemodel.Use(fakemodel.Tool(prefix+"run_tests", struct{}{})),
		fakemodel.Use(shell("touch NOTES")),
		fakemodel.Use(fakemodel.Tool(prefix+"open_pull_request", map[string]string{"title": "Fix mean", "body": "It divided by three."})),
		fakemodel.Say("The pull request is open."),
	))
	w.site = s.Site
	g := s.Serve()
	e := w.publish(g, "ann", fixRequest)
	if countEvents(e, "outside_called") != 4 || countEvents(e, "question_opened") != 1 || !s.model.Calls()[0].Mentions("Use only POSIX sh.") || len(w.pulls()) != 1 {
		t.Fatal(s.Run("trace", e.ID).Stdout)
	}
	w.wantBranch(w.pulls()[0], 1)
	wantPhrases(t, "the pull request", w.pulls()[0].Body, "has not run since the last change")
	wantPhrases(t, "the trace", s.Run("trace", e.ID).Stdout, "is granted a permission")
	s.wantPostedOnce(g, "The pull request is open.")
}
