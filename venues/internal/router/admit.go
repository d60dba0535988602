package router

import (
	"context"
	"errors"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/chat/delivery"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/intake/address"
	"github.com/greenroom/greenroom/venues/internal/intake/chatcmd"
	"github.com/greenroom/greenroom/venues/internal/store"
)

// ErrDraining is returned by Admit once the gateway has begun to stop.
var ErrDraining = errors.New("the gateway is shutting down")

// Incoming is a person's message, and the way that it came.
type Incoming struct {
	adapters.Message
	Platform config.Platform
	// Bot is the endpoint whose connection heard it.
	Bot config.EndpointName
	// MovesCursor is set if all that came before it in its thread has been admitted.
	MovesCursor bool
}

// Admit stores a message, in one commit with all that it sets going, and returns the engagements
// that got it. A repeat changes nothing and gets the first answer; a message in no venue is dropped.
// After an error nothing is stored, and the message must not be acknowledged.
func (r *Router) Admit(ctx context.Context, in Incoming) ([]event.EngagementID, error) {
	roster := r.roster.Load()
	v := roster.venueAt(in.Location.On(string(in.Platform)), in.Bot, in.Private)
	if v == nil {
		return nil, nil
	}
	return r.admit(ctx, roster, v, in, nil)
}

func (r *Router) admit(ctx context.Context, roster *roster, v *venue, in Incoming, errand *Errand) ([]event.EngagementID, error) {
	if r.starting.Err() != nil {
		return nil, ErrDraining
	}
	place := in.Location.On(string(in.Platform))
	defer r.threads.Lock(place)()
	if known, err := r.Store.Message(ctx, place, in.ID); !errors.Is(err, store.ErrNotFound) {
		return known.Engagements, err
	}

	sender := event.Person(in.Author)
	a := &admission{
		Router: r, in: in, errand: errand, roster: roster, venue: v, place: place, home: place, sender: sender, now: time.Now(),
		record: store.Content{Text: in.Text, From: &sender, ReplyTo: in.ReplyTo},
	}
	for _, f := range in.Files {
		a.record.Attachments = append(a.record.Attachments, event.Attachment{Name: f.Name, MediaType: f.MediaType, Size: f.Size})
	}
	defer a.unlock()
	err := unlessPanic(func() error { return a.decide(ctx) })
	if _, panicked := errors.AsType[*panicError](err); panicked {
		err = a.apologise(err) // Refusing it would only bring it back.
	}
	if err == nil {
		err = a.save(ctx)
	}
	if err != nil {
		a.abandon()
		return nil, err
	}
	return a.record.Engagements, nil
}

// admission is one message on its way in. Its thread is locked throughout.
type admission struct {
	*Router
	in Incoming
	// errand is nil for a message from the chat.
	errand *Errand
	roster *roster
	venue  *venue
	// place is where the message was written. home is where it is answered: a thread of its own, perhaps.
	place, home adapters.Location
	sender      event.Person
	now         time.Time

	// memory is what the thread will remember of the sender; recalled is what it did.
	memory, recalled store.Participant
	record           store.Content
	locked           []*live
	steps            []*step
	notices          []string
	// forgets is set by !new.
	forgets bool
}

func (a *admission) decide(ctx context.Context) (err error) {
	if a.errand == nil && !a.venue.admits(a.sender) {
		a.record.Rule, a.record.OutsideHistory = string(notAllowed), true
		return nil
	}
	if a.recalled, err = a.Store.Participant(ctx, a.place, a.sender.ID); err != nil {
		return err
	}
	if a.memory = a.recalled; a.errand != nil {
		return a.runErrand(ctx)
	}
	under, err := a.repliedPost(ctx)
	if err != nil {
		return err
	}
	room := a.room()
	if command, ok := chatcmd.Parse(address.AfterAddresses(room, a.in.Message)); ok {
		a.record.Rule, a.record.OutsideHistory = string(chatCommand), true
		return a.obey(ctx, command, under)
	}
	return a.route(ctx, room, under)
}

// apologise replaces whatever was decided with a notice.
func (a *admission) apologise(fault error) error {
	a.Logger.Error("a message could not be handled", "venue", a.venue.ID, "message", a.in.ID, "error", fault)
	a.abandon()
	a.home, a.record.Engagements, a.memory = a.place, nil, a.recalled
	a.routed(gatewayFault, nil)
	a.notices = []string{"I could not handle that message, because of a fault in the gateway."}
	return nil
}

// hold locks an engagement until the admission ends, and returns its state; nil if it has ended.
func (a *admission) hold(l *live) *engagement.State {
	l.mu.Lock()
	if l.gone {
		l.mu.Unlock()
		return nil
	}
	a.locked = append(a.locked, l)
	return l.state.Load()
}

func (a *admission) unlock() {
	for _, l := range a.locked {
		l.mu.Unlock()
	}
}

// give plans a command for an engagement that the admission holds.
func (a *admission) give(l *live, c engagement.Command) error {
	st := &step{live: l}
	if err := a.plan(st, a.now, c); err != nil {
		return err
	}
	a.steps, a.record.Engagements = append(a.steps, st), append(a.record.Engagements, l.id)
	return nil
}

func (a *admission) abandon() {
	for _, st := range a.steps {
		st.abandon()
	}
	a.steps = nil
}

// say answers the message through the entry's endpoint, with no model call.
func (a *admission) say(text string) {
	a.notices = append(a.notices, text)
}

func (a *admission) save(ctx context.Context) error {
	var posts []delivery.Post
	for i, text := range a.notices {
		post := a.venue.notice(a.place, a.directBot(), text, a.in.ID, i)
		post.OutsideHistory = a.errand == nil || !a.errand.NoticeOnly
		posts = append(posts, post)
	}
	notices, err := a.Outbox.Pack(a.now, posts...)
	if err != nil {
		return err
	}
	err = a.commit(ctx, a.steps, func(tx *store.Tx) error {
		if err := a.storeMessage(tx); err != nil {
			return err
		}
		if err := notices.Store(tx); err != nil {
			return err
		}
		if err := storeSteps(tx, a.steps); err != nil || a.errand == nil || a.errand.Also == nil {
			return err
		}
		return a.errand.Also(tx, firstOf(a.record.Engagements))
	})
	if err == nil {
		a.Outbox.Dispatch(notices)
		a.Posted.Notify(string(a.venue.ID))
		a.Metrics.Message(string(a.venue.ID), a.record.Rule)
	}
	return err
}

func (a *admission) storeMessage(tx *store.Tx) error {
	err := tx.AddMessage(store.Message{Location: a.home, ID: a.in.ID, Venue: string(a.venue.ID), At: a.in.At, Content: a.record})
	if err != nil {
		return err
	}
	if a.forgets {
		a.memory.Fresh = true
		if a.memory.HistoryAfter, err = tx.SeqOf(a.home, a.in.ID); err != nil {
			return err
		}
	}
	places := []adapters.Location{a.place}
	if a.home != a.place {
		places = append(places, a.home)
	}
	for _, p := range places {
		if a.record.Rule != string(notAllowed) {
			if err := tx.SaveParticipant(p, a.sender.ID, a.now, a.memory); err != nil {
				return err
			}
		}
	}
	if a.in.MovesCursor {
		return tx.MoveCursor(store.Cursor{Location: a.place, Bot: a.directBot(), Last: a.in.ID, At: a.in.At})
	}
	return nil
}

// directBot is the one endpoint that is in the scene, if that is a direct chat on a real platform.
func (a *admission) directBot() string {
	if a.in.Private && a.in.Platform != config.Sandbox {
		return string(a.in.Bot)
	}
	return ""
}

func (a *admission) private() bool {
	return a.in.Private || a.venue.Conversation.SceneType == config.Private
}
