package record

import (
	"fmt"
	"slices"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/envelope"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
)

// Posting is a GitHubMessage for one repository. A model wrote all of it, so it has no Bare wording.
type Posting struct {
	// To has no number if the message opens an issue.
	To adapters.Issue
	Message
}

// Postings returns the messages to write for the successful github_message calls with Seq > after.
func Postings(s *engagement.State, after int) (postings []Posting) {
	for _, r := range s.Journal[after:] {
		answered, ok := r.Event.(event.ToolAnswered)
		if !ok || answered.IsError {
			continue
		}
		call := callOf(s.Journal[:r.Seq], answered)
		if call.Name != engagement.ToolGitHubMessage {
			continue
		}
		sent, err := ParseGitHubMessage([]byte(engagement.ArgumentsOf(call)))
		if err != nil {
			continue // Our tool would have refused these arguments, so it was an MCP server's tool of that name.
		}
		m := Message{Role: Sent, Kind: sent.Kind, Status: sent.Status}
		if !s.Recording.DecisionsOnly {
			m.Full = (&renderer{decision: decision{s: s, Record: r}, full: true}).gitHubMessage(sent, answered.Agent)
		}
		for i, to := range sent.Issues {
			m.Key = fmt.Sprintf("%s-message-%d-%d", s.ID, r.Seq, i)
			postings = append(postings, Posting{to, m})
		}
	}
	return postings
}

// callOf returns the call that a tool result belongs to, or the zero call if no declared tool ran.
func callOf(journal []event.Record, answered event.ToolAnswered) event.ToolCall {
	ran := false
	for _, r := range slices.Backward(journal) {
		switch e := r.Event.(type) {
		case event.ToolStarted:
			ran = ran || e.Call == answered.Call
		case event.OutsideCalled:
			if e.Call.ID == answered.Call && ran {
				return e.Call
			}
		case event.ModelAnswered:
			if i := slices.IndexFunc(e.Calls, func(c event.ToolCall) bool { return c.ID == answered.Call }); i >= 0 && ran {
				return e.Calls[i]
			} else if i >= 0 {
				return event.ToolCall{}
			}
		}
	}
	return event.ToolCall{}
}

// purposes say in prose what each kind means.
var purposes = map[envelope.Kind]string{
	envelope.KindPlatformRequest:  "This is a request for something that the platform does not do. Please triage it, and reply here with a verdict.",
	envelope.KindVerdict:          "This is a verdict on this issue. Please act on it.",
	envelope.KindUpgradeAvailable: "This announces a release that breaks nothing. Upgrade when it suits you.",
	envelope.KindBreakingChange:   "This announces a release that breaks its users. Migrate before you upgrade.",
	envelope.KindFinding:          "This reports something broken. Please reproduce it, then fix or triage it.",
	envelope.KindHandoff:          "This hands over work that is partly done. Please go on from where it stopped.",
	envelope.KindBlocked:          "This work cannot go on until a person decides.",
}

func (p *renderer) gitHubMessage(l GitHubMessage, author agents.Name) Wording {
	p.title = envelope.QuoteTitle(l.Title)
	p.paragraph("%s Its status is **%s**. The agent %s wrote it, in Greenroom engagement `%s`.", purposes[l.Kind], l.Status, code(author), p.s.ID.Short())
	p.paragraph("%s", envelope.Quote(l.Text, longQuote))
	if l.Outcome != "" {
		p.paragraph("**Outcome:** %s", l.Outcome)
	}
	p.evidence(evidenceModel, p.checksSoFar()...)
	for _, line := range [][2]string{
		{"To reproduce it", l.Reproduction},
		{"Done", l.Done},
		{"Not done", l.NotDone},
		{"Stopped because", l.StoppedBecause},
		{"Next step", l.NextStep},
		{"Watch out", l.WatchOut},
		{"Test assertions changed", l.ChangedAssertions},
	} {
		if name, text := line[0], line[1]; text != "" {
			p.paragraph("**%s:**\n%s", name, envelope.Quote(text, maxMessageLine))
		}
	}
	return p.wording()
}

// checksSoFar returns the last run of each command before the event being rendered.
func (p *renderer) checksSoFar() []event.Check { return EvidenceOf(p.s.Journal[:p.Seq]).Checks }

// labelsOf returns the labels of a new issue.
func labelsOf(m Message) []string {
	switch {
	case m.Role == Request:
		return []string{envelope.LabelInProgress}
	case m.Kind == envelope.KindBlocked:
		return []string{envelope.LabelBlocked}
	case m.Kind == envelope.KindPlatformRequest:
		return []string{envelope.LabelNeedsTriage, envelope.LabelPlatformRequest}
	case m.Kind == envelope.KindBreakingChange:
		return []string{envelope.LabelNeedsTriage, envelope.LabelBreakingChange}
	default:
		return []string{envelope.LabelNeedsTriage}
	}
}
