package timeline

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/wording"
)

// labelRunes is how much of each text a diagram shows.
const labelRunes = 60

// Mermaid writes the engagement as a sequence diagram. No name or text is ever part of its syntax.
func Mermaid(w io.Writer, s Subject) error {
	d := &diagram{State: s.State, ids: map[agents.Name]string{agents.Human: "p0"}}
	fmt.Fprintf(&d.source, "sequenceDiagram\n    actor p0 as %s\n", label(wording.Person(d.Principal)))
	for i, seat := range d.Members {
		d.ids[seat.Agent] = fmt.Sprintf("p%d", i+1)
		fmt.Fprintf(&d.source, "    participant %s as %s\n", d.ids[seat.Agent], label(string(seat.Agent)))
	}
	for _, r := range d.Journal {
		d.draw(r.Event)
	}
	everyone := "p0"
	if len(d.Members) > 0 {
		everyone += fmt.Sprintf(",p%d", len(d.Members))
	}
	_, word, why := s.verdict()
	d.statement("Note over "+everyone, word.text, why, wording.Cost(d.Spent))
	if scripted := wording.Scripted(d.State); scripted != "" {
		d.statement("Note over "+everyone, scripted)
	}
	_, err := io.WriteString(w, d.source.String())
	return err
}

type diagram struct {
	*engagement.State
	ids    map[agents.Name]string
	source strings.Builder
}

func (d *diagram) draw(e event.Event) {
	switch e := e.(type) {
	case event.MailSent:
		arrow := "->>"
		if e.Kind == event.Delegate || e.Kind == event.Tell {
			arrow = "-)"
		}
		d.arrow(e.From, arrow, e.To, e.ID.String()+" "+string(e.Kind), e.Text)
	case event.MailCancelled:
		m := d.MailByID(e.Mail)
		d.arrow(m.From, "-x", m.To, "cancels "+m.ID.String())
	case event.MailFinished:
		arrow := "-->>"
		if e.Status != event.Answered {
			arrow = "--x"
		}
		if m := d.MailByID(e.Mail); returned(m) {
			d.arrow(m.To, arrow, m.From, m.ID.String()+" "+string(e.Status), cmp.Or(e.Error, e.Text))
		}
	case event.Refused:
		d.note(e.From, wording.MayNot(e), string(e.Rule))
	case event.ToolStarted:
		d.note(e.Agent, "runs "+e.Tool)
	case event.ToolAnswered:
		if e.Check != nil {
			d.note(e.Agent, engagement.DescribeChecks([]event.Check{*e.Check})...)
		}
	case event.QuestionOpened:
		d.arrow(e.Agent, "->>", agents.Human, string(e.Kind), e.Tool, e.Text)
	case event.QuestionAnswered:
		q := d.Asked(e.ID)
		d.arrow(agents.Human, "-->>", q.Agent, wording.Person(e.By)+" "+wording.Decides(q, e), e.Text)
	}
}

func (d *diagram) arrow(from agents.Name, arrow string, to agents.Name, texts ...string) {
	d.statement(d.ids[from]+arrow+d.ids[to], texts...)
}

func (d *diagram) note(over agents.Name, texts ...string) {
	d.statement("Note over "+d.ids[over], texts...)
}

func (d *diagram) statement(syntax string, texts ...string) {
	var labels []string
	for _, text := range texts {
		if l := label(text); l != "" {
			labels = append(labels, l)
		}
	}
	fmt.Fprintf(&d.source, "    %s: %s\n", syntax, strings.Join(labels, " · "))
}

// label writes each ASCII sign that is not known to be harmless as an entity code.
func label(text string) string {
	var b strings.Builder
	for _, r := range wording.Excerpt(text, labelRunes) {
		if r > unicode.MaxASCII || unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(" .,!?'()/_-", r) {
			b.WriteRune(r)
		} else {
			fmt.Fprintf(&b, "#%d;", r)
		}
	}
	return b.String()
}
