package chatcmd

import (
	"cmp"
	"fmt"

	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/wording"
)

// Together these keep !details to about three of Discord's posts.
const (
	exchangeBytes = 3600
	boardBytes    = 1200
)

// DescribeDetails answers !details: an engagement's exchange and its board, cut to a few posts.
func DescribeDetails(s *engagement.State) string {
	var board []string
	for _, e := range s.Board {
		board = append(board, boardEntry(e, wording.Entry(e)+", by "+string(e.Author), share(boardBytes, len(s.Board))))
	}
	return paragraphs(
		list("**The exchange**", exchange(s), exchangeBytes),
		list("**The board**", board, boardBytes),
		standing(s),
		wording.Plain(wording.Scripted(s)),
		"For all of it, run "+wording.Code("greenroom trace "+s.ID.Short())+".",
	)
}

// share is how many runes each of several texts may have: the fewer there are, the more.
func share(maxBytes, texts int) int {
	const leadBytes = 50
	return min(max(maxBytes/texts-leadBytes, 80), maxBytes/6)
}

func exchange(s *engagement.State) []string {
	maxRunes := share(exchangeBytes, 2*len(s.Mail))
	var lines []string
	add := func(who, does, text string) { lines = append(lines, introduce(bold(who)+" "+does, text, maxRunes)) }
	for _, r := range s.Journal {
		switch e := r.Event.(type) {
		case event.MailSent:
			add(wording.Party(s, e.From), wording.Sends(e)+" "+bold(string(e.To)), e.Text)
		case event.MailFinished:
			add(string(s.MailByID(e.Mail).To), wording.Finishes(s.MailByID(e.Mail)), cmp.Or(e.Error, e.Text))
		case event.MailCancelled:
			m := s.MailByID(e.Mail)
			add(string(m.From), "cancels what it gave "+bold(string(m.To)), "")
		case event.Refused:
			if !e.Rule.IsLoop() { // A loop rule's question follows, with the same text.
				add(string(e.From), "is refused", e.Reason)
			}
		case event.ToolAnswered:
			if c := e.Check; c != nil {
				add(string(e.Agent), "runs "+wording.Code(c.Tool), fmt.Sprintf("exit %d, evidence %s", c.ExitCode, c.Evidence))
			}
		case event.Resolved:
			add(string(s.Lead), wording.Resolves(e), e.NextStep)
		case event.QuestionOpened:
			lines = append(lines, asking(e, maxRunes))
		case event.QuestionAnswered:
			add(wording.Person(e.By), wording.Decides(s.Asked(e.ID), e), e.Text)
		}
	}
	return lines
}

func standing(s *engagement.State) string {
	cost := wording.Cost(s.Spent) + ", " + wording.Duration(s.Clock.Duration())
	switch s.Phase() {
	case engagement.Running:
		return "**Still running** (" + cost + " so far)"
	case engagement.Frozen:
		return "**Waiting for a person** (" + cost + " so far)"
	default:
		return introduce(bold(string(s.Ending.Outcome))+" ("+cost+")", s.Ending.Reason, 200)
	}
}
