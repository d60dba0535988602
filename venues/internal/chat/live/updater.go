package live

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/greenroom/greenroom/venues/internal/chat/delivery"
	"github.com/greenroom/greenroom/venues/internal/chat/projection"
	"github.com/greenroom/greenroom/venues/internal/chat/status"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/engine"
)

const (
	// minInterval is the least time between two looks at an engagement, so that a burst of deltas is one.
	minInterval = 50 * time.Millisecond
	// previewInterval and statusInterval are the least times between two edits of a post.
	previewInterval, statusInterval = time.Second, 3 * time.Second
	// clockInterval is how often a status message is edited only for its time and cost.
	clockInterval = 15 * time.Second
	// staleRetry is about how soon a post that had to give way is tried again.
	staleRetry = 200 * time.Millisecond
	maxBackoff = time.Minute
	// editTimeout bounds how long an answer can wait for the last edit of its preview.
	editTimeout = 10 * time.Second
)

// updater keeps one running engagement's posts current.
type updater struct {
	*Posts
	work *work
	wake <-chan struct{}
	// posts holds each preview's progress under its attempt, and the status message's under zero.
	posts map[event.AttemptID]*progress
	// next is when to look again, if nothing changes before.
	next time.Time
}

// progress is how current one post is.
type progress struct {
	// shows is what the post was last made from, at the time shownAt.
	shows   string
	shownAt time.Time
	// due is the earliest time for another update. backoff grows until one succeeds.
	due     time.Time
	backoff time.Duration
}

func (u *updater) run() {
	for {
		u.mu.Lock()
		s, needed := u.work.snapshot(), u.needsUpdates(u.work)
		if !needed {
			u.work.wake = nil
		}
		u.mu.Unlock()
		if !needed {
			return
		}
		u.next = time.Now().Add(clockInterval)
		if err := engine.CatchPanic(func() error { u.update(s); return nil }); err != nil {
			u.logger.Error("an engagement's live posts are no longer updated", "engagement", s.ID, "error", err)
			return
		}
		if !u.wait(nil, minInterval) || !u.wait(u.wake, time.Until(u.next)) {
			return
		}
	}
}

func (u *updater) wait(wake <-chan struct{}, most time.Duration) bool {
	select {
	case <-wake:
	case <-time.After(most):
	case <-u.ctx.Done():
	}
	return u.ctx.Err() == nil
}

// update does previews first, since they matter more when the rate limit has room for only one.
func (u *updater) update(s snapshot) {
	previews := projection.Previews(s.State)
	for _, of := range previews {
		if p := u.progressOf(of.Attempt); p.shows != s.written[of.Attempt] && u.isDue(p.due) {
			// With no words left, as after a retry, one that is shown already loses those that it had.
			if post, hasWords := u.preview(s, of); hasWords || s.Shows(of.Attempt) {
				u.show(of.Attempt, post, s.written[of.Attempt], previewInterval)
			}
		}
	}
	for attempt := range u.posts {
		if attempt != 0 && !s.InFlight(attempt) {
			delete(u.posts, attempt)
		}
	}
	if !hasStatus(s.State) {
		return
	}
	p, made := u.progressOf(0), fmt.Sprint(s.pauses, u.Engine.LacksWorker(s.State), status.Progress(u.Engine.WithWorkerWaits(s.State)))
	if (p.shows != made || u.isDue(p.shownAt.Add(clockInterval))) && u.isDue(p.due) {
		u.show(0, u.Engine.LiveStatus(s.State), made, statusInterval)
	}
}

func (u *updater) progressOf(attempt event.AttemptID) *progress {
	if u.posts[attempt] == nil {
		u.posts[attempt] = new(progress)
	}
	return u.posts[attempt]
}

// isDue reports whether a time has come. If it has not, the updater looks again then.
func (u *updater) isDue(at time.Time) bool {
	due := !at.After(time.Now())
	if !due && at.Before(u.next) {
		u.next = at
	}
	return due
}

// show brings a post up to date, as far as the rate limit allows.
func (u *updater) show(attempt event.AttemptID, post delivery.Post, madeFrom string, interval time.Duration) {
	ctx, cancel := context.WithTimeout(u.ctx, editTimeout)
	defer cancel()
	p, freshness, err := u.posts[attempt], delivery.MustStore, error(nil)
	if !inSandbox(u.state()) {
		freshness, err = u.Engine.Outbox.Refresh(ctx, post)
	}
	if freshness == delivery.MustStore {
		err = u.store(ctx, attempt, post)
	}
	if err != nil && u.ctx.Err() == nil {
		u.logger.Debug("a live post could not be updated", "engagement", post.Engagement, "error", err)
	}
	switch {
	case freshness == delivery.Fresh:
		p.shows, p.shownAt, p.backoff = madeFrom, time.Now(), 0
	case freshness == delivery.MustStore || err != nil: // The outbox may drop it, so the next update checks.
		p.backoff = min(max(2*p.backoff, interval), maxBackoff)
		interval = p.backoff
	default:
		interval = staleRetry/2 + rand.N(staleRetry) // At random, so that no thread always comes first.
	}
	p.due = time.Now().Add(interval)
	u.isDue(p.due)
}

func (u *updater) state() *engagement.State {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.work.state
}

// store queues a post, and journals that it is shown. It does so under the engagement's lock and only while
// the post is still live, so the edit that ends it always comes later.
func (u *updater) store(ctx context.Context, attempt event.AttemptID, post delivery.Post) error {
	change := u.Engine.Begin(time.Now())
	defer change.Release()
	s := change.Lock(post.Engagement)
	if s == nil || attempt == 0 && s.Phase() != engagement.Running || attempt != 0 && !s.InFlight(attempt) {
		u.Engine.Outbox.Abandon(post)
		return nil
	}
	var posts []delivery.Post
	if !inSandbox(s) {
		posts = append(posts, post)
	}
	err := change.Apply(s.ID, engagement.ShowLive{Attempt: attempt})
	if err == nil {
		err = change.Commit(ctx, nil, posts...)
	}
	if err != nil && !s.Shows(attempt) {
		u.Engine.Outbox.Abandon(post)
	}
	return err
}
