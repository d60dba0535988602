package connection

import (
	"slices"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/intake/chatcmd"
)

// Served implements adapters.ServingListener.
func (l *listener) Served() adapters.Served {
	served := adapters.Served{Bots: map[adapters.SceneID]int{}, Commands: chatcmd.Subcommands()}
	for _, v := range l.Engine.Roster().ByID {
		if scene := v.Location.Scene; scene != config.AnyScene && slices.Contains(v.Bots, l.name) {
			served.Bots[scene] = max(served.Bots[scene], len(slices.Compact(slices.Sorted(slices.Values(v.Bots)))))
		}
	}
	return served
}
