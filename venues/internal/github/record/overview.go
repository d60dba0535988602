package record

import (
	"fmt"
	"slices"
	"strings"

	"github.com/greenroom/greenroom/adapters/envelope"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/wording"
)

// Overview returns the issue's body as it should read now. first is the engagement that opened the
// issue, and latest is the one at work on it: first itself, or one that continues it.
func Overview(first, latest *engagement.State) Message {
	write := func(full bool) (Message, Wording) {
		p := &renderer{decision: decision{s: first}, full: full}
		m := p.overview(latest)
		return m, p.wording()
	}
	m, bare := write(false)
	m.Key, m.Bare = keyOf(first.ID, 0), bare
	if !first.Recording.DecisionsOnly && !latest.Recording.DecisionsOnly {
		_, m.Full = write(true)
	}
	return m
}

// ChangesOverview reports whether the issue's body is out of date once the message is written.
func (m Message) ChangesOverview() bool {
	switch m.Role {
	case Question, Ending, Continuation, Digest:
		return true
	case Decision:
		return m.State.Label != "" || m.Status == envelope.StatusAnswered || m.Kind == envelope.KindFinding
	default:
		return false
	}
}

// overview renders the issue's body. now is nil for the body that opens the issue.
func (p *renderer) overview(now *engagement.State) Message {
	s, request := p.s, p.s.Root()
	p.title = envelope.QuoteTitle(fmt.Sprintf("Engagement %s: a request for %s in %s", s.ID.Short(), request.To, s.Venue))
	if text := strings.TrimSpace(request.Text); p.full && text != "" {
		firstLine, _, _ := strings.Cut(text, "\n")
		p.title = envelope.QuoteTitle(firstLine)
	}
	lines := p.progress(now)
	p.paragraph("%s asked %s in the venue %s.", p.person(s.Principal), code(request.To), code(s.Venue))
	p.quote("", request.Text, longQuote)
	if !p.full {
		p.paragraph("_What people, models and tools wrote is left out of this record._")
	}
	p.files(event.Files{Attached: request.Attachments})
	if now != nil {
		p.whoDidWhat(now)
	}
	if f := s.Follows; f != nil && f.IssueURL != "" {
		p.paragraph("It continues the work of %s.", f.IssueURL)
	} else if f != nil {
		p.paragraph("It continues engagement `%s`.", f.Previous.Short())
	}
	p.paragraph("Greenroom's AI agents got it as engagement `%s`, by the rule %s.", s.ID.Short(), code(s.Rule))
	switch {
	case now == nil:
		p.evidence(evidencePerson)
	case now.Ending != nil:
		p.evidence(evidenceModel, now.Ending.Checks...)
	default:
		p.evidence(evidenceModel)
	}
	return Message{Role: Request, Kind: envelope.KindHandoff, Status: envelope.StatusOpen, Footer: lines.String()}
}

// progress writes the body's first line, and returns the handoff's lines that agree with it.
func (p *renderer) progress(now *engagement.State) handoff {
	lines := handoff{done: "What the comments record.", notDone: "The rest.", stopped: "It has not stopped.", next: stepLastComment}
	switch {
	case now == nil || now.Phase() == engagement.Running:
		p.paragraph("**In progress.**")
		lines.next = stepWait
	case now.Ending == nil:
		p.paragraph("**Waiting for a person.**")
		lines.stopped = "A person has to decide."
	default:
		p.paragraph("**Outcome: %s.** Cost: %s.", now.Ending.Outcome, wording.Spent(now))
		if lines.stopped = explain(causes, now.Ending.Cause); !LeavesOpen(now.Ending.Outcome) {
			lines.notDone = "Nothing."
		}
	}
	return lines
}

// whoDidWhat lists the actions that each agent ran, and how its latest mail ended.
func (p *renderer) whoDidWhat(s *engagement.State) {
	ran, ended := map[agents.Name][]string{}, map[agents.Name]string{}
	for _, r := range s.Journal {
		switch e := r.Event.(type) {
		case event.ToolStarted:
			if tool := code(e.Tool); e.SideEffect && !slices.Contains(ran[e.Agent], tool) && len(ran[e.Agent]) < maxListed {
				ran[e.Agent] = append(ran[e.Agent], tool)
			}
		case event.MailFinished:
			m := s.MailByID(e.Mail)
			ended[m.To] = wording.Finished(m)
		}
	}
	var lines []string
	for _, member := range s.Members {
		var did []string
		if tools := ran[member.Agent]; len(tools) > 0 {
			did = append(did, "ran "+wording.Series(tools))
		}
		if end := ended[member.Agent]; end != "" {
			did = append(did, end)
		}
		if len(did) > 0 && len(lines) < maxDecisionsListed {
			lines = append(lines, fmt.Sprintf("- %s %s.", code(member.Agent), strings.Join(did, "; ")))
		}
	}
	if len(lines) > 0 {
		p.paragraph("%s", strings.Join(lines, "\n"))
	}
}
