package turn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
)

// maxAttachmentsNamed bounds what one result can add to the journal, past those that are attached.
const maxAttachmentsNamed = 64

// RunTool runs the declared tool that s has started. The caller holds a slot in the tool's queue.
func (r *Runner) RunTool(ctx context.Context, s *engagement.State, p engagement.Policy, run event.ToolStarted) engagement.Command {
	if run.Tool == engagement.ToolReadChat {
		return r.readChat(ctx, s, run)
	}
	if spec := recallTool(run.Tool); spec != nil {
		return r.recall(ctx, s, run, *spec)
	}
	o := outcome{call: r.invocation(s, p, run.Agent, run.SideEffect)}
	if r.Files != nil {
		o.load = r.Files.Load
	}
	o.err = r.use(ctx, run.Tool, run.Timeout, &o.call, func(ctx context.Context, tool agents.Tool) (err error) {
		if run.InCopy && tool.Spec().PathArgument == "" { // It may be a check.
			o.before = r.content(ctx, o.call.Owner)
		}
		if o.result, err = tool.Run(ctx, o.call); run.InCopy {
			o.after = r.content(ctx, o.call.Owner)
		}
		return err
	})
	return r.report(ctx, s, p, run, o)
}

// outcome is how a call ended, in the gateway or on a worker.
type outcome struct {
	call   agents.Invocation
	result agents.Result
	err    error
	// before and after are the content of its working copy.
	before, after string
	load          fileLoader
}

func (r *Runner) report(ctx context.Context, s *engagement.State, p engagement.Policy, run event.ToolStarted, o outcome) engagement.Report {
	result, err, before, after := o.result, o.err, o.before, o.after
	mail, may := s.Member(run.Agent).Turn.Mail, permission{call: o.call}
	// An agent that is given a file tool is meant to use it. Any other tool's path needs read_file.
	reads := func(t agents.ToolSpec) bool { return t.Name == readFile || t.Name == run.Tool && t.PathArgument != "" }
	if s.AuthorityNow(p, mail).AllowsTool(readFile) && slices.ContainsFunc(s.OfferedTools(p, mail), reads) {
		may.load = o.load
	}
	report := engagement.Report{Attempt: run.Attempt, Text: r.sanitize(result.Text), IsError: err != nil, File: (*event.FileVersion)(result.File)}
	if report.Content = after; result.PullRequest != nil {
		report.PullRequest = (*event.PullRequest)(result.PullRequest)
	}
	if result.Usage != nil {
		report.Usage = new(usageOf(*result.Usage))
	}
	if result.Check != nil {
		report.Check = &event.Check{Tool: run.Tool, Evidence: event.Evidence(result.Check.Evidence), ExitCode: result.Check.ExitCode, NotStarted: result.Check.NotStarted}
		if result.Check.NotStarted {
			r.Logger.Warn("a command could not start", "engagement", s.ID, "tool", run.Tool, "result", report.Text, "error", err)
		}
		if run.InCopy {
			report.Check.Content = cmp.Or(before, "unknown")
		}
		if before != after && !result.Check.NotStarted {
			report.Text += "\nThe command changed files, so it counts as not run since. If a build makes those, list them in .gitignore. Then run it again."
		}
	}
	if err != nil {
		r.addError(&report, err)
	}
	report.Attachments = r.attachAll(ctx, result.Attachments, may, func(err error) { r.addError(&report, fmt.Errorf("a file was not attached: %w", err)) })
	if dropped := len(result.Attachments) - maxAttachmentsNamed; dropped > 0 {
		r.addError(&report, fmt.Errorf("%d more files were dropped", dropped))
	}
	if report.Text == "" && len(report.Denied)+len(report.Attachments) == 0 {
		report.Text = "Done, with no output."
	}
	return report
}

// Preview asks a tool what the call that s has started would do. The caller holds a slot in the tool's queue.
func (r *Runner) Preview(ctx context.Context, s *engagement.State, p engagement.Policy, started event.PreviewStarted) engagement.Command {
	call := r.invocation(s, p, started.Agent, true)
	var preview agents.Preview
	err := r.use(ctx, started.Tool, started.Timeout, &call, func(ctx context.Context, tool agents.Tool) (err error) {
		previewer, ok := tool.(agents.Previewer)
		if !ok {
			return fmt.Errorf("%s has changed; call it again", started.Tool)
		}
		preview, err = previewer.Preview(ctx, call)
		return err
	})
	return r.previewed(started.Attempt, preview, err)
}

func (r *Runner) previewed(attempt event.AttemptID, preview agents.Preview, err error) engagement.Command {
	if err != nil {
		report := engagement.Report{Attempt: attempt, IsError: true}
		r.addError(&report, err)
		return report
	}
	shown := event.Preview{Summary: r.sanitize(preview.Summary), Diff: r.sanitize(preview.Diff), Fingerprint: preview.Fingerprint}
	for _, arg := range preview.Argv {
		shown.Argv = append(shown.Argv, r.sanitize(arg))
	}
	return engagement.Previewed{Attempt: attempt, Preview: shown}
}

func ownerOf(s *engagement.State, agent agents.Name) agents.Owner {
	return agents.Owner{
		Venue: agents.VenueName(s.Venue), Thread: s.Origin.Location, Engagement: s.ID, Chain: s.FirstID(),
		Agent: agent, Person: s.Principal.ID, Direct: s.IsDirect(),
	}
}

// invocation describes an agent's running call, but for its workspace.
func (r *Runner) invocation(s *engagement.State, p engagement.Policy, agent agents.Name, sideEffect bool) agents.Invocation {
	turn := s.Member(agent).Turn
	call := agents.Invocation{
		Owner: ownerOf(s, agent), Arguments: []byte(engagement.ArgumentsOf(turn.RunningCall().ToolCall)),
		Files: s.AuthorityNow(p, turn.Mail).Files, Approved: turn.RunningCall().Approved, Repeated: turn.RunningCall().Repeated, Mask: r.Mask,
	}
	if sideEffect {
		call.Seen = s.FilesSeen(agent)
	}
	return call
}

// use fills in the call's workspace, and calls do with the tool.
func (r *Runner) use(ctx context.Context, name string, timeout event.Millis, call *agents.Invocation, do func(context.Context, agents.Tool) error) (err error) {
	tool := r.tool(name)
	if tool == nil {
		return fmt.Errorf("%s is no longer offered", name)
	}
	ctx, cancel := context.WithTimeout(ctx, timeout.Duration())
	defer cancel()
	if r.Files != nil && (usesFiles(tool.Spec()) || !r.inCopy(call.Owner)) {
		if call.Workspace, err = r.Files.Folder(ctx, call.Owner); err != nil {
			return errNoWorkspace(name, err)
		}
	}
	if err = do(ctx, tool); err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		err = errRanOut(name)
	}
	return err
}

func errNoWorkspace(tool string, cause error) error {
	return fmt.Errorf("%s did not run, because its workspace is unavailable: %w", tool, cause)
}

func errRanOut(tool string) error {
	return fmt.Errorf("the time in the budget ran out while %s ran, so its outcome is unknown", tool)
}

// addError tells the model what went wrong. An authority error becomes a refusal.
func (r *Runner) addError(report *engagement.Report, err error) {
	switch text := r.sanitize(err.Error()); {
	case errors.Is(err, agents.ErrOutsideAuthority):
		report.Denied = append(report.Denied, text)
	case report.Text == "":
		report.Text = text
	default:
		report.Text += "\n" + text
	}
}

// sanitize returns a tool's text as the model and the journal get it. Masking comes first, or a cut could leave half a secret.
func (r *Runner) sanitize(text string) string {
	return cut(strings.ToValidUTF8(r.Mask.Text(text), "\uFFFD"), agents.MaxToolResultBytes)
}

// cut shortens text to a limit, with a note that says so.
func cut(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + cutNote(limit, len(text))
}

func cutNote(limit, size int) string {
	return fmt.Sprintf("\n[Cut here: the limit is %d KiB, and %d bytes were left out.]", (limit+1023)>>10, size-limit)
}
