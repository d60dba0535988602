// Package connection keeps each bot connected to its platform, and catches up on what it missed.
package connection

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/config"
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
	Endpoints []config.Endpoint
	// Chats holds a connection for each endpoint that has a token.
	Chats  map[config.EndpointName]adapters.Chat
	Engine *engine.Engine
	Intake *intake.Intake
	Store  *store.Store
	Logger *slog.Logger
}

// Supervisor runs every bot's connection.
type Supervisor struct {
	Options
	bots []*bot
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
	for _, e := range o.Endpoints {
		if chat := o.Chats[e.Name]; chat != nil {
			s.bots = append(s.bots, &bot{
				Supervisor: s, chat: chat, name: e.Name, platform: e.Platform,
				log: o.Logger.With("endpoint", e.Name), status: Status{Problem: "connecting"},
			})
		}
	}
	return s
}

// Run keeps the bots connected until ctx ends. One that stops permanently leaves the others running.
func (s *Supervisor) Run(ctx context.Context) {
	var running, unknown sync.WaitGroup
	waiting, allKnown := context.WithTimeout(ctx, identifyTimeout)
	unknown.Add(len(s.bots))
	running.Go(func() {
		unknown.Wait()
		allKnown()
	})
	for _, b := range s.bots {
		running.Go(func() {
			identified := b.repeat(ctx, b.identify)
			unknown.Done()
			if identified {
				running.Go(func() { b.registerCommand(ctx) })
				<-waiting.Done()
				b.repeat(ctx, b.listen)
			}
		})
	}
	running.Wait()
	s.background.Wait()
}

// Refresh has every connected bot catch up again. Call it when the venues have changed: a new one's
// conversation is not caught up on after downtime until it has been read once.
func (s *Supervisor) Refresh() {
	for _, b := range s.bots {
		if l := b.listening.Load(); l != nil {
			l.refresh()
		}
	}
}

// Statuses returns each bot's status, in the configuration's order.
func (s *Supervisor) Statuses() []Status {
	statuses := make([]Status, len(s.bots))
	for i, b := range s.bots {
		b.mu.Lock()
		statuses[i] = b.status
		b.mu.Unlock()
		statuses[i].Endpoint, statuses[i].Platform = b.name, b.platform
	}
	return statuses
}

type bot struct {
	*Supervisor
	chat     adapters.Chat
	name     config.EndpointName
	platform config.Platform
	log      *slog.Logger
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
		permanent := isPermanent(err)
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
	l := &listener{bot: b, ctx: ctx, slots: make(chan struct{}, maxQueued), downloads: make(chan struct{}, maxDownloads)}
	b.listening.Store(l)
	defer l.endCatchUp()
	if err := b.chat.Listen(ctx, l); err != nil {
		return err
	}
	return fmt.Errorf("%s closed the connection", b.platform)
}

func isPermanent(err error) bool {
	_, permanent := errors.AsType[*adapters.PermanentError](err)
	return permanent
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
