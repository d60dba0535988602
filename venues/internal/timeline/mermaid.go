package timeline

import (
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/wording"
)

// labelRunes is how much of each text a diagram shows.
const labelRunes = 60

// Mermaid writes the engagement as a sequence diagram. No name or text is ever part of its syntax.
func Mermaid(w io.Writer, s Subject) error {
	t, ids := Build(s.State), map[agents.Name]string{agents.Human: "p0"}
	var out strings.Builder
	statement := func(syntax string, texts ...string) {
		var labels []string
		for _, text := range texts {
			if l := label(text); l != "" {
				labels = append(labels, l)
			}
		}
		fmt.Fprintf(&out, "    %s: %s\n", syntax, strings.Join(labels, " · "))
	}

	fmt.Fprintf(&out, "sequenceDiagram\n    actor p0 as %s\n", label(wording.Person(t.Principal)))
	everyone := "p0"
	for i, m := range t.Members {
		ids[m.Agent], everyone = fmt.Sprint("p", i+1), fmt.Sprint("p0,p", i+1)
		fmt.Fprintf(&out, "    participant %s as %s\n", ids[m.Agent], label(string(m.Agent)))
	}
	for _, e := range t.Entries {
		if e.To == "" {
			statement("Note over "+ids[e.Who], append([]string{e.Verb}, e.Notes...)...)
		} else {
			line, texts := arrow(e)
			statement(ids[e.Who]+line+ids[e.To], texts...)
		}
	}
	status, reason := s.Status()
	statement("Note over "+everyone, status.Label, reason, wording.Cost(t.Spent))
	if scripted := wording.Scripted(t.State); scripted != "" {
		statement("Note over "+everyone, scripted)
	}
	_, err := io.WriteString(w, out.String())
	return err
}

// arrow returns the arrow's syntax and labels for an entry that has a receiver.
func arrow(e *Entry) (syntax string, texts []string) {
	switch m := e.Hop; e.Kind {
	case MailSent:
		if syntax = "->>"; m.Kind == event.Delegate || m.Kind == event.Tell {
			syntax = "-)"
		}
		return syntax, []string{m.ID.String() + " " + string(m.Kind), m.Text}
	case MailResult:
		if syntax = "-->>"; e.Level != Good {
			syntax = "--x"
		}
		return syntax, []string{m.ID.String() + " " + string(m.Result.Status), e.Body()}
	case Cancellation:
		return "-x", []string{"cancels " + m.ID.String()}
	case Asked:
		return "->>", []string{string(e.Question.Kind), e.Question.Tool, e.Question.Text}
	default:
		return "-->>", []string{wording.Person(e.Person) + " " + e.Verb, e.Text}
	}
}

// label writes each ASCII character that is not known to be harmless as an entity code.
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
