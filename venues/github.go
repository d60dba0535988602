package venues

import (
	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/github/inbox"
	"github.com/greenroom/greenroom/venues/internal/github/messagetool"
	"github.com/greenroom/greenroom/venues/internal/github/recorder"
)

// startInbox starts taking work and answers from GitHub.
func (r *running) startInbox() {
	tracker, readable := r.Tracker.(adapters.ReadableTracker)
	switch {
	case r.SandboxOnly:
	case readable:
		r.inputs.start(inbox.New(inbox.Options{
			GitHub: r.Config.GitHub, Tracker: tracker, Store: r.store, Engine: r.engine, Intake: r.intake, Recorder: r.recorder, Logger: r.Logger,
		}).Run)
	case r.Config.GitHub.Inbox.Venue != "":
		r.Logger.Error("github.inbox takes no work, because this tracker cannot read issues")
	}
}

// gitHubTools returns the tools that write to other repositories.
func gitHubTools(o Options) agents.Tools {
	if len(o.Config.GitHub.Peers) == 0 || o.Tracker == nil {
		return nil
	}
	return agents.Tools{messagetool.Tool{GitHub: o.Config.GitHub, Addresses: addressesOf(o.Config.GitHub), Tracker: o.Tracker}}
}

func addressesOf(g config.GitHub) recorder.Addresses {
	return recorder.Addresses{Own: adapters.Repo(g.Repo), Peers: g.Peers}
}
