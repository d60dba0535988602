package console

import (
	"context"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/intake/chatcmd"
	"github.com/greenroom/greenroom/venues/internal/roster"
	"github.com/greenroom/greenroom/venues/internal/store"
)

type chatPage struct {
	Room     room
	Rooms    []*config.Venue
	Threads  []thread
	History  scrollback
	Live     []livePost
	Activity activity
	// Notice is the last day's latest notice to an admin who has no chat of their own here.
	Notice string
}

func (c *Console) chat(r *http.Request) (view, error) {
	ctx, all := r.Context(), c.Engine.Roster()
	page := chatPage{Rooms: sandboxes(all.Config)}
	if len(page.Rooms) == 0 {
		return view{template: "no-sandbox", Title: "Chat", Section: "chat"}, nil
	}
	var err error
	if page.Room, err = roomOf(all, r); err != nil {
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
	if thread := page.Room.Thread(); thread != "" && len(page.History.Posts) == 0 {
		return view{}, pageError{http.StatusNotFound, "No such thread", fmt.Sprintf("%s has no thread %.64q; retention may have deleted it", page.Room.DisplayName(), thread)}
	}
	if page.Notice, err = c.notice(ctx, page.Room); err != nil {
		return view{}, err
	}
	page.Threads, err = c.threads(ctx, page.Room)
	page.Activity, page.Live = page.Room.activity(c.Engine.OpenIn(venue)), c.livePosts(page.Room)
	return view{template: "chat", Title: "#" + page.Room.DisplayName(), Section: "chat", Stream: page.Room.at("/console/live/chat", "after", last), Body: page}, err
}

func (c *Console) notice(ctx context.Context, r room) (string, error) {
	if r.IsDirect() || !r.isAdmin() {
		return "", nil
	}
	own := adapters.Location{Platform: r.top.Platform, Scene: roster.SandboxDirectChat(r.ID, r.Person)}
	latest, err := c.Store.Recent(ctx, own, 0, math.MaxInt64, 1)
	if len(latest) == 0 || time.Since(latest[0].At) > 24*time.Hour {
		return "", err
	}
	return latest[0].Text, err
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
	for _, entry := range chatcmd.All {
		all = append(all, command{"!" + string(entry.Name), entry.Argument, entry.Does})
	}
	return all
}

// roomAt reads a request for a room's messages before or after a cursor.
func (c *Console) roomAt(r *http.Request, bound string) (room, int64, error) {
	seq, err := strconv.ParseInt(r.URL.Query().Get(bound), 10, 64)
	if err != nil {
		return room{}, 0, pageError{http.StatusBadRequest, "No such page", bound + " must be a whole number"}
	}
	room, err := roomOf(c.Engine.Roster(), r)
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

// chatUpdate holds the changed parts of a chat page.
type chatUpdate struct {
	Posts []post
	// Changed have been edited or deleted.
	Changed []post
	// Roots have had replies. Threads is nil unless any thread has.
	Roots    []post
	Threads  []thread
	Live     []livePost
	Activity activity
}

func (c *Console) chatFeed(r *http.Request) (feed, error) {
	room, cursor, err := c.roomAt(r, "after")
	if err != nil {
		return nil, err
	}
	venue, version := string(room.ID), 0
	return func(ctx context.Context) (update, error) {
		u := update{posted: c.Posted.Changed(venue), stepped: c.Engine.Stepped.Changed(venue), live: c.Live.Changed.Changed(venue)}
		// The activity is read first, so that no typing indicator ends before its post is shown.
		activity, live := room.activity(c.Engine.OpenIn(venue)), c.livePosts(room)
		messages, err := c.Store.Transcript(ctx, venue, cursor, postsPerPage)
		if err != nil {
			return u, err
		}
		changes, err := c.changes(ctx, room, messages)
		if err != nil {
			return u, err
		}
		if changes.Changed, err = c.changedPosts(ctx, room, &version); err != nil {
			return u, err
		}
		if len(messages) > 0 {
			cursor = messages[len(messages)-1].Seq
		}
		if len(messages) == postsPerPage {
			u.due = time.After(0)
		} else if len(live) > 0 && len(activity.Typing) > 0 { // A status message shows the time so far.
			u.due = time.After(time.Second)
		}
		changes.Activity, changes.Live, u.cursor = activity, live, cursor
		u.html, err = render("chat-update", changes)
		return u, err
	}, nil
}

// changedPosts returns the room's messages that have changed since a version of the store, and moves that on.
func (c *Console) changedPosts(ctx context.Context, r room, version *int) (changed []post, _ error) {
	var seqs []int64
	seqs, *version = c.Store.ChangedSince(*version)
	messages, err := c.Store.Messages(ctx, seqs)
	for _, m := range messages {
		if m != nil && m.Venue == string(r.ID) && m.Location.Scene == r.top.Scene {
			changed = append(changed, r.post(store.Rooted{Message: *m}))
		}
	}
	return changed, err
}

func (c *Console) changes(ctx context.Context, r room, messages []store.Message) (changes chatUpdate, err error) {
	var (
		shown   []store.Rooted
		replied []adapters.ThreadID
	)
	for _, m := range messages {
		if r.shows(m) {
			shown = append(shown, store.Rooted{Message: m})
		}
		if m.Location.Scene == r.top.Scene && m.Location != r.top && !slices.Contains(replied, m.Location.Thread) {
			replied = append(replied, m.Location.Thread)
		}
	}
	if changes.Posts, err = c.posts(ctx, r, shown); err != nil || len(replied) == 0 {
		return changes, err
	}
	for _, thread := range replied {
		root, found, err := c.root(ctx, r.threadLocation(thread))
		if err != nil {
			return changes, err
		}
		if found && r.allowsThreads() {
			changes.Roots = append(changes.Roots, r.post(root))
		}
	}
	changes.Threads, err = c.threads(ctx, r)
	return changes, err
}
