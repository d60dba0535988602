package markdown

import (
	"cmp"
	"regexp"
	"strings"
)

const (
	// matrixBlockSize is the most that the tags of a quote or of code add to its marks.
	matrixBlockSize = 48
	matrixMinLimit  = 256
)

var matrix = htmlDialect(dialect{
	size: matrixSize,
	escape: func(line []atom) {
		for i, a := range line {
			if a.char != 0 {
				line[i].text = htmlEntities.Replace(a.text)
			}
		}
	},
	escapeStart: func(row string) string { return row },
	link: func(label, url string) (string, bool) {
		return htmlLink(htmlEntities.Replace(cmp.Or(label, url)), url), webURL.MatchString(url) && !matrixAccountURL.MatchString(url)
	},
})

// matrixAccountURL matches a link that clients show as a mention.
var matrixAccountURL = regexp.MustCompile(`(?i)^https?://matrix\.to/+#/(@|%40)`)

// matrixSize is at least the bytes that text takes in JSON, once its newlines and indentation are markup.
func matrixSize(text string) (size int) {
	for i := range len(text) {
		switch c := text[i]; {
		case c == '\n': // A block may start after it.
			size += matrixBlockSize / 2
		case c < ' ':
			size += len(`\u0000`)
		case c == '"' || c == '\\' || c == ' ':
			size += 2
		default:
			size++
		}
	}
	return size
}

var (
	// matrixBreaks matches code, whose newlines stay, and each other newline with the indentation after it.
	matrixBreaks = regexp.MustCompile(`(?s)<pre>.*?</pre>|\n *`)
	// blockGaps matches the newlines beside a block, which has margins of its own.
	blockGaps = regexp.MustCompile(`\n*(<(?:pre|blockquote)>)|(</(?:pre|blockquote)>)\n*`)
)

// MatrixLines turns the newlines and indentation of Matrix's results into HTML, which would ignore them.
func MatrixLines(html string) string {
	return matrixBreaks.ReplaceAllStringFunc(blockGaps.ReplaceAllString(html, "$1$2"), func(match string) string {
		if indent, isBreak := strings.CutPrefix(match, "\n"); isBreak {
			return "<br>" + strings.Repeat("\u00a0", len(indent))
		}
		return match
	})
}
