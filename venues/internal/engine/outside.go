package engine

import (
	"context"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/turn"
)

// runOutside makes a run of outside work.
func (e *Engine) runOutside(ctx context.Context, st *step, runner *turn.Runner, run event.OutsideStarted) engagement.Command {
	in := st.instance
	if run.Kind == event.CodingAgent {
		return runner.RunCodingAgent(ctx, st.after, st.policy, run, openEngagement{e, in, st.after.Venue})
	}
	return runner.CallRemote(ctx, st.after, st.policy, run, func(accept engagement.Accept) (wanted bool) {
		e.submit(in, accept)
		return in.state.Load().InFlight(accept.Attempt)
	})
}

// openEngagement is a turn.Engagement.
type openEngagement struct {
	engine   *Engine
	instance *instance
	venue    string
}

func (o openEngagement) Submit(c engagement.Command) { o.engine.submit(o.instance, c) }

func (o openEngagement) Watch() (*engagement.State, <-chan struct{}) {
	changed := o.engine.Stepped.Changed(o.venue)
	return o.instance.state.Load(), changed
}

func (o openEngagement) Settled() <-chan struct{} { return o.engine.meter.Settled.Changed(o.venue) }

func (o openEngagement) Draining() <-chan struct{} { return o.engine.starting.Done() }

// cancelRemoteTasks tells remote agents of the turns that a step ended while their tasks were open.
func (e *Engine) cancelRemoteTasks(st *step, runner *turn.Runner) {
	returned := map[agents.Name]bool{}
	for _, record := range st.events() {
		switch ev := record.Event.(type) {
		case event.OutsideEnded:
			returned[ev.Agent] = ev.Failure == ""
		case event.TurnEnded:
			member := st.before.Member(ev.Agent)
			if member == nil || member.Turn == nil || member.Turn.Mail != ev.Mail || member.Turn.Outside.Task == "" || returned[ev.Agent] {
				continue
			}
			e.background.start(func() {
				if err := runner.CancelRemote(ev.Agent, member.Turn.Outside.Task); err != nil {
					e.Logger.Warn("a remote task could not be cancelled", "engagement", st.after.ID, "agent", ev.Agent, "error", err)
				}
			})
		}
	}
}
