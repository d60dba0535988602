package engagement

import (
	"slices"
	"strings"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
)

// allowance lets a tool run with no further approval, until someone else joins the engagement.
type allowance struct {
	tool string
	by   event.Person
}

// mayAllow reports whether one approval may cover a tool's later calls. What goes to GitHub is read
// each time, as is what outlasts the task, such as a schedule's tools. An MCP server's tool is known only by its name.
func mayAllow(tool agents.ToolSpec) bool {
	return !tool.Publishes && tool.ApprovalArgument == "" && !strings.Contains(strings.ToLower(tool.Name), "github")
}

func (s *State) allows(tool agents.ToolSpec) bool {
	return mayAllow(tool) && slices.ContainsFunc(s.allowances, func(a allowance) bool { return a.tool == tool.Name })
}

// steeredBy ends the allowances that were given without a person who now steers the work.
func (s *State) steeredBy(p event.Person) {
	if p.ID != s.Principal.ID {
		s.allowances = slices.DeleteFunc(slices.Clone(s.allowances), func(a allowance) bool { return a.by.ID != p.ID })
	}
}
