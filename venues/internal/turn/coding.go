package turn

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/jobs"
	"github.com/greenroom/greenroom/venues/internal/wording"
)

const (
	// toolPatience is how long a coding agent is kept running for a tool's result. Their MCP clients give up after a minute.
	toolPatience = 50 * time.Second
	// progressInterval is the least time between two stored reports of progress.
	progressInterval = time.Second
	maxPlanSteps     = 30
	progressRunes    = 120
)

// Engagement is the open engagement that a coding agent works in.
type Engagement interface {
	// Submit returns once the command is stored, or the gateway has stopped.
	Submit(engagement.Command)
	// Watch returns the latest state, and a channel that is closed once that may have changed.
	Watch() (*engagement.State, <-chan struct{})
	// Settled is closed once a call in the venue has settled what it reserved.
	Settled() <-chan struct{}
	// Draining is closed once no more calls may start.
	Draining() <-chan struct{}
}

// Why a run is ended before its answer.
var (
	errPaused    = errors.New("the run is paused")
	errOutOfTime = errors.New("the time in the budget ran out")
	errUnwanted  = errors.New("the run has ended")
)

// supervisor is one run of a coding agent. The agent's calls pass through it one at a time.
type supervisor struct {
	*Runner
	engagement Engagement
	policy     engagement.Policy
	started    event.OutsideStarted
	entry      Model
	owner      agents.Owner
	// ctx is the run's. wanted outlasts it, for as long as the run's result is of use.
	ctx, wanted context.Context
	end         context.CancelCauseFunc

	// slot is held during a call. It guards unanswered.
	slot       chan struct{}
	unanswered bool
	progress   chan agents.Progress
}

// RunCodingAgent makes the run that s has started. The caller holds a slot in the entry's queue.
func (r *Runner) RunCodingAgent(ctx context.Context, s *engagement.State, p engagement.Policy, started event.OutsideStarted, e Engagement) engagement.Command {
	name, run := p.Agents[started.Agent].Model, (*supervisor).runHere
	if r.OnWorker(s, p, engagement.Work{Agent: started.Agent}) {
		run = (*supervisor).runOnWorker
	}
	sv := &supervisor{
		Runner: r, engagement: e, policy: p, started: started, entry: r.Models[name], owner: ownerOf(s, started.Agent),
		slot: make(chan struct{}, 1), progress: make(chan agents.Progress, 1), wanted: ctx,
	}
	sv.ctx, sv.end = context.WithCancelCause(ctx)
	var background sync.WaitGroup
	defer background.Wait()
	defer sv.end(nil)
	background.Go(sv.watch)
	background.Go(sv.storeProgress)

	result, err := run(sv, r.CodingAgents[name], codingRunOf(s, p, started))
	if errors.Is(err, jobs.ErrLost) {
		return engagement.LoseWorker{Attempt: started.Attempt}
	}
	end := engagement.Return{Attempt: started.Attempt, State: agents.TaskAnswered, Text: sv.reply(result.Text), Unanswered: sv.unanswered}
	end.Content = sv.changed(ctx)
	switch cause := context.Cause(sv.ctx); {
	case errors.Is(cause, errPaused):
		end.State = agents.TaskWorking
	case errors.Is(cause, errOutOfTime):
		end.State, end.Limit = agents.TaskExhausted, event.TimeLimit
	case cause != nil:
		return nil
	case err != nil:
		end.State, end.Text = agents.TaskFailed, wording.Excerpt(r.Mask.Text(err.Error()), reasonRunes)
	case result.Truncated:
		end.State, end.Limit = agents.TaskExhausted, event.OutputLimit
	}
	return end
}

func codingRunOf(s *engagement.State, p engagement.Policy, started event.OutsideStarted) agents.CodingRun {
	member := s.Member(started.Agent)
	run := agents.CodingRun{Owner: ownerOf(s, started.Agent), Files: started.Files, Write: started.Write, Session: member.OutsideContext}
	run.Tools = slices.DeleteFunc(
		slices.Concat(engagement.CollaborationTools(p.Agents[started.Agent], p.Agents), s.OfferedTools(p, member.Turn.Mail)),
		func(tool agents.ToolSpec) bool { return config.IsFileTool(tool.Name) && tool.Name != "attach_file" }) // It has its own.
	return run
}

func (sv *supervisor) runHere(agent agents.CodingAgent, run agents.CodingRun) (_ agents.CodingResult, err error) {
	if run.Workspace, err = sv.folder(run); err != nil {
		return agents.CodingResult{}, err
	}
	return agent.Run(sv.ctx, run, sv)
}

// folder returns a run's workspace, or "".
func (sv *supervisor) folder(run agents.CodingRun) (dir string, err error) {
	if sv.Files != nil && len(run.Files) > 0 {
		if dir, err = sv.Files.Folder(sv.ctx, run.Owner); err != nil {
			err = fmt.Errorf("its workspace is unavailable: %w", err)
		}
	}
	return dir, err
}

// changed returns the hash of a working copy that the agent may have changed, so that earlier checks count only for what they ran on.
func (sv *supervisor) changed(ctx context.Context) string {
	if !sv.started.Write || !sv.inCopy(sv.owner) {
		return ""
	}
	return sv.content(ctx, sv.owner)
}

func (sv *supervisor) reply(text string) string { return withoutMarkup(sv.sanitize(text)) }

// watch ends the run when its time is up. It pauses one that is not metered for a correction, since
// we do not see its model calls.
func (sv *supervisor) watch() {
	for {
		s, changed := sv.engagement.Watch()
		if !s.InFlight(sv.started.Attempt) {
			sv.end(errUnwanted)
			return
		}
		var deadline <-chan time.Time
		switch left, running := s.TimeLeft(sv.started.Agent, time.Now()); {
		case left <= 0:
			sv.end(errOutOfTime)
		case !sv.started.Metered && len(s.Member(sv.started.Agent).Turn.Calls) == 0 && s.Outgrown(sv.policy, sv.started.Agent):
			sv.end(errPaused)
		case running:
			deadline = time.After(left)
		}
		select {
		case <-changed:
		case <-deadline:
		case <-sv.ctx.Done():
			return
		}
	}
}

func (sv *supervisor) Begin(ctx context.Context, session string, loaded bool) (agents.Message, error) {
	s, err := sv.state()
	if err != nil {
		return agents.Message{}, err
	}
	prompt := sv.codingPrompt(ctx, s, sv.policy, sv.started, loaded)
	sv.engagement.Submit(engagement.Accept{Attempt: sv.started.Attempt, Context: session})
	_, err = sv.state()
	return prompt, err
}

// state returns the latest, unless the run has ended.
func (sv *supervisor) state() (*engagement.State, error) {
	s, _ := sv.engagement.Watch()
	if !s.InFlight(sv.started.Attempt) {
		sv.end(errUnwanted)
	}
	return s, context.Cause(sv.ctx)
}

// enter waits until the agent's other calls have ended.
func (sv *supervisor) enter(ctx context.Context) error {
	select {
	case sv.slot <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (sv *supervisor) leave() { <-sv.slot }

// wait waits for a signal. If patience or the gateway ends first, the run is paused, which frees its process.
func (sv *supervisor) wait(signal <-chan struct{}, patience <-chan time.Time) {
	select {
	case <-signal:
	case <-patience:
		sv.end(errPaused)
	case <-sv.engagement.Draining():
		sv.end(errPaused)
	case <-sv.ctx.Done():
	}
}

func (sv *supervisor) Reserve(ctx context.Context, inputTokens int64, text string) (int64, func(agents.Response, error), error) {
	if err := sv.enter(ctx); err != nil {
		return 0, nil, err
	}
	via := sv.Models[sv.entry.Via]
	call, err := sv.reserve(ctx, via.Queue, engagement.Reserve{Attempt: sv.started.Attempt, InputTokens: inputTokens, Text: sv.reply(text)})
	if err != nil {
		sv.leave()
		return 0, nil, err
	}
	return min(call.MaxOutputTokens, via.MaxOutputTokens), func(response agents.Response, err error) {
		defer sv.leave()
		defer via.Queue.Leave()
		settle := engagement.Settle{
			Attempt: call.Attempt, Model: via.Label, Usage: usageOf(response.Usage), Billed: response.Billed,
			Details: event.CallDetails{ModelID: via.ID, Price: via.Price},
		}
		if err != nil {
			settle.Error = sv.Mask.Text(err.Error())
		}
		sv.engagement.Submit(settle)
	}, nil
}

// reserve returns a reserved call, for which it holds a slot in the model's queue.
func (sv *supervisor) reserve(ctx context.Context, queue *Queue, command engagement.Reserve) (*event.ModelCalled, error) {
	for patience := time.After(sv.entry.WaitTimeout); ; {
		settled := sv.engagement.Settled()
		_, changed := sv.engagement.Watch()
		s, err := sv.state()
		switch {
		case err != nil:
			return nil, err
		case isClosed(sv.engagement.Draining()) || s.Outgrown(sv.policy, sv.started.Agent):
			sv.end(errPaused)
			continue
		case s.Phase() == engagement.Frozen:
			sv.wait(changed, patience)
			continue
		case !queue.Enter(ctx, PersonOf(s)):
			return nil, ctx.Err()
		}
		sv.engagement.Submit(command)
		if s, err = sv.state(); err == nil && s.Member(sv.started.Agent).Turn.ModelCall != nil {
			return s.Member(sv.started.Agent).Turn.ModelCall, nil
		}
		if queue.Leave(); s.Phase() != engagement.Frozen {
			sv.wait(settled, patience)
		}
	}
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

func (sv *supervisor) CallTool(ctx context.Context, name, arguments string) (agents.Message, error) {
	return sv.call(ctx, engagement.UseTool{Name: sv.Mask.Text(name), Arguments: sv.Mask.Text(arguments)}, min(toolPatience, sv.entry.WaitTimeout))
}

func (sv *supervisor) Permit(ctx context.Context, p agents.Permission) (bool, error) {
	p.Kind, p.Title, p.Detail, p.Paths = sv.sanitize(p.Kind), sv.sanitize(p.Title), sv.sanitize(p.Detail), slices.Clone(p.Paths)
	p.Diff = sv.sanitize(p.Diff)
	for i, path := range p.Paths {
		p.Paths[i] = sv.sanitize(path)
	}
	result, err := sv.call(ctx, engagement.UseTool{Permission: &p}, sv.entry.WaitTimeout)
	return err == nil && !result.IsError, err
}

// call stores a call, and waits for its result.
func (sv *supervisor) call(ctx context.Context, use engagement.UseTool, wait time.Duration) (agents.Message, error) {
	patience := time.After(wait)
	if err := sv.enter(ctx); err != nil {
		return agents.Message{}, err
	}
	defer sv.leave()
	s, err := sv.state()
	if err != nil {
		return agents.Message{}, err
	}
	known := len(s.Member(sv.started.Agent).Transcript)
	if use.Permission == nil {
		use.Content = sv.changed(ctx)
	}
	use.Attempt, sv.unanswered = sv.started.Attempt, true
	sv.engagement.Submit(use)
	for {
		_, changed := sv.engagement.Watch()
		if s, err = sv.state(); err != nil {
			return agents.Message{}, err
		}
		transcript := s.Member(sv.started.Agent).Transcript
		switch {
		case len(transcript) == known:
			sv.wait(changed, patience)
		case transcript[known].Results[0].Superseded, ctx.Err() != nil: // The next run brings the result.
			sv.end(errPaused)
		default:
			sv.unanswered = false
			return joined(sv.promptFor(s, sv.started.Agent).exchangeMessages(ctx, transcript[known])[1:]), nil
		}
	}
}

func (sv *supervisor) Report(p agents.Progress) {
	select {
	case <-sv.progress:
	default:
	}
	select {
	case sv.progress <- p:
	default:
	}
}

func (sv *supervisor) storeProgress() {
	short := func(text string) string { return wording.Excerpt(sv.Mask.Text(text), progressRunes) }
	for {
		select {
		case p := <-sv.progress:
			shown := agents.Progress{Activity: short(p.Activity)}
			for _, step := range p.Plan[:min(len(p.Plan), maxPlanSteps)] {
				shown.Plan = append(shown.Plan, agents.PlanStep{Text: short(step.Text), Status: short(step.Status)})
			}
			sv.engagement.Submit(engagement.ReportProgress{Attempt: sv.started.Attempt, Progress: shown})
		case <-sv.ctx.Done():
			return
		}
		select {
		case <-time.After(progressInterval):
		case <-sv.ctx.Done():
		}
	}
}
