package engine

import (
	"fmt"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/chat/delivery"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/intake/address"
	"github.com/greenroom/greenroom/venues/internal/store"
)

// Acknowledge returns the lead's post, if one is due, that says when a member will read a correction.
// s is the state before that correction. addressed is set if the person named the member, or replied to it.
func Acknowledge(s *engagement.State, reader agents.Name, addressed bool, cause string) []delivery.Post {
	if reader == s.Lead {
		reader = "I"
	}
	var text string
	switch q := s.Asking(); {
	case q != nil && q.AsksAdmins():
		text = fmt.Sprintf("%s will read that once an admin has answered.", reader)
	case q != nil && q.Kind == event.Approval:
		text = fmt.Sprintf("%s will read that once the approval is decided: `!approve %s` or `!deny %[2]s`.", reader, q.ID)
	case q != nil:
		text = fmt.Sprintf("%s will read that once the question is answered.", reader)
	case len(s.Unread(s.Lead)) == 0 && (s.Acted || s.Private || address.Rule(s.Rule).Explicit() || addressed): // One for a burst of lines.
		text = fmt.Sprintf("Got it. %s will read that before going on.", reader)
	default:
		return nil
	}
	return []delivery.Post{{
		Cause: string(s.ID) + "/acknowledges/" + cause, Route: routeOf(s),
		Content: store.Content{Text: text, Agent: s.Lead, Endpoint: s.Endpoints[s.Lead], OutsideHistory: true},
	}}
}
