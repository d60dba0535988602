// Package recorder delivers the record of each engagement, and its messages to other repositories, to GitHub.
package recorder

import (
	"cmp"
	"log/slog"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/venues/internal/outbox"
	"github.com/greenroom/greenroom/venues/internal/store"
)

const (
	firstBackoff = 500 * time.Millisecond
	// findDelay separates the two searches for a marker, since GitHub's lists can lag behind a write.
	findDelay = 2 * time.Second
	// maxBackoff keeps two writes, with the searches between them, within 30 seconds.
	maxBackoff = 30*time.Second - findDelay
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

// Recorder sends the outbox's GitHub items.
type Recorder struct {
	*outbox.Paced
	tracker   adapters.Tracker
	addresses Addresses
	privacy   *privacyCache
}

// New returns a recorder. It sends nothing until Run.
func New(o Options) *Recorder {
	log := cmp.Or(o.Logger, slog.Default())
	r := &Recorder{
		tracker: o.Tracker, addresses: o.Addresses,
		privacy: &privacyCache{tracker: o.Tracker, allowPublic: o.AllowPublic, log: log, known: map[adapters.Repo]privacy{}},
	}
	r.Paced = outbox.NewPaced(outbox.Options{
		Store: o.Store, Destination: store.GitHub, Name: "GitHub", Send: r.send, StrictOrder: true, Logger: log,
		Backoff: backoff.ExponentialBackOff{InitialInterval: firstBackoff, Multiplier: 2, MaxInterval: maxBackoff},
	}, newPace(o.WriteInterval), isStateQueue)
	return r
}
