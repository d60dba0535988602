package intake

import (
	"context"
	"slices"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/chat/history"
	"github.com/greenroom/greenroom/venues/internal/keyed"
	"github.com/greenroom/greenroom/venues/internal/store"
)

// No platform lists the edits and deletions that a bot missed. So before a request shows messages from before
// the bot connected, they are compared with the platform's. These bound one comparison.
const (
	recheckPage    = 100
	recheckSingles = 20
	recheckTimeout = 10 * time.Second
	recheckRetry   = time.Minute
)

// checks remembers which stored messages are known to be current.
type checks struct {
	started time.Time
	// connected holds the time.Time since which each bot has listened, under its config.EndpointName.
	connected sync.Map
	// checked holds when each Seq was compared, and failed when a comparison at a location failed.
	checked *lru.Cache[int64, time.Time]
	failed  *lru.Cache[adapters.Location, time.Time]
	running keyed.Mutex[adapters.Location]
}

func newChecks() *checks {
	c := &checks{started: time.Now()}
	c.checked, _ = lru.New[int64, time.Time](16 << 10) // Only a size below one fails.
	c.failed, _ = lru.New[adapters.Location, time.Time](1 << 10)
	return c
}

// Connected records that a bot may have missed edits and deletions until now.
func (in *Intake) Connected(bot config.EndpointName) { in.checks.connected.Store(bot, time.Now()) }

func (a *arrival) fetcher() adapters.Fetcher {
	fetcher, _ := a.engine.History.Bots.Chat(a.bot).(adapters.Fetcher)
	return fetcher
}

// unchecked returns the messages in the input's chat that may have changed unseen, newest first.
func (a *arrival) unchecked(ctx context.Context) ([]*store.Message, error) {
	if failedAt, _ := a.checks.failed.Get(a.location); a.fetcher() == nil || time.Since(failedAt) < recheckRetry {
		return nil, nil
	}
	since := a.checks.started
	if connected, known := a.checks.connected.Load(a.bot); known {
		since, _ = connected.(time.Time)
	}
	var seqs []int64
	for _, line := range slices.Concat(a.chat.History, a.chat.Refs) {
		if at, _ := a.checks.checked.Get(line.Message); line.Message != 0 && at.Before(since) {
			seqs = append(seqs, line.Message)
		}
	}
	slices.Sort(seqs)
	slices.Reverse(seqs)
	messages, err := a.store.Messages(ctx, slices.Compact(seqs))
	return slices.DeleteFunc(messages, func(m *store.Message) bool {
		return m == nil || !m.OnPlatform || m.Deleted || m.Withheld || !m.At.Before(since.Truncate(time.Millisecond))
	}), err
}

// recheck applies the edits and deletions that it finds in the input's chat. Call it with no lock held.
func (in *Intake) recheck(ctx context.Context, a *arrival) {
	defer in.checks.running.Lock(a.location)() // Each of a venue's bots receives the same request.
	messages, err := a.unchecked(ctx)
	if err == nil && len(messages) > 0 {
		err = a.compare(ctx, messages)
	}
	if err != nil && ctx.Err() == nil {
		in.engine.Logger.Warn("earlier messages could not be checked for edits and deletions", "venue", a.venue.ID, "thread", a.location, "error", a.roster.Mask.Text(err.Error()))
		in.checks.failed.Add(a.location, time.Now())
	}
}

// compare takes a message for deleted only if the platform says so when it is asked for that one.
// A page may lack it for other reasons.
func (a *arrival) compare(ctx context.Context, messages []*store.Message) error {
	fetching, cancel := context.WithTimeout(ctx, recheckTimeout)
	defer cancel()
	began, singles := time.Now(), 0
	current, err := a.readPages(fetching, messages)
	if err != nil {
		return err
	}
	for _, old := range messages {
		now, found := current[old.ID]
		if !found {
			if singles++; singles > recheckSingles {
				continue
			}
			if now, found, err = a.fetcher().FetchMessage(fetching, old.Location, old.ID); err != nil {
				return err
			}
		}
		now.ID, now.Location = old.ID, old.Location
		if !found {
			_, err = a.Intake.change(ctx, adapters.Deleted, Message{Message: now})
		} else if now.EditedAt.After(old.EditedAt) {
			_, err = a.Intake.change(ctx, adapters.Edited, Message{Message: now})
		}
		if err != nil {
			return err
		}
		a.checks.checked.Add(old.Seq, began)
	}
	return nil
}

// readPages reads the input's thread before the input, and its channel before the thread, where that saves requests.
func (a *arrival) readPages(ctx context.Context, messages []*store.Message) (map[adapters.MessageID]adapters.Message, error) {
	current := map[adapters.MessageID]adapters.Message{}
	for _, at := range slices.Compact([]adapters.Location{a.location, a.location.TopLevel()}) {
		before := a.id
		if at != a.location {
			before = adapters.MessageID(a.location.Thread)
		}
		if here := slices.DeleteFunc(slices.Clone(messages), func(m *store.Message) bool { return !history.IsAt(m, at) }); len(here) < 2 {
			continue
		}
		page, _, err := a.fetcher().FetchBefore(ctx, at, before, recheckPage)
		if err != nil {
			return nil, err
		}
		for _, m := range page {
			current[m.ID] = m
		}
	}
	return current, nil
}
