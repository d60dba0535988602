package markdown

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/yuin/goldmark/ast"
	gfmast "github.com/yuin/goldmark/extension/ast"
	"golang.org/x/text/width"
)

// maxGridWidth is about as many columns as a code block shows in a desktop client before it wraps.
const maxGridWidth = 72

// cell is the content of one cell of a table.
type cell []span

// table adds an aligned grid in a code block or, if that would be too wide, a record for each row.
func (l *layout) table(n *gfmast.Table, p nesting) {
	var rows [][]cell
	for row := n.FirstChild(); row != nil; row = row.NextSibling() {
		rows = append(rows, l.cells(row))
	}
	widths := make([]int, len(n.Alignments))
	for _, row := range rows {
		for i, c := range row {
			widths[i] = max(widths[i], displayWidth(plain(c)), 1)
		}
	}
	total := len(" | ") * (len(widths) - 1)
	for _, w := range widths {
		total += w
	}
	if total <= min(maxGridWidth, l.limit-len(fence+"\n\n"+fence)) {
		l.code(grid(rows, widths, n.Alignments), "", p)
	} else {
		l.records(rows[0], rows[1:], p)
	}
}

var lineBreakTag = regexp.MustCompile(`(?i)<br ?/?>`)

func (l *layout) cells(row ast.Node) []cell {
	var cells []cell
	for n := row.FirstChild(); n != nil; n = n.NextSibling() {
		c := spans(n, l.source, "")
		for i, s := range c {
			if s.code {
				c[i].text = strings.ReplaceAll(s.text, `\|`, "|")
			} else {
				c[i].text = lineBreakTag.ReplaceAllString(s.text, " ")
			}
		}
		if n.NextSibling() == nil && n.Lines().Len() > 0 {
			// The parser drops the cells that a row has beyond its header's.
			rest, _, _ := bytes.Cut(l.source[n.Lines().At(0).Stop:], []byte("\n"))
			if excess := bytes.Trim(rest, "| \t"); len(excess) > 0 {
				c = append(c, span{text: " | " + string(excess)})
			}
		}
		cells = append(cells, c)
	}
	return cells
}

func grid(rows [][]cell, widths []int, alignments []gfmast.Alignment) string {
	var lines []string
	texts := make([]string, len(widths))
	for _, row := range rows {
		for i, c := range row {
			texts[i] = pad(plain(c), widths[i], alignments[i])
		}
		lines = append(lines, strings.TrimRight(strings.Join(texts, " | "), " "))
	}
	for i, w := range widths {
		texts[i] = strings.Repeat("-", w)
	}
	return strings.Join(slices.Insert(lines, 1, strings.Join(texts, "-+-")), "\n")
}

func pad(text string, columns int, alignment gfmast.Alignment) string {
	spare, left := columns-displayWidth(text), 0
	switch alignment {
	case gfmast.AlignRight:
		left = spare
	case gfmast.AlignCenter:
		left = spare / 2
	default:
	}
	return strings.Repeat(" ", left) + text + strings.Repeat(" ", spare-left)
}

// records adds a paragraph of "Heading: value" lines for each row. Headings that are too long to
// repeat, or have no rows, are a paragraph of their own instead.
func (l *layout) records(header []cell, rows [][]cell, p nesting) {
	labels := make([]string, len(header))
	for i, c := range header {
		labels[i] = plain(c)
	}
	once := len(rows) == 0 || slices.ContainsFunc(labels, func(s string) bool { return len(s) > 2*maxGridWidth })
	if once {
		rows = slices.Insert(rows, 0, header)
		clear(labels)
	}
	for _, row := range rows {
		var record []span
		for i, c := range row {
			if labels[i] != "" {
				record = append(record, span{text: labels[i] + ": ", style: bold})
			}
			record = append(append(record, c...), span{text: "\n"})
		}
		l.prose(record, "", p)
		l.gap = p.gap()
	}
}

// displayWidth counts the columns that text takes in a monospaced font.
func displayWidth(text string) int {
	columns := 0
	for _, r := range text {
		switch kind := width.LookupRune(r).Kind(); {
		case unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf):
		case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
			columns += 2
		default:
			columns++
		}
	}
	return columns
}
