package acp

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/greenroom/greenroom/agents"
)

// RequestPermission answers for this once, never for always, which would change the program's own policy.
func (c *client) RequestPermission(ctx context.Context, r sdk.RequestPermissionRequest) (sdk.RequestPermissionResponse, error) {
	c.mu.Lock()
	call := c.update(r.ToolCall)
	c.mu.Unlock()
	response := sdk.RequestPermissionResponse{Outcome: sdk.NewRequestPermissionOutcomeCancelled()}
	granted := c.isOurs(call) // The call itself goes through the guard.
	if !granted && !c.handle(ctx, func(ctx context.Context) (err error) {
		granted, err = c.supervisor.Permit(ctx, call.permission(c.dir))
		return err
	}) {
		return response, nil
	}
	kind := sdk.PermissionOptionKindRejectOnce
	if granted {
		kind = sdk.PermissionOptionKindAllowOnce
	}
	c.denied.Store(!granted)
	if i := slices.IndexFunc(r.Options, func(o sdk.PermissionOption) bool { return o.Kind == kind }); i >= 0 {
		response.Outcome = sdk.NewRequestPermissionOutcomeSelected(r.Options[i].OptionId)
	}
	return response, nil
}

// toolTitles are the titles that programs give a call of an MCP tool.
var toolTitles = []string{"mcp__%[1]s__%[2]s", "%[1]s_%[2]s"}

// isOurs reports whether a call is of one of the team's tools. A command of that name is not.
func (c *client) isOurs(call toolCall) bool {
	var input struct{ Server, Tool string }
	_ = json.Unmarshal(call.input, &input) // Only Codex's has these.
	return call.command() == "" && slices.ContainsFunc(c.tools, func(tool agents.ToolSpec) bool {
		if call.kind == sdk.ToolKindExecute {
			return input.Server == serverName && input.Tool == tool.Name && call.title == serverName+": "+tool.Name
		}
		titled := func(title string) bool { return call.title == fmt.Sprintf(title, serverName, tool.Name) }
		return cmp.Or(call.kind, sdk.ToolKindOther) == sdk.ToolKindOther &&
			(slices.ContainsFunc(toolTitles, titled) || c.program.Name == "gemini" && strings.HasPrefix(call.title, tool.Name+"("))
	})
}

// command returns the shell command of a call, or "".
func (t toolCall) command() string {
	var input struct{ Command json.RawMessage }
	_ = json.Unmarshal(t.input, &input) // Any other shape has none.
	var line string
	if json.Unmarshal(input.Command, &line) != nil {
		return string(input.Command)
	}
	return line
}

func (t toolCall) permission(dir string) agents.Permission {
	p := agents.Permission{Kind: string(cmp.Or(t.kind, sdk.ToolKindOther)), Title: t.title, Detail: t.command()}
	var paths, changes []string
	for _, l := range t.locations {
		paths = append(paths, l.Path)
	}
	for _, content := range t.content {
		if d := content.Diff; d != nil {
			paths, changes = append(paths, d.Path), append(changes, changeOf(d))
		}
	}
	p.Diff = strings.Join(changes, "\n")
	if input := string(t.input); p.Detail+p.Diff == "" && input != "{}" && input != "null" {
		p.Detail = input
	}
	for _, path := range paths {
		if !filepath.IsAbs(path) {
			path = filepath.Join(dir, path)
		}
		if inside, err := filepath.Rel(dir, path); err == nil && filepath.IsLocal(inside) {
			path = filepath.ToSlash(inside)
		} else {
			p.Outside = true
		}
		if !slices.Contains(p.Paths, path) {
			p.Paths = append(p.Paths, path)
		}
	}
	return p
}

// changeOf shows the lines that an edit removes and adds, without those that are the same at its start and end.
func changeOf(d *sdk.ToolCallContentDiff) string {
	var before []string
	if d.OldText != nil {
		before = slices.Collect(strings.Lines(*d.OldText))
	}
	after := slices.Collect(strings.Lines(d.NewText))
	for len(before) > 0 && len(after) > 0 && before[0] == after[0] {
		before, after = before[1:], after[1:]
	}
	for len(before) > 0 && len(after) > 0 && before[len(before)-1] == after[len(after)-1] {
		before, after = before[:len(before)-1], after[:len(after)-1]
	}
	lines := []string{"@@ " + filepath.Base(d.Path)}
	for _, line := range before {
		lines = append(lines, "-"+strings.TrimSuffix(line, "\n"))
	}
	for _, line := range after {
		lines = append(lines, "+"+strings.TrimSuffix(line, "\n"))
	}
	return strings.Join(lines, "\n")
}
