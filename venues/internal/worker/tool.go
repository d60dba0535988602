package worker

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/jobs"
)

func (w configured) tool(name string) agents.Tool {
	for _, box := range w.Tools {
		for _, tool := range box.Tools() {
			if tool.Spec().Name == name {
				return tool
			}
		}
	}
	return nil
}

// runTool finishes the claim, unless it returns an error.
func (w configured) runTool(ctx context.Context, c *jobs.Claim) (err error) {
	request, tool, ws := c.Tool, w.tool(c.Tool.Name), w.workspaceOf(c.Owner.Chain)
	if tool == nil {
		return errNotConfigured(request.Name)
	}
	ctx, cancel := context.WithTimeout(ctx, request.Timeout)
	defer cancel()
	call := agents.Invocation{
		Owner: c.Owner, Arguments: []byte(request.Arguments), Files: c.Files, Seen: request.Seen, Repeated: request.Repeated, Approved: request.Approved, Mask: w.Mask,
	}
	spec, before := tool.Spec(), ""
	if call.Workspace, err = ws.load(ctx, c); err == nil && spec.InWorkspace && spec.PathArgument == "" { // It may be a check.
		before, err = ws.save(c, "", nil)
	}
	if err != nil {
		return fmt.Errorf("%s did not run, because its workspace is unavailable: %w", request.Name, err)
	}
	if previewer, ok := tool.(agents.Previewer); ok && request.Preview {
		preview, err := previewer.Preview(ctx, call)
		return c.Finish(w.withError(jobs.Result{Preview: preview}, err))
	} else if request.Preview {
		return fmt.Errorf("%s has changed; call it again", request.Name)
	}

	if err := c.Start(ctx); err != nil {
		return err
	}
	rebuilt := ws.enter(c)
	done, err := tool.Run(ctx, call)
	result := jobs.Result{Text: w.Mask.Text(done.Text), File: done.File, Before: before, Rebuilt: rebuilt}
	if done.Check != nil {
		result.ExitCode, result.CouldNotStart = &done.Check.ExitCode, done.Check.NotStarted
	}
	if result.CouldNotStart {
		w.logFailure(c, fmt.Errorf("%s: %s", request.Name, result.Text))
		result.Text = onWorker(c, result.Text)
	}
	if len(done.Attachments) > 0 && err == nil { // Only attach_file has any, and it has one.
		var loaded agents.Attachment
		if loaded, err = w.Files.Load(call, done.Attachments[0].Path); err == nil {
			loaded.Path, result.Attachment = done.Attachments[0].Path, &loaded
		}
	}
	if result = w.withError(result, err); !spec.InWorkspace {
		return c.Finish(result)
	}
	_, err = ws.save(c, writtenBy(spec, call, err), func(content, unsaved string) jobs.Result {
		final := result
		final.After, final.Unsaved = content, unsaved
		return final
	})
	if err != nil {
		return fmt.Errorf("%s ran, but what it did could not be stored: %w", request.Name, err)
	}
	return nil
}

func (w configured) withError(result jobs.Result, err error) jobs.Result {
	if err != nil {
		result.Error, result.Denied = w.Mask.Text(err.Error()), errors.Is(err, agents.ErrOutsideAuthority)
	}
	return result
}

// writtenBy returns the path that a call has changed, or "".
func writtenBy(spec agents.ToolSpec, call agents.Invocation, err error) (path string) {
	var arguments map[string]json.RawMessage
	if err == nil && json.Unmarshal(call.Arguments, &arguments) == nil {
		_ = json.Unmarshal(arguments[spec.PathArgument], &path) // A tool may have none.
	}
	return path
}
