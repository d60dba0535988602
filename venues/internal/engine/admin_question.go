package engine

import (
	"slices"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/chat/delivery"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/roster"
)

// adminsToAsk returns the admins who can read an engagement's thread, and so answer a question in it.
func adminsToAsk(v *roster.Venue, o event.Opened) (admins []adapters.UserID) {
	switch {
	case o.External:
	case o.Private && v.IsAdmin(o.Principal):
		admins = append(admins, o.Principal.ID)
	case !o.Private:
		for _, id := range v.Access.Admins {
			if admin := adapters.UserID(id); !v.Denies(event.Person{ID: admin}) && !slices.Contains(admins, admin) {
				admins = append(admins, admin)
			}
		}
	}
	return admins
}

// pingAdmins returns a question's post, which pings the first admin, and a short one for each of
// the others, since a post has one ping. The sandbox has none.
func pingAdmins(question delivery.Post, admins []adapters.UserID) []delivery.Post {
	if len(admins) == 0 || question.Platform == string(config.Sandbox) {
		return []delivery.Post{question}
	}
	var posts []delivery.Post
	for i, admin := range admins {
		post := question
		post.Ping, post.MayPingRole = admin, true
		if i > 0 {
			post.Cause, post.Text, post.EndAt, post.OutsideHistory = post.Cause+"/"+string(admin), "You can answer the question above too.", 0, true
		}
		posts = append(posts, post)
	}
	return posts
}
