package chatcmd

import (
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/timeline"
	"github.com/greenroom/greenroom/venues/internal/wording"
)

// Together these keep !details to about three of Discord's posts.
const (
	exchangeBytes = 3600
	boardBytes    = 1200
)

// DescribeDetails answers !details: an engagement's exchange and its board, cut to a few posts.
func DescribeDetails(s *engagement.State) string { return details(s, exchangeBytes) }

// DescribeInFull is DescribeDetails for one person alone, with as much as Slack's five private messages hold.
func DescribeInFull(s *engagement.State) string { return details(s, 3*exchangeBytes) }

func details(s *engagement.State, maxBytes int) string {
	var board []string
	for _, e := range s.Board {
		board = append(board, boardEntry(e, wording.Entry(e)+", by "+string(e.Author), runesPerText(boardBytes, len(s.Board))))
	}
	return paragraphs(
		list("**The exchange**", exchange(s, maxBytes), maxBytes),
		list("**The board**", board, boardBytes),
		stateAndCost(s),
		wording.Plain(wording.Scripted(s)),
		"This is request "+wording.Code(s.ID.Short())+". An admin can look up every step of it.",
	)
}

// runesPerText is how many runes each of several texts may have: the fewer there are, the more.
func runesPerText(maxBytes, texts int) int {
	const leadBytes = 50
	return min(max(maxBytes/texts-leadBytes, 80), maxBytes/6)
}

// exchange lists what was said and decided. The whole chat reads it, so it leaves out tools' arguments
// and output, and the agents' intermediate steps.
func exchange(s *engagement.State, maxBytes int) []string {
	maxRunes := runesPerText(maxBytes, 2*len(s.Mail))
	var lines []string
	for _, e := range timeline.Build(s).Entries {
		who, does, text := string(e.Who), e.Verb, e.Body()
		switch {
		case e.Kind == timeline.Asked:
			lines = append(lines, asking(*e.Question, maxRunes))
			continue
		case e.Kind == timeline.MailSent:
			text = e.Hop.Text
		case e.Kind == timeline.Refusal && !e.Refused.Rule.IsLoop(): // A loop rule's question follows, with the same text.
			does, text = "is refused", wording.Refusal(e.Refused.Rule)
		case e.Kind == timeline.ToolRun && e.Run.Check != nil:
			does, text = "runs "+wording.Code(e.Run.Check.Tool), "it "+wording.Verdict(*e.Run.Check)
		case e.Kind == timeline.MailResult && e.Hop.Result.Status == event.Failed:
			text = wording.Failure(e.Hop.Mail)
		case e.Kind == timeline.MailResult:
			if text = wording.WithoutErrors(s, text); e.Hop.WasCutOff() {
				does = "is cut off"
			}
		case e.Kind == timeline.Cancellation:
			does = "cancels the work of"
		case e.Kind == timeline.IssueVerdict, e.Kind == timeline.Answered:
		default:
			continue
		}
		if e.Who == agents.Human {
			who = wording.Person(e.Person)
		}
		if e.Whom != "" {
			does += " " + bold(string(e.Whom))
		}
		lines = append(lines, introduce(bold(who)+" "+does, text, maxRunes))
	}
	return lines
}

func stateAndCost(s *engagement.State) string {
	cost := wording.Spent(s) + ", " + wording.Duration(s.Clock.Duration())
	switch s.Phase() {
	case engagement.Running:
		return "**Still running** (" + cost + " so far)"
	case engagement.Frozen:
		return "**Waiting for a person** (" + cost + " so far)"
	default:
		state := "**Done** (" + cost + ")"
		if ending := wording.Ending(s); ending != "" {
			state = "**Ended** (" + cost + "): " + ending
		}
		return paragraphs(wording.OutdatedChecks(s), state)
	}
}
