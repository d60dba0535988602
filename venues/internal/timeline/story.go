package timeline

import (
	"time"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/engagement/ledger"
	"github.com/greenroom/greenroom/venues/internal/wording"
)

// node is one thing that happened, and what followed from it.
type node struct {
	head phrase
	// body is what someone wrote.
	body     string
	children []*node
	// isMail sets a node apart from its neighbours.
	isMail bool
}

func (n *node) add(child *node) *node {
	n.children = append(n.children, child)
	return child
}

// hop is a mail, and what its receiver did about it.
type hop struct {
	*engagement.Mail
	sent, ended *node
	// spent is the cost of the receiver's own calls, without those of the mail that it sent.
	spent ledger.Amount
	// sentAt is on the engagement's clock.
	sentAt    event.Millis
	withdrawn bool
	// remote is set once its receiver has been called in another process.
	remote bool
}

type call struct {
	event.ToolCall
	// told is set if the call became mail or a question, which has a node of its own.
	told bool
	// ran is set once a declared tool has started, at startedAt on the engagement's clock.
	ran       bool
	startedAt event.Millis
}

// question is the node of a question. Its one child is the answer, or the lack of one.
type question struct {
	*node
	askedAt time.Time
}

// story is a journal, retold as a tree for each of the person's messages.
type story struct {
	*engagement.State
	roots []*node
	hops  []*hop

	// then is the state as of the event that is being told.
	then      *engagement.State
	working   map[agents.Name]*hop
	calls     map[event.CallID]*call
	questions map[event.QuestionID]question
}

func retell(s *engagement.State) *story {
	t := &story{
		State: s, then: engagement.New(s.ID),
		working: map[agents.Name]*hop{}, calls: map[event.CallID]*call{}, questions: map[event.QuestionID]question{},
	}
	for _, r := range s.Journal {
		t.tell(r)
	}
	for _, q := range s.Questions {
		t.questions[q.ID].add(t.awaited(q))
	}
	for _, h := range t.hops {
		if h.Result == nil {
			h.ended = t.activity(h)
		}
		h.sent.add(h.ended)
	}
	return t
}

func (t *story) tell(r event.Record) {
	before := t.then.Spent
	t.then.Apply(r)
	charge := func(agent agents.Name) {
		h := t.working[agent]
		h.spent = h.spent.Plus(t.then.Spent.Minus(before))
	}

	switch e := r.Event.(type) {
	case event.MailSent:
		t.mailSent(e)
	case event.MailCancelled:
		t.hop(e.Mail).withdrawn = true
	case event.MailFinished:
		t.hop(e.Mail).ended = t.ending(t.hop(e.Mail))
	case event.Refused:
		t.hop(e.Mail).sent.add(t.refusal(e))
	case event.BoardWritten:
		t.did(e.Entry.Author, &node{head: t.boardWrite(e.Entry)})
	case event.Resolved:
		t.did(t.Lead, &node{head: phrase{{faint, "+"}, t.name(t.Lead), say(wording.Resolves(e))}, body: e.NextStep})

	case event.TurnStarted:
		t.working[e.Agent] = t.hop(e.Mail)
	case event.TurnEnded:
		t.turnEnded(e)
	case event.ModelCalled:
		charge(e.Agent)
		t.working[e.Agent].remote = e.Remote
	case event.ModelAnswered:
		charge(e.Agent)
		if e.Window > 0 {
			t.did(e.Agent, &node{head: phrase{{wary, "↻"}, t.name(e.Agent), say("is shown less, to fit its model's context")}})
		}
		if len(e.Unavailable) > 0 {
			t.did(e.Agent, &node{head: phrase{{wary, "↻"}, t.name(e.Agent), say("uses the fallback " + e.Model + ", as " + e.Unavailable[0] + " is unavailable")}})
		}
		for _, c := range e.Calls {
			t.calls[c.ID] = &call{ToolCall: c}
		}
	case event.ModelFailed:
		charge(e.Agent)
		if e.Failure == event.Interrupted && !t.working[e.Agent].remote { // A remote agent works on through a restart.
			t.did(e.Agent, &node{head: phrase{{wary, "↻"}, t.name(e.Agent), say("loses a model call to a restart")}})
		}
	case event.Trimmed:
		why := "overflows its model's context, and is shown less"
		if e.ForLastCall {
			why = "is shown less, to afford a last call"
		}
		t.did(e.Agent, &node{head: phrase{{wary, "↻"}, t.name(e.Agent), say(why)}})
	case event.ToolStarted:
		charge(e.Agent)
		t.calls[e.Call].ran, t.calls[e.Call].startedAt = true, t.then.Clock
	case event.ToolAnswered:
		t.toolAnswered(e, t.Journal[r.Seq-2].Event)

	case event.QuestionOpened:
		t.questions[e.ID] = question{t.did(e.Agent, t.question(e)), r.At}
		t.calls[e.Call].told = true
	case event.QuestionAnswered:
		q := t.questions[e.ID]
		q.add(t.answer(e, r.At.Sub(q.askedAt)))
	case event.QuestionDropped:
		t.questions[e.ID].add(&node{head: phrase{{faint, "⊘"}, say("never answered")}})
	}
}

func (t *story) hop(id event.MailID) *hop { return t.hops[id-1] }

// did files n under the mail that the agent is working on.
func (t *story) did(agent agents.Name, n *node) *node { return t.working[agent].sent.add(n) }

func (t *story) mailSent(e event.MailSent) {
	h := &hop{Mail: t.MailByID(e.ID), sent: t.sending(e), sentAt: t.then.Clock}
	t.hops = append(t.hops, h)
	if e.Kind == event.Human {
		t.roots = append(t.roots, h.sent)
	} else {
		t.hop(e.CausedBy).sent.add(h.sent)
		t.calls[e.Call].told = true
	}
}

// turnEnded tells of the turns that a mail's result will not tell of.
func (t *story) turnEnded(e event.TurnEnded) {
	switch {
	case !e.Interim:
	case e.Status == event.Failed:
		t.did(e.Agent, &node{head: phrase{{bad, "✗"}, t.name(e.Agent), say("fails a turn")}, body: e.Error})
	case e.Reply != "":
		t.did(e.Agent, &node{head: t.meanwhile(e), body: e.Reply})
	}
}

// toolAnswered tells of a declared tool's run, or of a mistaken call that nothing else tells of.
func (t *story) toolAnswered(e event.ToolAnswered, previous event.Event) {
	_, wasRefused := previous.(event.Refused)
	switch c := t.calls[e.Call]; {
	case c.ran:
		t.did(e.Agent, t.toolRun(c.ToolCall, e, (t.then.Clock-c.startedAt).Duration()))
	case e.IsError && !c.told && !wasRefused:
		t.did(e.Agent, &node{head: phrase{{bad, "✗"}, t.name(e.Agent), say("fails to call " + wording.Excerpt(c.Name, 40))}, body: e.Text})
	}
}

func (h *hop) cost() string {
	switch {
	case h.spent == ledger.Amount{}:
		return ""
	case h.remote:
		return wording.Cost(h.spent) + ", remote"
	default:
		return wording.Cost(h.spent)
	}
}
