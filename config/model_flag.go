package config

import (
	"cmp"
	"net"
	"net/url"
	"os"
	"strings"
)

// ModelFlagForms lists what --model takes, for messages.
const ModelFlagForms = "openai:NAME, openai-responses:NAME, anthropic:NAME or ollama:NAME"

const ollamaPort = "11434"

// ParseModelFlag reads API:NAME.
func ParseModelFlag(flag string) (api API, name string, ok bool) {
	prefix, name, _ := strings.Cut(flag, ":")
	api, name = API(strings.ToLower(prefix)), strings.TrimSpace(name)
	key, _ := api.Variables()
	return api, name, name != "" && key != ""
}

// Variables names the environment variables in which the API's own clients find a key and an address.
func (a API) Variables() (key, address string) {
	switch a {
	case OpenAI, OpenAIResponses:
		return "OPENAI_API_KEY", "OPENAI_BASE_URL"
	case Anthropic:
		return "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL"
	case Ollama:
		return "OLLAMA_API_KEY", "OLLAMA_HOST"
	default:
		return "", ""
	}
}

func modelFromFlag(at *position, flag string) Model {
	api, name, ok := ParseModelFlag(flag)
	if !ok {
		at.Errorf("%q is not %s", flag, ModelFlagForms)
		return Model{}
	}
	keyVariable, urlVariable := api.Variables()
	m := Model{API: api, Model: name, APIKey: strings.TrimSpace(os.Getenv(keyVariable)), BaseURL: strings.TrimSpace(os.Getenv(urlVariable))}
	if api == Ollama {
		m.BaseURL = ollamaURL(m.BaseURL)
	}
	if m.APIKey == "" && m.BaseURL == "" {
		at.Errorf("set %s, or %s for a server that needs no key", keyVariable, urlVariable)
	}
	credential(at.Key(keyVariable), m.APIKey)
	checkURL(at.Key(urlVariable), m.BaseURL)
	return m
}

// ollamaURL returns the root of the server at host, whose scheme, name and port may
// each be left out.
func ollamaURL(host string) string {
	defaultPort := ""
	if !strings.Contains(host, "://") {
		host, defaultPort = "http://"+host, ollamaPort
	}
	u, err := url.Parse(host)
	if err != nil {
		return host
	}
	name, port := u.Hostname(), cmp.Or(u.Port(), defaultPort)
	// The same variable tells the server where to listen, so it often says "everywhere".
	if name == "" || net.ParseIP(name).IsUnspecified() {
		name = "127.0.0.1"
	}
	u.Host = strings.TrimSuffix(net.JoinHostPort(name, port), ":")
	u.Path = strings.TrimSuffix(strings.TrimRight(u.Path, "/"), "/v1")
	return u.String()
}
