package config

import (
	"cmp"
	"slices"

	"github.com/greenroom/greenroom/agents"
)

// A2A connects the team to agents in other processes.
type A2A struct {
	Mailbox Mailbox `koanf:"mailbox"`
}

// Mailbox lists the agents that are reached, and served, over A2A.
type Mailbox struct {
	Remotes []Remote   `koanf:"remotes"`
	Expose  []Exposure `koanf:"expose"`
}

// Remote is another process's agent. Config.Agents has it too.
type Remote struct {
	Agent  agents.Name `koanf:"agent"`
	URL    string      `koanf:"url" secret:"url"`
	Token  string      `koanf:"token" secret:"whole"`
	Budget Budget      `koanf:"budget"`
}

// Budget is the most that one mail to a remote may cost. It converts to agents.Budget.
type Budget struct {
	ModelCalls  int64 `koanf:"modelCalls"`
	Tokens      int64 `koanf:"tokens"`
	WallMs      int64 `koanf:"wallMs"`
	SideEffects int64 `koanf:"sideEffects"`
}

// Exposure serves one of our agents to the holder of a token. An agent may have several.
type Exposure struct {
	Agent agents.Name `koanf:"agent"`
	Token string      `koanf:"token" secret:"whole"`
	// Caller names the holder, as the principal of its engagements. It is unique for the agent.
	Caller string `koanf:"caller"`
	// TokensPerDay caps what the holder spends with the agent in a UTC day; zero is no limit.
	TokensPerDay int64 `koanf:"tokensPerDay"`
}

// checkRemotes comes before the venues, whose members and contacts may be remote.
func (l *loader) checkRemotes(list *position) {
	for i, remote := range l.A2A.Mailbox.Remotes {
		at := list.Index(i)
		required(at.Key("url"), remote.URL)
		checkURL(at.Key("url"), remote.URL)
		credential(at.Key("token"), remote.Token)
		if !identifier(at.Key("agent"), remote.Agent) {
			continue
		}
		// A folder of the same name is ignored, so that both processes can use the same files.
		name := &l.A2A.Mailbox.Remotes[i].Agent
		if !l.agentNames.find(name) {
			l.agentNames.add(*name)
		}
		switch {
		case fold(*name) == string(agents.Human):
			at.Key("agent").Errorf("%q is reserved for people: choose another name", *name)
		case l.Agents[*name] != nil:
			at.Key("agent").Errorf("%q is already a remote", *name)
		default:
			l.Agents[*name] = &agents.Agent{ID: *name, Remote: true}
			budget := (*agents.Budget)(&l.A2A.Mailbox.Remotes[i].Budget)
			checkBudget(at.Key("budget"), budget, remoteBudget)
			l.Agents[*name].Collaboration.Budget = *budget
		}
	}
}

func (l *loader) checkExposures(list *position) {
	all := l.A2A.Mailbox.Expose
	for i := range all {
		e, at := &all[i], list.Index(i)
		if a := l.loadAgent(at.Key("agent"), &e.Agent); a != nil && a.Remote {
			at.Key("agent").Errorf("%q is a remote; expose it where it runs", e.Agent)
		}
		required(at.Key("token"), e.Token)
		credential(at.Key("token"), e.Token)
		e.Caller = cmp.Or(e.Caller, "caller")
		identifier(at.Key("caller"), e.Caller)
		between(at.Key("tokensPerDay"), &e.TokensPerDay, defaultTokensPerDay, 0, maxAmount)
		if slices.ContainsFunc(all[:i], func(other Exposure) bool {
			return other.Agent == e.Agent && (other.Caller == e.Caller || other.Token == e.Token)
		}) {
			at.Errorf("%q is already exposed: each further entry needs its own token and caller", e.Agent)
		}
	}
}
