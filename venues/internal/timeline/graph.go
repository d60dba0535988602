package timeline

import (
	"io"
	"time"

	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/wording"
)

// graphLines is how much of each text the graph shows.
const graphLines = 3

// Graph writes the collaboration graph: a tree of who asked whom what, and what came back.
//
// A hop's cost is that of its receiver's own calls, so the hops add up to the total. Its time runs
// from sending to result on the engagement's clock, which stands still while no call is in flight.
func Graph(w io.Writer, s Subject, style Style) error {
	p := &page{Style: style}
	p.graph(s, retell(s.State))
	return p.writeTo(w)
}

func (p *page) graph(s Subject, t *story) {
	openedAt, updatedAt := s.period()
	p.phrase("", "  ", phrase{{strong, "Engagement " + t.ID.Short()}}.noting(t.Venue, moment(openedAt)))
	for _, root := range t.roots {
		p.gap()
		p.tree(root, "", "")
	}
	p.gap()
	p.footer(s, updatedAt.Sub(openedAt))
}

// tree writes n after the branch that leads to it, and all below it after the trunk.
func (p *page) tree(n *node, branch, trunk string) {
	inner := trunk + "  "
	if len(n.children) > 0 {
		inner = trunk + "│ "
	}
	p.phrase(branch, inner, n.head)
	p.quote(inner, n.body, graphLines)
	for i, child := range n.children {
		if child.isMail || i > 0 && n.children[i-1].isMail {
			p.line(inner, "")
		}
		if i < len(n.children)-1 {
			p.tree(child, trunk+"├─ ", trunk+"│  ")
		} else {
			p.tree(child, trunk+"└─ ", trunk+"   ")
		}
	}
}

func (p *page) footer(s Subject, passed time.Duration) {
	mark, word, why := s.verdict()
	worked := s.State.Clock.Duration()
	took := wording.Duration(worked)
	if passed-worked >= time.Second {
		took += " of work in " + wording.Duration(passed)
	}
	p.phrase("", "  ", phrase{mark, word}.noting(took, wording.Cost(s.State.Spent)))

	remarks := []span{say(why)}
	if end := s.State.Ending; end != nil && len(end.Checks) > 0 {
		remarks = append(remarks, say("Checks: "+wording.Series(engagement.DescribeChecks(end.Checks))))
	}
	for _, remark := range append(remarks, span{wary, wording.Scripted(s.State)}) {
		if remark.text != "" {
			p.phrase("  ", "  ", phrase{remark})
		}
	}
	if s.IssueURL != "" {
		p.line("  ", wording.Line(s.IssueURL)) // Never wrapped, so that it stays a link.
	}
}
