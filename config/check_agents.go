package config

import (
	"cmp"
	"os"
	"path/filepath"

	"github.com/greenroom/greenroom/agents"
)

// findAgents lists the agents' folders. Only those that a venue can reach are ever read.
func (l *loader) findAgents(at *position) {
	dir := cmp.Or(l.AI.AgentsDir, "agents")
	l.agentsDir, l.AI.AgentsDir = resolve(l.dir, dir), l.absolute(dir)
	l.Agents = map[agents.Name]*agents.Agent{}
	if at.Invalid() {
		return
	}
	folders, err := os.ReadDir(l.agentsDir)
	if err != nil && at.Given() {
		at.Errorf("%v", err)
		return
	}
	l.agentsListed = true
	for _, folder := range folders {
		if isFile(filepath.Join(l.agentsDir, folder.Name(), manifestFile)) {
			l.agentNames.add(agents.Name(folder.Name()))
		}
	}
}

// loadAgent returns the agent of that name, or nil. It gives the name its folder's
// spelling, and loads every agent that this one can reach.
func (l *loader) loadAgent(at *position, name *agents.Name) *agents.Agent {
	switch {
	case !required(at, *name) || !l.agentsListed:
		return nil
	case fold(*name) == string(agents.Human):
		at.Errorf("%q is reserved for people: choose another name. An agent reaches a person with escalate", *name)
		return nil
	case !l.agentNames.find(name):
		at.Errorf("%q is not an agent: there is no %s%s",
			*name, filepath.Join(l.agentsDir, string(*name), manifestFile), l.agentNames.hint(*name))
		return nil
	}
	if a, loaded := l.Agents[*name]; loaded {
		return a
	}
	a := &agents.Agent{ID: *name, Dir: filepath.Join(l.AI.AgentsDir, string(*name))}
	l.Agents[a.ID] = a
	dir := filepath.Join(l.agentsDir, string(a.ID))
	if manifest := l.report.File(filepath.Join(dir, manifestFile)); readManifest(manifest, dir, a) {
		l.checkAgentModel(manifest.Key("model"), dir, a)
		l.tools.check(manifest.Key("tools"), a.Tools)
		for i, pattern := range a.OptionalTools {
			validPattern(manifest.Key("optional_tools").Index(i), pattern)
		}
		a.Tools = append(a.Tools, a.OptionalTools...)
		l.checkCollaboration(manifest.Key("collaboration"), a)
	}
	return a
}

func (l *loader) checkAgentModel(at *position, dir string, a *agents.Agent) {
	switch {
	case l.root.Key("ai").Key("models").Invalid():
	case a.Model == defaultModel && !l.modelNames.find(&a.Model):
		at.Errorf(`ai.models has no "default": add one, or name another of its entries here`)
	case !l.modelNames.refer(at, &a.Model, "in ai.models"):
	case l.scriptByDefault && len(l.AI.Venues) > 0 && !l.anySandbox():
		// Each venue's own error already asks for a real model.
	case l.scripted(a.Model) && !isFile(filepath.Join(dir, scriptFile)):
		at.Warnf("there is no %s, so the script model gives one fixed reply: write it, or choose a real model with ai.models or --model",
			filepath.Join(dir, scriptFile))
	}
}

func (l *loader) checkCollaboration(at *position, a *agents.Agent) {
	c := &a.Collaboration
	l.tools.check(at.Key("authority").Key("tools"), c.Authority.Tools)
	// Resolve senders first: loading a contact that writes back reads this list.
	for i := range c.AcceptsFrom {
		sender, at := &c.AcceptsFrom[i], at.Key("accepts_from").Index(i)
		if fold(*sender) == string(agents.Human) {
			*sender = agents.Human
		} else if required(at, *sender) && !l.agentNames.find(sender) {
			at.Warnf(`%q is neither an agent nor "human"%s`, *sender, l.agentNames.hint(*sender))
		}
	}
	for i := range c.Contacts {
		at := at.Key("contacts").Index(i)
		if contact := l.loadAgent(at, &c.Contacts[i]); contact != nil && !contact.Collaboration.Accepts(a.ID) {
			at.Warnf("%q will refuse all mail from %q, who is not in its accepts_from", contact.ID, a.ID)
		}
	}
}

// reachable returns a venue's agents: its members, their contacts, and theirs in turn.
func (l *loader) reachable(v *Venue) []*agents.Agent {
	var found []*agents.Agent
	seen := map[agents.Name]bool{}
	visit := func(name agents.Name) {
		if a := l.Agents[name]; a != nil && !seen[name] {
			seen[name] = true
			found = append(found, a)
		}
	}
	for _, m := range v.Members {
		visit(m.Agent)
	}
	for i := 0; i < len(found); i++ {
		for _, contact := range found[i].Collaboration.Contacts {
			visit(contact)
		}
	}
	return found
}
