package config

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/greenroom/greenroom/adapters"
)

func (l *loader) checkEndpoints(at *position) {
	l.endpoints = map[EndpointName]Endpoint{}
	owners := map[string]EndpointName{} // by token
	for i := range l.Endpoints {
		e, at := &l.Endpoints[i], at.Index(i)
		if identifier(at.Key("name"), e.Name) && !l.endpointNames.add(e.Name) {
			at.Key("name").Errorf("another endpoint is already called %q", e.Name)
		}
		if e.Via == "" {
			required(at.Key("platform"), e.Platform)
		}
		checkPlatform(at.Key("platform"), &e.Platform)
		if e.Via == "" {
			checkBot(at, e)
			l.checkStateDir(at.Key("stateDir"), e)
			claimToken(at, e, owners)
		}
		l.endpoints[e.Name] = *e
	}
	// A second pass, since a persona may be listed before its bot.
	for i := range l.Endpoints {
		e, at := &l.Endpoints[i], at.Index(i)
		if e.Via != "" {
			l.checkVia(at, e)
		}
		checkPersona(at.Key("persona"), e)
		l.endpoints[e.Name] = *e
	}
}

func checkPlatform(at *position, platform *Platform) {
	choices := []Platform{Sandbox}
	for _, name := range adapters.PlatformNames() {
		choices = append(choices, Platform(name))
	}
	if len(choices) == 1 && *platform != "" && fold(*platform) != string(Sandbox) {
		at.Errorf("%q is not available: this program imports no chat adapter", *platform)
		*platform = ""
	}
	oneOf(at, platform, "", choices...)
}

func checkBot(at *position, e *Endpoint) {
	p, options := e.Platform.Describe(), adapters.ChatOptions{Token: e.Token, AppToken: e.AppToken, APIURL: e.APIURL}
	var wrong map[string]string
	if e.Platform == Sandbox {
		refuseConnection(at, e, "the sandbox")
	} else if p.CheckCredentials != nil {
		wrong = p.CheckCredentials(&options)
		e.Token, e.AppToken = options.Token, options.AppToken
	}
	for _, c := range e.credentials() {
		if wrong[c.key] != "" {
			at.Key(c.key).Errorf("%s", wrong[c.key])
		} else if c.value != "" && p.Name != "" && !slices.ContainsFunc(p.Credentials, func(s adapters.Setting) bool { return s.Key == c.key }) {
			at.Key(c.key).Errorf("%s takes no %s", p.Title, c.key)
		}
		credential(at.Key(c.key), c.value)
	}
	if wrong["apiUrl"] != "" {
		at.Key("apiUrl").Errorf("%s", wrong["apiUrl"])
	}
	checkURL(at.Key("apiUrl"), e.APIURL)
}

// checkStateDir defaults to a folder beside the SQLite file, or else beside the venues file.
func (l *loader) checkStateDir(at *position, e *Endpoint) {
	if p := e.Platform.Describe(); !p.KeepsState {
		if e.StateDir != "" && p.Name != "" {
			at.Errorf("%s takes no stateDir", p.Title)
		}
		return
	}
	beside, isFile := strings.CutPrefix(l.Database, "sqlite:")
	if !isFile {
		beside = l.Path
	}
	e.StateDir = l.absolute(cmp.Or(e.StateDir, filepath.Join(filepath.Dir(beside), "greenroom-"+string(e.Platform))))
}

type setting struct{ key, value string }

func (e Endpoint) credentials() []setting {
	return []setting{{"token", e.Token}, {"appToken", e.AppToken}}
}

// claimToken refuses a second connection as one bot, which would repeat or steal its events.
func claimToken(at *position, e *Endpoint, owners map[string]EndpointName) {
	for _, t := range e.credentials() {
		if owner, taken := owners[t.value]; taken && owner != e.Name {
			at.Key(t.key).Errorf("is also the %s of %q: to share one bot, replace this endpoint's tokens with via: %s", t.key, owner, owner)
			return
		}
		if t.value != "" {
			owners[t.value] = e.Name
		}
	}
}

func (l *loader) checkVia(at *position, e *Endpoint) {
	refuseConnection(at, e, "an endpoint with via")
	e.Persona.Name = cmp.Or(e.Persona.Name, string(e.Name))
	if l.onSandbox(e.Via) && (e.Platform == "" || e.Platform == Sandbox) {
		e.Platform, e.Via = Sandbox, "" // There is no token to share, so the persona needs no bot.
		return
	}
	if !l.endpointNames.refer(at.Key("via"), &e.Via, "an endpoint") {
		return
	}
	switch bot := l.endpoints[e.Via]; {
	case bot.Via != "":
		at.Key("via").Errorf("%q has no token of its own: name an endpoint that has one", e.Via)
	case e.Platform != "" && bot.Platform != "" && e.Platform != bot.Platform:
		at.Key("platform").Errorf("is %s, but %q is on %s", e.Platform, e.Via, bot.Platform)
	default:
		e.Platform = bot.Platform
	}
}

// onSandbox reports whether an endpoint is on the sandbox, going by its entry or else by the venues that use it.
func (l *loader) onSandbox(name EndpointName) bool {
	if l.endpointNames.find(&name) {
		return l.endpoints[name].Platform == Sandbox
	}
	return slices.ContainsFunc(l.AI.Venues, func(v Venue) bool {
		return fold(v.Conversation.Platform) == string(Sandbox) &&
			slices.ContainsFunc(v.Members, func(m Member) bool { return fold(sandboxEndpoint(m)) == fold(name) })
	})
}

// refuseConnection reports the settings that mean nothing where no connection is made.
func refuseConnection(at *position, e *Endpoint, what string) {
	for _, s := range append(e.credentials(), setting{"apiUrl", e.APIURL}, setting{"stateDir", e.StateDir}) {
		if s.value != "" {
			at.Key(s.key).Errorf("%s takes no %s", what, s.key)
		}
	}
}

func checkPersona(at *position, e *Endpoint) {
	checkURL(at.Key("avatarUrl"), e.Persona.AvatarURL)
	if p := e.Platform.Describe(); p.CheckPersonaName != nil && e.Persona.Name != "" {
		if err := p.CheckPersonaName(e.Persona.Name); err != nil {
			at.Key("name").Errorf("%s %v", p.Title, err)
		}
	}
}
