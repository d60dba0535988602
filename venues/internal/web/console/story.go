package console

import (
	"cmp"
	"fmt"
	"time"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/engagement/ledger"
	"github.com/greenroom/greenroom/venues/internal/wording"
)

// story is a journal, retold as the steps that a reader cares about.
type story struct {
	*engagement.State
	cfg   *config.Config
	Steps []step
	// Blocks are the guard's refusals, which are steps too.
	Blocks []step

	spentBy map[agents.Name]ledger.Amount
	calls   map[event.CallID]event.ToolCall
	started map[event.CallID]bool
}

// step is one thing that happened.
type step struct {
	// Anchor is its id in the timeline.
	Anchor string
	// After is the time since the request.
	After time.Duration
	// Kind is a class in the style sheet: mail, result, wary, bad or deed; or active, while it goes on.
	Kind string
	// By does the Verb to Whom, if to anyone.
	By   face
	Verb string
	Whom *face
	Note string
	// Text is Markdown. Verbatim is not.
	Text, Verbatim string
	Files          []event.Attachment

	// from and to are the ends of its arrow. A step that concerns one party has no to.
	from, to agents.Name
	// mail is the mail that it begins or ends, if any.
	mail event.MailID
}

var resultKinds = map[event.Status]string{event.Answered: "result", event.Failed: "bad", event.LimitReached: "wary", event.Cancelled: "wary"}

func retell(cfg *config.Config, s *engagement.State) *story {
	t := &story{
		State: s, cfg: cfg,
		spentBy: map[agents.Name]ledger.Amount{}, calls: map[event.CallID]event.ToolCall{}, started: map[event.CallID]bool{},
	}
	then := engagement.New(s.ID)
	for _, r := range s.Journal {
		before := then.Spent
		then.Apply(r)
		t.note(r.Event, then.Spent.Minus(before))
		if st := t.step(r.Event); st.Kind != "" {
			st.Anchor, st.After = fmt.Sprint("step-", r.Seq), r.At.Sub(s.Journal[0].At)
			t.add(st)
		}
		if _, refused := r.Event.(event.Refused); refused {
			t.Blocks = append(t.Blocks, t.Steps[len(t.Steps)-1])
		}
	}
	for i := range s.Mail {
		if m := &s.Mail[i]; m.Result == nil {
			t.add(step{Anchor: "now-" + m.ID.String(), Kind: "active", from: m.To, Verb: wording.Activity(s, m)})
		}
	}
	return t
}

func (t *story) add(st step) {
	if st.By == (face{}) {
		st.By = t.Face(st.from)
	}
	t.Steps = append(t.Steps, st)
}

// Face is that of an agent, or of the principal.
func (t *story) Face(party agents.Name) face {
	if party == agents.Human {
		return personFace(t.Principal)
	}
	return agentFace(t.cfg, party)
}

// note keeps who paid for an event, and what later events will refer to.
func (t *story) note(e event.Event, cost ledger.Amount) {
	var payer agents.Name
	switch e := e.(type) {
	case event.ModelCalled:
		payer = e.Agent
	case event.ModelFailed:
		payer = e.Agent
	case event.ModelAnswered:
		payer = e.Agent
		for _, call := range e.Calls {
			t.calls[call.ID] = call
		}
	case event.ToolStarted:
		payer, t.started[e.Call] = e.Agent, true
	}
	t.spentBy[payer] = t.spentBy[payer].Plus(cost)
}

// step returns the zero step for an event that is only bookkeeping.
func (t *story) step(e event.Event) step {
	switch e := e.(type) {
	case event.MailSent:
		return t.mailSent(e)
	case event.MailFinished:
		return t.mailFinished(t.MailByID(e.Mail))
	case event.MailCancelled:
		m := t.MailByID(e.Mail)
		return step{Kind: "wary", from: m.From, to: m.To, Verb: "cancels its mail to", Whom: new(t.Face(m.To)), Note: m.ID.String()}
	case event.TurnEnded:
		switch {
		case e.Interim && e.Status == event.Failed:
			return step{Kind: "bad", from: e.Agent, Verb: "fails a turn", Verbatim: e.Error}
		case e.Interim && e.Reply != "":
			return step{Kind: "deed", from: e.Agent, Verb: "says meanwhile", Text: e.Reply}
		}
	case event.Refused:
		return step{Kind: "bad", from: e.From, Verb: wording.MayNot(e), Note: "guard: " + string(e.Rule), Text: wording.Plain(e.Reason)}
	case event.BoardWritten:
		return step{Kind: "deed", from: e.Entry.Author, Verb: wording.Puts(e.Entry), Note: wording.Entry(e.Entry)}
	case event.Resolved:
		return step{Kind: "deed", from: t.Lead, Verb: wording.Resolves(e), Text: e.NextStep}
	case event.ToolAnswered:
		if t.started[e.Call] {
			return t.toolRan(t.calls[e.Call], e)
		}
	case event.QuestionOpened:
		return t.questionOpened(e)
	case event.QuestionAnswered:
		q := t.Asked(e.ID)
		return step{Kind: "result", from: agents.Human, to: q.Agent, By: personFace(e.By), Verb: wording.Decides(q, e), Note: string(e.ID), Text: e.Text}
	}
	return step{}
}

func (t *story) mailSent(m event.MailSent) step {
	st := step{Kind: "mail", mail: m.ID, from: m.From, to: m.To, Verb: wording.Sends(m), Whom: new(t.Face(m.To)), Note: m.ID.String(), Text: m.Text, Files: m.Attachments}
	if m.Kind != event.Human {
		st.Note += " · granted " + wording.Cost(m.Grant)
	}
	if m.Deliverable != "" {
		st.Text += "\n\n**Deliverable:** " + m.Deliverable
	}
	return st
}

func (t *story) mailFinished(m *engagement.Mail) step {
	result := m.Result
	st := step{
		Kind: cmp.Or(resultKinds[result.Status], "wary"), mail: m.ID, from: m.To, Verb: wording.Finishes(m), Note: m.ID.String(),
		Text: result.Text, Verbatim: result.Error, Files: result.Files.Attached,
	}
	if m.Kind != event.Tell && result.Status != event.Cancelled {
		st.to = m.From
	}
	return st
}

func (t *story) questionOpened(q event.QuestionOpened) step {
	st := step{Kind: "wary", from: q.Agent, to: agents.Human, Note: string(q.ID)}
	switch {
	case q.Kind == event.Approval:
		st.Verb, st.Verbatim = "needs approval for "+q.Tool, q.Text
	case q.Rule != "": // The refusal before it has the text.
		st.Verb, st.Whom = "is paused by the guard, which asks", new(t.Face(agents.Human))
	default:
		st.Verb, st.Whom, st.Text = "asks", new(t.Face(agents.Human)), q.Text
	}
	return st
}

func (t *story) toolRan(call event.ToolCall, e event.ToolAnswered) step {
	st := step{Kind: "deed", from: e.Agent, Verb: "runs " + call.Name, Verbatim: e.Text, Files: e.Attachments}
	if arguments := engagement.ArgumentsOf(call); arguments != "{}" {
		st.Note = wording.Excerpt(arguments, 80)
	}
	if e.Check != nil {
		st.Note = fmt.Sprintf("exit %d · evidence %s", e.Check.ExitCode, e.Check.Evidence)
	}
	if e.IsError || e.Check != nil && e.Check.ExitCode != 0 {
		st.Kind, st.Verb = "bad", st.Verb+", which fails"
	}
	return st
}
