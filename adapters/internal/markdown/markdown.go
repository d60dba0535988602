// Package markdown converts agents' Markdown to the markup of Discord, Matrix, Slack or Telegram, in parts
// that each fit one post. Nothing in the source pings or becomes a platform's markup by accident.
//
// The source is parsed (parse.go) and laid out as blocks of styled lines (layout.go). A dialect
// escapes each line into atoms (atom.go), which are wrapped into rows (wrap.go) and packed into
// parts (pack.go). The cost is linear in the source.
package markdown

import (
	"regexp"
	"strings"
)

// minLimit leaves room for a pair of fences around the longest escape.
const minLimit = 16

// Discord converts source to Discord's Markdown, in parts of at most limit code points.
// A limit below 16 counts as 16. A blank source gives no parts.
//
// Code is left as written, mentions included, so a post still needs its allowed_mentions.
func Discord(source string, limit int) []string { return convert(discord, source, limit) }

// Slack converts source to mrkdwn for a message's text field, in parts of at most limit UTF-16
// units. A limit below 16 counts as 16. A blank source gives no parts.
func Slack(source string, limit int) []string { return convert(slack, source, limit) }

// Telegram converts source to the Bot API's HTML, in parts that each show at most limit UTF-16 units.
// A limit below 16 counts as 16. A blank source gives no parts.
func Telegram(source string, limit int) []string { return htmlBlocks(convert(telegram, source, limit)) }

// Matrix converts source to HTML whose lines end in newlines. After MatrixLines, each part takes at most
// limit bytes as a JSON string. A limit below 256 counts as 256. A blank source gives no parts.
func Matrix(source string, limit int) []string {
	return htmlBlocks(convert(matrix, source, max(limit, matrixMinLimit)-matrixBlockSize))
}

// EscapeMatrix returns one line of HTML that shows as the plain text, such as a name.
func EscapeMatrix(plain string) string { return matrix.escapeName(plain) }

// EscapeTelegram returns one line that Telegram shows as the plain text, such as a name.
func EscapeTelegram(plain string) string { return telegram.escapeName(plain) }

// EscapeDiscord returns one line that Discord shows as the plain text, such as a name.
func EscapeDiscord(plain string) string { return discord.escapeName(plain) }

// EscapeSlack returns one line that Slack shows as the plain text, such as a name.
func EscapeSlack(plain string) string { return slack.escapeName(plain) }

var cleaner = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\x00", "\uFFFD")

func convert(d *dialect, source string, limit int) []string {
	source = cleaner.Replace(strings.ToValidUTF8(strings.TrimPrefix(source, "\uFEFF"), "\uFFFD"))
	l := layout{format: format{d, max(limit, minLimit)}, source: []byte(source)}
	l.children(parse(l.source), nesting{})
	return l.pack(l.blocks)
}

// zeroWidth is a space that does not show. It keeps apart characters that together are markup.
const zeroWidth = "\u200B"

// broadcast matches the words that, after an "@", notify a whole room on either platform.
var broadcast = regexp.MustCompile(`@(everyone|here|channel)`)

// dialect is all that differs between the platforms.
type dialect struct {
	// size measures text as the platform's limit does.
	size func(string) int
	// marks open each style, and close it unless there are closingMarks.
	marks, closingMarks map[rune]string
	// marksNeedGap is set if a mark that touches a letter on its outer side is not read as one.
	marksNeedGap bool
	// headings is the number of heading levels; deeper ones are bold.
	headings int
	// bullets are used in turn as lists nest.
	bullets []string
	// indent returns the indentation of what follows under a list item's marker.
	indent func(marker string) string
	// languages is set if a fence may name one.
	languages bool

	// escape rewrites the literal atoms of a line so that each shows as itself.
	escape func(line []atom)
	// escapeStart keeps a row from opening as a heading, a list or a quote. It adds at most one character.
	escapeStart func(row string) string
	// escapeCode makes a line safe between fences.
	escapeCode func(line string) string
	// codeSpan marks up escaped code, if the platform can show it inline.
	codeSpan func(code string) (markup string, ok bool)
	// link marks up a link, if the platform can show it. The label may be empty.
	link func(label, url string) (markup string, ok bool)
}

// format is a dialect under a limit.
type format struct {
	*dialect
	limit int
}

func (d *dialect) escapeName(plain string) string {
	// The caller may put the name in any style.
	line := literal(nil, oneLine(plain), bold+italic+struck)
	d.escapeLine(line)
	return d.escapeStart(join(line))
}

func oneLine(s string) string { return strings.Join(strings.Fields(s), " ") }

var fenceLike = regexp.MustCompile("`{3,}")

// breakFences keeps backticks in code from closing its fence. Neither platform has longer fences.
func breakFences(code string) string {
	return fenceLike.ReplaceAllStringFunc(code, func(run string) string {
		return strings.Join(strings.Split(run, ""), zeroWidth)
	})
}

// Shorten cuts a plain text to at most limit characters.
func Shorten(text string, limit int) string {
	if runes := []rune(text); len(runes) > limit {
		return string(runes[:limit-1]) + "…"
	}
	return text
}
