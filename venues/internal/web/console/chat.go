package console

import (
	"context"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/intake/chatcmd"
	"github.com/greenroom/greenroom/venues/internal/store"
)

type chatPage struct {
	Room    room
	Rooms   []*config.Venue
	Threads []thread
	History scrollback
	Signs   signs
}

func (c *Console) chat(r *http.Request) (view, error) {
	ctx, cfg := r.Context(), c.Router.Settings()
	page := chatPage{Rooms: sandboxes(cfg)}
	if len(page.Rooms) == 0 {
		return view{template: "no-sandbox", Title: "Chat", Section: "chat"}, nil
	}
	var err error
	if page.Room, err = roomOf(cfg, r); err != nil {
		return view{}, err
	}
	venue := string(page.Room.ID)
	// The page ends exactly where its stream begins.
	last, err := c.Store.LastSeq(ctx, venue)
	if err != nil {
		return view{}, err
	}
	if page.History, err = c.scrollback(ctx, page.Room, last+1); err != nil {
		return view{}, err
	}
	page.Threads, err = c.threads(ctx, page.Room)
	page.Signs = page.Room.signs(c.Router.OpenIn(venue))
	return view{template: "chat", Title: "#" + page.Room.DisplayName(), Section: "chat", Stream: page.Room.at("/console/live/chat", "after", last), Body: page}, err
}

// People suggests whom to speak as: those who have spoken, and those whom the venue names.
func (p chatPage) People() []string {
	people := slices.Concat([]string{defaultPerson}, p.Room.Access.Admins, p.Room.Access.Allow)
	for _, post := range p.History.Posts {
		if post.From != nil {
			people = append(people, string(post.From.ID))
		}
	}
	slices.Sort(people)
	return slices.Compact(people)
}

// command is a chat command, as the composer offers it.
type command struct{ Word, Argument, Does string }

// Commands are in the order of !help.
func (chatPage) Commands() (all []command) {
	for _, entry := range chatcmd.Manual {
		all = append(all, command{"!" + string(entry.Name), entry.Argument, entry.Does})
	}
	return all
}

// roomAt reads a request for a room's messages on one side of a bound.
func (c *Console) roomAt(r *http.Request, bound string) (room, int64, error) {
	seq, err := strconv.ParseInt(r.URL.Query().Get(bound), 10, 64)
	if err != nil {
		return room{}, 0, refusal{http.StatusBadRequest, "No such page", bound + " must be a whole number"}
	}
	room, err := roomOf(c.Router.Settings(), r)
	return room, seq, err
}

func (c *Console) older(r *http.Request) (view, error) {
	room, before, err := c.roomAt(r, "before")
	if err != nil {
		return view{}, err
	}
	page, err := c.scrollback(r.Context(), room, before)
	return view{template: "older", Body: page}, err
}

// chatNews is what has changed in a room.
type chatNews struct {
	Posts []post
	// Roots have had replies. Threads is nil unless any thread has.
	Roots   []post
	Threads []thread
	Signs   signs
}

func (c *Console) chatFeed(r *http.Request) (feed, error) {
	room, cursor, err := c.roomAt(r, "after")
	if err != nil {
		return nil, err
	}
	venue := string(room.ID)
	return func(ctx context.Context) (update, error) {
		u := update{posted: c.Router.Posted.Changed(venue), stepped: c.Router.Stepped.Changed(venue)}
		// The signs are read first, so that none ends before the post that it promised is there.
		signs := room.signs(c.Router.OpenIn(venue))
		messages, err := c.Store.Transcript(ctx, venue, cursor, postsPerPage)
		if err != nil {
			return u, err
		}
		news, err := c.news(ctx, room, messages)
		if err != nil {
			return u, err
		}
		if len(messages) > 0 {
			cursor = messages[len(messages)-1].Seq
		}
		if len(messages) == postsPerPage {
			u.due = time.After(0)
		}
		news.Signs, u.cursor = signs, cursor
		u.html, err = render("chat-news", news)
		return u, err
	}, nil
}

func (c *Console) news(ctx context.Context, r room, messages []store.Message) (news chatNews, err error) {
	var (
		shown []store.Rooted
		grown []adapters.ThreadID
	)
	for _, m := range messages {
		if r.shows(m) {
			shown = append(shown, store.Rooted{Message: m})
		}
		if m.Location.Scene == r.top.Scene && m.Location != r.top && !slices.Contains(grown, m.Location.Thread) {
			grown = append(grown, m.Location.Thread)
		}
	}
	if news.Posts, err = c.posts(ctx, r, shown); err != nil || len(grown) == 0 {
		return news, err
	}
	for _, thread := range grown {
		root, found, err := c.root(ctx, r.below(thread))
		if err != nil {
			return news, err
		}
		if found && r.branches() {
			news.Roots = append(news.Roots, r.post(root))
		}
	}
	news.Threads, err = c.threads(ctx, r)
	return news, err
}
