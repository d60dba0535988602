package turn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/jobs"
)

// maxPathBytes bounds a path in a worker's result, which nothing later cuts.
const maxPathBytes = 4096

// isHash matches a copy's content, a file's version and a preview's fingerprint.
var isHash = regexp.MustCompile(`^[0-9a-z]{1,32}$`).MatchString

func hashOrNone(text string) string {
	if !isHash(text) {
		return ""
	}
	return text
}

// OnWorker reports whether work is a worker's. Of the policy, it reads only Coding.
func (r *Runner) OnWorker(s *engagement.State, p engagement.Policy, w engagement.Work) bool {
	if r.Workers == nil || !r.inCopy(ownerOf(s, w.Agent)) {
		return false
	}
	_, isCodingAgent := p.Coding[w.Agent]
	return w.Tool == "" && isCodingAgent || r.config.RunsOnWorkers(w.Tool)
}

// JobID names the job of an attempt.
func JobID(s *engagement.State, attempt event.AttemptID) jobs.ID {
	return jobs.IDOf(s.ID, int(attempt))
}

// Job returns the job for a call that s has started, unless that has ended since. It does no I/O.
func (r *Runner) Job(s *engagement.State, p engagement.Policy, started event.Event) (job jobs.Job, wanted bool) {
	switch started := started.(type) {
	case event.ToolStarted:
		if wanted = s.InFlight(started.Attempt); wanted {
			job = r.toolJob(s, p, started)
		}
	case event.PreviewStarted:
		if wanted = s.InFlight(started.Attempt); wanted {
			job = r.toolJob(s, p, event.ToolStarted{Agent: started.Agent, Attempt: started.Attempt, Tool: started.Tool, Timeout: started.Timeout, SideEffect: true})
			job.Kind, job.Request.Tool.Preview = jobs.Files, true
		}
	case event.OutsideStarted:
		if wanted = s.InFlight(started.Attempt); wanted {
			run, entry := codingRunOf(s, p, started), p.Agents[started.Agent].Model
			job = jobs.Job{ID: JobID(s, started.Attempt), Kind: jobs.Agents, Request: jobs.Request{Owner: run.Owner, Files: run.Files, Coding: &jobs.CodingRequest{
				Entry: entry, Write: run.Write, Session: run.Session, Tools: run.Tools, Via: r.CodingAgents[entry].(agents.RelayedAgent).Via(),
			}}}
		}
	}
	owner := job.Request.Owner // A worker need not know who asked, or where.
	job.Request.Owner = agents.Owner{Venue: owner.Venue, Engagement: owner.Engagement, Chain: owner.Chain, Agent: owner.Agent, Direct: owner.Direct}
	job.Request.Setup = r.config.WorkspaceOf(config.VenueID(owner.Venue), owner.Direct).SetupFingerprint
	job.Request.WorkedBefore = wanted && r.workedBefore(s, owner.Agent, job.ID)
	return job, wanted
}

// workedBefore reports whether an agent has started another call on a worker than that of a job.
func (r *Runner) workedBefore(s *engagement.State, agent agents.Name, job jobs.ID) bool {
	return slices.ContainsFunc(s.Journal, func(record event.Record) bool {
		switch e := record.Event.(type) {
		case event.ToolStarted:
			return e.Agent == agent && r.config.RunsOnWorkers(e.Tool) && JobID(s, e.Attempt) != job
		case event.OutsideStarted:
			return e.Agent == agent && len(e.Files) > 0 && JobID(s, e.Attempt) != job
		default:
			return false
		}
	})
}

func (r *Runner) toolJob(s *engagement.State, p engagement.Policy, run event.ToolStarted) jobs.Job {
	call, kind := r.invocation(s, p, run.Agent, run.SideEffect), jobs.Commands
	if config.IsFileTool(run.Tool) {
		kind = jobs.Files
	}
	return jobs.Job{ID: JobID(s, run.Attempt), Kind: kind, Request: jobs.Request{Owner: call.Owner, Files: call.Files, Tool: &jobs.ToolRequest{
		Name: run.Tool, Arguments: string(call.Arguments), Seen: call.Seen, Repeated: call.Repeated, Approved: call.Approved, Timeout: run.Timeout.Duration(),
		Command: r.config.AI.Tools.Commands[run.Tool].Fingerprint,
	}}}
}

// AwaitTool is RunTool for a call that a worker has.
func (r *Runner) AwaitTool(ctx context.Context, s *engagement.State, p engagement.Policy, run event.ToolStarted) engagement.Command {
	o := outcome{call: r.invocation(s, p, run.Agent, run.SideEffect)}
	result, err := r.await(ctx, JobID(s, run.Attempt), o.call.Owner, run.Tool, run.Timeout)
	if errors.Is(err, jobs.ErrLost) {
		return engagement.LoseWorker{Attempt: run.Attempt}
	}
	o.err, o.result.Text = err, result.Text
	if run.InCopy {
		o.before, o.after = hashOrNone(result.Before), hashOrNone(result.After)
	}
	if command, isCheck := r.config.AI.Tools.Commands[run.Tool]; isCheck && result.CouldNotStart {
		o.result.Check = &agents.Check{Evidence: command.Evidence, ExitCode: -1, NotStarted: true}
	} else if isCheck && result.ExitCode != nil {
		o.result.Check = &agents.Check{Evidence: command.Evidence, ExitCode: *result.ExitCode}
	}
	if f := result.File; f != nil && len(f.Path) <= maxPathBytes && isHash(f.Version) {
		o.result.File = &agents.FileVersion{Path: r.Mask.Text(f.Path), Version: f.Version}
	}
	if a := result.Attachment; a != nil && a.Path != "" && len(a.Path) <= maxPathBytes {
		o.result.Attachments = []agents.Attachment{{Name: a.Name, Path: a.Path}}
		o.load = func(agents.Invocation, string) (agents.Attachment, error) {
			return agents.Attachment{Name: a.Name, MediaType: r.Mask.Text(a.MediaType), Data: a.Data}, nil
		}
	}
	report := r.report(ctx, s, p, run, o)
	if result.Unsaved != "" {
		report.Text += "\nThe changes to the working copy are not stored, so they can be lost, and cannot be published: " + cut(r.sanitize(result.Unsaved), maxPathBytes)
	}
	if result.Rebuilt {
		report.Text += "\n" + jobs.RebuiltNotice
	}
	return report
}

// AwaitPreview is Preview for a call that a worker has.
func (r *Runner) AwaitPreview(ctx context.Context, s *engagement.State, _ engagement.Policy, started event.PreviewStarted) engagement.Command {
	result, err := r.await(ctx, JobID(s, started.Attempt), ownerOf(s, started.Agent), started.Tool, started.Timeout)
	if errors.Is(err, jobs.ErrLost) {
		return engagement.LoseWorker{Attempt: started.Attempt}
	}
	if err == nil && (len(strings.Join(result.Preview.Argv, " ")) > agents.MaxToolResultBytes || !isHash(result.Preview.Fingerprint)) {
		err = errors.New("its worker's preview cannot be read, so it did not run")
	}
	return r.previewed(started.Attempt, result.Preview, err)
}

// await makes the owner's copy ready, which the worker waits for, and returns the result of a tool's job.
func (r *Runner) await(ctx context.Context, id jobs.ID, owner agents.Owner, tool string, timeout event.Millis) (jobs.Result, error) {
	limited, cancel := context.WithTimeout(ctx, timeout.Duration())
	defer cancel()
	if r.inCopy(owner) { // After a restart with another file, it may not be.
		if _, err := r.Files.Folder(limited, owner); err != nil && limited.Err() == nil {
			if err := r.Workers.Withdraw(ctx, id, jobs.Result{Error: errNoWorkspace(tool, err).Error()}); err != nil {
				return jobs.Result{}, err
			}
		}
	}
	switch result, err := r.Workers.Await(ctx, limited, id); {
	case errors.Is(err, jobs.ErrLost), err == nil && result.Error == "" && !result.NotStarted:
		return result, err
	case result.NotStarted:
		return result, fmt.Errorf("the time in the budget ran out before a worker began %s, so it did not run", tool)
	case limited.Err() != nil:
		return result, errRanOut(tool)
	default:
		return result, cmp.Or[error](err, workerError{result.Error, result.Denied})
	}
}

// workerError is the error of a tool on a worker.
type workerError struct {
	text   string
	denied bool
}

func (e workerError) Error() string { return e.text }

func (e workerError) Is(target error) bool { return e.denied && target == agents.ErrOutsideAuthority }

// runOnWorker serves the calls of a run that a worker has, until that has ended.
func (sv *supervisor) runOnWorker(agent agents.CodingAgent, run agents.CodingRun) (agents.CodingResult, error) {
	id := jobs.IDOf(run.Engagement, int(sv.started.Attempt))
	defer sv.Workers.Supervise(sv.ctx, id, run.Tools, agent.(agents.RelayedAgent), sv)()
	if _, err := sv.folder(run); err != nil && sv.ctx.Err() == nil {
		if err := sv.Workers.Withdraw(sv.wanted, id, jobs.Result{Error: err.Error()}); err != nil {
			return agents.CodingResult{}, err
		}
	}
	result, err := sv.Workers.Await(sv.wanted, sv.ctx, id)
	if err == nil && result.Error != "" {
		err = errors.New(result.Error)
	}
	return agents.CodingResult{Text: result.Text, Truncated: result.Truncated}, err
}
