package config

import (
	"cmp"
	"maps"
	"net/url"
	"reflect"
	"slices"
	"time"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/config/catalog"
)

// defaultModel is the entry of ai.models for the agents that name none.
const defaultModel = "default"

// modelDefaults is an entry of ai.models in which nothing is set.
var modelDefaults = Model{API: OpenAI, Concurrency: 16, MaxOutputTokens: 8192, Timeout: 10 * time.Minute, IdleTimeout: 3 * time.Minute}

const (
	// ollamaContextTokens is enough for an agent, and fits most local models and the machines that run them.
	ollamaContextTokens = 32_768
	minContextTokens    = 2048
	// openAIMaxTools is OpenAI's limit, which most hosted servers of its API share.
	openAIMaxTools = 128
	maxPrice       = 1_000_000
	// shutdownNotice is how long before a model's shutdown check warns of it.
	shutdownNotice = 60 * 24 * time.Hour
)

func (l *loader) checkModels(at *position, flag string) {
	if l.AI.Models == nil {
		l.AI.Models = map[string]Model{}
	}
	maps.DeleteFunc(l.AI.Models, func(name string, m Model) bool { return isBlank(at.Key(name), m) })
	switch {
	case flag != "":
		l.AI.Models[defaultModel] = modelFromFlag(l.report.Flag("--model"), flag)
	case len(l.AI.Models) == 0:
		l.scriptByDefault = !at.Invalid()
		script := modelDefaults
		script.API = Script
		l.AI.Models[defaultModel] = script
	}

	sorted := slices.Sorted(maps.Keys(l.AI.Models))
	for _, name := range sorted {
		if !l.modelNames.add(name) {
			at.Key(name).Errorf("differs from another model's name only in letter case")
		}
	}
	for _, name := range sorted {
		m, here := l.AI.Models[name], at.Key(name)
		if l.apiOf(name) == ACP {
			l.AI.Models[name] = l.checkCodingAgent(here, m)
			continue
		}
		refuseValues(here, m, "goes with api: acp", codingKeys...)
		if name != defaultModel || flag == "" {
			checkProvider(here, &m)
			warnOfShutdown(here.Key("model"), m)
		} else {
			warnOfShutdown(l.report.Flag("--model"), m)
		}
		checkModelLimits(here, &m)
		checkPrice(here.Key("price"), &m)
		if m.Fallback != "" && !l.modelNames.find(&m.Fallback) {
			here.Key("fallback").Errorf("%q is not in ai.models: add an entry, as in backup: {model: NAME}, and write fallback: backup%s", m.Fallback, l.modelNames.hint(m.Fallback))
		} else if l.apiOf(m.Fallback) == ACP {
			here.Key("fallback").Errorf("%q is a coding agent, which cannot answer a single call: name a model", m.Fallback)
		}
		l.AI.Models[name] = m
	}
	l.cutFallbackCycles(at, sorted)
}

// isBlank reports whether an entry has only empty or default values, and so counts as absent.
func isBlank(at *position, m Model) bool {
	m.API = cmp.Or(API(fold(m.API)), modelDefaults.API)
	m.Concurrency = cmp.Or(m.Concurrency, modelDefaults.Concurrency)
	m.MaxOutputTokens = cmp.Or(m.MaxOutputTokens, modelDefaults.MaxOutputTokens)
	m.Timeout = cmp.Or(m.Timeout, modelDefaults.Timeout)
	m.IdleTimeout = cmp.Or(m.IdleTimeout, modelDefaults.IdleTimeout)
	if len(m.Headers) == 0 {
		m.Headers = nil
	}
	if len(m.Env) == 0 {
		m.Env = nil
	}
	return reflect.DeepEqual(m, modelDefaults) && !at.Key("model").Invalid()
}

func checkProvider(at *position, m *Model) {
	oneOf(at.Key("api"), &m.API, OpenAI, OpenAI, OpenAIResponses, Anthropic, Ollama, ACP, Script)
	if m.API == Script || m.API == "" {
		return
	}
	required(at.Key("model"), m.Model)
	if m.API == Ollama {
		m.BaseURL = ollamaURL(m.BaseURL)
	}
	checkURL(at.Key("baseUrl"), m.BaseURL)
	checkHeaders(at.Key("headers"), m.Headers)
	oneOf(at.Key("reasoning"), &m.Reasoning, "", agents.ReasoningNone, agents.ReasoningLow, agents.ReasoningMedium, agents.ReasoningHigh)
	if u, err := url.Parse(m.BaseURL); err == nil && u.Port() == ollamaPort && m.API != Ollama {
		at.Key("baseUrl").Warnf("looks like Ollama, which drops messages from long prompts on this API: set api: ollama")
	}
	credential(at.Key("apiKey"), m.APIKey)
	if m.APIKey == "" && m.BaseURL == "" && len(m.Headers) == 0 && !at.Key("baseUrl").Invalid() {
		at.Key("apiKey").Warnf("is missing, so the provider will refuse every call: give one, or a baseUrl that needs none")
	}
}

// known returns the catalog's entry for the model. A local model of the same name may differ, so it has none.
func (m Model) known() catalog.Model {
	if m.API == Ollama || m.API == Script || m.Model == "" {
		return catalog.Model{}
	}
	return catalog.Lookup(m.Model)
}

func warnOfShutdown(at *position, m Model) {
	known, fix := m.known(), "choose another model"
	if replacement := known.Replacement(); replacement != "" {
		fix += ", such as " + replacement
	}
	switch now := time.Now(); {
	case known.RetiredAt(now):
		at.Warnf("%s was retired on %s, so its provider refuses it: %s", m.Model, known.Shutdown, fix)
	case known.RetiredAt(now.Add(shutdownNotice)):
		at.Warnf("%s will be retired on %s: %s", m.Model, known.Shutdown, fix)
	}
}

func checkModelLimits(at *position, m *Model) {
	between(at.Key("concurrency"), &m.Concurrency, modelDefaults.Concurrency, 1, maxCount)
	between(at.Key("maxOutputTokens"), &m.MaxOutputTokens, modelDefaults.MaxOutputTokens, 1, maxAmount)
	positiveDuration(at.Key("timeout"), &m.Timeout, modelDefaults.Timeout)
	idleTimeout, contextTokens, maxTools := modelDefaults.IdleTimeout, m.known().ContextTokens, 0
	switch m.API {
	case Ollama: // It sends nothing while it loads a model, reads a prompt or writes a tool call.
		idleTimeout, contextTokens = m.Timeout, ollamaContextTokens
	case OpenAI, OpenAIResponses:
		maxTools = openAIMaxTools
	case Anthropic, ACP, Script:
	}
	positiveDuration(at.Key("idleTimeout"), &m.IdleTimeout, idleTimeout)
	least := int64(minContextTokens)
	if m.ContextTokens == 0 && m.API != Ollama {
		least = 0 // Unknown.
	}
	between(at.Key("contextTokens"), &m.ContextTokens, contextTokens, least, maxAmount)
	between(at.Key("maxTools"), &m.MaxTools, maxTools, 0, maxCount)
}

// checkPrice takes the catalog's price, unless the entry has its own.
func checkPrice(at *position, m *Model) {
	if m.Price == nil {
		if known := m.known().Price; known != nil {
			m.Price = new(*known)
		}
		return
	}
	for _, key := range []string{"input", "output"} {
		if !at.Key(key).Given() {
			at.Key(key).Errorf("is required: US dollars per million tokens")
		}
	}
	p := m.Price
	between(at.Key("input"), &p.Input, 0, 0, maxPrice)
	between(at.Key("output"), &p.Output, 0, 0, maxPrice)
	between(at.Key("cacheRead"), &p.CacheRead, p.Input, 0, maxPrice)
	between(at.Key("cacheWrite"), &p.CacheWrite, p.Input, 0, maxPrice)
}

// cutFallbackCycles reports each cycle once, and breaks it so that later checks can follow fallbacks.
func (l *loader) cutFallbackCycles(at *position, sorted []string) {
	reachedFrom := map[string]int{}
	for i, name := range sorted {
		for walk := i + 1; name != "" && reachedFrom[name] == 0; {
			reachedFrom[name] = walk
			m := l.AI.Models[name]
			if reachedFrom[m.Fallback] == walk {
				at.Key(name).Key("fallback").Errorf("%q leads back to %q: fallbacks must not form a cycle", m.Fallback, name)
				m.Fallback = ""
				l.AI.Models[name] = m
			}
			name = m.Fallback
		}
	}
}

// scripted reports whether the model, or one that it falls back on, is the script model.
func (l *loader) scripted(name string) bool {
	for ; name != ""; name = l.AI.Models[name].Fallback {
		if l.AI.Models[name].API == Script {
			return true
		}
	}
	return false
}

func (l *loader) checkGuard(at *position) {
	g := &l.AI.Guard
	between(at.Key("maxDepth"), &g.MaxDepth, 4, 1, maxCount)
	between(at.Key("maxFanout"), &g.MaxFanout, 16, 1, maxCount)
	between(at.Key("maxPairRoundTrips"), &g.MaxPairRoundTrips, 6, 1, maxCount)
	between(at.Key("maxDuplicates"), &g.MaxDuplicates, 2, 1, maxCount)
}
