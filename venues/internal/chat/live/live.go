// Package live shows work while it goes on: a status message, and previews of the answers being written.
//
// Until an engagement has run for two seconds, it costs a timer and the text so far. On a platform, each
// message of a live post is made through the outbox, in a commit whose event says so; the engine ends
// it from that. Only the edits in between are not stored. In the sandbox, live posts are read from memory.
package live

import (
	"context"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/chat/delivery"
	"github.com/greenroom/greenroom/venues/internal/chat/projection"
	"github.com/greenroom/greenroom/venues/internal/chat/typing"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/engine"
	"github.com/greenroom/greenroom/venues/internal/turn"
	"github.com/greenroom/greenroom/venues/internal/watch"
)

// delay is how long an engagement runs before anything of it is live.
const delay = 2 * time.Second

// Posts keeps the live posts of all running engagements. It is safe for concurrent use.
type Posts struct {
	// Engine is set before any method is called.
	Engine *engine.Engine
	// Changed is notified with the id of a sandbox venue whose live posts may have changed.
	Changed watch.Hub[string]

	logger  *slog.Logger
	ctx     context.Context
	stop    context.CancelFunc
	running sync.WaitGroup

	mu    sync.Mutex
	works map[event.EngagementID]*work
}

// work is an open engagement in a venue that is live. Posts.mu guards it.
type work struct {
	state   *engagement.State
	written map[event.AttemptID]*strings.Builder
	timer   *time.Timer
	// began is zero until the delay is over.
	began time.Time
	// pauses counts the states in which it waited for a person, when its status message says so.
	pauses int
	// wake is nil while no goroutine keeps the posts current.
	wake chan struct{}
}

// New returns an empty set.
func New(logger *slog.Logger) *Posts {
	p := &Posts{logger: logger, works: map[event.EngagementID]*work{}}
	p.ctx, p.stop = context.WithCancel(context.Background())
	return p
}

// Observe follows an engagement's state. It does not block.
func (p *Posts) Observe(s *engagement.State, open bool) {
	v := p.Engine.Roster().ByID[s.Venue]
	p.mu.Lock()
	defer p.mu.Unlock()
	w := p.works[s.ID]
	if !open || v == nil || !v.Live || s.Schedule != nil { // Nobody watches a scheduled run, and an edit could not ping its person.
		if delete(p.works, s.ID); w != nil {
			w.stopTimer()
			p.changed(w)
		}
		return
	}
	if w == nil {
		w = &work{written: map[event.AttemptID]*strings.Builder{}}
		p.works[s.ID] = w
	}
	if w.state = s; s.Phase() == engagement.Frozen {
		w.pauses++
	}
	for attempt := range w.written {
		if !s.InFlight(attempt) {
			delete(w.written, attempt)
		}
	}
	switch running := s.Phase() == engagement.Running; {
	case !w.began.IsZero():
	case s.Shows(0): // An earlier process began.
		w.began = time.Now()
	case !running:
		w.stopTimer()
	case w.timer == nil:
		w.timer = time.AfterFunc(delay-s.Clock.Duration(), func() {
			p.mu.Lock()
			defer p.mu.Unlock()
			w.began = time.Now()
			p.changed(w)
		})
	}
	p.changed(w)
}

func (w *work) stopTimer() {
	if w.timer != nil {
		w.timer.Stop()
		w.timer = nil
	}
}

// Refresh has every status message brought up to date, after a change that no journal has.
func (p *Posts) Refresh() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, w := range p.works {
		p.changed(w)
	}
}

// OnDelta takes a piece of a model's reply. It does not block.
func (p *Posts) OnDelta(id event.EngagementID, attempt event.AttemptID, d agents.Delta) {
	p.mu.Lock()
	defer p.mu.Unlock()
	w := p.works[id]
	if w == nil {
		return
	}
	if d.Restart || w.written[attempt] == nil {
		w.written[attempt] = new(strings.Builder)
	}
	w.written[attempt].WriteString(d.Text)
	p.changed(w)
}

// changed has a work's posts brought up to date, if they have begun. The caller holds the lock.
func (p *Posts) changed(w *work) {
	if w.began.IsZero() || p.ctx.Err() != nil {
		return
	}
	s := w.state
	if inSandbox(s) {
		p.Changed.Notify(s.Venue)
	}
	if w.wake == nil && p.needsUpdates(w) {
		w.wake = make(chan struct{}, 1)
		u := &updater{Posts: p, work: w, wake: w.wake, posts: map[event.AttemptID]*progress{}}
		p.running.Go(u.run)
	}
	select {
	case w.wake <- struct{}{}:
	default:
	}
}

// needsUpdates reports whether a work has use for a goroutine. In the sandbox, that only journals the status message.
func (p *Posts) needsUpdates(w *work) bool {
	s := w.state
	return p.works[s.ID] == w && s.Phase() == engagement.Running && (!inSandbox(s) || !s.Shows(0))
}

func inSandbox(s *engagement.State) bool { return s.Origin.Platform == string(config.Sandbox) }

// hasStatus is false for a message that named nobody until its lead acts or begins to answer, so that
// people's talk gets no posts. In the sandbox, one that comes and goes disturbs nobody.
func hasStatus(s *engagement.State) bool {
	return inSandbox(s) || s.ShowedAnything() || typing.Working(s)
}

// snapshot is a work as of one moment.
type snapshot struct {
	*engagement.State
	began   time.Time
	pauses  int
	written map[event.AttemptID]string
}

func (w *work) snapshot() snapshot {
	s := snapshot{w.state, w.began, w.pauses, map[event.AttemptID]string{}}
	for attempt, text := range w.written {
		s.written[attempt] = text.String()
	}
	return s
}

// preview returns the post for a call's words so far, and whether there are any.
func (p *Posts) preview(s snapshot, of projection.Preview) (post delivery.Post, hasWords bool) {
	words := turn.PreviewOf(s.written[of.Attempt], p.Engine.Roster().Mask)
	return engine.PreviewPost(s.State, of, words), words != ""
}

// In returns a sandbox venue's live posts, oldest work first. Each has a Cause of its own.
func (p *Posts) In(venue string) (posts []delivery.Post) {
	var all []snapshot
	p.mu.Lock()
	for _, w := range p.works {
		if !w.began.IsZero() && w.state.Venue == venue {
			all = append(all, w.snapshot())
		}
	}
	p.mu.Unlock()
	slices.SortFunc(all, func(a, b snapshot) int { return a.began.Compare(b.began) })
	for _, s := range all {
		for _, of := range projection.Previews(s.State) {
			if post, hasWords := p.preview(s, of); hasWords {
				posts = append(posts, post)
			}
		}
		if s.Shows(0) {
			posts = append(posts, p.Engine.LiveStatus(s.State))
		}
	}
	return posts
}

// Close stops all updates, and waits for those in flight. The next start carries on.
func (p *Posts) Close() {
	p.mu.Lock()
	p.stop()
	for _, w := range p.works {
		w.stopTimer()
	}
	p.mu.Unlock()
	p.running.Wait()
}
