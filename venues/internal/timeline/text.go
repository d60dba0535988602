package timeline

import (
	"io"
	"strings"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/engagement/ledger"
	"github.com/greenroom/greenroom/venues/internal/wording"
)

// Text writes the graph, then the hops with their whole text, the blackboard, the guard's blocks,
// the open questions and the budget.
func Text(w io.Writer, s Subject, style Style) error {
	p, t := &page{Style: style}, retell(s.State)
	p.graph(s, t)
	p.section("Hops", t.exchange())
	p.section("Blackboard", t.board())
	p.section("Guard blocks", t.blocks())
	p.section("Open questions", t.openQuestions())
	p.heading("Budget")
	p.table("  ", t.budget(), func(column int) bool { return column > 0 })
	return p.writeTo(w)
}

func (p *page) heading(title string) {
	p.gap()
	p.line("", p.paint(strong, title))
}

func (p *page) section(title string, entries []*node) {
	p.heading(title)
	if len(entries) == 0 {
		p.line("  ", p.paint(faint, "none"))
	}
	for i, n := range entries {
		if i > 0 {
			p.gap()
		}
		p.phrase("  ", "    ", n.head)
		for _, detail := range n.children {
			p.phrase("    ", "    ", detail.head)
		}
		p.quote("    ", n.body, 0)
	}
}

// exchange is all that was said, in order.
func (t *story) exchange() []*node {
	var said []*node
	for _, r := range t.Journal {
		switch e := r.Event.(type) {
		case event.MailSent:
			h := t.hop(e.ID)
			said = append(said, &node{head: h.sent.head, body: h.sent.body, children: h.terms()})
		case event.TurnEnded:
			if e.Interim && e.Reply != "" {
				said = append(said, &node{head: t.meanwhile(e).noting(e.Mail.String()), body: e.Reply})
			}
		case event.MailFinished:
			h := t.hop(e.Mail)
			said = append(said, &node{head: t.finishing(h).noting(e.Mail.String(), files(e.Files.Attached)), body: h.ended.body})
		case event.QuestionOpened:
			said = append(said, &node{head: t.asking(e), body: e.Text})
		case event.QuestionAnswered:
			said = append(said, t.questions[e.ID].children[0])
		}
	}
	return said
}

// terms words a mail's grant and authority.
func (h *hop) terms() []*node {
	var terms []*node
	add := func(text string) { terms = append(terms, &node{head: phrase{{faint, text}}}) }
	if h.Kind != event.Human {
		add("grant: " + wording.Cost(h.Grant) + ", " + wording.Duration((h.Deadline - h.sentAt).Duration()))
	}
	if a := h.Authority; len(a.Tools) > 0 {
		add("authority: " + strings.Join(a.Tools, ", ") + folders(a.Files))
	}
	return terms
}

func folders(roots []string) string {
	switch {
	case len(roots) == 0:
		return "; no files"
	case roots[0] == ".":
		return ""
	default:
		return "; files in " + wording.Series(roots)
	}
}

func (t *story) board() []*node {
	var entries []*node
	for _, e := range t.Board {
		entries = append(entries, &node{head: phrase{{strong, e.Key}}.noting(wording.Entry(e), "by "+string(e.Author)), body: e.Content})
	}
	return entries
}

func (t *story) blocks() []*node {
	var blocks []*node
	for _, r := range t.Journal {
		if e, ok := r.Event.(event.Refused); ok {
			n := t.refusal(e)
			n.head = n.head.noting("under " + e.Mail.String())
			blocks = append(blocks, n)
		}
	}
	return blocks
}

func (t *story) openQuestions() []*node {
	var open []*node
	for _, q := range t.Questions {
		open = append(open, &node{head: t.asking(q.QuestionOpened).noting(patience(q)), body: q.Text})
	}
	return open
}

// budget is a table of the root grant, and of who spent it.
func (t *story) budget() []phrase {
	row := func(label span, a ledger.Amount, time string) phrase {
		return phrase{label, say(wording.Number(a.ModelCalls)), say(wording.Number(a.Tokens)), say(wording.Number(a.SideEffects)), say(time)}
	}
	granted, deadline := rootGrant(t.State)
	rows := []phrase{
		{{}, {faint, "model calls"}, {faint, "tokens"}, {faint, "side effects"}, {faint, "time"}},
		row(say("granted"), granted, wording.Duration(deadline.Duration())),
		row(say("spent"), t.Spent, wording.Duration(t.Clock.Duration())),
	}
	byAgent := map[agents.Name]ledger.Amount{}
	for _, h := range t.hops {
		byAgent[h.To] = byAgent[h.To].Plus(h.spent)
	}
	for _, seat := range t.Members {
		rows = append(rows, row(span{faint, "· by " + string(seat.Agent)}, byAgent[seat.Agent], ""))
	}
	if overrun := t.Spent.Above(granted); overrun != (ledger.Amount{}) {
		rows = append(rows, row(span{wary, "overrun"}, overrun, ""))
	}
	return append(rows, row(say("left"), granted.Above(t.Spent), wording.Duration((deadline-t.Clock).Duration())))
}
