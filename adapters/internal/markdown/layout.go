package markdown

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/yuin/goldmark/ast"
	gfmast "github.com/yuin/goldmark/extension/ast"
)

const (
	fence     = "```"
	quoteMark = "> "
	rule      = "──────────"
)

// layout turns a tree into a flat list of blocks.
type layout struct {
	format
	source []byte
	blocks []block

	// gap is what will separate the next block from the last.
	gap string
	// markers open the next line in place of its indentation, when that line opens list items.
	markers string
}

// nesting is the quotes and lists that a node is inside.
type nesting struct {
	// quote is quoteMark or empty. Neither platform nests quotes, or has them but at a line's start.
	quote  string
	indent string
	lists  int
}

func (l *layout) children(parent ast.Node, p nesting) {
	for child := parent.FirstChild(); child != nil; child = child.NextSibling() {
		if child.PreviousSibling() != nil {
			l.gap = p.gap()
		}
		switch n := child.(type) {
		case *ast.Heading:
			l.heading(n, p)
		case *ast.Blockquote:
			l.children(n, nesting{quoteMark, p.indent, p.lists})
		case *ast.List:
			l.list(n, p)
		case *ast.FencedCodeBlock:
			l.fenced(n, p)
		case *ast.CodeBlock:
			l.code(string(n.Lines().Value(l.source)), "", p)
		case *gfmast.Table:
			l.table(n, p)
		case *ast.ThematicBreak:
			l.prose([]span{{text: rule}}, "", p)
		default:
			l.prose(spans(n, l.source, ""), "", p)
		}
	}
}

// gap returns what separates two blocks here: a blank line or, in a list, none.
func (p nesting) gap() string {
	if p.lists > 0 {
		return "\n"
	}
	return "\n" + p.quote + "\n"
}

func (l *layout) heading(n *ast.Heading, p nesting) {
	if n.Level <= l.headings && p.lists == 0 {
		l.prose(spans(n, l.source, ""), strings.Repeat("#", n.Level)+" ", p)
	} else {
		l.prose(spans(n, l.source, bold), "", p)
	}
}

func (l *layout) list(n *ast.List, p nesting) {
	number := n.Start
	for item := n.FirstChild(); item != nil; item = item.NextSibling() {
		marker := l.bullets[p.lists%len(l.bullets)]
		if n.IsOrdered() {
			marker = strconv.Itoa(number) + ". "
			number++
		}
		if item.PreviousSibling() != nil {
			l.gap = "\n"
		}
		if l.markers == "" {
			l.markers = p.indent
		}
		l.markers += marker
		l.children(item, nesting{p.quote, p.indent + l.indent(marker), p.lists + 1})
		l.loneMarkers(p)
	}
}

// loneMarkers writes the markers of an item that opens with no prose, such as the answer "42.".
func (l *layout) loneMarkers(p nesting) {
	if l.markers != "" {
		markers := strings.TrimSpace(l.markers)
		l.markers = ""
		l.prose([]span{{text: markers}}, "", nesting{quote: p.quote})
	}
}

// prose adds a block of text, whose first line opens with a heading's mark, if any.
func (l *layout) prose(spans []span, mark string, p nesting) {
	var rows []string
	for _, line := range l.lines(spans) {
		indent := p.indent
		if l.markers != "" {
			indent = l.markers
		}
		if wrapped := l.wrap(line, p.quote+indent+mark, p.quote+p.indent); len(wrapped) > 0 {
			rows, l.markers = append(rows, wrapped...), ""
		}
	}
	l.add(block{rows: rows})
}

var language = regexp.MustCompile(`^[\w+#.-]{1,20}$`)

// fenced shows what follows the opening fence as a caption, unless it only names the language.
func (l *layout) fenced(n *ast.FencedCodeBlock, p nesting) {
	code := string(n.Lines().Value(l.source))
	if n.Info != nil {
		if info := n.Info.Value(l.source); !language.Match(info) || strings.TrimSpace(code) == "" {
			l.prose([]span{{text: string(info)}}, "", p)
		}
	}
	l.code(code, string(n.Language(l.source)), p)
}

// code adds a fenced block. It stands outside any quote or list, where both platforms show it best.
func (l *layout) code(code, lang string, p nesting) {
	l.loneMarkers(p)
	if strings.TrimSpace(code) == "" {
		return
	}
	if !l.languages || !language.MatchString(lang) || len(lang) > l.limit-minLimit {
		lang = ""
	}
	b := block{open: fence + lang + "\n", close: "\n" + fence}
	for line := range strings.SplitSeq(strings.Trim(code, "\n"), "\n") {
		b.rows = append(b.rows, l.chop(l.escapeCode(line), l.limit-len(b.open+b.close))...)
	}
	l.add(b)
}

func (l *layout) add(b block) {
	if len(b.rows) == 0 {
		return
	}
	b.gap, l.gap = l.gap, "\n"
	if n := len(l.blocks); n > 0 && (b.open != "" || l.blocks[n-1].open != "") {
		// Code interrupts a quote, so the blank lines around it are not quoted either.
		b.gap = strings.ReplaceAll(b.gap, quoteMark, "")
	}
	l.blocks = append(l.blocks, b)
}
