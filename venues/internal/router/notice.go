package router

import (
	"fmt"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/venues/internal/chat/delivery"
	"github.com/greenroom/greenroom/venues/internal/store"
)

// notice is the nth thing that the gateway itself says about a message, through the entry's endpoint.
func (v *venue) notice(p adapters.Location, directBot, text string, about adapters.MessageID, n int) delivery.Post {
	return delivery.Post{
		Cause: fmt.Sprint(p, "/", about, "/", n),
		Route: delivery.Route{
			Venue: string(v.ID), Location: p, Bot: directBot,
			Entry: v.Entry, EntryEndpoint: v.endpoints[v.Entry],
		},
		Content: store.Content{Text: text, Agent: v.Entry, Endpoint: v.endpoints[v.Entry], OutsideHistory: true},
	}
}
