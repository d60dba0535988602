package console

import (
	"html/template"
	"regexp"
	"strings"

	"github.com/greenroom/greenroom/venues/internal/wording"
)

var webAddress = regexp.MustCompile(`https?://[^\s<>"\x60]*[^\s<>"\x60.,;:!?')\]*]`)

// typed renders a person's text as they typed it, with its web addresses as links.
// Markdown would alter what people paste, such as __init__.py.
func typed(text string) template.HTML {
	text = wording.Printable(text)
	var out strings.Builder
	done := 0
	for _, at := range webAddress.FindAllStringIndex(text, -1) {
		if address := text[at[0]:at[1]]; isWebLink(address) {
			out.WriteString(template.HTMLEscapeString(text[done:at[0]]) + anchor(address) + template.HTMLEscapeString(address) + "</a>")
			done = at[1]
		}
	}
	return template.HTML(`<p class="typed">` + out.String() + template.HTMLEscapeString(text[done:]) + "</p>")
}

// titleMarks match the Markdown that can hardly be anything else. Their groups are what stays.
var titleMarks = []*regexp.Regexp{
	regexp.MustCompile(`^(?:#{1,6}|>) |( )#{2,6} `),
	regexp.MustCompile("```(?:\\w+ )?|`([^`]+)`"),
	regexp.MustCompile(`(^|[ (])(?:\*\*|~~)([^ *~/](?:[^*~]*[^ *~/])?)(?:\*\*|~~)`),
	regexp.MustCompile(`(^| )\*(\pL[^*]*\pL)\*($|[ .,:;!?])`),
	regexp.MustCompile(`!?\[([^\]]+)\]\(https?://[^ )]*(?:\)|$)`),
}

// title is the start of a person's text, as one line of plain text.
func title(text string) string {
	const runes = 120
	line := wording.Excerpt(text, 8*runes)
	for _, mark := range titleMarks {
		line = mark.ReplaceAllString(line, "$1$2$3")
	}
	return wording.Excerpt(line, runes)
}
