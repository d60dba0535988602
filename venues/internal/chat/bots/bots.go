// Package bots holds the endpoints and their connections, which a reload replaces together.
package bots

import (
	"sync/atomic"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/config"
)

// Endpoint is an endpoint with the connection of the bot that posts for it. Chat is nil in the sandbox.
type Endpoint struct {
	config.Endpoint
	Chat adapters.Chat
}

// Set is safe for concurrent use. A nil Set is empty.
type Set struct{ all atomic.Pointer[[]Endpoint] }

// New returns a set. chats holds a connection for each endpoint that has a token.
func New(endpoints []config.Endpoint, chats map[config.EndpointName]adapters.Chat) *Set {
	s := new(Set)
	s.Replace(endpoints, chats)
	return s
}

// Replace takes what New does.
func (s *Set) Replace(endpoints []config.Endpoint, chats map[config.EndpointName]adapters.Chat) {
	all := make([]Endpoint, len(endpoints))
	for i, e := range endpoints {
		all[i] = Endpoint{e, chats[e.Bot()]}
	}
	s.all.Store(&all)
}

// IsSameBot reports whether two endpoints differ at most in their persona.
func (e Endpoint) IsSameBot(other config.Endpoint) bool {
	other.Persona = e.Persona
	return e.Endpoint == other
}

// All returns the endpoints, in the configuration's order. Do not change them.
func (s *Set) All() []Endpoint {
	if s == nil || s.all.Load() == nil {
		return nil
	}
	return *s.all.Load()
}

// Chat returns the connection that an endpoint posts through, or nil.
func (s *Set) Chat(name config.EndpointName) adapters.Chat {
	for _, e := range s.All() {
		if e.Name == name {
			return e.Chat
		}
	}
	return nil
}
