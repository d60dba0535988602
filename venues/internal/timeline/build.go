package timeline

import (
	"fmt"
	"slices"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/engagement/ledger"
	"github.com/greenroom/greenroom/venues/internal/wording"
)

// builder replays a journal into a Timeline.
type builder struct {
	Timeline
	// record is the event being read, and replayed is the state just after it.
	record   event.Record
	replayed *engagement.State
	// working holds the mail of each agent's latest turn.
	working   map[agents.Name]*Hop
	calls     map[event.CallID]*toolCall
	questions map[event.QuestionID]*Entry
	// activities holds what each coding agent last said that it was doing.
	activities map[agents.Name]string
}

type toolCall struct {
	event.ToolCall
	// hasEntry is set if the call became a mail or a question.
	hasEntry   bool
	permission bool
	// started is set once a declared tool runs, at startedAt on the engagement's clock.
	started   bool
	startedAt event.Millis
}

// Build returns the timeline of s.
func Build(s *engagement.State) *Timeline {
	b := &builder{
		Timeline: Timeline{State: s}, replayed: engagement.New(s.ID),
		working: map[agents.Name]*Hop{}, calls: map[event.CallID]*toolCall{}, questions: map[event.QuestionID]*Entry{}, activities: map[agents.Name]string{},
	}
	for _, b.record = range s.Journal {
		before := b.replayed.Spent
		b.replayed.Apply(b.record)
		b.read(b.replayed.Spent.Minus(before))
	}
	b.record = event.Record{}
	for _, q := range s.Questions {
		b.addUnder(b.questions[q.ID], Entry{Kind: Unanswered, Level: Warning, Who: q.Agent, Verb: "has no answer yet", Notes: []string{expiry(q)}})
	}
	for _, h := range b.Hops {
		if h.Result == nil {
			h.end = b.add(h, Entry{Kind: Activity, Level: Active, Who: h.To, Verb: wording.Activity(s, h.Mail), Notes: []string{h.cost()}})
		}
		h.start.Children = append(h.start.Children, h.end)
	}
	return &b.Timeline
}

// read adds the entries for the current event, which cost the given amount. Every event type needs a case here.
func (b *builder) read(cost ledger.Amount) {
	charge := func(agent agents.Name) *Hop {
		h := b.working[agent]
		h.Spent = h.Spent.Plus(cost)
		return h
	}
	notice := func(agent agents.Name, verb string) {
		b.addWork(Entry{Kind: ModelNotice, Level: Warning, Who: agent, Verb: verb})
	}
	switch e := b.record.Event.(type) {
	case event.Opened, event.Closed, event.Granted:
		// No entry: the header, the status and the budget show these.
	case event.Recovered, event.Settled, event.ToolCleared, event.QuestionPut, event.OutsideAccepted, event.PreviewStarted, event.ShownLive:
		// No entry: these are bookkeeping.

	case event.MailSent:
		b.mailSent(e)
	case event.Corrected:
		verb := "adds a message for"
		if e.Edited {
			verb = "edits a message for"
		}
		b.addUnder(b.Hops[0].start, Entry{Kind: Correction, Who: agents.Human, Person: e.By, Verb: verb, Whom: e.To, To: e.To, Text: e.Text, Files: e.Attachments})
	case event.MailFinished:
		b.mailFinished(b.Hops[e.Mail-1])
	case event.MailCancelled:
		h := b.Hops[e.Mail-1]
		b.addUnder(h.start, Entry{Kind: Cancellation, Level: Muted, Who: h.From, Verb: "cancels its mail to", Whom: h.To, To: h.To})
	case event.Refused:
		verb := "may not use " + e.Tool
		if e.To != "" {
			verb = "may not write to " + wording.Excerpt(string(e.To), 40)
		}
		b.addUnder(b.Hops[e.Mail-1].start, Entry{Kind: Refusal, Level: Bad, Who: e.From, Verb: verb, Notes: []string{"guard: " + string(e.Rule)}, Verbatim: e.Reason, Refused: &e})
	case event.BoardWritten:
		b.addWork(Entry{Kind: BoardWrite, Who: e.Entry.Author, Verb: "puts “" + wording.Excerpt(e.Entry.Key, 40) + "” on the board", Notes: []string{wording.Entry(e.Entry)}})
	case event.Resolved:
		b.addWork(Entry{Kind: IssueVerdict, Who: b.Lead, Verb: "marks the issue " + issueResults[e.Issue] + ", with status " + e.Status, Text: e.NextStep})

	case event.TurnStarted:
		b.working[e.Agent] = b.Hops[e.Mail-1]
	case event.TurnEnded: // The mail's result shows its last turn.
		if e.Interim && e.Status == event.Failed {
			b.addWork(Entry{Kind: Failure, Level: Bad, Who: e.Agent, Verb: "fails a turn", Verbatim: e.Error})
		} else if e.Interim && e.Reply != "" {
			b.addWork(Entry{Kind: InterimReply, Who: e.Agent, Verb: "says meanwhile", Text: e.Reply})
		}
	case event.ModelCalled:
		charge(e.Agent).remote = e.Remote
	case event.OutsideStarted:
		h := charge(e.Agent)
		h.remote, h.unmetered = e.Kind == event.RemoteAgent, e.Kind == event.CodingAgent && !e.Metered
	case event.OutsideCalled:
		b.calls[e.Call.ID] = &toolCall{ToolCall: e.Call, permission: e.Permission}
	case event.OutsideProgressed:
		if e.Activity != "" && e.Activity != b.activities[e.Agent] {
			b.addWork(Entry{Kind: ModelNotice, Level: Muted, Who: e.Agent, Verb: "uses a tool of its own", Verbatim: e.Activity})
		}
		b.activities[e.Agent] = e.Activity
	case event.OutsideEnded:
		if h := charge(e.Agent); e.Failure == event.Interrupted && !h.remote {
			notice(e.Agent, "is interrupted by a restart")
		} else if e.Superseded {
			notice(e.Agent, "holds its reply back, to read a message that was added")
		}
	case event.ModelAnswered:
		charge(e.Agent)
		if e.Superseded {
			notice(e.Agent, "holds its reply back, to read a message that was added")
		}
		if e.Window > 0 {
			notice(e.Agent, "has its transcript trimmed to fit its model's context")
		}
		if len(e.Unavailable) > 0 {
			notice(e.Agent, "uses the fallback "+e.Model+", as "+e.Unavailable[0]+" is unavailable")
		}
		for _, c := range e.Calls {
			b.calls[c.ID] = &toolCall{ToolCall: c}
		}
	case event.ModelFailed:
		if h := charge(e.Agent); e.Failure == event.Interrupted && !h.remote { // A restart does not stop a remote agent.
			notice(e.Agent, "loses a model call to a restart")
		} else if e.Failure == event.RetryUnaffordable {
			notice(e.Agent, "has a model call fail, with too little left to repeat it")
		}
	case event.ModelRetried:
		charge(e.Agent)
		b.addWork(Entry{
			Kind: ModelNotice, Level: Warning, Who: e.Agent, Verb: "repeats a model call that failed", Verbatim: e.Error,
			Notes: []string{wording.Count(e.Charged.Tokens, "token") + " charged to the limits"},
		})
	case event.Trimmed:
		if e.ForLastCall {
			notice(e.Agent, "has its transcript trimmed to afford a last call")
		} else {
			notice(e.Agent, "overflows its model's context, and has its transcript trimmed")
		}
	case event.ToolStarted:
		charge(e.Agent)
		b.calls[e.Call].started, b.calls[e.Call].startedAt = true, b.replayed.Clock
	case event.ToolAnswered:
		b.toolAnswered(e)

	case event.QuestionOpened:
		b.questionOpened(e)
	case event.QuestionAnswered:
		b.questionAnswered(e)
	case event.QuestionDropped:
		q := b.questions[e.ID]
		b.addUnder(q, Entry{Kind: Unanswered, Level: Muted, Who: q.Who, Verb: "gets no answer"})
	}
}

var issueResults = map[event.IssueResult]string{
	event.IssueDone: "done", event.IssueReady: "ready for someone else", event.IssueNeedsHuman: "as needing a person",
}

// add appends an entry for the current event, without nesting it.
func (b *builder) add(h *Hop, e Entry) *Entry {
	e.Hop, e.Seq, e.At = h, b.record.Seq, b.record.At
	e.Notes = slices.DeleteFunc(e.Notes, func(note string) bool { return note == "" })
	b.Entries = append(b.Entries, &e)
	return &e
}

func (b *builder) addUnder(parent *Entry, e Entry) *Entry {
	child := b.add(parent.Hop, e)
	parent.Children = append(parent.Children, child)
	return child
}

// addWork nests an entry under the mail that its agent is working on.
func (b *builder) addWork(e Entry) *Entry { return b.addUnder(b.working[e.Who].start, e) }

func (b *builder) mailSent(m event.MailSent) {
	h := &Hop{Mail: b.MailByID(m.ID), sentAt: b.replayed.Clock}
	b.Hops = append(b.Hops, h)
	e := b.add(h, Entry{Kind: MailSent, Who: m.From, Verb: wording.Sends(m), Whom: m.To, To: m.To, Notes: []string{m.ID.String()}, Text: m.Text, Files: m.Attachments})
	h.start = e
	if m.Follows != 0 {
		e.Notes = append(e.Notes, "about "+m.Follows.String())
	}
	if m.Deliverable != "" {
		e.Text += "\n\nDeliverable: " + m.Deliverable
	}
	if m.Kind == event.Human {
		e.Person = b.Principal
		return
	}
	parent := b.Hops[m.CausedBy-1].start
	parent.Children, b.calls[m.Call].hasEntry = append(parent.Children, e), true
}

var resultLevels = map[event.Status]Level{event.Answered: Good, event.Failed: Bad, event.LimitReached: Warning, event.Cancelled: Muted}

func (b *builder) mailFinished(h *Hop) {
	h.end = b.add(h, Entry{
		Kind: MailResult, Level: resultLevels[h.Result.Status], Who: h.To, Verb: wording.Finishes(h.Mail),
		Notes: []string{b.since(h.sentAt), h.cost()}, Text: h.Result.Text, Verbatim: h.Result.Error, Files: h.Result.Files.Attached,
	})
	if returned(h.Mail) {
		h.end.To = h.From
	}
}

// toolAnswered adds a declared tool's run, or an invalid call that has no other entry.
func (b *builder) toolAnswered(e event.ToolAnswered) {
	c := b.calls[e.Call]
	if c.permission && !c.hasEntry && !e.IsError {
		b.addWork(Entry{Kind: ModelNotice, Level: Good, Who: e.Agent, Verb: "is granted a permission", Verbatim: engagement.PermissionOf(c.ToolCall).Title})
	}
	if !c.started {
		if e.Superseded {
			b.addWork(Entry{Kind: ModelNotice, Level: Warning, Who: e.Agent, Verb: "does not call " + wording.Excerpt(c.Name, 40) + ", to read a message that was added"})
		} else if _, refused := b.Journal[b.record.Seq-2].Event.(event.Refused); e.IsError && !c.hasEntry && !refused {
			b.addWork(Entry{Kind: Failure, Level: Bad, Who: e.Agent, Verb: "fails to call " + wording.Excerpt(c.Name, 40), Verbatim: e.Text})
		}
		return
	}
	entry := b.addWork(Entry{Kind: ToolRun, Level: Good, Who: e.Agent, Verb: "runs " + c.Name, Verbatim: e.Text, Files: e.Attachments, Run: &Run{Check: e.Check}})
	if arguments := engagement.ArgumentsOf(c.ToolCall); arguments != "{}" {
		entry.Run.Arguments = arguments
	}
	if e.Check != nil {
		entry.Notes = []string{fmt.Sprintf("exit %d", e.Check.ExitCode), "evidence " + string(e.Check.Evidence)}
	}
	if e.IsError || e.Check != nil && e.Check.ExitCode != 0 {
		entry.Level = Bad
	}
	entry.Notes = append(entry.Notes, b.since(c.startedAt))
}

func (b *builder) questionOpened(q event.QuestionOpened) {
	e := Entry{Kind: Asked, Level: Warning, Who: q.Agent, To: agents.Human, Notes: []string{string(q.ID)}, Question: &q}
	switch {
	case q.Kind == event.Approval:
		e.Verb, e.Verbatim = "needs approval for "+q.Tool, q.Text
	case q.Rule != "": // The refusal before it has the text.
		e.Verb, e.Whom = "is paused by the guard, which asks", agents.Human
	default:
		e.Verb, e.Whom, e.Text = "asks", agents.Human, q.Text
	}
	if b.questions[q.ID] = b.addWork(e); q.Call != "" {
		b.calls[q.Call].hasEntry = true
	}
}

func (b *builder) questionAnswered(a event.QuestionAnswered) {
	q := b.questions[a.ID]
	e := b.addUnder(q, Entry{
		Kind: Answered, Level: Good, Who: agents.Human, Person: a.By, Verb: "answers", To: q.Who, Text: a.Text,
		Notes: []string{"after " + wording.Duration(b.record.At.Sub(q.At)), "evidence " + string(event.HumansDecision)},
	})
	if q.Question.Kind == event.Approval && a.Approved {
		e.Verb = "approves"
		if a.ForTask {
			e.Verb = "allows " + q.Question.Tool + " for this task"
		}
	} else if q.Question.Kind == event.Approval {
		e.Verb, e.Level = "denies it", Bad
	}
}

// since formats the time that has passed on the engagement's clock.
func (b *builder) since(start event.Millis) string {
	return wording.Duration((b.replayed.Clock - start).Duration())
}

func (h *Hop) cost() string {
	switch {
	case h.Spent == ledger.Amount{}:
		return ""
	case h.unmetered:
		return "cost unknown"
	case h.remote:
		return wording.Cost(h.Spent) + ", remote"
	default:
		return wording.Cost(h.Spent)
	}
}

func expiry(q engagement.Question) string {
	if q.PutAt.IsZero() {
		return "not asked yet"
	}
	return "open until " + formatTime(q.ExpiresAt())
}
