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

const (
	// MaxPullRequestChars is the most that an agent may write in a pull request's body.
	MaxPullRequestChars = 20_000
	// maxRequests are quoted in a body: the first, and the latest.
	maxRequests  = 6
	toolShowDiff = "show_diff"
)

// Evidence is what some journals show of the work in a copy.
type Evidence struct {
	// Checks are the last run of each command.
	Checks []event.Check
	// Verdicts are the last reply of each agent that read the diff first.
	Verdicts []Verdict
}

// Verdict is what an agent said of the diff of some Content.
type Verdict struct {
	Agent         agents.Name
	Text, Content string
}

// EvidenceOf reads journals, oldest first. A check is stale if the copy changed after it.
func EvidenceOf(journals ...[]event.Record) (e Evidence) {
	for _, journal := range journals {
		showing, read := map[event.CallID]bool{}, map[agents.Name]string{}
		for _, r := range journal {
			switch ev := r.Event.(type) {
			case event.ToolStarted:
				showing[ev.Call] = ev.Tool == toolShowDiff
			case event.ToolAnswered:
				if ev.Check != nil {
					e.Checks = append(slices.DeleteFunc(e.Checks, func(c event.Check) bool { return c.Tool == ev.Check.Tool }), *ev.Check)
				}
				e.compareWith(ev.Content)
				if showing[ev.Call] && !ev.IsError {
					read[ev.Agent] = ev.Content
				}
			case event.OutsideCalled:
				e.compareWith(ev.Content)
			case event.OutsideEnded:
				e.compareWith(ev.Content)
			case event.TurnEnded:
				if content := read[ev.Agent]; content != "" && ev.Status == event.Answered && ev.Reply != "" {
					e.Verdicts = append(slices.DeleteFunc(e.Verdicts, func(v Verdict) bool { return v.Agent == ev.Agent }), Verdict{ev.Agent, ev.Reply, content})
				}
			}
		}
	}
	return e
}

func (e Evidence) compareWith(content string) {
	if content == "" {
		return
	}
	for i, c := range e.Checks {
		e.Checks[i].Stale = c.Content != "" && c.Content != content
	}
}

// PullRequest is what a pull request's body is made from.
type PullRequest struct {
	// Work is the engagements in the working copy, oldest first.
	Work []*engagement.State
	// Author is the agent that wrote Text. Content is what is published.
	Author        agents.Name
	Text, Content string
	// Full is set if the requests, their people's names and the verdicts' words may be published.
	Full bool
}

// Evidence has the checks as they stand for the Content, and the verdicts of the agents other than the Author.
func (pr PullRequest) Evidence() Evidence {
	var journals [][]event.Record
	for _, s := range pr.Work {
		journals = append(journals, s.Journal)
	}
	e := EvidenceOf(journals...)
	e.compareWith(pr.Content)
	e.Verdicts = slices.DeleteFunc(e.Verdicts, func(v Verdict) bool { return v.Agent == pr.Author })
	return e
}

// Age says whether a verdict is on the content that is published.
func (pr PullRequest) Age(v Verdict) string {
	if v.Content != pr.Content {
		return "an earlier version of the change"
	}
	return "this change"
}

// Account is the body without its envelope and footer.
func (pr PullRequest) Account(repo adapters.Repo) string {
	p, evidence := &renderer{full: true}, pr.Evidence()
	p.quote(fmt.Sprintf("The agent %s describes the change", code(pr.Author)), pr.Text, MaxPullRequestChars)
	p.full = pr.Full
	for i, s := range pr.Work {
		if a := s.Assignment; s.OwesVerdict() && !a.PullRequest && SameRepo(a.Repo, repo) {
			if closes := fmt.Sprintf("Closes #%d.", a.Number); !slices.Contains(p.parts, closes) {
				p.paragraph("%s", closes)
			}
		} else if (i == 0 || len(pr.Work)-i < maxRequests) && (s.Follows == nil || !s.Follows.Resumed) {
			p.quote(p.person(s.Principal)+" asked", s.Root().Text, shortQuote)
		}
	}
	for _, v := range evidence.Verdicts[max(0, len(evidence.Verdicts)-2):] {
		if said := fmt.Sprintf("The agent %s reviewed %s", code(v.Agent), pr.Age(v)); pr.Full {
			p.quote(said, v.Text, shortQuote)
		} else {
			p.paragraph("%s.", said)
		}
	}
	if len(evidence.Checks) == 0 {
		p.paragraph("No check was run.")
	}
	p.evidence(evidenceModel, evidence.Checks...)
	return p.wording().Account
}

// Body is the whole text. link is the record's address, if it has one yet.
func (pr PullRequest) Body(repo adapters.Repo, link string) string {
	last := pr.Work[len(pr.Work)-1].ID
	origin := fmt.Sprintf("This is Greenroom engagement `%s`.", last.Short())
	if link != "" {
		origin += " Its record is " + link
	}
	return Message{
		Key: string(last) + "-pull", Kind: envelope.KindHandoff, Status: envelope.StatusDone, Bare: Wording{Account: paragraphs(pr.Account(repo), origin)},
		Footer: handoff{
			done: "The commits of this branch.", notDone: "A person's review.", stopped: "Only a person merges a pull request.",
			next: "Review this pull request, then merge or close it. " + stepAskForChanges(pr.Work[len(pr.Work)-1]),
		}.String(),
	}.text(repo, envelope.Ref{})
}

func stepAskForChanges(s *engagement.State) string {
	if s.IsPrivate() {
		return "Ask its requester for any change."
	}
	return "To have it changed, comment on it or request changes." + whichCommentsCount
}

// PullRequestEnded ends the record of work whose pull request has been merged or closed.
// An issue that someone else opened stays open, unless the work was merged.
func PullRequestEnded(id event.EngagementID, pull adapters.Issue, merged, assigned bool) Message {
	m := Message{Key: closingKey(id), Role: Ending, Kind: envelope.KindVerdict, Status: envelope.StatusDone, State: completed, Footer: nextStep(stepFinished)}
	heading := "### The pull request was merged"
	if !merged {
		heading, m.Status, m.State, m.Footer = "### The pull request was closed, and not merged", envelope.StatusRejected, abandoned, nextStep(stepStopped)
	}
	if !merged && assigned {
		m.Kind, m.Status, m.State, m.Footer = envelope.KindBlocked, envelope.StatusBlocked, blocked, nextStep(stepAfterEnding(event.CauseReview))
	}
	m.Bare.Account = paragraphs(heading, fmt.Sprintf("It was %s, from Greenroom engagement `%s`.", pull.URL, id.Short()), "**Evidence:** "+evidencePerson+".")
	return m
}

// FeedbackHeading tells a model who wrote a comment or a review, and on what.
func FeedbackHeading(f adapters.Feedback) string {
	switch {
	case f.RequestsChanges:
		return f.Author.Login + " requested changes:"
	case f.Line != "":
		return fmt.Sprintf("%s commented on %s:", f.Author.Login, code(f.Line))
	default:
		return f.Author.Login + " commented:"
	}
}
