package history

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/store"
)

const (
	earlierLeftOut = "Earlier messages are left out. read_chat has them."
	earlierMissing = "Earlier messages could not be fetched."
	messageMissing = "It could not be fetched."
	fileMissing    = "An attached file could not be downloaded."
)

// Request is a message that a member is about to get.
type Request struct {
	Spot
	ID, ReplyTo adapters.MessageID
	// Title is that of its thread, if it has one.
	Title string
	// OpensThread is set if it will be answered in a new thread.
	OpensThread bool
	// Fresh leaves out all but the message that it replies to.
	Fresh  bool
	Sender adapters.UserID
	// ForOthers reports whether an earlier message was for other people. Its files are then left out.
	ForOthers func(context.Context, *store.Message) (bool, error)
}

// Context is what comes with a request.
type Context struct {
	// History is the recent messages, oldest first.
	History []event.HistoryLine
	// Refs are the thread's root, the message replied to, and their files or those just sent.
	Refs []event.HistoryLine
	// Unreadable are those of the files that no model can read, and that nobody has been told of.
	Unreadable []Unreadable
	// Missing is what the platform has yet to be asked for. Pass it to Fetch, and read again.
	Missing []Need
}

// reading builds one Context.
type reading struct {
	*History
	Request
	out        Context
	fileTokens int64
}

// Read returns the context of a request from what is stored. It calls no platform.
func (h *History) Read(ctx context.Context, req Request) (Context, error) {
	if req.Venue.HistoryTokens == 0 {
		return Context{}, nil
	}
	r := &reading{History: h, Request: req, fileTokens: fileTokens}
	err := r.read(ctx)
	return r.out, err
}

func (r *reading) read(ctx context.Context) error {
	var root, replied *store.Message
	var err error
	rootID := adapters.MessageID(r.Location.Thread)
	if r.ReplyTo != "" {
		if replied, err = r.refer(ctx, r.ReplyTo, event.RepliedTo); err != nil {
			return err
		}
	}
	if r.Fresh {
		return nil
	}
	if root = replied; rootID != r.ReplyTo || rootID == "" {
		root = nil
		if rootID != "" && rootID != r.ID {
			if root, err = r.refer(ctx, rootID, event.Root); err != nil {
				return err
			}
		}
	}

	recent, err := r.tail(ctx, r.Spot)
	if err != nil {
		return err
	}
	recent = slices.DeleteFunc(recent, func(m *store.Message) bool { return m.ID == r.ID || r.isRoot(m) })
	var part event.Part
	if r.OpensThread {
		part = event.InChannel
	}
	r.out.History = fit(r.Venue, recent, int64(r.Venue.HistoryTokens), part)
	if len(recent) > 0 && (len(r.out.History) == 0 || r.out.History[0].Message != recent[len(recent)-1].Seq) {
		r.out.History = slices.Insert(r.out.History, 0, note(earlierLeftOut, part))
	}
	// A thread that we started has the request's words for its title.
	if r.Title != "" && (root == nil || !root.Deleted && !withholds(r.Venue, &root.Content) && len(root.Engagements) == 0) {
		r.out.History = slices.Insert(r.out.History, 0, event.HistoryLine{Text: r.Roster().Mask.Text(r.Title)})
	}
	if replied == nil {
		if err := r.addRecentFiles(ctx, recent); err != nil {
			return err
		}
	}

	if root != nil && root.Fetched.IsZero() && !root.Deleted { // We have listened since the thread began.
		return r.addChannel(ctx, root)
	}
	if rootID == r.ID || r.After != 0 || r.fetcher(r.Bot) == nil {
		return nil
	}
	done, err := r.hasFetched(ctx, r.Location)
	if err == nil && !done && !r.want(Need{Spot: r.Spot, kind: earlier, id: r.ID}) {
		r.out.History = slices.Insert(r.out.History, 0, note(earlierMissing, part))
	}
	return err
}

func note(text string, part event.Part) event.HistoryLine {
	return event.HistoryLine{Text: text, Note: true, Part: part}
}

// want adds a need, unless it cannot be met now.
func (r *reading) want(n Need) (possible bool) {
	if possible = r.mayFetch(n); possible {
		r.out.Missing = append(r.out.Missing, n)
	}
	return possible
}

// refer adds one message and its files to the Refs. It returns nil if that is not to be had.
func (r *reading) refer(ctx context.Context, id adapters.MessageID, part event.Part) (*store.Message, error) {
	m, err := r.Store.Message(ctx, r.Location, id)
	switch missing := errors.Is(err, store.ErrNotFound); {
	case err != nil && !missing:
		return nil, err
	case missing && r.want(Need{Spot: r.Spot, kind: oneMessage, id: id}):
		return nil, nil
	case missing && part == event.Root && r.fetcher(r.Bot) == nil: // In the sandbox, a thread may have any name.
		return nil, nil
	case missing || !r.reaches(&m):
		r.out.Refs = append(r.out.Refs, note(messageMissing, part))
		return nil, nil
	case part == event.Root && r.After != 0 && !r.shows(&m):
		return nil, nil
	}
	whole, err := r.wholePost(ctx, m)
	if err != nil {
		return nil, err
	}
	tokens := min(tokensOf(r.Venue, &whole), max(int64(r.Venue.HistoryTokens), 10*minCutTokens))
	r.out.Refs = append(r.out.Refs, event.HistoryLine{Message: whole.Seq, Tokens: tokens, Part: part})
	return &m, r.addFiles(ctx, &m, part)
}

// wholePost returns the message that has the text of m. Of a post in several messages, that is the first.
func (h *History) wholePost(ctx context.Context, m store.Message) (store.Message, error) {
	if m.Agent == "" || m.Text != "" {
		return m, nil
	}
	key, err := h.Store.PostKey(ctx, m.Seq)
	if err != nil {
		return m, err
	}
	parts, err := h.Store.PostMessages(ctx, key)
	return append(parts, m)[0], err
}

// addChannel gives what the thread's own messages leave of the budget to those of the channel before its root.
func (r *reading) addChannel(ctx context.Context, root *store.Message) error {
	left := int64(r.Venue.HistoryTokens) - engagement.LineTokens(r.out.History...)
	channel := r.Spot
	channel.Location = r.Location.TopLevel()
	messages, _, err := r.scan(ctx, channel, r.After, root.Seq, left, func(*store.Message) bool { return true })
	since := time.Now().Add(-r.Roster().Retention)
	messages = slices.DeleteFunc(messages, func(m *store.Message) bool { return !r.shows(m) || m.At.Before(since) })
	r.out.History = append(fit(r.Venue, newestFirst(messages), left, event.InChannel), r.out.History...)
	return err
}
