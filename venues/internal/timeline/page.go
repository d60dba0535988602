package timeline

import (
	"cmp"
	"io"
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"github.com/greenroom/greenroom/venues/internal/wording"
)

// tone is the parameters of a terminal's colour sequence.
type tone string

const (
	normal tone = ""
	strong tone = "1"
	faint  tone = "2"
	bad    tone = "31"
	good   tone = "32"
	wary   tone = "33"
	active tone = "36"
)

// span is text in one tone. It may hold anything: a page makes it printable.
type span struct {
	tone tone
	text string
}

// phrase is spans with a space between each two.
type phrase []span

func say(text string) span { return span{normal, text} }

// noting returns p with faint remarks after it. Empty ones are left out.
func (p phrase) noting(notes ...string) phrase {
	for _, note := range notes {
		if note != "" {
			p = append(p, span{faint, "· " + note})
		}
	}
	return p
}

// minRoom is the fewest cells that text gets, however deep it lies or narrow the terminal is.
const minRoom = 16

// page lays text out for a terminal. Only its own escape sequences get onto it.
type page struct {
	Style
	text strings.Builder
}

func (p *page) writeTo(w io.Writer) error {
	_, err := io.WriteString(w, p.text.String())
	return err
}

func (p *page) room(margin string) int { return max(cmp.Or(p.Width, 100)-cells(margin), minRoom) }

func (p *page) paint(t tone, text string) string {
	if !p.Color || t == normal || strings.TrimSpace(text) == "" {
		return text
	}
	return "\x1b[" + string(t) + "m" + text + "\x1b[0m"
}

// line writes text that is printable already, after a faint margin.
func (p *page) line(margin, text string) {
	if text == "" {
		margin = strings.TrimRight(margin, " ")
	}
	p.text.WriteString(p.paint(faint, margin) + text + "\n")
}

func (p *page) gap() { p.line("", "") }

// phrase writes ph after the margin, and what does not fit after the next margin.
// It breaks between spans where it can.
func (p *page) phrase(margin, next string, ph phrase) {
	var line []string
	used := 0
	for _, s := range ph {
		for _, piece := range wrap(wording.Line(s.text), p.room(next)) {
			if used > 0 && used+cells(piece) > p.room(margin) {
				p.line(margin, strings.Join(line, " "))
				margin, line, used = next, nil, 0
			}
			line, used = append(line, p.paint(s.tone, piece)), used+cells(piece)+1
		}
	}
	p.line(margin, strings.Join(line, " "))
}

// quote writes someone's text behind a mark, so that none of it can pass for the page's own.
// With a limit, it writes no more lines than that, and no blank ones.
func (p *page) quote(margin, text string, limit int) {
	margin += "> "
	room := p.room(margin)
	var lines []string
	for line := range strings.Lines(strings.Trim(wording.Printable(text), "\n")) {
		wrapped := wrap(strings.ReplaceAll(strings.TrimSuffix(line, "\n"), "\t", "    "), room)
		if len(wrapped) == 0 && limit == 0 {
			wrapped = []string{""}
		}
		if lines = append(lines, wrapped...); limit > 0 && len(lines) > limit {
			lines = append(lines[:limit-1], wrap(lines[limit-1], room-2)[0]+" …")
			break
		}
	}
	for _, line := range lines {
		p.line(margin, line)
	}
}

// table writes rows in columns. The last column is cut to the room that the others leave.
func (p *page) table(margin string, rows []phrase, flushRight func(column int) bool) {
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i := range row {
			row[i].text = wording.Line(row[i].text)
			widths[i] = max(widths[i], cells(row[i].text))
		}
	}
	for _, row := range rows {
		var line, plain string
		for i, cell := range row {
			padding := strings.Repeat(" ", widths[i]-cells(cell.text))
			before, after := "", padding+"  "
			switch room := p.room(margin + plain); {
			case flushRight(i):
				before, after = padding, "  "
			case i == len(row)-1 && cells(cell.text) > room:
				cell.text = cell.text[:fitting(cell.text, room-1)] + "…"
			}
			line, plain = line+before+p.paint(cell.tone, cell.text)+after, plain+before+cell.text+after
		}
		p.line(margin, strings.TrimRight(line, " "))
	}
}

// wrap breaks a printable line into lines of at most room cells, at spaces where it can. None is blank.
func wrap(line string, room int) []string {
	var lines []string
	for line = strings.TrimRight(line, " "); line != ""; {
		end := fitting(line, room)
		if end < len(line) {
			if space := strings.LastIndexByte(line[:end+1], ' '); space > 0 && strings.Trim(line[:space], " ") != "" {
				end = space
			}
		}
		if first := strings.TrimRight(line[:end], " "); first != "" {
			lines = append(lines, first)
		}
		line = strings.TrimLeft(line[end:], " ")
	}
	return lines
}

// fitting returns how many bytes of text fit in room cells.
func fitting(text string, room int) int {
	for i, r := range text {
		if room -= cellsOf(r); room < 0 {
			return i
		}
	}
	return len(text)
}

func cells(text string) int {
	n := 0
	for _, r := range text {
		n += cellsOf(r)
	}
	return n
}

func cellsOf(r rune) int {
	switch kind := width.LookupRune(r).Kind(); {
	case unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf):
		return 0
	case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
		return 2
	default:
		return 1
	}
}
