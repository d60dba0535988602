package timeline

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/wording"
)

// voices are the tones of agents' names, in order of appearance.
var voices = []tone{"1;34", "1;35", "1;36", "1;33", "1;32"}

var statusMarks = map[event.Status]span{
	event.Answered:     {good, "✓"},
	event.Failed:       {bad, "✗"},
	event.LimitReached: {wary, "!"},
	event.Cancelled:    {faint, "⊘"},
}

var outcomeMarks = map[event.Outcome]span{
	event.Success:          {good, "✓"},
	event.NoOp:             {normal, "○"},
	event.Exhausted:        {wary, "!"},
	event.Blocked:          {bad, "✗"},
	event.Stalled:          {wary, "!"},
	event.ApprovalRequired: {wary, "!"},
}

func (t *story) name(party agents.Name) span {
	name := span{strong, wording.Party(t.State, party)}
	if i := slices.IndexFunc(t.Members, func(s engagement.Member) bool { return s.Agent == party }); i >= 0 {
		name.tone = voices[i%len(voices)]
	}
	return name
}

func (t *story) sending(m event.MailSent) *node {
	n := &node{head: phrase{t.name(m.From), say(wording.Sends(m)), t.name(m.To)}.noting(m.ID.String()), body: m.Text, isMail: true}
	if m.Follows != 0 {
		n.head = n.head.noting("about " + m.Follows.String())
	}
	if m.Deliverable != "" {
		n.body += "\n\nDeliverable: " + m.Deliverable
	}
	n.head = n.head.noting(files(m.Attachments))
	return n
}

func (t *story) finishing(h *hop) phrase {
	if h.withdrawn {
		return phrase{statusMarks[event.Cancelled], t.name(h.From), say("cancels it")}
	}
	return phrase{statusMarks[h.Result.Status], t.name(h.To), say(wording.Finishes(h.Mail))}
}

func (t *story) ending(h *hop) *node {
	took := wording.Duration((t.then.Clock - h.sentAt).Duration())
	return &node{head: t.finishing(h).noting(took, h.cost(), files(h.Result.Files.Attached)), body: cmp.Or(h.Result.Error, h.Result.Text)}
}

func (t *story) activity(h *hop) *node {
	return &node{head: phrase{{active, "●"}, t.name(h.To), {active, wording.Activity(t.State, h.Mail)}}.noting(h.cost())}
}

func (t *story) meanwhile(e event.TurnEnded) phrase {
	return phrase{{faint, "…"}, t.name(e.Agent), say("says meanwhile")}
}

func (t *story) refusal(e event.Refused) *node {
	head := phrase{{bad, "✗"}, t.name(e.From), say(wording.MayNot(e))}
	return &node{head: head.noting("guard: " + string(e.Rule)), body: e.Reason}
}

func (t *story) boardWrite(e event.BoardEntry) phrase {
	return phrase{{faint, "+"}, t.name(e.Author), say(wording.Puts(e))}.noting(wording.Entry(e))
}

func (t *story) toolRun(c event.ToolCall, e event.ToolAnswered, took time.Duration) *node {
	n := &node{head: phrase{statusMarks[event.Answered], t.name(e.Agent), say("runs " + c.Name)}}
	if arguments := engagement.ArgumentsOf(c); arguments != "{}" {
		n.head = append(n.head, span{faint, wording.Excerpt(arguments, 48)})
	}
	if e.IsError || e.Check != nil && e.Check.ExitCode != 0 {
		n.head[0], n.body = statusMarks[event.Failed], e.Text
	}
	if e.Check != nil {
		n.head = n.head.noting(fmt.Sprintf("exit %d", e.Check.ExitCode), evidence(e.Check.Evidence))
	}
	n.head = n.head.noting(wording.Duration(took), files(e.Attachments))
	return n
}

func (t *story) asking(q event.QuestionOpened) phrase {
	head := phrase{{wary, "?"}, t.name(q.Agent), say("asks"), t.name(agents.Human)}
	switch {
	case q.Kind == event.Approval:
		head = append(head[:2], say("needs approval for "+q.Tool))
	case q.Rule != "":
		head = phrase{head[0], say("the guard asks"), t.name(agents.Human), say("how to go on")}
	}
	return head.noting(string(q.ID))
}

func (t *story) question(q event.QuestionOpened) *node {
	if q.Rule != "" {
		return &node{head: t.asking(q)} // The refusal before it has the text.
	}
	return &node{head: t.asking(q), body: q.Text}
}

func (t *story) answer(e event.QuestionAnswered, waited time.Duration) *node {
	q := t.Asked(e.ID)
	head := phrase{statusMarks[event.Answered], {strong, wording.Person(e.By)}, say(wording.Decides(q, e))}
	if q.Kind == event.Approval && !e.Approved {
		head[0] = statusMarks[event.Failed]
	}
	return &node{head: head.noting("after "+wording.Duration(waited), evidence(event.HumansDecision)), body: e.Text}
}

func (t *story) awaited(q engagement.Question) *node {
	return &node{head: phrase{{wary, "…"}, {wary, "no answer yet"}}.noting(patience(q))}
}

func patience(q engagement.Question) string {
	if q.PutAt.IsZero() {
		return "waits its turn"
	}
	return "open until " + moment(q.ExpiresAt())
}

func evidence(level event.Evidence) string { return "evidence " + string(level) }

func files(attached []event.Attachment) string {
	if len(attached) == 0 {
		return ""
	}
	var names []string
	for _, a := range attached {
		names = append(names, wording.Excerpt(a.Name, 40))
	}
	return "with " + strings.Join(names, ", ")
}

// standing returns a mark and a word for where an engagement stands, in one tone.
func standing(phase engagement.Phase, outcome event.Outcome, parked bool) (mark, word span) {
	switch {
	case parked:
		mark, word.text = span{bad, "!"}, "Parked"
	case phase == engagement.Running:
		mark, word.text = span{active, "●"}, "Running"
	case phase == engagement.Frozen:
		mark, word.text = span{wary, "?"}, "Frozen"
	default:
		mark, word.text = outcomeMarks[outcome], string(outcome)
	}
	word.tone = mark.tone
	return mark, word
}

// verdict says where the subject stands, and why, if there is more to say.
func (s Subject) verdict() (mark, word span, why string) {
	var end event.Closed
	if s.State.Ending != nil {
		end = *s.State.Ending
	}
	if q := s.State.Asking(); q != nil {
		end.Reason = fmt.Sprintf("%s %s waits for a person", q.Kind, q.ID)
	}
	mark, word = standing(s.State.Phase(), end.Outcome, s.Parked != "")
	return mark, word, wording.Excerpt(cmp.Or(s.Parked, end.Reason), 400)
}
