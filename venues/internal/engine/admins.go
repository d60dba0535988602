package engine

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/chat/buttons"
	"github.com/greenroom/greenroom/venues/internal/chat/delivery"
	"github.com/greenroom/greenroom/venues/internal/chat/projection"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/roster"
	"github.com/greenroom/greenroom/venues/internal/store"
	"github.com/greenroom/greenroom/venues/internal/wording"
)

// adminNotice is something that a venue's admins must know.
type adminNotice struct {
	// cause is its key. A repeated one adds no post.
	cause string
	store.Content
	file delivery.File
	// inRoom, if set, replaces the Text in the venue's own shared chat.
	inRoom string
	// hint replaces the Text in another venue's chat, where anyone may read it.
	hint string
}

// adminPosts returns the posts that tell admins of a step: of a limit that is nearly reached, and of
// an approval in a direct chat, which they cannot see.
func (c *Change) adminPosts(st *step) (posts []delivery.Post) {
	s, v := st.after, c.settings.ByID[st.payer.Venue]
	if v == nil {
		return nil
	}
	name := wording.Plain(v.DisplayName())
	for _, limit := range st.nearlyReached {
		posts = append(posts, tellAdmins(c.settings.Roster, v, s.IsPrivate(), adminNotice{
			cause: fmt.Sprint(v.ID, "/", limit.Name, "/", limit.Period, "/", limit.Most), Content: store.Content{Text: limit.Warning(name)},
			inRoom: wording.WithoutSetting(limit.Warning(name)), hint: fmt.Sprintf("There is a warning about %s in the gateway's log.", name),
		})...)
	}
	// In a sandbox venue that is bound to one chat, admins speak in that chat, and see its posts.
	unseen := s.IsPrivate() && (v.Conversation.Platform != config.Sandbox || v.Location.Scene == config.AnyScene)
	if q := decided(st.before, s); q != nil && unseen && q.ForAdmins && !q.AsksAdmins() {
		notices := tellAdmins(c.settings.Roster, v, true, approvalNotice(s, q.QuestionOpened, name))
		posts = append(posts, buttonEdits(notices, func(delivery.Post) bool { return true })...)
	}
	for _, r := range st.events() {
		if put, ok := r.Event.(event.QuestionPut); ok && unseen && s.Asked(put.ID).ForAdmins && !s.Asked(put.ID).AsksAdmins() {
			posts = append(posts, tellAdmins(c.settings.Roster, v, true, approvalNotice(s, s.Asked(put.ID), name))...)
		}
	}
	return posts
}

func approvalNotice(s *engagement.State, q event.QuestionOpened, venue string) adminNotice {
	how := fmt.Sprintf("`!approve %s` or `!deny %[1]s`.", q.ID)
	post := projection.Approval(s, q, ", in a direct chat of "+venue)
	offered, decision := buttons.ForQuestion(s, q.ID)
	return adminNotice{
		cause:   fmt.Sprint(s.ID, "/", q.ID),
		Content: store.Content{Engagement: s.ID, Question: q.ID, Text: post.Text, Buttons: offered, Decision: decision}, file: delivery.File(post.File),
		hint: fmt.Sprintf("**Approval needed** in a direct chat of %s. Read it on the console's page `/workrooms/%s`, and decide there or with %s",
			venue, s.ID.Short(), how),
	}
}

// tellAdmins returns a direct message for each of a venue's admins. One that cannot get it, such as
// a role, is pinged in a shared chat. A shared chat in the sandbox gets one post for all.
func tellAdmins(r *roster.Roster, v *roster.Venue, private bool, n adminNotice) (posts []delivery.Post) {
	sandbox := v.Conversation.Platform == config.Sandbox
	if sandbox && !private && len(v.Access.Admins) > 0 {
		return []delivery.Post{n.shared(v)}
	}
	for _, admin := range slices.Compact(slices.Sorted(slices.Values(v.Access.Admins))) {
		person := event.Person{ID: adapters.UserID(admin)}
		if v.Denies(person) {
			continue
		}
		post := n.in(v)
		post.Cause, post.To, post.Location = n.cause+"/"+admin, person.ID, adapters.Location{Platform: v.Location.Platform}
		if sandbox {
			post.Scene = roster.SandboxDirectChat(v.ID, admin)
		} else {
			endpoint, _ := r.Endpoint(config.EndpointName(post.Endpoint))
			post.Bot, post.Fallback = string(endpoint.Bot()), n.fallback(r, v, private, person)
		}
		posts = append(posts, post)
	}
	return posts
}

// fallback returns the notice for the venue's own chat or, if that is private, its hint for the
// admin's first other venue that is not. It returns nil if there is none.
func (n adminNotice) fallback(r *roster.Roster, v *roster.Venue, private bool, admin event.Person) *delivery.Post {
	if !private {
		return new(n.shared(v))
	}
	n.Text, n.Buttons = n.hint, nil // Nobody approves what they have not read.
	n.file = delivery.File{}
	for _, other := range r.AdministeredBy(admin, v.Location.Platform) {
		if other != v && other.Conversation.SceneType != config.Private {
			return new(n.in(other))
		}
	}
	return nil
}

// shared returns the notice as everyone in the venue may read it.
func (n adminNotice) shared(v *roster.Venue) delivery.Post {
	n.Text = cmp.Or(n.inRoom, n.Text)
	return n.in(v)
}

// in returns the notice as a post of a venue's entry, in the venue's own conversation.
func (n adminNotice) in(v *roster.Venue) delivery.Post {
	n.Agent, n.Endpoint, n.OutsideHistory = v.Entry, v.Endpoints[v.Entry], true
	return delivery.Post{
		Cause: n.cause, Edit: true, Content: n.Content, File: n.file, EndAt: strings.LastIndex(n.Text, "\n") + 1,
		Route: delivery.Route{Venue: string(v.ID), Location: v.Location, Entry: v.Entry, EntryEndpoint: n.Endpoint},
	}
}
