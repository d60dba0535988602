package engine

import (
	"slices"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/chat/delivery"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/roster"
)

// adminsToAsk returns the admins to whom an agent can put a question.
func adminsToAsk(v *roster.Venue, o event.Opened) []adapters.UserID {
	if o.External {
		return nil
	}
	return adminsPresent(v, o)
}

// adminsPresent returns the admins who can read an engagement's thread.
func adminsPresent(v *roster.Venue, o event.Opened) (admins []adapters.UserID) {
	switch {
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

// pingAdmins returns a question's post, which pings the admins. Those for whom it has no room are
// pinged in short posts below it. The sandbox has no pings.
func pingAdmins(question delivery.Post, admins []adapters.UserID) []delivery.Post {
	if len(admins) == 0 || question.Platform == string(config.Sandbox) {
		return []delivery.Post{question}
	}
	var posts []delivery.Post
	for some := range slices.Chunk(admins, 1+adapters.MaxAlsoPing) {
		post, admin := question, some[0]
		post.Ping, post.AlsoPing, post.MayPingRole = admin, some[1:], true
		if len(posts) > 0 {
			post.File = delivery.File{}
			post.Cause, post.Text, post.EndAt, post.OutsideHistory = post.Cause+"/"+string(admin), "You can answer the question above too.", 0, true
			post.Buttons, post.Decision = nil, ""
		}
		posts = append(posts, post)
	}
	return posts
}
