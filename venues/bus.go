package venues

import (
	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/github/inbox"
	"github.com/greenroom/greenroom/venues/internal/github/messagetool"
	"github.com/greenroom/greenroom/venues/internal/github/recorder"
)

// startBus starts taking work and answers from GitHub.
func (r *running) startBus() {
	bus, isBus := r.Tracker.(adapters.ReadableTracker)
	switch {
	case r.SandboxOnly:
	case isBus:
		r.intake.start(inbox.New(inbox.Options{
			GitHub: r.Config.GitHub, Bus: bus, Store: r.store, Router: r.router, Recorder: r.recorder, Logger: r.Logger,
		}).Run)
	case r.Config.GitHub.Inbox.Venue != "":
		r.Logger.Error("github.inbox takes no work, because the tracker is not an adapters.Bus")
	}
}

// busTools returns the tools that write to other repositories.
func busTools(o Options) agents.Tools {
	if len(o.Config.GitHub.Peers) == 0 || o.Tracker == nil {
		return nil
	}
	return agents.Tools{messagetool.Tool{GitHub: o.Config.GitHub, Addresses: addressesOf(o.Config.GitHub), Tracker: o.Tracker}}
}

func addressesOf(g config.GitHub) recorder.Addresses {
	return recorder.Addresses{Own: adapters.Repo(g.Repo), Peers: g.Peers}
}
