package engine

import (
	"context"
	"time"

	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/turn"
)

// job is pending work, and the queue that it needs a slot in.
type job struct {
	work  engagement.Work
	queue *turn.Queue
}

// waitingJob is a job that could not start.
type waitingJob struct {
	job
	// ready is set if it waits for a worker, or for a reservation in its venue to end.
	ready <-chan struct{}
}

// call is a job that the journal has reserved. It holds its slot, and is counted in its group.
type call struct {
	job
	group   *group
	started event.Event
	// onWorker is set if a worker makes it, and resumed if an earlier gateway has enqueued it.
	onWorker, resumed bool
}

// release undoes a call that will not be made.
func (c call) release() {
	c.queue.Leave()
	c.group.done()
}

// launch makes a committed call in the background, and submits its result.
func (e *Engine) launch(st *step, runner *turn.Runner, c call) {
	in, s, p := st.instance, st.after, st.policy
	ctx, cancel := context.WithCancel(e.ctx)
	var do func() engagement.Command
	var attempt event.AttemptID
	switch started := c.started.(type) {
	case event.ModelCalled:
		attempt, do = started.Attempt, func() engagement.Command {
			return runner.CallModel(ctx, s, p, started, func(retry engagement.Retry) (allowed bool) {
				e.submit(in, retry)
				return ctx.Err() == nil && e.Store.Held(ctx) == nil
			})
		}
	case event.OutsideStarted:
		attempt, do = started.Attempt, func() engagement.Command { return e.runOutside(ctx, st, runner, started) }
	case event.PreviewStarted:
		preview := runner.Preview
		if c.onWorker {
			preview = runner.AwaitPreview
		}
		attempt, do = started.Attempt, func() engagement.Command { return preview(ctx, s, p, started) }
	case event.ToolStarted:
		run := runner.RunTool
		if c.onWorker {
			run = runner.AwaitTool
		}
		attempt, do = started.Attempt, func() engagement.Command { return run(ctx, s, p, started) }
	}
	in.inFlight[attempt] = cancel
	go func() {
		defer c.group.done()
		defer cancel()
		var result engagement.Command
		err := CatchPanic(func() error {
			defer c.queue.Leave()
			// Spend nothing if a later command of the change ended the call, or another gateway has taken over.
			if s.InFlight(attempt) && e.Store.Held(ctx) == nil {
				result = do()
			}
			return nil
		})
		if err != nil {
			e.lockAndPark(in, err)
		} else if result != nil && (ctx.Err() == nil || isAnswer(result)) { // A call that we cancelled has not failed.
			e.submit(in, result)
		}
	}()
}

// isAnswer reports whether a model or outside work finished the call, which has then been paid for.
func isAnswer(result engagement.Command) bool {
	switch result := result.(type) {
	case engagement.Respond:
		return true
	case engagement.Return:
		return !result.Unreached
	default:
		return false
	}
}

// enqueue starts a job once it gets a slot.
func (e *Engine) enqueue(in *instance, j waitingJob) {
	ctx, cancel := context.WithCancel(e.starting)
	in.queued[j.work] = cancel
	e.background.start(func() {
		defer cancel()
		if j.ready != nil {
			select {
			case <-j.ready:
			case <-ctx.Done():
				return
			}
		}
		if !j.queue.Enter(ctx, turn.PersonOf(in.state.Load())) {
			return
		}
		slot := &j.job
		e.retryOrPark(in, func() error {
			defer func() { slot = nil }() // A step that fails releases the slot.
			return e.runStep(in, time.Now(), nil, slot)
		})
	})
}
