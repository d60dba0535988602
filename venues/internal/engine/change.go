package engine

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"
	"time"

	"github.com/greenroom/greenroom/venues/internal/chat/delivery"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/engagement/guard"
	"github.com/greenroom/greenroom/venues/internal/store"
)

// Change is a set of commands and writes that are stored in one commit. One goroutine uses it.
//
// Read the database and call adapters before the first Lock or Open. To prevent deadlock, a change
// may lock several engagements only if they share a thread, and its caller has locked that thread.
type Change struct {
	engine *Engine
	at     time.Time
	// settings and policy are read before the first lock is taken.
	settings *settings
	policy   engagement.Policy
	steps    []*step
}

// Begin starts a change whose commands happen at a given time. Always call Release afterwards.
func (e *Engine) Begin(at time.Time) *Change { return &Change{engine: e, at: at} }

// Lock locks an engagement until Release, and returns its state, or nil if it is not open.
func (c *Change) Lock(id event.EngagementID) *engagement.State {
	if st := c.step(id); st != nil {
		return st.after
	}
	if in := c.engine.open.find(id); in != nil {
		if st := c.lock(in); st != nil {
			return st.after
		}
	}
	return nil
}

// Open plans a new engagement. Nobody else sees it before Commit.
func (c *Change) Open(open engagement.Open) (event.EngagementID, error) {
	id := event.EngagementID(strings.ToLower(rand.Text()[:16]))
	return id, c.plan(c.lock(newInstance(engagement.New(id))), open)
}

// Apply plans a command for an engagement that the change has locked.
// An error is a bug in the gateway, and the change must not be committed.
func (c *Change) Apply(id event.EngagementID, command engagement.Command) error {
	return c.plan(c.step(id), command)
}

// Commit stores the planned events, the caller's writes and the posts in one transaction. It then
// publishes the new states, and starts their calls. write may be nil. It finds new engagements
// already stored, and follows the rules of store.Write. posts go out before the engagements' own.
func (c *Change) Commit(ctx context.Context, write func(*store.Tx) error, posts ...delivery.Post) error {
	e := c.engine
	batch, err := e.Outbox.Pack(c.at, posts...)
	if err != nil {
		return err
	}
	if write != nil || len(posts) > 0 || slices.ContainsFunc(c.steps, (*step).changed) {
		began := time.Now()
		if err := e.Store.Write(ctx, func(tx *store.Tx) error { return c.store(tx, write, batch) }); err != nil {
			return err
		}
		e.Metrics.Commit(time.Since(began))
	}
	for _, st := range c.steps {
		if st.planned {
			c.publish(st)
		}
	}
	e.Outbox.Dispatch(batch)
	return nil
}

// Release unlocks the engagements, and discards whatever was not committed. The change is then empty.
func (c *Change) Release() {
	for _, st := range c.steps {
		c.discard(st)
		st.instance.mu.Unlock()
	}
	c.steps = nil
}

func (c *Change) step(id event.EngagementID) *step {
	if i := slices.IndexFunc(c.steps, func(st *step) bool { return st.instance.id == id }); i >= 0 {
		return c.steps[i]
	}
	return nil
}

// lock returns nil if the engagement has closed or been parked.
func (c *Change) lock(in *instance) *step {
	if len(c.steps) == 0 { // Team and Specs call adapters.
		s := c.engine.settings.Load()
		c.settings, c.policy = s, engagement.Policy{
			Agents: s.Team(), Tools: s.runner.Specs(), PromptTokens: s.promptTokens, ContextTokens: s.contextTokens, Limits: guard.Limits(s.AI.Guard),
			ModelRates: s.modelRates, ToolRates: s.toolRates, Coding: s.coding,
		}
	}
	in.mu.Lock()
	if in.removed {
		in.mu.Unlock()
		return nil
	}
	s := in.state.Load()
	st := &step{instance: in, before: s, after: s}
	c.steps = append(c.steps, st)
	return st
}
