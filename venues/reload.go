package venues

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/config"
)

// Reload applies another Config, with its Models, Tools, Files, Copies, Remotes and Chats. A bot whose name and credentials are
// unchanged keeps its connection, and needs no Chat. Open engagements carry on, or end if their venue is gone.
// What needs a restart to change is refused, and then nothing changes.
// Call it from one goroutine at a time.
func (g *Gateway) Reload(o Options) error {
	select {
	case <-g.ready:
	default:
		return errors.New(notStarted)
	}
	r := g.running
	if changed := needRestart(r.Config, o.Config); len(changed) > 0 {
		return fmt.Errorf("only a restart can change %s", strings.Join(changed, " and "))
	}
	chats := map[config.EndpointName]adapters.Chat{}
	maps.Copy(chats, o.Chats)
	for _, e := range r.bots.All() {
		if e.Via == "" && slices.ContainsFunc(o.Config.Endpoints, e.IsSameBot) {
			chats[e.Name] = e.Chat
		}
	}
	o.Chats, o.Tracker, o.Expose, o.Logger = chats, r.Tracker, r.Expose, r.Logger
	if err := errors.Join(append(o.CheckToolCounts(), o.check())...); err != nil {
		return err
	}
	r.bots.Replace(o.Config.Endpoints, chats)
	r.runner = r.newRunner(o)
	r.engine.Reload(o.Config, r.runner)
	r.connections.Refresh()
	return nil
}

// needRestart names the settings that differ, among those that hold a connection open.
func needRestart(old, updated *config.Config) (changed []string) {
	for _, setting := range []struct {
		name string
		of   func(*config.Config) any
	}{
		{"database", func(c *config.Config) any { return c.Database }},
		{"workers", func(c *config.Config) any { return c.Workers }},
		{"http", func(c *config.Config) any { return c.HTTP }},
		{"github", func(c *config.Config) any {
			link := c.GitHub
			link.Record, link.Content = "", "" // Each new engagement reads these.
			return link
		}},
	} {
		if !reflect.DeepEqual(setting.of(old), setting.of(updated)) {
			changed = append(changed, setting.name)
		}
	}
	return changed
}
