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

// Posting is a letter on its way to one repository. It is all a model's words, so it has no Bare wording.
type Posting struct {
	// To has no number if the letter opens an issue.
	To adapters.Issue
	Message
}

// Postings returns what the calls of github_message that succeeded after a Seq ask to have written.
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
		letter, err := ReadLetter([]byte(engagement.ArgumentsOf(call)))
		if err != nil {
			continue // Ours would have refused these, so it was an MCP server's tool of that name.
		}
		m := Message{Role: Sent, Kind: letter.Kind, Status: letter.Status}
		if !s.Recording.DecisionsOnly {
			m.Full = (&page{decision: decision{s: s, Record: r}, full: true}).letter(letter, answered.Agent)
		}
		for i, to := range letter.Issues {
			m.Key = fmt.Sprintf("%s-message-%d-%d", s.ID, r.Seq, i)
			postings = append(postings, Posting{to, m})
		}
	}
	return postings
}

// callOf returns the call of a declared tool that an answer is to, or nothing if none ran.
func callOf(journal []event.Record, answered event.ToolAnswered) event.ToolCall {
	ran := false
	for _, r := range slices.Backward(journal) {
		switch e := r.Event.(type) {
		case event.ToolStarted:
			ran = ran || e.Call == answered.Call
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
	envelope.KindFinding:          "This reports something broken. Please reproduce it, then mend or triage it.",
	envelope.KindHandoff:          "This hands over work that is partly done. Please go on from where it stopped.",
	envelope.KindBlocked:          "This work cannot go on until a person decides.",
}

func (p *page) letter(l Letter, author agents.Name) Wording {
	p.title = envelope.QuoteTitle(l.Title)
	p.say("%s Its status is **%s**. The agent %s wrote it, in Greenroom engagement `%s`.", purposes[l.Kind], l.Status, code(author), p.s.ID.Short())
	p.say("%s", envelope.Quote(l.Text, longQuote))
	if l.Outcome != "" {
		p.say("**Outcome:** %s", l.Outcome)
	}
	p.evidence(modelsWords, p.checksSoFar()...)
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
			p.say("**%s:**\n%s", name, envelope.Quote(text, maxLetterLine))
		}
	}
	return p.wording()
}

// checksSoFar returns the last run of each command before the page's event.
func (p *page) checksSoFar() (checks []event.Check) {
	for _, r := range p.s.Journal[:p.Seq] {
		if a, ok := r.Event.(event.ToolAnswered); ok && a.Check != nil {
			checks = append(slices.DeleteFunc(checks, func(c event.Check) bool { return c.Tool == a.Check.Tool }), *a.Check)
		}
	}
	return checks
}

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
