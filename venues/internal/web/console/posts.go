package console

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/store"
)

const postsPerPage, threadsListed = 50, 8

// post is a message on the page.
type post struct {
	store.Rooted
	By avatar
	// Quoted is the message that it replies to, if that is still kept.
	Quoted *post
	// QuotedPage is the page that has Quoted, if that is not this one.
	QuotedPage string
	// ThreadLink is empty if it can have no thread.
	ThreadLink string
	// Rating is what the current person gave its engagement.
	Rating store.Rating
}

// EngagementIDs lists the engagements that the post came from, or went to.
func (p post) EngagementIDs() []event.EngagementID {
	if p.Engagement != "" {
		return []event.EngagementID{p.Engagement}
	}
	return p.Engagements
}

// Words returns the text, or says why there is none.
func (p post) Words() string {
	switch {
	case p.Deleted:
		return "This message was deleted."
	case p.Withheld:
		return "Not stored: this person may not use this venue."
	default:
		return p.Text
	}
}

// Summary is the start of its words, as one line.
func (p post) Summary() string {
	if p.From != nil {
		return title(p.Words())
	}
	return summary(p.Words())
}

func (r room) post(m store.Rooted) post {
	p := post{Rooted: m}
	if m.From != nil {
		p.By = personAvatar(*m.From)
	} else {
		p.By = r.Avatar(m.Agent)
	}
	if r.allowsThreads() {
		p.ThreadLink = r.Link(adapters.ThreadID(m.ID))
	}
	return p
}

func (c *Console) posts(ctx context.Context, r room, messages []store.Rooted) ([]post, error) {
	var ids []event.EngagementID
	for _, m := range messages {
		if m.Engagement != "" && !slices.Contains(ids, m.Engagement) {
			ids = append(ids, m.Engagement)
		}
	}
	ratings, err := c.Store.Ratings(ctx, ids...)
	if err != nil {
		return nil, err
	}
	posts := make([]post, len(messages))
	for i, m := range messages {
		posts[i] = r.post(m)
		if posts[i].Rating = ratings[m.Engagement][adapters.UserID(r.Person)]; m.ReplyTo == "" {
			continue
		}
		switch quoted, err := c.Store.Message(ctx, r.location, m.ReplyTo); {
		case err == nil:
			posts[i].Quoted = new(r.post(store.Rooted{Message: quoted}))
			if !r.shows(quoted) && adapters.ThreadID(quoted.ID) != r.Thread() {
				posts[i].QuotedPage = r.Link(quoted.Location.Thread)
			}
		case !errors.Is(err, store.ErrNotFound):
			return nil, err
		}
	}
	return posts, nil
}

// scrollback is a page of posts, oldest first.
type scrollback struct {
	Posts []post
	// Older is the address of the page before, if there is one.
	Older string
}

func (c *Console) scrollback(ctx context.Context, r room, before int64) (page scrollback, err error) {
	scroll := store.Scroll{Location: r.location, Before: before, Limit: postsPerPage + 1}
	if r.opensThreads() {
		scroll.RootsOf = string(r.ID)
	}
	messages, err := c.Store.Scrollback(ctx, scroll)
	if err != nil {
		return page, err
	}
	if len(messages) > postsPerPage {
		messages = messages[:postsPerPage]
		page.Older = r.at("/console/older", "before", messages[postsPerPage-1].Seq)
	} else if r.Thread() != "" {
		// A thread begins with its root message.
		root, found, err := c.root(ctx, r.location)
		if err != nil {
			return page, err
		}
		if found && root.Location != r.location {
			messages = append(messages, root)
		}
	}
	slices.Reverse(messages)
	page.Posts, err = c.posts(ctx, r, messages)
	return page, err
}

// root finds nothing for a thread that a script named, or whose first message retention has deleted.
func (c *Console) root(ctx context.Context, thread adapters.Location) (root store.Rooted, found bool, err error) {
	if root, err = c.Store.Root(ctx, thread); errors.Is(err, store.ErrNotFound) {
		return root, false, nil
	}
	return root, err == nil, err
}

// thread is a line in the list of threads.
type thread struct {
	Title, Link string
	Current     bool
}

func (c *Console) threads(ctx context.Context, r room) ([]thread, error) {
	ids, err := c.Store.LivelyThreads(ctx, string(r.ID), r.top, threadsListed)
	if err != nil {
		return nil, err
	}
	threads := make([]thread, len(ids))
	for i, id := range ids {
		root, _, err := c.root(ctx, r.threadLocation(id))
		if err != nil {
			return nil, err
		}
		threads[i] = thread{Title: cmp.Or(post{Rooted: root}.Summary(), string(id)), Link: r.Link(id), Current: id == r.Thread()}
	}
	return threads, nil
}
