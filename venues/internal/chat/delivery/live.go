package delivery

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/venues/internal/chat/pacing"
	"github.com/greenroom/greenroom/venues/internal/store"
)

// statusQueue ends the name of the queue for a thread's status messages, so that no answer waits behind one.
const statusQueue = "/status"

// statusRetry is how long a status message's stored edit waits when the rate limit has no room to spare.
const statusRetry = 500 * time.Millisecond

// Freshness is what Refresh left a live post as.
type Freshness int

// The results of Refresh.
const (
	// Fresh posts show the text.
	Fresh Freshness = iota
	// Stale posts may be refreshed again soon.
	Stale
	// MustStore posts need another message. The caller stores the post, and the outbox makes it.
	MustStore
)

// Refresh makes at most one edit of a Live post, which is not stored. It gives way to all that is.
// An error is the platform's or the database's.
func (o *Outbox) Refresh(ctx context.Context, post Post) (Freshness, error) {
	a := &attempt{Outbox: o, payload: payload{Post: post}}
	endpoint, _ := o.endpoint(post.Platform, post.Endpoint)
	chat, key := endpoint.Chat, post.key()
	editor, canEdit := chat.(adapters.Editor)
	if !canEdit {
		return Fresh, nil
	}
	defer o.editing.Lock(key)()
	if o.worker.Busy(post.queue()) {
		return Stale, nil
	}
	existing, err := o.Store.PostMessages(ctx, key)
	if err != nil {
		return Stale, err
	}
	parts := withButtons(a.split(chat, []string{post.Text}), post.Buttons)
	if slices.ContainsFunc(existing, func(m store.Message) bool { return m.Deleted }) || slices.ContainsFunc(parts, func(p part) bool { return p.FullText }) {
		return Fresh, nil // The rest comes with the final text.
	}
	if len(parts) != len(existing) || slices.ContainsFunc(existing, func(m store.Message) bool { return !m.Live }) {
		if sender := a.senderAs(post.Endpoint); post.Status && o.pacer.AllowStatus(sender) || !post.Status && o.pacer.AllowPreview(sender, key) {
			return MustStore, nil
		}
		return Stale, nil
	}
	for i, m := range existing {
		if o.shows(key, m.ID, parts[i]) {
			continue
		}
		_, out, err := a.outgoing(parts[i], m.SentBy())
		if err != nil || !o.pacer.Allow(a.senderAs(m.SentBy()), adapters.Edits, true) {
			return Stale, err
		}
		o.shown.Remove(shownKey{key, m.ID})
		if err = o.Store.Held(ctx); err == nil {
			err = editor.Edit(ctx, adapters.Receipt{ID: m.ID, Location: m.Location}, out)
		}
		if limit, ok := errors.AsType[*adapters.RateLimitError](err); ok {
			o.pacer.Pause(a.senderAs(m.SentBy()), limit.RetryAfter)
			return Stale, nil
		} else if err != nil {
			return Stale, err
		}
		o.shown.Add(shownKey{key, m.ID}, parts[i])
		if i < len(existing)-1 {
			return Stale, nil
		}
	}
	return Fresh, nil
}

// Abandon frees what Refresh has reserved for a post that is not stored after all.
func (o *Outbox) Abandon(post Post) { o.pacer.Release(post.key()) }

// shownKey names one message of a live post.
type shownKey struct {
	post    string
	message adapters.MessageID
}

// shows reports whether a message is known to read as the part.
func (o *Outbox) shows(key string, id adapters.MessageID, p part) bool {
	shown, known := o.shown.Get(shownKey{key, id})
	return known && shown.Text == p.Text && slices.Equal(shown.Buttons, p.Buttons)
}

// noteShown remembers what a message of a live post now reads.
func (a *attempt) noteShown(id adapters.MessageID, p part) {
	if a.Live {
		a.shown.Add(shownKey{a.Item.Key, id}, p)
	}
}

// sendLive is sendPart for a live post, which is dropped rather than delay another. Refresh then asks for it again.
func (a *attempt) sendLive(ctx context.Context) error {
	const lookAhead = 16
	queue, err := a.Store.NextItems(ctx, store.Chat, a.Item.Queue, lookAhead)
	if err != nil {
		return err
	}
	a.outdated = slices.ContainsFunc(queue, func(later store.OutboxItem) bool { return later.Key == a.Item.Key && later.Seq > a.Item.Seq })
	if a.outdated && a.Item.State == store.Waiting {
		return a.Done(ctx, nil)
	}
	err = a.sendPart(ctx)
	inDoubt := a.Item.State == store.Sending && (len(a.Parts) == 0 || a.Parts[0].Replaces == "") // A new message must be looked for.
	if err != nil && !inDoubt || adapters.IsPermanent(err) {
		a.Logger.Debug("a live post is dropped", "engagement", a.Engagement, "error", err)
		return a.Done(ctx, nil)
	}
	return err
}

// call makes the request for a part, and counts it against the bot's rate limits.
func (a *attempt) call(ctx context.Context, by string, kind adapters.RequestKind, atomic bool, request func() error) error {
	switch sender := a.senderAs(by); {
	case a.Live && kind == adapters.Posts: // Refresh has counted it.
	case !a.Live && !a.Status:
		a.pacer.Count(sender, kind)
	case !a.pacer.Allow(sender, kind, false):
		return errNoRoom
	}
	return a.Call(ctx, atomic, request)
}

// errNoRoom delays a request that the platform would have taken, to leave room for answers.
var errNoRoom = &adapters.RateLimitError{RetryAfter: statusRetry}

func (a *attempt) senderAs(name string) pacing.Sender {
	endpoint, _ := a.endpoint(a.Platform, name)
	return pacing.Sender{Bot: string(endpoint.Bot()), Location: a.Location, Persona: endpoint.Persona.Name != ""}
}
