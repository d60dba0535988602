package config

import (
	"reflect"
	"slices"
	"time"
)

const (
	codingConcurrency = 2
	// codingIdleTimeout allows for a long command, during which a coding agent prints nothing.
	codingIdleTimeout = 10 * time.Minute
	codingWaitTimeout = 5 * time.Minute
)

// codingKeys are those of ai.models that only a coding agent has.
var codingKeys = []string{"argv", "env", "via", "metered", "waitTimeout", "confine", "network", "read", "write", "wrapper"}

// refuseValues lets an empty value pass, as check --json writes every key.
func refuseValues(at *position, m Model, reason string, keys ...string) {
	for _, field := range reflect.VisibleFields(reflect.TypeFor[Model]()) {
		key, value := field.Tag.Get("koanf"), reflect.ValueOf(m).FieldByIndex(field.Index)
		isList := value.Kind() == reflect.Slice || value.Kind() == reflect.Map
		if slices.Contains(keys, key) && !value.IsZero() && (!isList || value.Len() > 0) {
			at.Key(key).Errorf("%s", reason)
		}
	}
}

// apiOf returns an entry's API, whether or not the entry has been checked.
func (l *loader) apiOf(name string) API { return API(fold(l.AI.Models[name].API)) }

func (l *loader) checkCodingAgent(at *position, m Model) Model {
	refuseValues(at, m, "does not go with api: acp; set it on the entry that via names",
		"baseUrl", "apiKey", "headers", "model", "reasoning", "timeout", "maxOutputTokens", "contextTokens", "maxTools", "price", "fallback")
	m.API, m.Fallback = ACP, ""
	l.checkProgram(at, m.Argv, m.Env)
	via, unmetered := at.Key("via"), at.Key("metered").Given() && !m.Metered
	switch m.Metered = m.Via != ""; {
	case via.Invalid() || at.Key("metered").Invalid():
	case m.Metered && unmetered:
		via.Errorf("does not go with metered: false; keep one of them")
	case !m.Metered && !unmetered:
		at.Errorf("needs via: NAME, the entry of ai.models that its calls go to, or metered: false if it has a login of its own")
	case m.Metered && l.modelNames.refer(via, &m.Via, "in ai.models"):
		if api := l.apiOf(m.Via); api == Ollama || api == ACP || api == Script {
			via.Errorf("%q has api: %s, but a coding agent's calls need openai, openai-responses or anthropic", m.Via, api)
		}
	}
	l.checkConfinement(at, &m.Confinement, unmetered)
	between(at.Key("concurrency"), &m.Concurrency, codingConcurrency, 1, maxCount)
	positiveDuration(at.Key("idleTimeout"), &m.IdleTimeout, codingIdleTimeout)
	positiveDuration(at.Key("waitTimeout"), &m.WaitTimeout, codingWaitTimeout)
	return m
}

// checkCodingAgentsCanStart warns of a venue in which no request could reach one.
func (l *loader) checkCodingAgentsCanStart(venues *position) {
	for i := range l.AI.Venues {
		v := &l.AI.Venues[i]
		for _, agent := range l.reachable(v) {
			switch m, at := l.AI.Models[agent.Model], venues.Index(i).Key("access"); {
			case m.API != ACP || len(v.Access.Admins) > 0:
			case !m.Metered:
				at.Warnf("%s is not metered, so only admins' requests reach it: add admins", agent.ID)
			case len(v.Access.Allow) == 0 && v.Conversation.SceneType != Private:
				at.Warnf("%s is a coding agent, which starts only for people whom allow or admins names: add one of them", agent.ID)
			}
		}
	}
}
