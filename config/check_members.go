package config

import (
	"cmp"
	"strings"

	"github.com/greenroom/greenroom/agents"
)

func (l *loader) checkMembers(venue *position, v *Venue) {
	if len(v.Members) == 0 {
		venue.Key("members").Errorf("is required: list at least one agent")
		return
	}
	var members names[agents.Name]
	book := addressBook{}
	for i := range v.Members {
		m, at := &v.Members[i], venue.Key("members").Index(i)
		l.loadAgent(at.Key("agent"), &m.Agent)
		if m.Agent != "" && !members.add(m.Agent) {
			at.Key("agent").Errorf("%q is already a member", m.Agent)
			continue
		}
		l.checkMemberEndpoint(at.Key("botEndpoint"), m, v.Conversation.Platform)

		book.claim(at.Key("agent"), string(m.Agent), m)
		if book.claim(at.Key("botEndpoint"), string(m.BotEndpoint), m) {
			book.claim(at.Key("botEndpoint"), l.endpoints[m.BotEndpoint].Persona.Name, m)
		}
		for j := range m.Aliases {
			m.Aliases[j] = strings.TrimPrefix(m.Aliases[j], "@")
			if at := at.Key("aliases").Index(j); required(at, m.Aliases[j]) {
				book.claim(at, m.Aliases[j], m)
			}
		}
	}

	if len(members.all) == len(v.Members) { // Otherwise the entry may be the member that has an error.
		l.checkEntry(venue.Key("entry"), v, &members)
	}
}

func (l *loader) checkEntry(at *position, v *Venue, members *names[agents.Name]) {
	if v.Entry == "" {
		v.Entry = v.Members[0].Agent
	} else if !members.refer(at, &v.Entry, "a member") {
		return
	}
	if a := l.Agents[v.Entry]; a != nil && !a.Collaboration.Accepts(agents.Human) {
		at.Errorf(`%q takes people's messages, so its accepts_from must have "human"`, v.Entry)
	}
}

// checkMemberEndpoint finds a member's endpoint. On the sandbox it creates a missing one.
func (l *loader) checkMemberEndpoint(at *position, m *Member, platform Platform) {
	if platform == Sandbox {
		m.BotEndpoint = sandboxEndpoint(*m)
	}
	switch {
	case platform == "" || !required(at, m.BotEndpoint) || l.root.Key("endpoints").Invalid():
	case platform == Sandbox && !l.endpointNames.find(&m.BotEndpoint):
		e := Endpoint{Name: m.BotEndpoint, Platform: Sandbox}
		l.Endpoints = append(l.Endpoints, e)
		l.endpointNames.add(e.Name)
		l.endpoints[e.Name] = e
	case l.endpointNames.refer(at, &m.BotEndpoint, "in endpoints"):
		if other := l.endpoints[m.BotEndpoint].Platform; other != platform && other != "" {
			at.Errorf("%q is a %s endpoint, but this venue is on %s", m.BotEndpoint, other, platform)
		}
	}
}

// sandboxEndpoint names a member's endpoint on the sandbox, where the file may leave it out.
func sandboxEndpoint(m Member) EndpointName {
	return cmp.Or(m.BotEndpoint, EndpointName(m.Agent)+"-bot")
}

// addressBook maps each folded name to the member that it addresses.
type addressBook map[string]*Member

func (b addressBook) claim(at *position, name string, m *Member) bool {
	if name == "" || m.Agent == "" {
		return true
	}
	if other := b[fold(name)]; other != nil && other != m {
		at.Errorf("%q would address both %q and %q: each member needs its own endpoint and names", name, other.Agent, m.Agent)
		return false
	}
	b[fold(name)] = m
	return true
}
