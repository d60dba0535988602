package engine

import (
	"errors"
	"iter"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/jobs"
	"github.com/greenroom/greenroom/venues/internal/store"
	"github.com/greenroom/greenroom/venues/internal/turn"
)

// storeJobs enqueues the step's calls for workers, and removes the jobs of the calls that it ends. So a job
// exists exactly while the journal has its call in flight, and a stop cancels it in the same commit.
func (st *step) storeJobs(tx *store.Tx) error {
	if !st.planned || st.runner.Workers == nil {
		return nil
	}
	var ended []jobs.ID
	for attempt := range runsOf(st.before) {
		if !st.after.InFlight(attempt) {
			ended = append(ended, turn.JobID(st.after, attempt))
		}
	}
	if err := st.runner.Workers.Finish(tx, ended...); err != nil {
		return err
	}
	for _, c := range st.calls {
		if !c.onWorker || c.resumed {
			continue
		}
		if job, wanted := st.runner.Job(st.after, st.policy, c.started); wanted {
			if err := st.runner.Workers.Enqueue(tx, job); err != nil {
				return err
			}
		}
	}
	return nil
}

// runsOf yields the attempts in flight that may be jobs, with their work.
func runsOf(s *engagement.State) iter.Seq2[event.AttemptID, engagement.Work] {
	return func(yield func(event.AttemptID, engagement.Work) bool) {
		for _, member := range s.Members {
			if member.Turn == nil {
				continue
			}
			if run := member.Turn.Outside.Run; run != nil && !yield(run.Attempt, engagement.Work{Agent: member.Agent}) {
				return
			}
			if call := member.Turn.RunningCall(); call != nil && !yield(call.Run.Attempt, engagement.Work{Agent: member.Agent, Tool: call.Name}) {
				return
			}
		}
	}
}

// recover gives each engagement its Recover. A tool's job goes on. A coding agent's does not, since its calls were cut off.
func (e *Engine) recover(ids []event.EngagementID) error {
	if e.Workers == nil {
		return e.Send(engagement.Recover{}, ids...)
	}
	stored, err := e.Workers.IDs(e.ctx)
	if err != nil {
		return err
	}
	unwanted := map[jobs.ID]bool{}
	for _, id := range stored {
		unwanted[id] = true
	}
	var all errgroup.Group
	all.SetLimit(stepsAtOnce)
	for _, id := range ids {
		var command engagement.Recover
		s := e.State(id)
		for attempt, work := range runsOf(s) {
			if job := turn.JobID(s, attempt); work.Tool != "" && unwanted[job] && !isPreview(s, attempt) {
				command.OnWorkers = append(command.OnWorkers, attempt)
				delete(unwanted, job)
			}
		}
		all.Go(func() error { return e.Send(command, id) })
	}
	return errors.Join(all.Wait(), e.Store.Write(e.ctx, func(tx *store.Tx) error {
		return e.Workers.Finish(tx, slices.Collect(maps.Keys(unwanted))...)
	}))
}

func isPreview(s *engagement.State, attempt event.AttemptID) bool {
	return slices.ContainsFunc(s.Journal, func(r event.Record) bool {
		started, ok := r.Event.(event.PreviewStarted)
		return ok && started.Attempt == attempt
	})
}

// resumeJobs adds the calls that wait for the results of an earlier gateway's jobs.
func (c *Change) resumeJobs(st *step, attempts []event.AttemptID) {
	for attempt, work := range runsOf(st.after) {
		if !slices.Contains(attempts, attempt) || !c.engine.calls.add() {
			continue
		}
		j := job{work, st.runner.QueueFor(st.after, st.policy, work)}
		if !j.queue.TryEnter() { // It runs all the same.
			j.queue = nil
		}
		started := *st.after.Member(work.Agent).Turn.RunningCall().Run
		st.calls = append(st.calls, call{job: j, group: &c.engine.calls, started: started, onWorker: true, resumed: true})
	}
}

// LacksWorker reports whether an engagement has work for a worker, while there is none.
func (e *Engine) LacksWorker(s *engagement.State) bool {
	if e.Workers == nil || e.Workers.Workers() > 0 {
		return false
	}
	settings, work := e.settings.Load(), s.Pending()
	for _, running := range runsOf(s) {
		work = append(work, running)
	}
	policy := engagement.Policy{Coding: settings.coding}
	return slices.ContainsFunc(work, func(w engagement.Work) bool { return settings.runner.OnWorker(s, policy, w) })
}

// WithWorkerWaits returns a state to be shown, which has its AwaitingWorker. It does no I/O.
func (e *Engine) WithWorkerWaits(s *engagement.State) *engagement.State {
	if e.Workers == nil {
		return s
	}
	shown := *s
	for attempt := range runsOf(s) {
		if e.Workers.Waits(turn.JobID(s, attempt)) {
			shown.AwaitingWorker = append(shown.AwaitingWorker, attempt)
		}
	}
	return &shown
}
