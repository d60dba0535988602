package record

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/greenroom/greenroom/adapters/envelope"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/wording"
)

// Limits on a renderer's output. Together they keep it within maxTextChars.
const (
	// longQuote is for what a message is about, and shortQuote for an error or a reason beside it.
	longQuote  = 36_000
	shortQuote = 4_000
	maxListed  = 12
)

// renderer builds one Wording of a decision. Text from people, models and tools must be added only
// through quote, files and person, which leave it out unless full is set.
type renderer struct {
	decision
	full  bool
	title string
	// summary is the heading, without its number.
	summary string
	parts   []string
}

func (p *renderer) wording() Wording { return Wording{Title: p.title, Account: paragraphs(p.parts...)} }

func (p *renderer) paragraph(format string, args ...any) {
	p.parts = append(p.parts, fmt.Sprintf(format, args...))
}

func (p *renderer) heading(format string, args ...any) {
	if p.summary = fmt.Sprintf(format, args...); p.s.OwesVerdict() {
		p.paragraph("### %s", p.summary)
	} else {
		p.paragraph("### %d. %s", p.number, p.summary)
	}
}

// quote needs no caption if the line above says what the text is.
func (p *renderer) quote(caption, text string, maxChars int) {
	switch {
	case !p.full || text == "":
	case caption == "":
		p.paragraph("%s", envelope.Quote(text, maxChars))
	default:
		p.paragraph("%s:\n%s", caption, envelope.Quote(text, maxChars))
	}
}

func (p *renderer) files(files event.Files) {
	switch {
	case files.IsZero():
	case !p.full:
		p.paragraph("With %s.", count(len(files.Attached), "file"))
	default:
		var names []string
		for _, a := range files.Attached {
			names = append(names, code(a.Name))
		}
		for _, name := range files.LeftOut {
			names = append(names, code(name)+" (left out)")
		}
		p.paragraph("Files: %s.", list(names))
	}
}

// person names someone, at the start of a sentence.
func (p *renderer) person(who event.Person) string {
	if !p.full || who.Name == "" {
		return "A person"
	}
	return code(who.Name)
}

// The evidence of a message in which no command ran.
const (
	evidenceModel  = string(event.ModelsWords) + " (model)"
	evidencePerson = string(event.HumansDecision) + " (person)"
)

// evidence writes the evidence level. Failing checks go first, so that none is cut off.
func (p *renderer) evidence(level string, checks ...event.Check) {
	var failed, passed []string
	for _, c := range checks {
		line := fmt.Sprintf("%s, %s exited %d%s", c.Evidence, code(c.Tool), c.ExitCode, c.Note())
		if c.ExitCode != 0 {
			failed = append(failed, line)
		} else {
			passed = append(passed, line)
		}
	}
	if len(checks) > 0 {
		level = list(slices.Concat(failed, passed)) + "; otherwise " + level
	}
	p.paragraph("**Evidence:** %s.", level)
}

func code[T ~string](name T) string { return envelope.QuoteInline(string(name)) }

func list(items []string) string {
	if extra := len(items) - maxListed; extra > 0 {
		items = append(items[:maxListed:maxListed], fmt.Sprintf("and %d more", extra))
	}
	return strings.Join(items, "; ")
}

func count(n int, noun string) string { return wording.Count(int64(n), noun) }

// explain returns the description of a stored value, or the value itself if this release has none.
func explain[T ~string](descriptions map[T]string, value T) string {
	return cmp.Or(descriptions[value], string(value))
}
