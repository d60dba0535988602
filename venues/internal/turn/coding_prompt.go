package turn

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
)

const codingRules = `
The team's tools are those of the MCP server "greenroom". For files and commands, use your own tools.
Only what you write after your last tool call is your reply. If you have open_pull_request, your changes go out through that: do not commit or push.`

const interruptedNotice = "You were interrupted while you worked on this mail, and none of your reply was sent. " +
	"Check what is already done before you repeat anything, then finish the work and give one whole reply."

const newSessionNotice = "Your earlier conversation is lost. What is above leaves out the output of your own tools, " +
	"and those of their calls that needed no permission. Look at the workspace to see how far you got."

// permissionAdvice says what to do about a permission in the transcript. The journal does not have the outcome of the
// agent's own tools, so only a grant that no run has been given is known to be unused.
func permissionAdvice(member *engagement.Member, entry int) string {
	switch {
	case member.Transcript[entry].Results[0].IsError:
		return ""
	case entry >= member.Delivered:
		return " If it is granted and not yet done, do exactly that now."
	case slices.ContainsFunc(member.Transcript[entry+1:], func(e engagement.Entry) bool { return e.Response != nil }):
		return " You had that answer then, and went on to later steps. Take it as done, and do not repeat it."
	default:
		return " You had that answer then, so it may have run in full, in part or not at all. Do not repeat it unless you find that it did not take effect."
	}
}

// codingPrompt is what a coding agent's session has not had of the transcript. A new session gets the role, and all of it.
func (r *Runner) codingPrompt(ctx context.Context, s *engagement.State, p engagement.Policy, run event.OutsideStarted, loaded bool) agents.Message {
	member, n := s.Member(run.Agent), r.promptFor(s, run.Agent)
	var parts []agents.Message
	say := func(format string, args ...any) {
		parts = append(parts, agents.Message{Text: fmt.Sprintf(format, args...)})
	}
	from := member.Delivered
	if !loaded {
		from = 0
		say("%s", systemPrompt(p.Agents[run.Agent], p.Agents)+codingRules+r.instructions(ctx, s, p, run.Agent))
	}
	var opening *engagement.Opening
	hasMail := false
	for i, entry := range member.Transcript {
		if entry.Opening != nil {
			opening, hasMail = entry.Opening, i >= from
		}
		switch {
		case i < from:
		case entry.Opening != nil:
			parts = append(parts, n.openingMessages(ctx, s, entry.Opening)...)
		case entry.Corrections != nil:
			parts = append(parts, n.correctionMessage(ctx, entry.Corrections, member.Transcript[max(i-1, 0)]))
		case len(entry.Results) > 0:
			call, did := entry.Response.Calls[0], "Earlier you called %s with %s. Its result follows."
			if call.Name == engagement.ToolPermission {
				did = "Earlier you asked for %s: %s. The answer follows." + permissionAdvice(member, i)
			}
			say(did, call.Name, escapeTags(cut(call.Arguments, 4<<10)))
			result := joined(n.exchangeMessages(ctx, entry)[1:])
			result.Text = tagged("history", `of="the result of that call"`, result.Text)
			parts = append(parts, result)
		case !loaded:
			say("%s", tagged("history", `of="your reply"`, entry.Response.Text))
		}
	}
	if !loaded && member.Delivered > 0 {
		say(newSessionNotice)
	}
	if member.Turn.Outside.Interrupted {
		if !hasMail && opening != nil { // The session may have been cut off before it kept the mail.
			parts = append(parts, n.openingMessages(ctx, s, opening)[1:]...)
		}
		say(interruptedNotice)
	} else if !hasMail {
		say("Go on with the work, and give one whole reply.")
	}
	if len(run.Files) == 0 {
		say("You have no workspace for this work.")
	} else if !run.Write {
		say("Your workspace is read-only for this work.")
	}
	return joined(parts)
}

// joined makes one message of several.
func joined(parts []agents.Message) (all agents.Message) {
	var texts []string
	for _, part := range parts {
		texts, all.Images, all.IsError = append(texts, part.Text), append(all.Images, part.Images...), all.IsError || part.IsError
		for _, pdf := range part.PDFs {
			texts = append(texts, fmt.Sprintf("(The PDF %q cannot be passed on to you.)", pdf.Name))
		}
	}
	all.Text = strings.Join(texts, "\n\n")
	return all
}
