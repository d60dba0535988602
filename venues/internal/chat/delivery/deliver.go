package delivery

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/venues/internal/store"
)

// settleTime is how long a platform gets to show a post whose answer we never saw, before we look for it.
const settleTime = 2 * time.Second

// attempt is one attempt at a parcel.
type attempt struct {
	*Outbox
	item store.OutboxItem
	part part
}

// deliver makes one attempt, and stores what came of it. An error is the database's.
func (o *Outbox) deliver(item store.OutboxItem, retry backoff.BackOff) error {
	d := &attempt{Outbox: o, item: item}
	if err := json.Unmarshal(item.Data, &d.part); err != nil {
		d.item.State, d.item.LastError = store.GivenUp, "the parcel is unreadable: "+err.Error()
		o.Logger.Error("a post is given up", "line", item.Queue, "engagement", item.Engagement, "error", d.item.LastError)
		return o.Store.Write(o.ctx, func(tx *store.Tx) error { return tx.UpdateItem(d.item) })
	}
	receipt, err := d.send(retry)
	limit, limited := errors.AsType[*adapters.RateLimitError](err)
	_, refused := errors.AsType[*adapters.PermanentError](err)
	switch {
	case err == nil:
		retry.Reset()
		route := d.part.Route
		posted := store.Message{
			Location: receipt.Location.On(route.Platform), ID: receipt.ID, Venue: route.Venue, At: time.Now(), Content: d.part.Record,
		}
		if d.part.Refusal != "" {
			return d.confirmRelayed(posted)
		}
		return d.confirm(posted, Batch{})
	case o.ctx.Err() != nil:
		return nil
	case limited:
		defer o.sleep(o.nextTurn(d.part.Route, d.part.Record.Endpoint, limit.RetryAfter))
		return d.save(err)
	case refused && d.canRelay():
		return d.relay(err)
	case refused:
		return d.giveUp(err)
	default:
		o.Logger.Warn("a post failed, and will be tried again", "line", item.Queue, "engagement", item.Engagement, "error", err)
		d.item.Attempts++
		return d.save(err)
	}
}

// send posts the part, unless an earlier attempt turns out to have. It leaves the parcel
// Waiting only if the part is certainly not on the platform.
func (d *attempt) send(retry backoff.BackOff) (adapters.Receipt, error) {
	chat, out, err := d.address()
	if err != nil {
		return adapters.Receipt{}, err
	}
	if d.item.State == store.Sending {
		d.sleep(retry.NextBackOff())
		// A bot that may not read the thread cannot look. Then a repeat is better than a loss.
		receipt, found, err := d.find(chat, out)
		if _, refused := errors.AsType[*adapters.PermanentError](err); found || err != nil && !refused {
			return receipt, err
		}
	} else {
		d.item.State = store.Sending
		if d.item.AttemptedAt.IsZero() {
			d.item.AttemptedAt = time.Now()
		}
		if err := d.save(nil); err != nil {
			d.item.State = store.Waiting
			return adapters.Receipt{}, err
		}
	}
	if err := d.Store.Held(d.ctx); err != nil {
		return adapters.Receipt{}, err
	}
	receipt, err := chat.Send(d.ctx, out)
	if _, limited := errors.AsType[*adapters.RateLimitError](err); limited && len(out.Uploads) == 0 {
		d.item.State = store.Waiting // With files, a post may take several calls, and be half made.
	}
	return receipt, err
}

// address returns the connection that carries the part, and the part as that connection posts it.
func (d *attempt) address() (adapters.Chat, adapters.Part, error) {
	route, record := d.part.Route, d.part.Record
	out := adapters.Part{
		Key: d.item.Key, Location: route.Location, ThreadTitle: route.ThreadTitle, Text: d.part.Text, Ping: d.part.Ping,
	}
	name := record.Endpoint
	if own, _ := d.endpoint(name); route.Bot != "" && string(own.Bot()) != route.Bot {
		name = route.Bot
	} else if d.part.Refusal != "" {
		name = route.EntryEndpoint
	}
	if name != record.Endpoint {
		out.Label = string(record.Agent)
	}
	endpoint, known := d.endpoint(name)
	if !known || string(endpoint.Platform) != route.Platform {
		return nil, out, &adapters.PermanentError{Cause: fmt.Sprintf("the endpoint %s is no longer in the configuration", name)}
	}
	out.Persona = adapters.Persona(endpoint.Persona)

	for _, a := range record.Attachments {
		data, err := d.Store.Blob(d.ctx, a.Blob)
		if errors.Is(err, store.ErrNotFound) {
			err = &adapters.PermanentError{Cause: err.Error()}
		}
		if err != nil {
			return nil, out, err
		}
		out.Uploads = append(out.Uploads, adapters.Upload{Name: a.Name, MediaType: a.MediaType, Data: data})
	}
	return d.Chats[endpoint.Bot()], out, nil
}

func (d *attempt) find(chat adapters.Chat, out adapters.Part) (adapters.Receipt, bool, error) {
	const lookBack = 100
	recent, err := d.Store.Recent(d.ctx, d.part.Route.Location, 0, math.MaxInt64, lookBack)
	if err != nil {
		return adapters.Receipt{}, false, err
	}
	since := adapters.Attempt{At: d.item.AttemptedAt}
	for _, m := range recent {
		if m.From == nil && !m.At.After(since.At) { // Later posts overtake a part that is given up.
			since.After = m.ID
			break
		}
	}
	if err := d.Store.Held(d.ctx); err != nil { // Find may finish a post that is half made.
		return adapters.Receipt{}, false, err
	}
	receipt, found, err := chat.Find(d.ctx, out, since)
	if !found {
		return adapters.Receipt{}, false, err
	}
	// Discord goes by text. A post that is in the history already is another part's, with the same words.
	if isNew, err := d.isNew(d.ctx, receipt.Location.On(d.part.Route.Platform), receipt.ID); !isNew {
		return adapters.Receipt{}, false, err
	}
	return receipt, true, nil
}

// isNew reports whether the history lacks a post. It is false with an error.
func (d *attempt) isNew(ctx context.Context, place adapters.Location, id adapters.MessageID) (bool, error) {
	_, err := d.Store.Message(ctx, place, id)
	if errors.Is(err, store.ErrNotFound) {
		return true, nil
	}
	return false, err
}

// confirm takes the parcel out of the outbox, puts the post into the thread's history, and queues
// what is to follow it in its line.
func (d *attempt) confirm(posted store.Message, following Batch) error {
	ctx := context.WithoutCancel(d.ctx) // The post is made. Saying so now saves a search after the restart.
	isNew, err := d.isNew(ctx, posted.Location, posted.ID)
	if err != nil {
		return err
	}
	return d.Store.Write(ctx, func(tx *store.Tx) error {
		if isNew {
			if err := tx.AddMessage(posted); err != nil {
				return err
			}
		}
		// Catching up must know of a thread that we open. People may have written there before we did.
		if route := d.part.Route; route.ThreadTitle != "" && posted.Location.Thread != "" {
			start := store.Cursor{Location: posted.Location, Bot: route.Bot, Last: adapters.MessageID(route.Thread), At: d.item.CreatedAt}
			if err := tx.StartCursor(start); err != nil {
				return err
			}
		}
		return errors.Join(tx.RemoveItem(d.item.Seq), following.Store(tx))
	})
}

// giveUp leaves the part to its own endpoint again, which may be the one that gets mended.
func (d *attempt) giveUp(cause error) error {
	d.Logger.Error("a post is given up; greenroom outbox retry sends it again",
		"line", d.item.Queue, "engagement", d.item.Engagement, "error", cause)
	d.item.State, d.part.Refusal = store.GivenUp, ""
	d.item.Attempts++
	return d.save(cause)
}

func (d *attempt) save(fault error) (err error) {
	if fault != nil {
		d.item.LastError = fault.Error()
	}
	if d.item.Data, err = json.Marshal(d.part); err != nil {
		return err
	}
	return d.Store.Write(d.ctx, func(tx *store.Tx) error { return tx.UpdateItem(d.item) })
}
