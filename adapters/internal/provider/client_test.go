package provider_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

// emptyAnswer is one in every API.
const emptyAnswer = `{"type":"message","choices":[],"output":[],"done":true}`

func TestAddressesAndHeaders(t *testing.T) {
	requests := make(chan *http.Request, 1)
	s := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests <- r.Clone(t.Context())
		_, _ = w.Write([]byte(emptyAnswer))
	}))
	defer s.Close()
	versions := map[string]string{"anthropic": "2026-10-21"}
	for base, paths := range map[string]map[string]string{
		"":           {"openai": "/chat/completions", "anthropic": "/v1/messages"},
		"/":          {"openai": "/chat/completions", "anthropic": "/v1/messages"},
		"/v1":        {"openai": "/v1/chat/completions", "anthropic": "/v1/messages"},
		"/v1/":       {"openai": "/v1/chat/completions", "anthropic": "/v1/messages"},
		"/a%2Fb/v1":  {"openai": "/a%2Fb/v1/chat/completions", "anthropic": "/a%2Fb/v1/messages"},
		"/proxy?x=1": {"openai": "/proxy/chat/completions", "anthropic": "/proxy/v1/messages"},
	} {
		paths["openai-responses"] = strings.Replace(paths["openai"], "chat/completions", "responses", 1)
		paths["ollama"] = strings.Replace(paths["anthropic"], "v1/messages", "api/chat", 1)
		for name, open := range adapters {
			complete(t, open(options{BaseURL: s.URL + base, APIKey: "key", Model: "m", Headers: map[string]string{"anthropic-workspace-id": "w1"}}), hello)
			r := <-requests
			equal(t, r.Method+" "+r.RequestURI, "POST "+paths[name])
			for header, want := range map[string]string{
				"Authorization":          "Bearer key",
				"Anthropic-Workspace-Id": "w1",
				"Accept":                 "application/json",
				"Content-Type":           "application/json",
				"Anthropic-Version":      versions[name],
			} {
				equal(t, r.Header.Get(header), want)
			}
		}
	}
}
