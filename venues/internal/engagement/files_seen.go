package engagement

import (
	"maps"
	"slices"
	"strings"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
)

// FilesSeen returns, by path, the version of each file that an agent last read or wrote. For a file that
// it has not seen itself, it gives what another agent last saw, since it may be working from that agent's words.
// A read counts only once the model has answered after it.
func (s *State) FilesSeen(agent agents.Name) map[string]string {
	seen, own, unread := map[string]string{}, map[string]string{}, map[string]string{}
	if s.Follows != nil {
		maps.Copy(own, s.Follows.Files[agent])
	}
	var writing event.CallID
	for _, r := range s.Journal {
		switch e := r.Event.(type) {
		case event.ToolStarted:
			if e.Agent == agent && e.SideEffect {
				writing = e.Call
			}
		case event.ToolAnswered:
			switch {
			case e.File == nil:
			case e.Agent != agent:
				seen[e.File.Path] = e.File.Version
			case e.Call == writing:
				own[e.File.Path] = e.File.Version
				delete(unread, e.File.Path)
			default:
				unread[e.File.Path] = e.File.Version
			}
		case event.ModelAnswered:
			if e.Agent == agent {
				maps.Copy(own, unread)
				clear(unread)
			}
		}
	}
	maps.Copy(seen, own)
	return seen
}

// filesNamedIn is FilesSeen for a follow-up, in which an agent may write from memory.
func (s *State) filesNamedIn(memory map[agents.Name][]string) (files map[agents.Name]map[string]string) {
	for agent, steps := range memory {
		seen := s.FilesSeen(agent)
		maps.DeleteFunc(seen, func(file, _ string) bool {
			return !slices.ContainsFunc(steps, func(step string) bool { return strings.Contains(step, file) })
		})
		if len(seen) == 0 {
			continue
		}
		if files == nil {
			files = map[agents.Name]map[string]string{}
		}
		files[agent] = seen
	}
	return files
}
