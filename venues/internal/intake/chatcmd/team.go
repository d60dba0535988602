package chatcmd

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/wording"
)

// DescribeTeam answers !agents: the members, their aliases and what each does.
func DescribeTeam(v *config.Venue, team map[agents.Name]*agents.Agent) string {
	title := "The team here"
	if v.Label != "" {
		title = "The team of " + wording.Excerpt(v.Label, 100)
	}
	lines := []string{bold(title)}
	for _, m := range v.Members {
		lines = append(lines, "- "+describeMember(m, cmp.Or(team[m.Agent], &agents.Agent{})))
	}
	return paragraphs(strings.Join(lines, "\n"), addressing(v))
}

// DescribeHelp answers !help: the members, how to address them, and the commands.
func DescribeHelp(v *config.Venue, team map[agents.Name]*agents.Agent) string {
	lines := []string{"**Commands**"}
	for _, entry := range All {
		lines = append(lines, fmt.Sprintf("- `!%s%s`: %s", entry.Name, entry.Argument, entry.Does))
	}
	return paragraphs(DescribeTeam(v, team), strings.Join(lines, "\n"))
}

func describeMember(m config.Member, a *agents.Agent) string {
	names := []string{wording.Code("@" + string(m.Agent))}
	for _, alias := range m.Aliases {
		names = append(names, wording.Code("@"+alias))
	}
	if !a.Collaboration.Accepts(agents.Human) {
		names = []string{"takes work only from other agents"}
	}
	title := bold(cmp.Or(wording.Excerpt(a.DisplayName, 60), string(m.Agent)))
	return introduce(fmt.Sprintf("%s (%s)", title, strings.Join(names, ", ")), cmp.Or(a.Description, a.Role), 200)
}

func addressing(v *config.Venue) string {
	how := fmt.Sprintf("To reach one, write its name, as in %s, or reply to one of its posts. ", wording.Code("@"+string(v.Entry)+" …"))
	switch v.Unaddressed {
	case config.ToNobody:
		return how + "A message that names nobody gets no answer."
	case config.ToTriggers:
		return how + "A message that names nobody goes to the member whose keywords it matches best, if any."
	default:
		return how + "A message that names nobody goes to " + bold(string(v.Entry)) + "."
	}
}
