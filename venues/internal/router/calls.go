package router

import (
	"context"

	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/turn"
)

// ticket is work and the queue that it needs a place in.
type ticket struct {
	work  engagement.Work
	queue turn.Queue
}

// call is work that has started. It holds its place, and counts among the router's calls.
type call struct {
	ticket
	crew    *crew
	started event.Event
}

// drop undoes a call that will not be made.
func (c call) drop() {
	c.queue.Leave()
	c.crew.leave()
}

func (r *Router) launch(st *step, c call) {
	l, s, p, runner := st.live, st.after, st.policy, st.runner
	ctx, cancel := context.WithCancel(r.ctx)
	var do func() engagement.Command
	switch e := c.started.(type) {
	case event.ModelCalled:
		l.inFlight[e.Attempt], do = cancel, func() engagement.Command {
			if e.Remote {
				return runner.CallRemote(ctx, s, p, e, func(c engagement.Accept) bool { return r.accept(l, c) })
			}
			return runner.CallModel(ctx, s, p, e)
		}
	case event.ToolStarted:
		l.inFlight[e.Attempt], do = cancel, func() engagement.Command { return runner.RunTool(ctx, s, p, e) }
	}
	go func() {
		defer c.crew.leave()
		defer cancel()
		var result engagement.Command
		err := unlessPanic(func() error {
			defer c.queue.Leave()
			if r.Store.Held(ctx) == nil { // A gateway that has been replaced must not spend.
				result = do()
			}
			return nil
		})
		switch {
		case err != nil:
			l.mu.Lock()
			defer l.mu.Unlock()
			r.park(l, err)
		case result == nil:
		case ctx.Err() == nil || isAnswer(result): // What we cut off ourselves is no failure of the call's.
			r.submit(l, result)
		}
	}()
}

// isAnswer reports whether a model or a remote agent finished the call, which has then been paid for.
func isAnswer(result engagement.Command) bool {
	switch result.(type) {
	case engagement.Respond, engagement.Return:
		return true
	default:
		return false
	}
}

// enqueue starts work when its turn comes.
func (r *Router) enqueue(l *live, t ticket) {
	ctx, cancel := context.WithCancel(r.starting)
	l.queued[t.work] = cancel
	r.chores.start(func() {
		defer cancel()
		if t.queue.Enter(ctx) {
			r.startHeld(l, t)
		}
	})
}
