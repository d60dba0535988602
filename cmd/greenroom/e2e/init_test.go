package e2e

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/adaptertest/fakemodel"
	"github.com/greenroom/greenroom/cmd/greenroom/internal/rig"
)

func emptySite(t *testing.T) *rig.Site {
	t.Helper()
	site := rig.NewSite(t, "")
	site.Dir = t.TempDir()
	return site
}

// treeOf maps each path below dir to its content, which is empty for all but plain files.
func treeOf(t *testing.T, dir string) map[string]string {
	t.Helper()
	tree := map[string]string{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		var data []byte
		if err == nil && entry.Type().IsRegular() {
			data, err = os.ReadFile(filepath.Join(dir, path))
		}
		tree[path] = string(data)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return tree
}

// wantRun checks a command's exit status, and that it printed each text.
func wantRun(t *testing.T, r rig.Result, exit int, texts ...string) {
	t.Helper()
	printed := r.Stdout + r.Stderr
	missing := slices.DeleteFunc(slices.Clone(texts), func(text string) bool { return strings.Contains(printed, text) })
	if r.Exit != exit || len(missing) > 0 {
		t.Fatalf("exited with %d, want %d; did not print %q:\n%s", r.Exit, exit, missing, printed)
	}
}

func TestInitGivesATeamThatAnswers(t *testing.T) {
	t.Parallel()
	site := emptySite(t)
	wantRun(t, site.Run("init"), 0, `greenroom chat "Plan a login page"`)
	for _, agent := range []string{"planner", "builder", "reviewer"} {
		if !maps.Equal(treeOf(t, filepath.Join(site.Dir, "agents", agent)), treeOf(t, filepath.Join(rig.Root(), "agents", agent))) {
			t.Errorf("the %s is not the example team's", agent)
		}
	}
	if r := site.Run("check"); r.Exit != 0 || r.Stderr != "" {
		t.Errorf("check objects: %+v", r)
	}
	wantRun(t, site.Run("doctor"), 0, "warn  default: a script stands in")
	wantRun(t, site.Run("chat", "Plan a login page"), 0, "Plan a login page", "builder", "reviewer")
}

func TestInitWritesWhereItIsTold(t *testing.T) {
	t.Parallel()
	site := emptySite(t)
	wantRun(t, site.Run("init", "new/my team", "-c", "room.yaml"), 0, "Next, in "+filepath.FromSlash("new/my team"), "greenroom chat -c room.yaml")
	wantRun(t, site.Run("check", "-c", "new/my team/room.yaml"), 0)
}

func TestInitQuotesWhatIsCopiedIntoAShell(t *testing.T) {
	t.Parallel()
	wantRun(t, emptySite(t).Run("init", "-c", "a b.yaml"), 0, `greenroom chat -c 'a b.yaml' "Plan`, "greenroom trace -c 'a b.yaml' --engagements")
	wantRun(t, emptySite(t).Run("init", "-c", "ann's.yaml", "--platform", "slack", "--model", "ollama:$x"), 0, `serve -c 'ann'\''s.yaml'`, "ollama pull '$x'")
}

func TestInitOnAPlatform(t *testing.T) {
	t.Parallel()
	rig.InCommunities(t, []rig.Setup{rig.DiscordPersonas, rig.SlackPersonas}, func(t *testing.T, c *rig.Community) {
		site, bot, room := emptySite(t), c.Bots["planner"], c.Channel.Scene
		model := fakemodel.New(t, func(call fakemodel.Call) fakemodel.Reply {
			if call.Offers("ping") {
				return callsPing(call)
			}
			return fakemodel.Say("Built.")
		})
		steps := site.Run("init", "--platform", strings.ToUpper(c.Setup.Platform))

		variables := map[string]string{"SLACK_BOT_TOKEN": bot.Token, "SLACK_APP_TOKEN": bot.AppToken, "SLACK_CHANNEL": string(room)}
		if c.Discord != nil {
			variables = map[string]string{"DISCORD_TOKEN": bot.Token, "DISCORD_CHANNEL": string(room)}
		}
		variables["OPENAI_API_KEY"] = fakemodel.Key
		wantRun(t, steps, 0, slices.Collect(maps.Keys(variables))...)
		wantRun(t, site.Run("check"), 1, slices.Collect(maps.Keys(variables))...)
		site.Env = []string{"OPENAI_BASE_URL=" + model.URL}
		for variable, value := range variables {
			site.Env = append(site.Env, variable+"="+value)
		}
		const endpoint = "  - name: planner-bot\n"
		before, after, found := strings.Cut(treeOf(t, site.Dir)["venues.yaml"], endpoint)
		if !found {
			t.Fatal("the endpoint cannot be pointed at the fake")
		}
		site.Configure(before + endpoint + "    apiUrl: " + c.APIURL() + "\n" + after)
		wantRun(t, site.Run("doctor"), 0, " 0 warned, 0 failed")

		site.Serve()
		request := c.Write(c.Channel, "dev: build it")
		if post := c.AwaitPosts(1)[0]; post.Name != "Builder" || post.Text != "Built." || post.Location.Thread != adapters.ThreadID(request) {
			t.Errorf("want the builder's persona, in a thread under the request: %+v", post)
		}
	})
}

func TestInitWritesTheManualsManifest(t *testing.T) {
	t.Parallel()
	site := emptySite(t)
	wantRun(t, site.Run("init", "--platform", "slack"), 0)
	manifest := treeOf(t, site.Dir)["slack-manifest.yaml"]
	inList := "```yaml\n" + regexp.MustCompile(`(?m)^`).ReplaceAllString(manifest+"```", "   ")
	if !strings.Contains(treeOf(t, filepath.Join(rig.Root(), "docs"))["slack.md"], inList) {
		t.Errorf("docs/slack.md does not hold this manifest:\n%s", manifest)
	}
}

func TestInitWritesNothingIfAnythingIsInTheWay(t *testing.T) {
	t.Parallel()
	site := emptySite(t)
	refused := func(exit int, text string, args ...string) {
		t.Helper()
		before := treeOf(t, site.Dir)
		wantRun(t, site.Run(append([]string{"init"}, args...)...), exit, text)
		if after := treeOf(t, site.Dir); !maps.Equal(before, after) {
			t.Errorf("init %q left %q", args, slices.Sorted(maps.Keys(after)))
		}
		site.Dir = t.TempDir()
	}
	for _, mine := range []string{"venues.yaml", "slack-manifest.yaml", "agents/reviewer/notes.md", "agents"} {
		site.Write(mine, "mine")
		refused(1, "nothing was written", "--platform", "slack")
	}
	if err := os.Symlink("elsewhere.yaml", filepath.Join(site.Dir, "venues.yaml")); err != nil {
		t.Fatal(err)
	}
	refused(1, "found venues.yaml")
	refused(2, "sandbox, discord, matrix, slack or telegram", "--platform", "irc")
	refused(2, "not both", "here", "-c", filepath.Join(site.Dir, "room.yaml"))
}
