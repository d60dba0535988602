package config_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/greenroom/greenroom/config"
)

// FuzzLoad checks that any file and manifest give either errors that name a position, or a
// configuration whose references hold.
func FuzzLoad(f *testing.F) {
	f.Add(minimal, "{}")
	f.Add(withSecrets, `{"tools": ["s_*"], "collaboration": {"contacts": ["b"], "budget": {"tokens": 1e3}}}`)
	f.Add("x-a: &a {id: r}\nai: {venues: [{<<: *a, "+sandbox+", members: [{agent: a}]}]}", `{"entry_points": ["script.yaml"]}`)
	f.Add(bots+venue("conversation: {platform: discord, sceneId: 1}", "members: [{agent: a, botEndpoint: p}]")+realModel, "{}")
	f.Setenv("DEPLOY_TOKEN", "hush-argv")
	dir := f.TempDir()

	f.Fuzz(func(t *testing.T, file, manifest string) {
		write(t, dir, files{"venues.yaml": file, "agents/a/agent.json": manifest})
		c, err := config.Load(filepath.Join(dir, "venues.yaml"), config.Options{})
		if err != nil {
			for line := range strings.Lines(err.Error()) {
				if !strings.Contains(line, "venues.yaml:") && !strings.Contains(line, "agent.json:") {
					t.Errorf("an error with no position: %q", line)
				}
			}
			return
		}
		marshal(t, c)
		for _, v := range c.AI.Venues {
			if _, ok := v.Member(v.Entry); !ok {
				t.Errorf("entry %q is no member", v.Entry)
			}
			for _, m := range v.Members {
				if e, _ := c.Endpoint(m.BotEndpoint); c.Agents[m.Agent] == nil || e.Platform != v.Conversation.Platform {
					t.Errorf("member %+v has no agent, or no endpoint on its platform", m)
				}
			}
		}
		for _, a := range c.Agents {
			if _, ok := c.AI.Models[a.Model]; !ok {
				t.Errorf("%s has no model", a.ID)
			}
			for _, contact := range a.Collaboration.Contacts {
				if c.Agents[contact] == nil {
					t.Errorf("contact %q is not loaded", contact)
				}
			}
		}
	})
}
