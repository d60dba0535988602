package markdown

import (
	"bytes"
	"regexp"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// goldmark's cost grows with the square of each of these. Markup beyond them is shown as text.
const (
	maxDepth   = 16   // of the tree, where a quote is one level and a list two
	maxMarks   = 2000 // in one paragraph
	maxColumns = 64
)

// gfm reads GitHub's Markdown without HTML and link definitions. So they stay text, where
// otherwise "<T>" and "[1]: source" would vanish.
var gfm = parser.NewParser(
	parser.WithBlockParsers(
		util.Prioritized(parser.NewSetextHeadingParser(), 100),
		util.Prioritized(parser.NewThematicBreakParser(), 200),
		util.Prioritized(depthLimitParser{parser.NewListParser()}, 300),
		util.Prioritized(parser.NewListItemParser(), 400),
		util.Prioritized(parser.NewCodeBlockParser(), 500),
		util.Prioritized(parser.NewATXHeadingParser(), 600),
		util.Prioritized(parser.NewFencedCodeBlockParser(), 700),
		util.Prioritized(depthLimitParser{parser.NewBlockquoteParser()}, 800),
		util.Prioritized(parser.NewParagraphParser(), 900),
	),
	parser.WithInlineParsers(
		util.Prioritized(verbatimParser{}, 100),
		util.Prioritized(extension.NewTaskCheckBoxParser(), 200),
		util.Prioritized(parser.NewCodeSpanParser(), 300),
		util.Prioritized(parser.NewLinkParser(), 400),
		util.Prioritized(parser.NewAutoLinkParser(), 500),
		util.Prioritized(cjkBoldParser{parser.NewEmphasisParser()}, 600),
		util.Prioritized(extension.NewStrikethroughParser(), 700),
	),
	parser.WithParagraphTransformers(util.Prioritized(columnLimitTransformer{extension.NewTableParagraphTransformer()}, 100)),
)

func parse(source []byte) ast.Node { return gfm.Parse(text.NewReader(source)) }

// depthLimitParser opens no block below maxDepth.
type depthLimitParser struct{ parser.BlockParser }

func (s depthLimitParser) Open(parent ast.Node, r text.Reader, pc parser.Context) (ast.Node, parser.State) {
	depth := 0
	for n := parent; n != nil; n = n.Parent() {
		depth++
	}
	if _, inList := parent.(*ast.List); depth > maxDepth && !inList {
		return nil, parser.NoChildren
	}
	return s.BlockParser.Open(parent, r, pc)
}

// columnLimitTransformer makes no table of more than maxColumns.
type columnLimitTransformer struct{ parser.ParagraphTransformer }

func (n columnLimitTransformer) Transform(p *ast.Paragraph, r text.Reader, pc parser.Context) {
	for i := range p.Lines().Len() {
		if line := p.Lines().At(i); bytes.Count(line.Value(r.Source()), []byte("|")) > maxColumns+1 {
			return
		}
	}
	n.ParagraphTransformer.Transform(p, r, pc)
}

// cjkBoldParser reads "**注意：**内容" as bold. CommonMark wants a space beside such punctuation, and
// the scripts that use it have none.
type cjkBoldParser struct{ parser.InlineParser }

func (u cjkBoldParser) Parse(block ast.Node, r text.Reader, pc parser.Context) ast.Node {
	before := r.PrecendingCharacter()
	n := u.InlineParser.Parse(block, r, pc)
	if d, ok := n.(*parser.Delimiter); ok && d.Char == '*' && d.Length == 2 {
		rest, _ := r.PeekLine()
		after, _ := utf8.DecodeRune(rest)
		d.CanOpen = d.CanOpen || after > unicode.MaxASCII && unicode.IsPunct(after)
		d.CanClose = d.CanClose || before > unicode.MaxASCII && unicode.IsPunct(before)
	}
	return n
}

// verbatimParser keeps as text what Markdown would wrongly read as markup, such as 2*3*4.
type verbatimParser struct{}

var (
	urlTail      = regexp.MustCompile(`^://[^\s<>*\[\]` + "`" + `]*[[:alnum:]/=]`)
	dunder       = regexp.MustCompile(`^__[a-z]{1,32}__(\(|\.[a-z])?`)
	markCountKey = parser.NewContextKey()
)

// markCount counts the marks of the block that is being read.
type markCount struct {
	block ast.Node
	marks int
}

func (verbatimParser) Trigger() []byte { return []byte("*_~`[]!<:") }

func (verbatimParser) Parse(block ast.Node, r text.Reader, pc parser.Context) ast.Node {
	t := pc.ComputeIfAbsent(markCountKey, func() any { return new(markCount) }).(*markCount)
	if t.block != block {
		*t = markCount{block: block}
	}
	line, segment := r.PeekLine()
	size := 1
	if t.marks++; t.marks <= maxMarks {
		size = verbatimSize(r.PrecendingCharacter(), line)
	}
	if size == 0 {
		return nil
	}
	r.Advance(size)
	return ast.NewRawTextSegment(segment.WithStop(segment.Start + size))
}

// verbatimSize measures the opening of line that is to stay as it is, if any.
func verbatimSize(before rune, line []byte) int {
	var after rune
	if len(line) > 1 {
		after = rune(line[1])
	}
	switch line[0] {
	case ':': // https://example.com/_a_/
		return len(urlTail.Find(line))
	case '_': // __init__.py, self.__dict__
		if m := dunder.FindSubmatch(line); m != nil && (m[1] != nil || before == '.' || before == '/') {
			return len(m[0])
		}
	case '*': // 2*3*4
		if isAlphanumeric(before) && isAlphanumeric(after) {
			return 1
		}
	case '~': // 1~2 or 3~4
		if after != '~' {
			return 1
		}
	}
	return 0
}

// isAlphanumeric is true of ASCII only: in scripts without spaces, marks do touch letters.
func isAlphanumeric(r rune) bool { return r <= unicode.MaxASCII && util.IsAlphaNumeric(byte(r)) }
