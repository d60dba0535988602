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

// What a page may hold. Together these keep any account within maxAccountChars.
const (
	// longQuote is for what a message is about, and shortQuote for an error or a reason beside it.
	longQuote  = 36_000
	shortQuote = 4_000
	maxListed  = 12
)

// page is one wording of a decision, as it is being written. What a person, a model or a tool wrote
// reaches it only through quote, files and person, which keep it out unless the page is full.
type page struct {
	decision
	full  bool
	title string
	// gist is the heading, without its number.
	gist  string
	parts []string
}

func (p *page) wording() Wording { return Wording{Title: p.title, Account: paragraphs(p.parts...)} }

func (p *page) say(format string, args ...any) {
	p.parts = append(p.parts, fmt.Sprintf(format, args...))
}

func (p *page) heading(format string, args ...any) {
	if p.gist = fmt.Sprintf(format, args...); p.s.OwesVerdict() {
		p.say("### %s", p.gist)
	} else {
		p.say("### %d. %s", p.number, p.gist)
	}
}

func (p *page) quote(caption, text string, maxChars int) {
	if p.full && text != "" {
		p.say("%s:\n%s", caption, envelope.Quote(text, maxChars))
	}
}

func (p *page) files(files event.Files) {
	switch {
	case files.IsZero():
	case !p.full:
		p.say("With %s.", count(len(files.Attached), "file"))
	default:
		var names []string
		for _, a := range files.Attached {
			names = append(names, code(a.Name))
		}
		for _, name := range files.LeftOut {
			names = append(names, code(name)+" (left out)")
		}
		p.say("Files: %s.", list(names))
	}
}

// person names someone, at the start of a sentence.
func (p *page) person(who event.Person) string {
	if !p.full || who.Name == "" {
		return "A person"
	}
	return code(who.Name)
}

// The evidence of a message in which no command ran.
const (
	modelsWords    = string(event.ModelsWords) + ", a model's own words"
	modelsCall     = string(event.ModelsWords) + ", a model's own call, which no command checked"
	humansDecision = string(event.HumansDecision) + ", a person decided"
)

// evidence says how far the page can be trusted. Failing checks go first, so that none is cut off.
func (p *page) evidence(level string, checks ...event.Check) {
	var failed, passed []string
	for _, c := range checks {
		line := fmt.Sprintf("%s, %s exited %d", c.Evidence, code(c.Tool), c.ExitCode)
		if c.ExitCode != 0 {
			failed = append(failed, line)
		} else {
			passed = append(passed, line)
		}
	}
	if len(checks) > 0 {
		level = list(slices.Concat(failed, passed)) + "; the rest is " + level
	}
	p.say("**Evidence:** %s.", level)
}

func code[T ~string](name T) string { return envelope.QuoteInline(string(name)) }

func list(items []string) string {
	if extra := len(items) - maxListed; extra > 0 {
		items = append(items[:maxListed:maxListed], fmt.Sprintf("and %d more", extra))
	}
	return strings.Join(items, "; ")
}

func count(n int, noun string) string { return wording.Count(int64(n), noun) }

// explain returns the words for a stored value, or the value itself if this release has none.
func explain[T ~string](words map[T]string, value T) string {
	return cmp.Or(words[value], string(value))
}
