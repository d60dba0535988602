// Package connection keeps each bot connected to its platform, and catches up on what it missed.
package connection

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/chat/bots"
	"github.com/greenroom/greenroom/venues/internal/engine"
	"github.com/greenroom/greenroom/venues/internal/intake"
	"github.com/greenroom/greenroom/venues/internal/keyed"
	"github.com/greenroom/greenroom/venues/internal/store"
)

const (
	// maxBackoff between attempts keeps a bot under Discord's 1,000 logins a day, past which its
	// token is reset. A connection that lasted as long resets the backoff.
	maxBackoff = 2 * time.Minute
	// identifyTimeout is how long bots wait to learn each other's accounts before they listen.
	// Until it is known, a mention of a bot addresses nobody.
	identifyTimeout = 15 * time.Second
)

// Options are a Supervisor's dependencies.
type Options struct {
	Bots   *bots.Set
	Engine *engine.Engine
	Intake *intake.Intake
	Store  *store.Store
	Logger *slog.Logger
}

// Supervisor runs every bot's connection.
type Supervisor struct {
	Options
	bots atomic.Pointer[[]*bot]
	// changing is held while bots start or stop. It guards ctx, which is Run's.
	changing sync.Mutex
	ctx      context.Context
	// reading lets one bot at a time catch up on a thread, so the next finds it done.
	reading keyed.Mutex[adapters.Location]
	// unread holds each location that one bot has found new messages in, until some bot has read them.
	unread sync.Map
	// background holds the goroutines of queued messages.
	background sync.WaitGroup
}

// Status is the state of a bot's connection.
type Status struct {
	Endpoint config.EndpointName
	Platform config.Platform
	// Up is set while it is connected, and has read its venues' conversations.
	Up bool
	// Stopped is set if it will not be tried again.
	Stopped bool
	// Problem says why it is not up, and what to do where that is known.
	Problem string
}

// New returns a supervisor whose bots are not yet connected.
func New(o Options) *Supervisor {
	s := &Supervisor{Options: o}
	s.bots.Store(new([]*bot))
	s.Refresh()
	return s
}

// Run keeps the bots connected until ctx ends. One that stops permanently leaves the others running.
func (s *Supervisor) Run(ctx context.Context) {
	s.changing.Lock()
	s.ctx = ctx
	s.start(*s.bots.Load())
	s.changing.Unlock()

	<-ctx.Done()
	s.changing.Lock()
	defer s.changing.Unlock()
	for _, b := range *s.bots.Load() {
		b.running.Wait()
	}
	s.background.Wait()
}

// start connects bots, unless Run has yet to begin, or is over. The caller holds s.changing.
func (s *Supervisor) start(added []*bot) {
	if s.ctx == nil || s.ctx.Err() != nil || len(added) == 0 {
		return
	}
	var unknown atomic.Int64
	unknown.Store(int64(len(added)))
	allKnown, deadline := make(chan struct{}), time.Now().Add(identifyTimeout)
	for _, b := range added {
		b.ctx, b.stop = context.WithCancel(s.ctx)
		b.running.Go(func() {
			identified := b.repeat(b.ctx, b.identify)
			if unknown.Add(-1) == 0 {
				close(allKnown)
			}
			if !identified {
				return
			}
			b.running.Go(func() { b.registerCommand(b.ctx) })
			select {
			case <-allKnown:
			case <-time.After(time.Until(deadline)):
			case <-b.ctx.Done():
			}
			b.repeat(b.ctx, b.listen)
		})
	}
}

// Refresh applies a reload. It disconnects the bots that are gone or changed, and then connects those that are new
// or changed. The others keep their connection, and catch up again: a new venue's conversation is not
// caught up on after downtime until it has been read once.
func (s *Supervisor) Refresh() {
	s.changing.Lock()
	defer s.changing.Unlock()
	old := *s.bots.Load()
	var all, added []*bot
	for _, e := range s.Bots.All() {
		i := slices.IndexFunc(old, func(b *bot) bool { return e.IsSameBot(b.endpoint) })
		switch {
		case e.Via != "" || e.Chat == nil:
		case i >= 0:
			all = append(all, old[i])
		default:
			b := &bot{
				Supervisor: s, endpoint: e.Endpoint, chat: e.Chat, name: e.Name, platform: e.Platform,
				log: s.Logger.With("endpoint", e.Name), status: Status{Problem: "connecting"}, stop: func() {},
			}
			all, added = append(all, b), append(added, b)
		}
	}
	for _, b := range old {
		if !slices.Contains(all, b) {
			b.stop()
			b.running.Wait()
		} else if l := b.listening.Load(); l != nil && s.ctx.Err() == nil {
			l.refresh()
			b.running.Go(func() { b.registerCommand(b.ctx) }) // The bot that had it may be gone.
		}
		if !slices.ContainsFunc(all, func(other *bot) bool { return other.name == b.name }) {
			s.Intake.RemoveAccount(b.name)
		}
	}
	s.bots.Store(&all)
	s.start(added)
}

// Statuses returns each bot's status, in the configuration's order.
func (s *Supervisor) Statuses() (statuses []Status) {
	for _, b := range *s.bots.Load() {
		statuses = append(statuses, b.currentStatus())
	}
	return statuses
}

func (b *bot) currentStatus() Status {
	b.mu.Lock()
	defer b.mu.Unlock()
	status := b.status
	status.Endpoint, status.Platform = b.name, b.platform
	return status
}

type bot struct {
	*Supervisor
	endpoint config.Endpoint
	chat     adapters.Chat
	name     config.EndpointName
	platform config.Platform
	log      *slog.Logger
	// ctx ends with stop, or with Run.
	ctx     context.Context
	stop    context.CancelFunc
	running sync.WaitGroup
	// hasCommand is set once it has begun to register the slash command.
	hasCommand atomic.Bool
	// listening is the latest connection's listener.
	listening atomic.Pointer[listener]

	mu     sync.Mutex
	status Status
}

func (b *bot) report(status Status) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.status = status
	b.Engine.Stepped.Notify("") // The overview of all venues shows it.
}

// repeat repeats an attempt, with backoff, and reports whether it succeeded before ctx ended or
// the platform refused it permanently.
func (b *bot) repeat(ctx context.Context, attempt func(context.Context) error) bool {
	retry := newBackOff()
	for ctx.Err() == nil {
		began := time.Now()
		err := attempt(ctx)
		if err == nil || ctx.Err() != nil {
			return err == nil
		}
		permanent := adapters.IsPermanent(err)
		b.report(Status{Stopped: permanent, Problem: err.Error()})
		if permanent {
			b.log.Error("the endpoint has stopped; fix this and restart", "error", err)
			return false
		}
		if time.Since(began) >= maxBackoff {
			retry.Reset()
		}
		wait := waitAfter(err, retry)
		b.log.Warn("the endpoint is not connected", "error", err, "retryIn", wait.Round(time.Millisecond))
		sleep(ctx, wait)
	}
	return false
}

func (b *bot) identify(ctx context.Context) error {
	account, err := b.chat.Identify(ctx)
	if err == nil {
		b.Intake.SetAccount(b.name, account.ID)
	}
	return err
}

// listen holds one connection. It always ends in an error.
func (b *bot) listen(ctx context.Context) error {
	l := &listener{bot: b, ctx: ctx, slots: make(chan struct{}, maxQueued), downloads: make(chan struct{}, maxDownloads), outdated: make(chan struct{})}
	b.listening.Store(l)
	defer l.endCatchUp()
	if err := b.chat.Listen(ctx, l); err != nil {
		return err
	}
	return fmt.Errorf("%s closed the connection", b.platform)
}

func newBackOff() *backoff.ExponentialBackOff {
	const jitter = 0.2
	return &backoff.ExponentialBackOff{InitialInterval: 250 * time.Millisecond, Multiplier: 2, RandomizationFactor: jitter, MaxInterval: maxBackoff}
}

func waitAfter(err error, retry backoff.BackOff) time.Duration {
	wait := retry.NextBackOff()
	if limit, limited := errors.AsType[*adapters.RateLimitError](err); limited {
		return max(wait, limit.RetryAfter)
	}
	return wait
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}
