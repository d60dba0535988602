package matrix

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"maunium.net/go/mautrix"
	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"

	"github.com/greenroom/greenroom/adapters"
)

const (
	pollTimeout = 30 * time.Second
	// maxQueued events or responses may wait. With more, the sync waits.
	maxQueued = 1000
	// idleSaveInterval is how often a position is stored while nothing is delivered.
	idleSaveInterval = 5 * time.Minute
	// A gap in a room's timeline is filled up to these bounds, which are those of the gateway's catch-up.
	maxAge         = 24 * time.Hour
	maxGapMessages = 200
)

// syncFilter is completed by whether members are left out, and by the most events of each room.
const syncFilter = `{"presence":{"not_types":["*"]},"account_data":{"not_types":["*"]},"room":{"ephemeral":{"not_types":["*"]},` +
	`"account_data":{"not_types":["*"]},"state":{"lazy_load_members":%t},"timeline":{"limit":%d}}}`

// session is one call of Listen. It syncs, delivers, passes on clicks, replies to them, joins rooms and
// stores positions, each on a goroutine of its own, so that none waits for another.
type session struct {
	*chat
	to adapters.Listener
	// keys is nil without encryption.
	keys                        *keyStore
	deliveries, clicks, replies chan job
	batches                     chan *batch
	invitations                 chan map[id.RoomID]*mautrix.SyncInvitedRoom
	// late holds the id.EventID of each event that is queued again, now that its key has come.
	late sync.Map
	// unreadable holds the id.RoomID of each room whose encryption the log has mentioned.
	unreadable sync.Map
}

// job ends the session if it fails.
type job = func(context.Context) error

// batch is one response to a sync.
type batch struct {
	position string
	// open counts what is not acknowledged yet. done is closed when that reaches 0.
	open     atomic.Int64
	done     chan struct{}
	hasInput bool
}

// hold returns the function that acknowledges one thing.
func (b *batch) hold() func() {
	b.open.Add(1)
	return sync.OnceFunc(func() {
		if b.open.Add(-1) == 0 {
			close(b.done)
		}
	})
}

// Listen syncs from the stored position, which it moves only past what is acknowledged. So it also gets
// the edits, redactions and reactions that it missed. With no position, it replays nothing.
func (c *chat) Listen(ctx context.Context, to adapters.Listener) error {
	defer c.client.Client.CloseIdleConnections()
	s := &session{
		chat: c, to: to, batches: make(chan *batch, maxQueued), invitations: make(chan map[id.RoomID]*mautrix.SyncInvitedRoom, maxQueued),
		deliveries: make(chan job, maxQueued), clicks: make(chan job, maxQueued), replies: make(chan job, maxQueued),
	}
	return c.translated(ctx, s.run(ctx))
}

func (s *session) run(ctx context.Context) (err error) {
	if err := s.signIn(ctx); err != nil {
		return err
	}
	known := s.noKeys.Swap(nil) != nil
	if s.keys, err = s.openKeys(ctx); err == nil {
		defer s.keys.release()
		s.keys.crossSign(ctx, s.statePath("identity.json"))
	} else if refusal, ok := errors.AsType[*adapters.PermanentError](err); ok {
		if s.noKeys.Store(refusal); !known {
			s.log.Warn("the bot cannot read or post in encrypted rooms", "error", err)
		}
	} else {
		return err
	}
	since, first, invited, err := s.begin(ctx)
	if err != nil {
		return err
	}
	s.rooms.reset(true)
	defer s.rooms.reset(false)
	joiner := &joiner{session: s, invited: invited}
	joiner.joinAll(ctx)
	s.to.Connected()

	ctx, stop := context.WithCancelCause(ctx)
	var running sync.WaitGroup
	defer running.Wait()
	for _, queue := range []chan job{s.deliveries, s.clicks, s.replies} {
		running.Go(func() { stop(work(ctx, queue)) })
	}
	running.Go(func() { s.savePositions(ctx) })
	running.Go(func() { joiner.run(ctx) })
	for response := first; err == nil; {
		if err = s.take(ctx, since, response); err == nil {
			since = response.NextBatch
			response, err = s.sync(ctx, since, pollTimeout)
		}
	}
	stop(err)
	return context.Cause(ctx)
}

// begin returns the first response with the position that it follows, and every open invitation.
func (s *session) begin(ctx context.Context) (since string, first *mautrix.RespSync, invited map[id.RoomID]*mautrix.SyncInvitedRoom, err error) {
	if known := s.position.Load(); known != nil {
		since = *known
	} else if store, ok := s.to.(adapters.PositionListener); ok {
		if since, err = store.Position(ctx, s.stream()); err != nil {
			return "", nil, nil, err
		}
	}
	// Only a sync from no position lists the invitations that an earlier one gave.
	whole, err := s.sync(ctx, "", 0)
	if err != nil {
		return "", nil, nil, err
	}
	if since != "" {
		if first, err = s.sync(ctx, since, 0); homeserverSays(err) != http.StatusBadRequest {
			return since, first, whole.Rooms.Invite, err
		}
		s.log.Warn("the homeserver no longer knows the stored sync position", "error", s.translated(ctx, err))
	}
	s.save(ctx, whole.NextBatch) // Before any room is joined, so that a crash loses nothing that it holds.
	return "", &mautrix.RespSync{NextBatch: whole.NextBatch}, whole.Rooms.Invite, nil
}

// stream names the device too: syncing from another's position would discard the keys that wait for this one.
func (c *chat) stream() string { return string(c.client.UserID) + "/" + string(c.client.DeviceID) }

// sync stores the keys that it gets, since the next sync deletes them from the homeserver.
func (s *session) sync(ctx context.Context, since string, timeout time.Duration) (*mautrix.RespSync, error) {
	response, err := s.syncRequest(ctx, since, timeout)
	if err == nil && s.keys != nil {
		err = s.keys.receive(ctx, response)
	}
	return response, err
}

func (c *chat) syncRequest(ctx context.Context, since string, timeout time.Duration) (*mautrix.RespSync, error) {
	filter := fmt.Sprintf(syncFilter, false, pageSize)
	if since == "" {
		filter = fmt.Sprintf(syncFilter, true, 1)
	}
	response, err := c.client.FullSyncRequest(ctx, mautrix.ReqSync{Since: since, Timeout: int(timeout.Milliseconds()), FilterID: filter})
	if err == nil && (response == nil || response.NextBatch == "") {
		err = errors.New("a sync gave no position: " + fixAddress)
	}
	return response, err
}

// take queues all that a response holds.
func (s *session) take(ctx context.Context, since string, response *mautrix.RespSync) error {
	for roomID := range response.Rooms.Leave {
		s.rooms.forget(roomID)
	}
	for roomID, joined := range response.Rooms.Join {
		if joined.Timeline.Limited || len(joined.State.Events) > 0 || slices.ContainsFunc(joined.Timeline.Events, changesRoom) {
			s.rooms.forget(roomID)
		}
	}
	if len(response.Rooms.Invite) > 0 {
		put(ctx, s.invitations, response.Rooms.Invite)
	}
	b := &batch{position: response.NextBatch, done: make(chan struct{})}
	queued := b.hold()
	if err := s.queueLate(ctx); err != nil {
		return err
	}
	for roomID, joined := range response.Rooms.Join {
		all, err := s.newEvents(ctx, roomID, since, joined.Timeline)
		if err != nil {
			return err
		}
		for _, e := range all {
			if e.StateKey == nil && e.Sender != s.client.UserID {
				b.hasInput = true
				s.queue(ctx, roomID, e, b.hold())
			}
		}
	}
	queued()
	put(ctx, s.batches, b)
	return ctx.Err()
}

// newEvents returns a timeline with the gap before it filled, oldest first. Of a room that the bot has
// just joined it leaves out the past, except in a direct chat, where that was written to the bot.
func (s *session) newEvents(ctx context.Context, roomID id.RoomID, since string, timeline mautrix.SyncTimeline) ([]*event.Event, error) {
	if !timeline.Limited && !slices.ContainsFunc(timeline.Events, s.isOwnJoin) {
		return timeline.Events, nil
	}
	r, served, err := s.servedRoom(ctx, roomID)
	if !served {
		return nil, err
	}
	all := slices.Clone(timeline.Events)
	slices.Reverse(all)
	if timeline.Limited && timeline.PrevBatch != "" && !slices.ContainsFunc(all, s.isOwnJoin) {
		// An event marks where the gap ends. Given a sync's token as the end, Dendrite stops too early or too late.
		known, err := s.client.Messages(ctx, r.id, since, "", mautrix.DirectionBackward, nil, 1)
		if err == nil {
			all, err = s.fill(all, s.timeline(ctx, r, timeline.PrevBatch), known.Chunk)
		}
		if err != nil && !isRefused(err) {
			return nil, err
		}
	}
	if join := slices.IndexFunc(all, s.isOwnJoin); join >= 0 && !r.isDirect() {
		all = all[:join]
	} else if join >= 0 {
		if all, err = s.fill(nil, s.timeline(ctx, r, ""), nil); err != nil && !isRefused(err) {
			return nil, err
		}
	}
	slices.Reverse(all)
	put(ctx, s.deliveries, func(context.Context) error { // The gateway reads what is left, or notes where a new room starts.
		s.to.Connected()
		return nil
	})
	return all, nil
}

// fill appends older events to some that are newest first, until one is known or a bound is reached.
func (s *session) fill(all []*event.Event, older events, known []*event.Event) ([]*event.Event, error) {
	messages := 0
	counts := func(e *event.Event) {
		if mayBeMessage(e) && e.Sender != s.client.UserID {
			messages++
		}
	}
	for _, e := range all {
		counts(e)
	}
	isKnown := func(e *event.Event) bool { return len(known) > 0 && e.ID == known[0].ID }
	if i := slices.IndexFunc(all, isKnown); i >= 0 {
		return all[:i], nil
	}
	for e, err := range older {
		if err != nil || isKnown(e) || messages >= maxGapMessages || time.Since(timeOf(e)) > maxAge {
			return all, err
		}
		counts(e)
		all = append(all, e)
	}
	return all, nil
}

func (c *chat) isOwnJoin(e *event.Event) bool {
	return e.Type.Type == event.StateMember.Type && e.GetStateKey() == string(c.client.UserID) &&
		read[member](&e.Content).Membership == event.MembershipJoin && read[member](e.Unsigned.PrevContent).Membership != event.MembershipJoin
}

func put[T any](ctx context.Context, queue chan<- T, value T) {
	select {
	case queue <- value:
	case <-ctx.Done():
	}
}

func work(ctx context.Context, queue <-chan job) error {
	for {
		select {
		case next := <-queue:
			if err := next(ctx); err != nil {
				return err
			}
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// savePositions stores each batch's position once it and all before it are acknowledged.
func (s *session) savePositions(ctx context.Context) {
	for saved := time.Now(); ; {
		var b *batch
		select {
		case b = <-s.batches:
		case <-ctx.Done():
			return
		}
		select {
		case <-b.done:
		case <-ctx.Done():
			return
		}
		if s.position.Store(&b.position); b.hasInput || time.Since(saved) > idleSaveInterval {
			s.save(ctx, b.position)
			saved = time.Now()
		}
	}
}

// save only logs an error: an older position causes repeats, which are harmless.
func (s *session) save(ctx context.Context, position string) {
	s.position.Store(&position)
	if store, ok := s.to.(adapters.PositionListener); ok {
		if err := store.SavePosition(ctx, s.stream(), position); err != nil && ctx.Err() == nil {
			s.log.Warn("the sync position could not be stored", "error", err)
		}
	}
}
