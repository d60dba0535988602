package timeline

import (
	"cmp"
	"io"
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"github.com/greenroom/greenroom/venues/internal/wording"
)

// Style configures terminal output.
type Style struct {
	Color bool
	// Width is in cells; zero is 100.
	Width int
}

// color is the parameters of a terminal's colour sequence.
type color string

const (
	normal color = ""
	bold   color = "1"
	faint  color = "2"
	red    color = "31"
	green  color = "32"
	yellow color = "33"
	cyan   color = "36"
)

// span is text in one color. It may hold anything: a printer makes it printable.
type span struct {
	color color
	text  string
}

// spans are written with spaces between them. Empty ones are skipped.
type spans []span

func plain(text string) span { return span{normal, text} }

// withNotes returns p with faint remarks after it. Empty ones are left out.
func (p spans) withNotes(notes ...string) spans {
	for _, note := range notes {
		if note != "" {
			p = append(p, span{faint, "· " + note})
		}
	}
	return p
}

// minWidth is the fewest cells that text gets, whatever its indent and the terminal's width.
const minWidth = 16

// printer lays text out for a terminal. It writes no escape sequences but its own.
type printer struct {
	Style
	text strings.Builder
}

func (p *printer) writeTo(w io.Writer) error {
	_, err := io.WriteString(w, p.text.String())
	return err
}

func (p *printer) available(margin string) int {
	return max(cmp.Or(p.Width, 100)-cells(margin), minWidth)
}

func (p *printer) paint(t color, text string) string {
	if !p.Color || t == normal || strings.TrimSpace(text) == "" {
		return text
	}
	return "\x1b[" + string(t) + "m" + text + "\x1b[0m"
}

// line writes text that is printable already, after a faint margin.
func (p *printer) line(margin, text string) {
	if text == "" {
		margin = strings.TrimRight(margin, " ")
	}
	p.text.WriteString(p.paint(faint, margin) + text + "\n")
}

func (p *printer) gap() { p.line("", "") }

// spans writes items after the margin, and what does not fit after the next margin.
// It breaks between spans where it can.
func (p *printer) spans(margin, next string, items spans) {
	var line []string
	used := 0
	for _, s := range items {
		for _, piece := range wrap(wording.Line(s.text), p.available(next)) {
			if used > 0 && used+cells(piece) > p.available(margin) {
				p.line(margin, strings.Join(line, " "))
				margin, line, used = next, nil, 0
			}
			line, used = append(line, p.paint(s.color, piece)), used+cells(piece)+1
		}
	}
	p.line(margin, strings.Join(line, " "))
}

// quote writes someone's text after "> ", so that it cannot be mistaken for ours.
// With a limit, it writes no more lines than that, and no blank ones.
func (p *printer) quote(margin, text string, limit int) {
	margin += "> "
	available := p.available(margin)
	var lines []string
	for line := range strings.Lines(strings.Trim(wording.Printable(text), "\n")) {
		wrapped := wrap(strings.ReplaceAll(strings.TrimSuffix(line, "\n"), "\t", "    "), available)
		if len(wrapped) == 0 && limit == 0 {
			wrapped = []string{""}
		}
		if lines = append(lines, wrapped...); limit > 0 && len(lines) > limit {
			lines = append(lines[:limit-1], wrap(lines[limit-1], available-2)[0]+" …")
			break
		}
	}
	for _, line := range lines {
		p.line(margin, line)
	}
}

// table writes rows in columns. The last column is cut to the width that the others leave.
func (p *printer) table(margin string, rows []spans, alignRight func(column int) bool) {
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i := range row {
			row[i].text = wording.Line(row[i].text)
			widths[i] = max(widths[i], cells(row[i].text))
		}
	}
	for _, row := range rows {
		var line, unpainted string
		for i, cell := range row {
			padding := strings.Repeat(" ", widths[i]-cells(cell.text))
			before, after := "", padding+"  "
			switch available := p.available(margin + unpainted); {
			case alignRight(i):
				before, after = padding, "  "
			case i == len(row)-1 && cells(cell.text) > available:
				cell.text = cell.text[:fitting(cell.text, available-1)] + "…"
			}
			line, unpainted = line+before+p.paint(cell.color, cell.text)+after, unpainted+before+cell.text+after
		}
		p.line(margin, strings.TrimRight(line, " "))
	}
}

// wrap breaks a printable line into lines of at most available cells, at spaces where it can. None is blank.
func wrap(line string, available int) []string {
	var lines []string
	for line = strings.TrimRight(line, " "); line != ""; {
		end := fitting(line, available)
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

// fitting returns how many bytes of text fit in available cells.
func fitting(text string, available int) int {
	for i, r := range text {
		if available -= cellsOf(r); available < 0 {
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
