package engagement

import (
	"slices"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
)

// maxSuperseded is how many of an agent's replies are held back for corrections.
const maxSuperseded = 3

const supersededText = "This was not done: a person's message came after you chose it. Read that, then call again if it is still wanted."

// Correct adds a person's message to the work. The caller has checked that they may, and that the
// engagement TakesCorrections.
type Correct event.Corrected

func (c Correct) decide(d *decision) {
	switch {
	case d.policy.isRemote(d.Lead): // We cannot reach into its call, so it gets further mail.
		if c.Edited {
			c.Text = "An earlier message was edited, and now reads: " + c.Text
		}
		Say{Text: c.Text, Attachments: c.Attachments, Message: c.Message, Refs: c.Refs}.decide(d)
	case !d.TakesCorrections():
	case d.openRequest() == nil:
		d.emit(event.Corrected(c))
		Say{Text: "(Read the added message.)"}.decide(d)
	default:
		d.emit(event.Corrected(c))
		d.topUp(nil)
	}
}

// TakesCorrections is false only while the lead writes an answer that has been held back too often.
// So an answer is never out of date, and chatter cannot delay it for ever.
func (s *State) TakesCorrections() bool {
	lead := s.Member(s.Lead)
	return lead == nil || lead.superseded < maxSuperseded || lead.Turn == nil || lead.Turn.ModelCall == nil && lead.Turn.Outside.Run == nil
}

// Unread returns the corrections that an agent has not been shown.
func (s *State) Unread(agent agents.Name) []event.Corrected {
	if member := s.Member(agent); member != nil {
		return s.Corrections[member.seenCorrections:]
	}
	return s.Corrections
}

// NobodyHasRead reports whether a message is a correction that every agent has yet to be shown.
func (s *State) NobodyHasRead(id adapters.MessageID) bool {
	return !slices.ContainsFunc(s.Members, func(m Member) bool {
		return !slices.ContainsFunc(s.Unread(m.Agent), func(c event.Corrected) bool { return c.Message == id })
	})
}

// AtWork reports whether an agent leads the engagement, or has unfinished mail in it.
func (s *State) AtWork(agent agents.Name) bool {
	return agent == s.Lead || slices.ContainsFunc(s.Mail, func(m *Mail) bool { return m.To == agent && m.Result == nil })
}

// openRequest returns the latest mail from a person that the lead has not finished, or nil.
func (s *State) openRequest() *Mail {
	for _, m := range slices.Backward(s.Mail) {
		if m.Kind == event.Human && m.Result == nil {
			return m
		}
	}
	return nil
}

// behind reports whether an agent made its latest choice without a correction.
func (d *decision) behind(agent agents.Name) bool {
	return len(d.Unread(agent)) > 0 && !d.policy.isRemote(agent)
}

// supersedesReply reports whether an agent must look again before its reply counts. Another agent's
// reply goes to its sender, who reads the correction too.
func (d *decision) supersedesReply(member *Member, call event.ModelCalled) bool {
	return d.behind(member.Agent) && (member.Agent == d.Lead || member.superseded < maxSuperseded && !call.Last)
}

// supersedeCall answers a call that was chosen without a correction, and reports whether it did.
func (d *decision) supersedeCall(c toolCall) bool {
	if !d.behind(c.by) || d.Member(c.by).Turn.call(c.ID).approved {
		return false
	}
	d.emit(event.ToolAnswered{Agent: c.by, Call: c.ID, Text: supersededText, IsError: true, Superseded: true})
	return true
}

// wakeLead gives a lead that is waiting for delegations a turn to read corrections in.
func (d *decision) wakeLead() bool {
	lead, request := d.Member(d.Lead), d.openRequest()
	if request == nil || lead.Turn != nil || len(lead.mailbox) > 0 || !d.behind(d.Lead) || d.Phase() == Frozen {
		return false
	}
	d.emit(event.TurnStarted{Agent: d.Lead, Mail: request.ID, Woken: true})
	return true
}

// showCorrections writes the unread corrections into an agent's transcript.
func (s *State) showCorrections(member *Member) {
	if unread := s.Unread(member.Agent); len(unread) > 0 {
		member.seenCorrections, member.Turn.lastText = len(s.Corrections), ""
		member.record(Entry{Corrections: unread, Tokens: correctionTokens(unread)})
	}
}

func correctionTokens(corrections []event.Corrected) (tokens int64) {
	const wordingTokens = 60
	for _, c := range corrections {
		tokens += wordingTokens + mailTokens(event.MailSent{Text: c.Text, Attachments: c.Attachments, Refs: c.Refs})
	}
	return tokens
}

// Contributors returns the people who have added to the work, by a correction or an answer.
func (s *State) Contributors() (people []event.Person) {
	for _, c := range s.Corrections {
		people = append(people, c.By)
	}
	if s.questionsOpened == 0 {
		return people
	}
	for _, r := range s.Journal {
		if a, ok := r.Event.(event.QuestionAnswered); ok && s.Asked(a.ID).Kind == event.Question {
			people = append(people, a.By)
		}
	}
	return people
}
