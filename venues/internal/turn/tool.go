package turn

import (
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
	turn := s.Member(run.Agent).Turn
	allowed := s.AuthorityNow(p, turn.Mail)
	// An agent that is given a file tool is meant to use it. Any other tool's path needs read_file.
	reads := func(t agents.ToolSpec) bool { return t.Name == readFile || t.Name == run.Tool && t.PathArgument != "" }
	may := permission{read: allowed.AllowsTool(readFile) && slices.ContainsFunc(s.OfferedTools(p, turn.Mail), reads)}
	may.call = agents.Invocation{
		Owner: agents.Owner{
			Venue: agents.VenueName(s.Venue), Thread: s.Origin.Location, Engagement: s.ID, Agent: run.Agent, Person: s.Principal.ID, Direct: s.IsDirect(),
		},
		Arguments: []byte(engagement.ArgumentsOf(turn.RunningCall().ToolCall)), Files: allowed.Files, Mask: r.Mask,
	}
	if run.SideEffect {
		may.call.Seen = s.FilesSeen(run.Agent)
	}
	result, err := r.run(ctx, run, &may.call)

	report := engagement.Report{Attempt: run.Attempt, Text: r.sanitize(result.Text), IsError: err != nil, File: (*event.FileVersion)(result.File)}
	if result.Usage != nil {
		report.Usage = new(usageOf(*result.Usage))
	}
	if result.Check != nil {
		report.Check = &event.Check{Tool: run.Tool, Evidence: event.Evidence(result.Check.Evidence), ExitCode: result.Check.ExitCode}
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

// run fills in the call's workspace, and runs the tool there.
func (r *Runner) run(ctx context.Context, run event.ToolStarted, call *agents.Invocation) (result agents.Result, err error) {
	tool := r.tool(run.Tool)
	if tool == nil {
		return agents.Result{}, fmt.Errorf("%s is no longer offered", run.Tool)
	}
	ctx, cancel := context.WithTimeout(ctx, run.Timeout.Duration())
	defer cancel()
	if r.Files != nil {
		if call.Workspace, err = r.Files.Folder(ctx, call.Owner); err != nil {
			return result, fmt.Errorf("%s did not run, because its workspace is unavailable: %w", run.Tool, err)
		}
	}
	result, err = tool.Run(ctx, *call)
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		err = fmt.Errorf("the time in the budget ran out while %s ran, so its outcome is unknown", run.Tool)
	}
	return result, err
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
