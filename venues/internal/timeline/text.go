package timeline

import (
	"io"
	"slices"
	"strings"

	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/engagement/ledger"
	"github.com/greenroom/greenroom/venues/internal/wording"
)

// Text writes the graph, then the hops with their whole text, the blackboard, the guard's blocks,
// the open questions and the budget.
func Text(w io.Writer, s Subject, style Style) error {
	p, t := &printer{Style: style}, Build(s.State)
	p.graph(s, t)

	var hops, board, blocks, open []paragraph
	for _, e := range t.Entries {
		switch mail := e.Hop.ID.String(); e.Kind {
		case MailSent:
			hops = append(hops, paragraph{t.headline(e, e.Notes...), e.Text, e.Hop.terms()})
		case MailResult, InterimReply, Cancellation:
			hops = append(hops, paragraph{head: t.headline(e, mail), body: e.Body()})
		case Answered:
			hops = append(hops, paragraph{head: t.headline(e, e.Notes...), body: e.Text})
		case Refusal:
			blocks = append(blocks, paragraph{head: t.headline(e, e.Notes...).withNotes("under " + mail), body: e.Body()})
		case Asked:
			hops = append(hops, paragraph{head: t.headline(e, e.Notes...), body: e.Question.Text})
			if i := slices.IndexFunc(t.Questions, func(q engagement.Question) bool { return q.ID == e.Question.ID }); i >= 0 {
				open = append(open, paragraph{head: t.headline(e, e.Notes...).withNotes(expiry(t.Questions[i])), body: e.Question.Text})
			}
		default: // The graph shows the rest.
		}
	}
	for _, e := range t.Board {
		board = append(board, paragraph{head: spans{{bold, e.Key}}.withNotes(wording.Entry(e), "by "+string(e.Author)), body: e.Content})
	}
	p.section("Hops", hops)
	p.section("Blackboard", board)
	p.section("Guard blocks", blocks)
	p.section("Open questions", open)
	p.heading("Budget")
	p.table("  ", t.budget(), func(column int) bool { return column > 0 })
	return p.writeTo(w)
}

// paragraph is an item of a section. Its details come between its head and its body.
type paragraph struct {
	head    spans
	body    string
	details []string
}

func (p *printer) heading(title string) {
	p.gap()
	p.line("", p.paint(bold, title))
}

func (p *printer) section(title string, items []paragraph) {
	p.heading(title)
	if len(items) == 0 {
		p.line("  ", p.paint(faint, "none"))
	}
	for i, item := range items {
		if i > 0 {
			p.gap()
		}
		p.spans("  ", "    ", item.head)
		for _, detail := range item.details {
			p.spans("    ", "    ", spans{{faint, detail}})
		}
		p.quote("    ", item.body, 0)
	}
}

// terms describes a mail's grant and authority.
func (h *Hop) terms() (terms []string) {
	if h.Kind != event.Human {
		terms = append(terms, "grant: "+wording.Cost(h.Grant)+", "+wording.Duration((h.Deadline-h.sentAt).Duration()))
	}
	if a := h.Authority; len(a.Tools) > 0 {
		var files string
		if len(a.Files) == 0 {
			files = "; no files"
		} else if a.Files[0] != "." {
			files = "; files in " + wording.Series(a.Files)
		}
		terms = append(terms, "authority: "+strings.Join(a.Tools, ", ")+files)
	}
	return terms
}

// budget is a table of the root grant, and of who spent it.
func (t *Timeline) budget() []spans {
	row := func(label span, a ledger.Amount, time, cost string) spans {
		return spans{label, plain(wording.Number(a.ModelCalls)), plain(wording.Number(a.Tokens)), plain(cost), plain(wording.Number(a.SideEffects)), plain(time)}
	}
	granted, deadline := rootGrant(t.State)
	rows := []spans{
		{{}, {faint, "calls"}, {faint, "tokens"}, {faint, "cost"}, {faint, "effects"}, {faint, "time"}},
		row(plain("granted"), granted, wording.Duration(deadline.Duration()), ""),
		row(plain("spent"), t.Spent, wording.Duration(t.Clock.Duration()), wording.Money(t.Money())),
	}
	for _, m := range t.Members {
		rows = append(rows, row(span{faint, "· by " + string(m.Agent)}, t.SpentBy(m.Agent), "", wording.Money(t.MoneyBy(m.Agent))))
	}
	if overrun := t.Spent.Above(granted); overrun != (ledger.Amount{}) {
		rows = append(rows, row(span{yellow, "overrun"}, overrun, "", ""))
	}
	return append(rows, row(plain("left"), granted.Above(t.Spent), wording.Duration((deadline-t.Clock).Duration()), ""))
}
