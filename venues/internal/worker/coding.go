package worker

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/jobs"
)

// reportInterval is the least time between two reports of progress.
const reportInterval = time.Second

// runCodingAgent finishes the claim, unless it returns an error.
func (w configured) runCodingAgent(ctx context.Context, c *jobs.Claim) (err error) {
	request, agent := c.Coding, w.CodingAgents[c.Coding.Entry]
	if agent == nil {
		return errNotConfigured("ai.models." + request.Entry)
	}
	defer w.runs.Lock(c.Owner)()
	run := agents.CodingRun{Owner: c.Owner, Files: c.Files, Write: request.Write, Session: request.Session, Tools: request.Tools}
	s := &supervisor{claim: c, progress: make(chan agents.Progress, 1)}
	if len(run.Files) > 0 {
		s.workspace = w.workspaceOf(c.Owner.Chain)
		if run.Workspace, err = s.workspace.load(ctx, c); err != nil {
			return fmt.Errorf("its workspace is unavailable: %w", err)
		}
		s.rebuilt = s.workspace.enter(c)
	}
	if err := c.Start(ctx); err != nil {
		return err
	}
	if s.gateway, err = c.Gateway(ctx); err != nil {
		return err
	}
	defer s.gateway.Close()
	if request.Via != nil {
		run.Relay = &agents.ModelRelay{Via: *request.Via, Call: s.callModel}
	}

	ctx, s.end = context.WithCancelCause(ctx)
	var reporting sync.WaitGroup
	reporting.Go(func() { s.report(ctx) })
	done, err := agent.Run(ctx, run, s)
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	} else if err != nil {
		w.logFailure(c, fmt.Errorf("ai.models.%s: %w", request.Entry, err))
		err = errors.New(onWorker(c, err.Error()))
	}
	s.end(nil)
	reporting.Wait()

	result := w.withError(jobs.Result{Text: w.Mask.Text(done.Text), Truncated: done.Truncated}, err)
	if !s.writes() {
		return c.Finish(result)
	}
	_, err = s.workspace.save(c, "", func(_, unsaved string) jobs.Result {
		final := result
		if unsaved != "" && final.Error == "" {
			final.Error = "its changes could not be stored: " + unsaved
		}
		return final
	})
	return err
}

// supervisor passes a run's calls on to the gateway. Before each, it stores what the agent has changed.
type supervisor struct {
	claim   *jobs.Claim
	gateway *jobs.Gateway
	// workspace is nil if the run has none.
	workspace *workspace
	// rebuilt is set if the agent last worked in another replica.
	rebuilt  bool
	end      context.CancelCauseFunc
	progress chan agents.Progress
}

func (s *supervisor) writes() bool { return s.workspace != nil && s.claim.Coding.Write }

// pass makes a call. An error ends the run, unless the program itself gave the call up.
func (s *supervisor) pass(ctx context.Context, call func() error) (err error) {
	if s.writes() {
		_, err = s.workspace.save(s.claim, "", nil)
	}
	if err == nil {
		err = call()
	}
	if err != nil && ctx.Err() == nil {
		s.end(err)
	}
	return err
}

func (s *supervisor) Begin(ctx context.Context, session string, loaded bool) (agents.Message, error) {
	prompt, err := s.gateway.Begin(ctx, session, loaded)
	if s.rebuilt {
		prompt.Text += "\n\n" + jobs.RebuiltNotice
	}
	return prompt, err
}

func (*supervisor) Reserve(context.Context, int64, string) (int64, func(agents.Response, error), error) {
	return 0, nil, errors.New("only the gateway calls a model")
}

func (s *supervisor) callModel(ctx context.Context, call agents.ModelCall, w http.ResponseWriter) error {
	return s.pass(ctx, func() error { return s.gateway.CallModel(ctx, call, w) })
}

func (s *supervisor) CallTool(ctx context.Context, name, arguments string) (result agents.Message, err error) {
	err = s.pass(ctx, func() (err error) {
		if result, err = s.gateway.CallTool(ctx, name, arguments); err == nil && s.workspace != nil {
			_, err = s.workspace.load(ctx, s.claim) // The gateway may have taken in others' commits.
		}
		return err
	})
	return result, err
}

func (s *supervisor) Permit(ctx context.Context, p agents.Permission) (granted bool, err error) {
	err = s.pass(ctx, func() (err error) {
		granted, err = s.gateway.Permit(ctx, p)
		return err
	})
	return granted, err
}

func (s *supervisor) Report(p agents.Progress) {
	select {
	case <-s.progress:
	default:
	}
	select {
	case s.progress <- p:
	default:
	}
}

// report passes the latest progress on. That changes when one of the agent's own tools ends, so its edits are stored then too.
func (s *supervisor) report(ctx context.Context) {
	for {
		select {
		case p := <-s.progress:
			_ = s.pass(ctx, func() error { return s.gateway.Report(ctx, p) }) // An error ends the run.
		case <-ctx.Done():
			return
		}
		select {
		case <-time.After(reportInterval):
		case <-ctx.Done():
		}
	}
}
