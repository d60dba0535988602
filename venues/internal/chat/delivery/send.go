package delivery

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/venues/internal/outbox"
	"github.com/greenroom/greenroom/venues/internal/store"
	"github.com/greenroom/greenroom/venues/internal/wording"
)

// findDelay is how long a platform gets to show a message whose response we never saw, before we look for it.
const findDelay = 2 * time.Second

// attempt is one attempt at the next part of a post.
type attempt struct {
	*Outbox
	*outbox.Attempt
	payload
	// outdated is set on a live post that a later item replaces.
	outdated bool
}

func (o *Outbox) send(ctx context.Context, next *outbox.Attempt) error {
	a := &attempt{Outbox: o, Attempt: next}
	if err := json.Unmarshal(a.Item.Data, &a.payload); err != nil {
		return &adapters.PermanentError{Cause: "the outbox item is unreadable: " + err.Error()}
	}
	if a.OldTitle != "" || a.AnyTitle {
		return a.rename(ctx)
	}
	if a.Live {
		return a.sendLive(ctx)
	}
	err := a.sendPart(ctx)
	if a.Edit && (len(a.Parts) == 0 || adapters.IsPermanent(err)) {
		a.pacer.Release(a.Item.Key)
	}
	if a.Fallback != nil && adapters.IsPermanent(err) {
		return a.postFallback(ctx, err)
	}
	return err
}

func (a *attempt) sendPart(ctx context.Context) error {
	if a.Scene == "" && !a.OnlyButtons {
		if err := a.openDirectChat(ctx); err != nil {
			return err
		}
	}
	if len(a.Parts) == 0 {
		if err := a.render(ctx); err != nil {
			return err
		}
		if len(a.Parts) == 0 {
			return a.Done(ctx, nil)
		}
		a.encode()
	}
	p, deliver := a.Parts[0], a.post
	if p.Replaces != "" {
		deliver = a.edit
	}
	err := deliver(ctx, p)
	if limit, ok := errors.AsType[*adapters.RateLimitError](err); ok && limit != errNoRoom {
		wait := limit.RetryAfter
		if p.Replaces == "" && !a.Live {
			wait = a.nextSlot(a.sceneEndpoint(), wait)
		}
		a.pacer.Pause(a.senderAs(a.Endpoint), wait)
		return &adapters.RateLimitError{RetryAfter: wait}
	}
	if !adapters.IsPermanent(err) || a.Live {
		return err
	}
	if p.Replaces != "" || a.Refusal != "" || a.Bot != "" || a.Endpoint == a.EntryEndpoint {
		a.Refusal = "" // A retry starts with the member's own endpoint, which may be the one that was fixed.
		a.encode()
		return err
	}
	a.Logger.Warn("an endpoint cannot post, so the entry's posts for it", "endpoint", a.Endpoint, "queue", a.Item.Queue, "engagement", a.Engagement, "error", err)
	a.Refusal, a.Item.LastError, a.Item.State = err.Error(), err.Error(), store.Waiting
	a.encode()
	return a.Save(ctx, nil)
}

// post sends a part as a new message, unless an earlier attempt turns out to have.
func (a *attempt) post(ctx context.Context, p part) error {
	sender := a.Endpoint
	if own, _ := a.endpoint(a.Platform, sender); a.Bot != "" && string(own.Bot()) != a.Bot {
		sender = a.Bot
	} else if a.Refusal != "" {
		sender = a.EntryEndpoint
	}
	chat, out, err := a.outgoing(p, sender)
	if err != nil {
		return err
	}
	if a.MayPingRole && p.First {
		if out.PingsRole, err = isRole(ctx, chat, a.Ping); err != nil {
			return err
		}
		for _, id := range a.AlsoPing {
			role, err := isRole(ctx, chat, id)
			if err != nil {
				return err
			}
			out.AlsoPing = append(out.AlsoPing, adapters.Pinged{ID: id, IsRole: role})
		}
	}
	if p.First && a.File.Name != "" {
		out.Uploads = append(out.Uploads, adapters.Upload{Name: a.File.Name, MediaType: fileMediaType, Data: []byte(a.File.Text)})
	}
	for _, f := range p.Files {
		data, err := a.Store.Blob(ctx, f.Blob)
		if errors.Is(err, store.ErrNotFound) {
			return &adapters.PermanentError{Cause: err.Error()}
		} else if err != nil {
			return err
		}
		out.Uploads = append(out.Uploads, adapters.Upload{Name: f.Name, MediaType: f.MediaType, Data: data})
	}
	if p.FullText {
		out.Uploads = append(out.Uploads, adapters.Upload{Name: fullTextName, MediaType: "text/markdown", Data: []byte(a.Text)})
	}
	var receipt adapters.Receipt
	// If the platform cannot look, or the bot may not, a repeat is better than a loss.
	if finder, ok := chat.(adapters.Finder); ok && a.Item.State == store.Sending {
		if a.Failures() == 0 && a.PostponeOnce(findDelay) {
			return nil
		}
		if receipt, err = a.find(ctx, finder, out); err != nil && !adapters.IsPermanent(err) {
			return err
		}
	}
	if receipt.ID == "" {
		if a.Item.State = store.Waiting; a.outdated {
			return a.Done(ctx, nil)
		}
		if err := a.call(ctx, sender, adapters.Posts, len(out.Uploads) == 0, func() (err error) { // Files may take several requests.
			receipt, err = chat.Send(ctx, out)
			return err
		}); err != nil {
			return err
		}
	}
	a.noteShown(receipt.ID, p)
	return a.confirm(ctx, store.Message{
		Location: receipt.Location.On(a.Platform), ID: receipt.ID, Venue: a.Venue, At: time.Now(), Content: a.contentOf(p, sender),
	})
}

// outgoing returns an endpoint's connection, and the part as that endpoint posts it, without its files.
func (a *attempt) outgoing(p part, sender string) (adapters.Chat, adapters.Part, error) {
	endpoint, known := a.endpoint(a.Platform, sender)
	out := adapters.Part{Key: p.Key, Location: a.Location, ThreadTitle: a.ThreadTitle, Text: p.Text, Buttons: p.Buttons, Persona: adapters.Persona(endpoint.Persona)}
	if !known || sender == "" {
		return nil, out, &adapters.PermanentError{Cause: fmt.Sprintf("the endpoint %s is no longer in the configuration", sender)}
	}
	if sender != a.Endpoint {
		out.Label = string(a.Agent)
	}
	if p.First {
		out.Ping, out.PingsRole = a.Ping, a.PingsRole
	}
	return endpoint.Chat, out, nil
}

// contentOf is what the thread's history keeps of a part.
func (a *attempt) contentOf(p part, sender string) store.Content {
	c := a.Content
	if c.Attachments, c.Buttons = p.Files, p.Buttons; !p.First {
		c.Text = ""
	}
	if sender != a.Endpoint {
		c.RelayedBy = sender
	}
	return c
}

// find returns the zero Receipt if the part is not on the platform.
func (a *attempt) find(ctx context.Context, finder adapters.Finder, out adapters.Part) (none adapters.Receipt, _ error) {
	const lookBack = 100
	recent, err := a.Store.Recent(ctx, a.Location, 0, math.MaxInt64, lookBack)
	if err != nil {
		return none, err
	}
	since := adapters.Attempt{At: a.Item.AttemptedAt}
	for _, m := range recent {
		if m.Agent != "" && !m.At.After(since.At) { // Later posts overtake one that is given up.
			since.After = m.ID
			break
		}
	}
	if err := a.Store.Held(ctx); err != nil { // Find may finish a message that is half posted.
		return none, err
	}
	receipt, found, err := finder.Find(ctx, out, since)
	if !found {
		return none, err
	}
	// Discord matches on text. A message that is in the history already is another part's, with the same words.
	if known, err := a.Store.Message(ctx, receipt.Location.On(a.Platform), receipt.ID); known.OtherBot == nil && !errors.Is(err, store.ErrNotFound) {
		return none, err
	}
	return receipt, nil
}

// confirm puts a new message into the thread's history. If the entry posted it for a member, it is now
// certain that only the member's endpoint is refused, so the entry says that, once for each scene.
func (a *attempt) confirm(ctx context.Context, m store.Message) error {
	known, err := a.Store.Message(context.WithoutCancel(ctx), m.Location, m.ID)
	isNew := errors.Is(err, store.ErrNotFound) || known.OtherBot != nil && !known.Deleted // A fetch may have met it first.
	m.Seq = known.Seq
	if err != nil && !isNew {
		return err
	}
	var notices []Post
	if a.Refusal != "" {
		if _, told := a.explained.LoadOrStore(a.sceneEndpoint(), true); !told {
			text := fmt.Sprintf("The bot of %s cannot post here, so I post its messages for it until an admin fixes that.", a.Agent)
			if a.TellAdmins != nil {
				a.TellAdmins(a.Venue, "relay/"+a.Endpoint, fmt.Sprintf("The endpoint %s cannot post: %s", wording.Code(a.Endpoint), wording.Plain(a.Refusal)))
			}
			content := store.Content{Text: text, Agent: a.Entry, Endpoint: a.EntryEndpoint, OutsideHistory: true}
			notices = append(notices, Post{Cause: "relay/" + a.Parts[0].Key, Route: a.Route, Content: content})
		}
	}
	batch, err := a.Pack(m.At, notices...)
	if err != nil {
		return err
	}
	return a.finishPart(ctx, func(tx *store.Tx) (err error) {
		if isNew {
			err = tx.AddPostMessage(a.Item.Key, m)
		}
		// Catch-up must know of a thread that we open. People may have written there before we did.
		if err == nil && a.ThreadTitle != "" && m.Location.Thread != "" {
			err = tx.StartCursor(store.Cursor{Location: m.Location, Bot: a.Bot, Last: adapters.MessageID(a.Thread), At: a.Item.CreatedAt})
		}
		return errors.Join(err, batch.Store(tx))
	})
}

// finishPart takes the first part off the post, and the post out of the outbox if that was its last.
func (a *attempt) finishPart(ctx context.Context, also func(*store.Tx) error) error {
	if a.Parts = a.Parts[1:]; len(a.Parts) == 0 {
		return a.Done(ctx, also)
	}
	a.encode()
	return a.Advance(ctx, also)
}

// encode cannot fail: the payload was decoded from JSON, and has gained only strings.
func (a *attempt) encode() { a.Item.Data, _ = json.Marshal(a.payload) }

func (a *attempt) sceneEndpoint() sceneEndpoint { return sceneEndpoint{a.TopLevel(), a.Endpoint} }
