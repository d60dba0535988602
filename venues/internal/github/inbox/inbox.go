// Package inbox polls GitHub: it claims issues as work, passes people's comments to the
// engagements that wait for them, and brings other repositories' answers to the thread that asked.
// It also follows the pull requests that agents have opened.
//
// Each poll compares GitHub with the store's watches, and takes whatever step is due. So a poll that
// fails, or a process that dies, leaves nothing that the next poll would not continue.
//
// No exchange between gateways can go on by itself. An answer becomes a notice, which no model
// replies to; work on what an agent wrote cannot send a GitHub message; and an issue is passed on as
// agent:ready at most maxPasses times before a person must speak.
package inbox

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/engine"
	"github.com/greenroom/greenroom/venues/internal/github/recorder"
	"github.com/greenroom/greenroom/venues/internal/intake"
	"github.com/greenroom/greenroom/venues/internal/store"
)

// maxDelayPolls is how many polls a step waits after GitHub has refused it, or after many failures.
const maxDelayPolls = 20

// delay holds back a step that has failed.
type delay struct {
	polls int
	until time.Time
}

// errLater postpones a step to the next poll, and is not logged.
var errLater = errors.New("not yet")

// Options are an Inbox's dependencies.
type Options struct {
	GitHub   config.GitHub
	Tracker  adapters.ReadableTracker
	Store    *store.Store
	Engine   *engine.Engine
	Intake   *intake.Intake
	Recorder *recorder.Recorder
	Logger   *slog.Logger
}

// Inbox polls GitHub. Only Run's goroutine uses it.
type Inbox struct {
	Options
	repo adapters.Repo

	// delayed holds the steps that have failed, and pausedUntil when a rate limit ends.
	delayed     map[string]delay
	pausedUntil time.Time
	// writers remembers, for one poll, who has write access.
	writers map[writer]bool
	// readUpTo holds the time up to which each repository's changes have been dealt with.
	readUpTo map[adapters.Repo]time.Time
	// skipped holds the offers that were found to be no work for us. One that changes is another offer.
	skipped   map[offerID]bool
	hasLabels bool
}

// New returns an inbox. It reads nothing until Run.
func New(o Options) *Inbox {
	return &Inbox{
		Options: o, repo: adapters.Repo(o.GitHub.Repo),
		delayed: map[string]delay{}, writers: map[writer]bool{}, readUpTo: map[adapters.Repo]time.Time{},
	}
}

// Run polls until ctx ends.
func (in *Inbox) Run(ctx context.Context) {
	for ctx.Err() == nil {
		in.poll(ctx)
		select {
		case <-time.After(max(in.GitHub.PollInterval, time.Until(in.pausedUntil))):
		case <-ctx.Done():
		}
	}
}

func (in *Inbox) poll(ctx context.Context) {
	clear(in.writers)
	maps.DeleteFunc(in.delayed, func(_ string, d delay) bool { return time.Since(d.until) > maxDelayPolls*in.GitHub.PollInterval })
	in.try(ctx, "follow the watched issues", func() error { return in.followAll(ctx) })
	if !in.hasLabels && (in.GitHub.Inbox.Venue != "" || len(in.GitHub.Peers) > 0) {
		in.hasLabels = in.try(ctx, "create the labels", func() error { return in.createLabels(ctx) })
	}
	if in.GitHub.Inbox.Venue != "" {
		in.try(ctx, "take work", func() error { return in.takeWork(ctx) })
	}
}

// try takes a step unless it has to wait, and reports whether it is done. One step's failure delays no other.
func (in *Inbox) try(ctx context.Context, step string, take func() error) (done bool) {
	if time.Now().Before(in.delayed[step].until) || time.Now().Before(in.pausedUntil) || ctx.Err() != nil {
		return false
	}
	err := take()
	if err == nil || ctx.Err() != nil || errors.Is(err, errLater) {
		delete(in.delayed, step)
		return err == nil
	}
	if limit, ok := errors.AsType[*adapters.RateLimitError](err); ok {
		in.pausedUntil = time.Now().Add(limit.RetryAfter)
		in.Logger.WarnContext(ctx, "GitHub's rate limit postpones the inbox", "retry_in", limit.RetryAfter)
	} else if refusal, ok := errors.AsType[*adapters.PermanentError](err); ok {
		wait := in.postpone(step, maxDelayPolls)
		in.Logger.ErrorContext(ctx, "GitHub refuses a step of the inbox", "step", step, "cause", refusal.Cause, "fix", refusal.Fix, "retry_in", wait)
	} else if wait := in.postpone(step, max(1, 2*in.delayed[step].polls)); !errors.Is(err, intake.ErrOverLimit) {
		level := slog.LevelWarn
		if in.delayed[step].polls == maxDelayPolls { // It has failed too often to be transient.
			level = slog.LevelError
		}
		in.Logger.Log(ctx, level, "a step of the inbox failed", "step", step, "error", err, "retry_in", wait)
	}
	return false
}

func (in *Inbox) postpone(step string, polls int) time.Duration {
	polls = min(polls, maxDelayPolls)
	wait := time.Duration(polls) * in.GitHub.PollInterval
	in.delayed[step] = delay{polls, time.Now().Add(wait)}
	return wait
}

func (in *Inbox) save(ctx context.Context, w store.Watch) error {
	return in.Store.Write(ctx, func(tx *store.Tx) error { return tx.SaveWatch(w) })
}

func (in *Inbox) forget(ctx context.Context, w store.Watch) error {
	return in.Store.Write(ctx, func(tx *store.Tx) error { return tx.RemoveWatch(w) })
}
