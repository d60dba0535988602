package markdown

import (
	"bufio"
	"html"
	"strings"

	"github.com/yuin/goldmark/ast"
	gfmast "github.com/yuin/goldmark/extension/ast"
	goldhtml "github.com/yuin/goldmark/renderer/html"
)

// style has a letter for each emphasis that applies, outermost first.
type style string

const (
	bold   style = "b"
	italic style = "i"
	struck style = "s"
)

func (s style) with(inner style) style {
	if strings.Contains(string(s), string(inner)) {
		return s
	}
	return s + inner
}

// span is a stretch of prose, of code, or of a link's label. Only prose holds line breaks.
type span struct {
	text  string
	style style
	code  bool
	url   string
}

// plain returns the span without markup, and with nothing left out.
func (s span) plain() string {
	switch {
	case s.url == "":
		return s.text
	case s.text == "":
		return s.url
	default:
		return s.text + " (" + s.url + ")"
	}
}

func plain(spans []span) string {
	var text strings.Builder
	for _, s := range spans {
		text.WriteString(s.plain())
	}
	return oneLine(text.String())
}

// spans flattens a node's inline content. Neighbouring prose of one style is one span.
func spans(n ast.Node, source []byte, base style) []span {
	f := flattener{source: source}
	f.children(n, base)
	f.flush()
	return f.spans
}

type flattener struct {
	source []byte
	spans  []span
	// prose is the text of the unfinished span.
	prose strings.Builder
	style style
}

func (f *flattener) children(parent ast.Node, s style) {
	for child := parent.FirstChild(); child != nil; child = child.NextSibling() {
		switch n := child.(type) {
		case *ast.Text:
			f.text(n, s)
		case *ast.CodeSpan:
			f.code(n, s)
		case *ast.Emphasis:
			f.children(n, s.with([]style{italic, bold}[n.Level-1]))
		case *gfmast.Strikethrough:
			f.children(n, s.with(struck))
		case *ast.Link:
			f.link(plain(spans(n, f.source, "")), decode(n.Destination), s)
		case *ast.Image:
			f.link(plain(spans(n, f.source, "")), decode(n.Destination), s)
		case *ast.AutoLink:
			if label := string(n.Label(f.source)); webURL.MatchString(label) {
				f.link("", label, s)
			} else {
				f.write("<"+label+">", s)
			}
		case *gfmast.TaskCheckBox:
			f.write(map[bool]string{false: "☐ ", true: "☑ "}[n.IsChecked], s)
		}
	}
}

func (f *flattener) text(n *ast.Text, s style) {
	if value := n.Value(f.source); n.IsRaw() {
		f.write(string(value), s)
	} else {
		f.write(decode(value), s)
	}
	if n.SoftLineBreak() || n.HardLineBreak() {
		f.write("\n", s)
	}
}

func (f *flattener) code(n *ast.CodeSpan, s style) {
	var code strings.Builder
	for child := n.FirstChild(); child != nil; child = child.NextSibling() {
		code.Write(child.(*ast.Text).Value(f.source))
	}
	f.add(span{text: strings.ReplaceAll(code.String(), "\n", " "), style: s, code: true})
}

func (f *flattener) link(label, url string, s style) {
	if url = oneLine(url); url == "" {
		f.write(label, s)
		return
	}
	if label == url {
		label = ""
	}
	f.add(span{text: label, style: s, url: url})
}

func (f *flattener) write(prose string, s style) {
	if s != f.style {
		f.flush()
		f.style = s
	}
	f.prose.WriteString(prose)
}

func (f *flattener) add(s span) {
	f.flush()
	f.spans = append(f.spans, s)
}

func (f *flattener) flush() {
	if f.prose.Len() > 0 {
		f.spans = append(f.spans, span{text: f.prose.String(), style: f.style})
		f.prose.Reset()
	}
}

// decode resolves backslash escapes and entities. goldmark does both in one pass only on the way to HTML.
func decode(source []byte) string {
	var escaped strings.Builder
	w := bufio.NewWriterSize(&escaped, len(source)+1)
	goldhtml.DefaultWriter.Write(w, source)
	_ = w.Flush() // a Builder does not fail
	return html.UnescapeString(escaped.String())
}
