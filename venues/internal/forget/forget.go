// Package forget erases a person: what they wrote and asked for, and what others' work has quoted of it.
//
// The wish is stored first, and each step is safe to repeat, so the next start finishes what a crash cut off.
// Their own words go last, since the quotations are found by them.
package forget

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/chat/delivery"
	"github.com/greenroom/greenroom/venues/internal/engine"
	"github.com/greenroom/greenroom/venues/internal/search"
	"github.com/greenroom/greenroom/venues/internal/store"
)

// Forgetter erases people from one store, one at a time.
type Forgetter struct {
	Store *store.Store
	Index *search.Index
	// Engine is nil if no gateway serves the store.
	Engine *engine.Engine
	// Settings returns the current configuration, and its workspaces, which may be nil.
	Settings func() (*config.Config, agents.Files)

	mu sync.Mutex
	// mayCompact is when the database may next be compacted.
	mayCompact time.Time
}

// Run erases those who ask in the chat, until ctx ends.
func (f *Forgetter) Run(ctx context.Context, log *slog.Logger) {
	const afterFailure = time.Minute
	for ctx.Err() == nil {
		var retry <-chan time.Time
		if err := f.erasePending(ctx); err != nil && ctx.Err() == nil {
			log.Error("a person could not be forgotten yet; trying again in a minute", "error", err)
			retry = time.After(afterFailure)
		}
		select {
		case <-f.Store.ForgetWork():
		case <-retry:
		case <-ctx.Done():
		}
	}
}

func (f *Forgetter) erasePending(ctx context.Context) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	people, err := f.Store.Forgotten(ctx)
	for _, person := range people {
		if person.Pending {
			_, failure := f.erase(ctx, person)
			err = cmp.Or(err, failure)
		}
	}
	return err
}

// Check refuses what could be nobody, so that a mistake is not taken for a person who never wrote.
func Check(platform, person string) error {
	const maxIDBytes = 200
	switch known := append(adapters.PlatformNames(), string(config.Sandbox)); {
	case strings.TrimSpace(person) == "" || len(person) > maxIDBytes || !utf8.ValidString(person) || strings.ContainsFunc(person, unicode.IsControl):
		return errors.New("give the person's id on their platform, as in access.allow")
	case platform != "" && !slices.Contains(known, platform):
		return fmt.Errorf("the platform %.40q is not one of %s", platform, strings.Join(known, ", "))
	default:
		return nil
	}
}

// Forget erases a person on a platform or, if that is empty, on all. After an error, a gateway finishes the work.
func (f *Forgetter) Forget(ctx context.Context, platform string, id adapters.UserID) (Report, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	person := store.Forgotten{Platform: platform, Person: id, At: time.Now(), Pending: true}
	if err := f.Store.Write(ctx, func(tx *store.Tx) error { return tx.SaveForgotten(person) }); err != nil {
		return Report{}, err
	}
	return f.erase(ctx, person)
}

func (f *Forgetter) erase(ctx context.Context, person store.Forgotten) (Report, error) {
	e := newErasure(f, person)
	for _, step := range []func(context.Context) error{
		e.eraseSchedules, e.findEngagements, e.readNotes, e.readMessages,
		e.unquoteJournals, e.unquoteOutbox, e.unquoteMessages, e.eraseFolders,
		e.eraseEngagements, e.eraseNotes, e.eraseMessages, e.eraseName, f.Index.Follow, e.compact,
	} {
		if err := step(ctx); err != nil {
			return Report{}, err
		}
	}
	var replies []delivery.Post
	if person.Reply != nil {
		var reply delivery.Post
		if err := json.Unmarshal(person.Reply, &reply); err != nil {
			return Report{}, err
		}
		reply.Cause, reply.Text = fmt.Sprint("forgotten/", person.Platform, "/", person.Person, "/", person.At.UnixNano()), e.report.ForThePerson()
		replies = append(replies, reply)
	}
	return e.report, f.write(ctx, func(tx *store.Tx) error { return tx.FinishForgetting(person) }, replies...)
}

// write commits a change with some posts. With no gateway, the next one sends them.
func (f *Forgetter) write(ctx context.Context, change func(*store.Tx) error, posts ...delivery.Post) error {
	if f.Engine != nil {
		defer f.Engine.WakeRecorder()
		return f.Engine.Begin(time.Now()).Commit(ctx, change, posts...)
	}
	batch, err := new(delivery.Outbox).Pack(time.Now(), posts...)
	if err != nil {
		return err
	}
	return f.Store.Write(ctx, func(tx *store.Tx) error { return cmp.Or(change(tx), batch.Store(tx)) })
}

// compact takes at most a tenth of the database's time, however often people ask.
func (e *erasure) compact(ctx context.Context) (err error) {
	select {
	case <-time.After(time.Until(e.mayCompact)):
	case <-ctx.Done():
		return ctx.Err()
	}
	began := time.Now()
	e.report.Compacted, err = e.Store.Compact(ctx)
	e.mayCompact = time.Now().Add(9 * time.Since(began))
	return err
}
