// Package recorder delivers the record of each engagement to GitHub, through the store's outbox.
//
// One goroutine makes one call at a time. A parcel is marked Sending before it is written and removed
// after, so wherever the process dies, the next one knows what to look for before it writes again.
package recorder

import (
	"cmp"
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/venues/internal/store"
)

// Options configures a Recorder.
type Options struct {
	Store   *store.Store
	Tracker adapters.Tracker
	// AllowPublic sends the full wording to a repository that is not known to be private.
	AllowPublic bool
	// WriteInterval is the least time between two writes. GitHub's own limits hold even at zero.
	WriteInterval time.Duration
	Addresses     Addresses
	// Logger defaults to slog.Default().
	Logger *slog.Logger
}

// Recorder is the courier of the outbox's GitHub parcels.
type Recorder struct {
	store     *store.Store
	tracker   adapters.Tracker
	log       *slog.Logger
	wake      chan struct{}
	guests    chan guest
	addresses Addresses

	mu sync.Mutex
	// idle is closed, and replaced, whenever Run finds nothing to send.
	idle chan struct{}

	// Only Run uses these.
	pace     *pace
	audience *audience
	delays   delays
}

// New returns a recorder. It sends nothing until Run.
func New(opts Options) *Recorder {
	log := cmp.Or(opts.Logger, slog.Default())
	return &Recorder{
		store: opts.Store, tracker: opts.Tracker, log: log, addresses: opts.Addresses,
		wake: make(chan struct{}, 1), guests: make(chan guest), idle: make(chan struct{}),
		pace:     newPace(opts.WriteInterval),
		audience: &audience{tracker: opts.Tracker, allowPublic: opts.AllowPublic, log: log, known: map[adapters.Repo]privacy{}},
		delays:   delays{},
	}
}

// Run delivers parcels until ctx ends. A write in flight then gets a few seconds to finish.
func (r *Recorder) Run(ctx context.Context) {
	for ctx.Err() == nil {
		var lines []store.Queue
		if r.outlast(ctx, func() (err error) {
			lines, err = r.store.Queues(ctx, store.GitHub)
			return err
		}) != nil {
			return
		}
		if len(lines) == 0 {
			r.announceIdle()
			r.rest(ctx, nil)
			continue
		}
		now := time.Now()
		line, due := r.delays.choose(lines, now)
		if wait := r.pace.next(now).Sub(now); wait > 0 {
			// Nothing new could go sooner, and waking would read the whole backlog at every step.
			sleep(ctx, wait)
			continue
		}
		if wait := due.Sub(now); wait > 0 {
			r.rest(ctx, time.After(wait))
			continue
		}
		backlog := max(now.Sub(line.Since), r.pace.timeFor(r.delays.ready(lines, now), now))
		if r.serve(ctx, line.Name, backlog > foldAfter) != nil {
			return
		}
		r.hostIfWaiting()
	}
}

func sleep(ctx context.Context, wait time.Duration) {
	select {
	case <-time.After(wait):
	case <-ctx.Done():
	}
}

// Wake tells the recorder of a commit that enqueued or retried parcels. It never blocks.
func (r *Recorder) Wake() {
	select {
	case r.wake <- struct{}{}:
	default:
	}
}

// Flush waits until Run has delivered or given up every parcel, or returns ctx's error.
func (r *Recorder) Flush(ctx context.Context) error {
	for {
		r.mu.Lock()
		idle := r.idle
		r.mu.Unlock()
		if lines, err := r.store.Queues(ctx, store.GitHub); err == nil && len(lines) == 0 {
			return nil
		}
		r.Wake()
		select {
		case <-idle:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (r *Recorder) announceIdle() {
	r.mu.Lock()
	defer r.mu.Unlock()
	close(r.idle)
	r.idle = make(chan struct{})
}

// outlast repeats a use of the store until it works. It fails only once ctx has ended.
func (r *Recorder) outlast(ctx context.Context, use func() error) error {
	for failures := 1; ; failures++ {
		err := use()
		if err == nil || ctx.Err() != nil {
			return err
		}
		wait := backoff(failures)
		r.log.ErrorContext(ctx, "the GitHub record waits for the database", "error", err, "retry_in", wait)
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// commit outlasts a failing store. A commit's answer can be lost, so change must be harmless to repeat.
func (r *Recorder) commit(ctx context.Context, change func(*store.Tx) error) error {
	return r.outlast(ctx, func() error { return r.store.Write(ctx, change) })
}
