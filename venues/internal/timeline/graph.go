package timeline

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/wording"
)

// graphLines is how much of each text the graph shows.
const graphLines = 3

var (
	// agentColors are given to agents in order of appearance.
	agentColors = []color{"1;34", "1;35", "1;36", "1;33", "1;32"}
	// An entry's symbol is that of its kind, or else that of its level.
	kindSymbols = map[Kind]span{
		BoardWrite: {faint, "+"}, IssueVerdict: {faint, "+"}, InterimReply: {faint, "…"}, ModelNotice: {yellow, "↻"}, Asked: {yellow, "?"},
	}
	levelSymbols = map[Level]span{Good: {green, "✓"}, Warning: {yellow, "!"}, Bad: {red, "✗"}, Active: {cyan, "●"}, Muted: {faint, "⊘"}}
	// A status's symbol is that of its label, or else that of its level.
	statusSymbols = map[string]span{"Parked": {red, "!"}, "Frozen": {yellow, "?"}, string(event.NoOp): {normal, "○"}}
)

// Graph writes the collaboration graph: a tree of who asked whom what, and what came back.
//
// A hop's time runs from sending to result on the engagement's clock, which stops while no call is in flight.
func Graph(w io.Writer, s Subject, style Style) error {
	p := &printer{Style: style}
	p.graph(s, Build(s.State))
	return p.writeTo(w)
}

func (p *printer) graph(s Subject, t *Timeline) {
	openedAt, updatedAt := s.period()
	p.spans("", "  ", spans{{bold, "Engagement " + t.ID.Short()}}.withNotes(t.Venue, formatTime(openedAt)))
	for _, h := range t.Hops {
		if h.Kind == event.Human {
			p.gap()
			p.tree(t, h.start, "", "")
		}
	}
	p.gap()
	p.footer(s, updatedAt.Sub(openedAt))
}

// tree writes e after prefix, and every later line after indent.
func (p *printer) tree(t *Timeline, e *Entry, prefix, indent string) {
	inner := indent + "  "
	if len(e.Children) > 0 {
		inner = indent + "│ "
	}
	p.spans(prefix, inner, t.headline(e, e.Notes...))
	if e.Kind != ToolRun || e.Level == Bad {
		p.quote(inner, e.Body(), graphLines)
	}
	for i, child := range e.Children {
		if child.Kind == MailSent || i > 0 && e.Children[i-1].Kind == MailSent {
			p.line(inner, "")
		}
		if i < len(e.Children)-1 {
			p.tree(t, child, indent+"├─ ", indent+"│  ")
		} else {
			p.tree(t, child, indent+"└─ ", indent+"   ")
		}
	}
}

// headline is an entry's symbol and sentence, then the given notes and the names of its files.
func (t *Timeline) headline(e *Entry, notes ...string) spans {
	line := spans{cmp.Or(kindSymbols[e.Kind], levelSymbols[e.Level]), t.name(e.Who, e.Person), plain(e.Verb)}
	if e.Whom != "" {
		line = append(line, t.name(e.Whom, t.Principal))
	}
	if e.Run != nil {
		line = append(line, span{faint, wording.Excerpt(e.Run.Arguments, 48)})
	}
	if line = line.withNotes(notes...); len(e.Files) == 0 {
		return line
	}
	var names []string
	for _, a := range e.Files {
		names = append(names, wording.Excerpt(a.Name, 40))
	}
	return line.withNotes("with " + strings.Join(names, ", "))
}

func (t *Timeline) name(party agents.Name, person event.Person) span {
	if i := slices.IndexFunc(t.Members, func(m engagement.Member) bool { return m.Agent == party }); i >= 0 {
		return span{agentColors[i%len(agentColors)], string(party)}
	}
	return span{bold, wording.Person(person)}
}

// spans returns the status's symbol and label, in one colour.
func (s Status) spans() spans {
	symbol := cmp.Or(statusSymbols[s.Label], levelSymbols[s.Level])
	return spans{symbol, {symbol.color, s.Label}}
}

func (p *printer) footer(s Subject, passed time.Duration) {
	status, reason := s.Status()
	worked := s.State.Clock.Duration()
	took := wording.Duration(worked)
	if passed-worked >= time.Second {
		took += " of work in " + wording.Duration(passed)
	}
	p.spans("", "  ", status.spans().withNotes(took, wording.Cost(s.State.Spent), wording.Price(s.State.Money())))

	remarks := []span{plain(reason)}
	if assumed := s.State.Assumed().MicroUSD; assumed > 0 {
		remarks = append(remarks, plain("Attempts that failed may have cost up to "+wording.Money(event.Money{MicroUSD: assumed})+" more."))
	}
	if s.Up+s.Down > 0 {
		remarks = append(remarks, plain(fmt.Sprintf("Feedback: %d 👍, %d 👎", s.Up, s.Down)))
	}
	if end := s.State.Ending; end != nil && len(end.Checks) > 0 {
		remarks = append(remarks, plain("Checks: "+wording.Series(engagement.DescribeChecks(end.Checks))))
	}
	for _, remark := range append(remarks, span{yellow, wording.Scripted(s.State)}) {
		if remark.text != "" {
			p.spans("  ", "  ", spans{remark})
		}
	}
	if s.IssueURL != "" {
		p.line("  ", wording.Line(s.IssueURL)) // Never wrapped, so that it stays a link.
	}
}
