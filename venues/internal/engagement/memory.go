package engagement

import (
	"fmt"
	"slices"
	"strings"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
)

// What an agent keeps for a follow-up. What it had from before shrinks, so that a long chat does not
// pay for old work in every call.
const (
	memoryTokens, inheritedTokens = 12_000, 4_000
	stepBytes, oldStepBytes       = 12 << 10, 200
)

// FirstID names the engagement that began this one's chain of follow-ups.
func (s *State) FirstID() event.EngagementID {
	if s.Follows != nil {
		return s.Follows.First
	}
	return s.ID
}

// MemoryOf returns what an agent keeps from the engagements before this one.
func (s *State) MemoryOf(agent agents.Name) []string {
	if s.Follows == nil {
		return nil
	}
	return s.Follows.Memory[agent]
}

// CanResume reports whether the engagement ran out or was stopped, and a person in the chat can have it go on.
func (s *State) CanResume() bool {
	if s.Ending == nil || s.External || s.Schedule != nil {
		return false
	}
	ranOutWhileFailing := s.Ending.Cause == event.CauseFailingCheck && s.unrecovered(event.LimitReached) != nil
	return s.Ending.Outcome == event.Exhausted || s.Ending.Cause == event.CauseStopped || ranOutWhileFailing
}

// FollowUp returns what a follow-up of this engagement opens with.
func (s *State) FollowUp() *event.Follows {
	f := &event.Follows{Previous: s.ID, First: s.FirstID(), Memory: map[agents.Name][]string{}}
	if s.Follows != nil {
		f.IssueURL = s.Follows.IssueURL
		for agent, steps := range s.Follows.Memory {
			f.Memory[agent] = newest(steps, inheritedTokens)
		}
	}
	for _, member := range s.Members {
		if steps := s.stepsOf(member); len(steps) > 0 {
			f.Memory[member.Agent] = newest(slices.Concat(f.Memory[member.Agent], steps), memoryTokens)
		}
	}
	f.Files = s.filesNamedIn(f.Memory)
	return f
}

// stepsOf retells an agent's transcript, without what it read from people or said to them: the chat has that.
func (s *State) stepsOf(member Member) (steps []string) {
	var under *Mail
	for _, entry := range member.Transcript {
		switch o, response := entry.Opening, entry.Response; {
		case o != nil && o.Result != 0:
			under = s.MailByID(o.Mail)
			steps = append(steps, s.MailByID(o.Result).describeResult())
		case o != nil:
			if under = s.MailByID(o.Mail); under.Kind != event.Human {
				steps = append(steps, fmt.Sprintf("Mail from %s: %s", under.From, under.Text))
			}
		case response == nil:
		case len(response.Calls) == 0 && under.Kind != event.Human && !response.Superseded:
			steps = append(steps, "You replied: "+response.Text)
		default:
			for i, c := range response.Calls {
				if c.Name != ToolReadChat && c.Name != ToolEscalate && c.Name != ToolPermission {
					steps = append(steps, fmt.Sprintf("You called %s %s\n%s", c.Name, shortened(c.Arguments, 4*oldStepBytes), entry.Results[i].Text))
				}
			}
		}
	}
	return steps
}

// newest keeps the latest steps that fit in a number of tokens. The last quarter of those goes to stubs.
func newest(steps []string, tokens int64) (kept []string) {
	left := tokens
	for _, step := range slices.Backward(steps) {
		if step = shortened(step, stepBytes); left-EstimateTokens(step) < tokens/4 {
			step = shortened(step, oldStepBytes)
		}
		if left -= EstimateTokens(step); left < 0 {
			break
		}
		kept = append(kept, step)
	}
	slices.Reverse(kept)
	return kept
}

func shortened(text string, bytes int) string {
	const note = "… (the rest is left out)"
	if len(text) <= bytes+len(note) {
		return text
	}
	return strings.ToValidUTF8(text[:bytes], "") + note
}
