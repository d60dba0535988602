package engine

import (
	"github.com/greenroom/greenroom/venues/internal/chat/delivery"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/roster"
	"github.com/greenroom/greenroom/venues/internal/store"
)

// NoticeIn returns a post of the gateway's own in an engagement's thread. cause is its key.
func NoticeIn(s *engagement.State, cause, text string) delivery.Post {
	return delivery.Post{
		Cause: cause, Route: routeOf(s),
		Content: store.Content{Text: text, Agent: s.Entry, Endpoint: s.Endpoints[s.Entry], Engagement: s.ID, OutsideHistory: true},
	}
}

// AdminNotices returns the posts that tell a venue's admins something. If it is about a direct chat,
// private is set, and a shared chat gets only the hint.
func AdminNotices(r *roster.Roster, v *roster.Venue, private bool, cause, text, hint string) []delivery.Post {
	return tellAdmins(r, v, private, adminNotice{cause: cause, Content: store.Content{Text: text}, hint: hint})
}
