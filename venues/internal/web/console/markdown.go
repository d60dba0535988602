package console

import (
	"html"
	"html/template"
	"net/url"
	"regexp"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/renderer"
	goldhtml "github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/util"

	"github.com/greenroom/greenroom/venues/internal/wording"
)

// converter has no parsers for HTML or link definitions, so "<b>" and "[1]: source" stay as written.
var converter = goldmark.New(
	goldmark.WithParser(parser.NewParser(
		parser.WithBlockParsers(without(parser.DefaultBlockParsers(), parser.NewHTMLBlockParser())...),
		parser.WithInlineParsers(without(parser.DefaultInlineParsers(), parser.NewRawHTMLParser())...),
	)),
	goldmark.WithExtensions(
		extension.NewTable(extension.WithTableCellAlignMethod(extension.TableCellAlignAttribute)), // The policy forbids styles.
		extension.Strikethrough, extension.TaskList, extension.Linkify,
	),
	goldmark.WithRendererOptions(goldhtml.WithHardWraps(), renderer.WithNodeRenderers(util.Prioritized(links{}, 1))),
)

// without relies on each of goldmark's parsers being a single value.
func without(parsers []util.PrioritizedValue, unwanted any) (rest []util.PrioritizedValue) {
	for _, p := range parsers {
		if p.Value != unwanted {
			rest = append(rest, p)
		}
	}
	return rest
}

// markdown renders anyone's text as HTML that runs nothing and loads nothing.
func markdown(text string) template.HTML {
	text = wording.Printable(text)
	var out strings.Builder
	if isSlowToParse(text) || converter.Convert([]byte(text), &out) != nil {
		return template.HTML("<pre>" + template.HTMLEscapeString(text) + "</pre>")
	}
	return template.HTML(out.String())
}

// goldmark's work grows with the square of a paragraph's marks and of its depth, and it pads each
// row of a table to the widest. A text past one of these limits is shown as it was typed.
const (
	maxMarkdownBytes = 256 << 10
	maxSquaredMarks  = 2000 * 2000
	maxCells         = 20_000
)

var deeplyNested = regexp.MustCompile(`^(?:[ \t]*(?:>|[-*+][ \t]|\d+[.)][ \t])){24}`)

func isSlowToParse(text string) bool {
	if len(text) > maxMarkdownBytes {
		return true
	}
	var squaredMarks, cells int64
	for paragraph := range strings.SplitSeq(text, "\n\n") {
		var marks, rows, columns int64
		for line := range strings.Lines(paragraph) {
			if deeplyNested.MatchString(line) {
				return true
			}
			for _, mark := range "*_~`[]<@" {
				marks += int64(strings.Count(line, string(mark)))
			}
			rows, columns = rows+1, max(columns, int64(strings.Count(line, "|")))
		}
		squaredMarks, cells = squaredMarks+marks*marks, cells+rows*columns
	}
	return squaredMarks > maxSquaredMarks || cells > maxCells
}

// links renders an image as a link to it, and a link of another scheme as the text that was typed.
type links struct{}

func (links) RegisterFuncs(r renderer.NodeRendererFuncRegisterer) {
	r.Register(ast.KindLink, func(w util.BufWriter, _ []byte, n ast.Node, entering bool) (ast.WalkStatus, error) {
		return labelled(w, n, n.(*ast.Link).Destination, entering)
	})
	r.Register(ast.KindImage, func(w util.BufWriter, _ []byte, n ast.Node, entering bool) (ast.WalkStatus, error) {
		return labelled(w, n, n.(*ast.Image).Destination, entering)
	})
	r.Register(ast.KindAutoLink, autoLink)
}

func labelled(w util.BufWriter, n ast.Node, destination []byte, entering bool) (ast.WalkStatus, error) {
	target, shown := string(util.URLEscape(destination, true)), template.HTMLEscapeString(string(destination))
	before, after := "[", "]("+shown+")"
	if isWebLink(target) {
		before, after = anchor(target), "</a>"
		if !n.HasChildren() {
			before += shown
		}
	}
	if !entering {
		before = after
	}
	_, err := w.WriteString(before)
	return ast.WalkContinue, err
}

func autoLink(w util.BufWriter, source []byte, n ast.Node, entering bool) (ast.WalkStatus, error) {
	if !entering {
		return ast.WalkContinue, nil
	}
	auto := n.(*ast.AutoLink)
	target, shown := string(util.URLEscape(auto.URL(source), false)), template.HTMLEscapeString(string(auto.Label(source)))
	if auto.AutoLinkType == ast.AutoLinkEmail {
		target = "mailto:" + target
	}
	markup := "&lt;" + shown + "&gt;"
	if isWebLink(target) {
		markup = anchor(target) + shown + "</a>"
	}
	_, err := w.WriteString(markup)
	return ast.WalkContinue, err
}

func anchor(target string) string {
	return `<a href="` + template.HTMLEscapeString(target) + `" target="_blank" rel="noopener noreferrer nofollow">`
}

func isWebLink(target string) bool {
	u, err := url.Parse(target)
	return err == nil && (u.Scheme == "mailto" || (u.Scheme == "http" || u.Scheme == "https") && u.Host != "")
}

var tags = regexp.MustCompile(`<[^>]*>`)

// summary is the start of a Markdown text, as one line without formatting. It is plain text, not HTML.
func summary(text string) string {
	const runes = 120
	rendered := string(markdown(text[:min(len(text), 8*runes)]))
	return wording.Excerpt(html.UnescapeString(tags.ReplaceAllString(rendered, "")), runes)
}
