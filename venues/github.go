package venues

import (
	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/github/inbox"
	"github.com/greenroom/greenroom/venues/internal/github/messagetool"
	"github.com/greenroom/greenroom/venues/internal/github/pulltool"
	"github.com/greenroom/greenroom/venues/internal/github/readtool"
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

// gitHubTools returns the tools that read from GitHub or write to it. They use r only when they run.
func gitHubTools(o Options, r *running) (tools agents.Tools) {
	if len(o.Config.GitHub.Peers) > 0 && o.Tracker != nil {
		tools = append(tools, messagetool.Tool{GitHub: o.Config.GitHub, Addresses: addressesOf(o.Config.GitHub), Tracker: o.Tracker})
	}
	if tracker, ok := o.Tracker.(adapters.ReadableTracker); ok && o.Config.ReadsGitHub() {
		tools = append(tools, readtool.Tool{Config: o.Config, Tracker: tracker})
	}
	if o.Copies != nil {
		tracker, _ := o.Tracker.(adapters.PullRequestTracker)
		tools = append(tools, pulltool.Tool{
			Config: o.Config, Copies: o.Copies, Tracker: tracker, Store: r.store, Recorder: r.recorder,
			State: func(id agents.EngagementID) *engagement.State { return r.engine.State(id) },
		})
	}
	return tools
}

func addressesOf(g config.GitHub) recorder.Addresses {
	return recorder.Addresses{Own: adapters.Repo(g.Repo), Peers: g.Peers}
}
