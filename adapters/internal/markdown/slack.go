package markdown

import (
	"slices"
	"strings"
	"unicode/utf16"
)

var slack = &dialect{
	size:         utf16Size,
	marks:        slackMarks,
	marksNeedGap: true,
	bullets:      []string{"• ", "◦ "},
	indent:       func(string) string { return "    " },
	escape:       slackEscape,
	escapeStart:  slackEscapeStart,
	escapeCode:   func(line string) string { return slackEntities.Replace(breakFences(line)) },
	codeSpan:     func(code string) (string, bool) { return "`" + code + "`", !strings.Contains(code, "`") },
	link:         slackLink,
}

var (
	slackMarks    = map[rune]string{'b': "*", 'i': "_", 's': "~"}
	slackEntities = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
)

// softHyphen does not show, and Slack reads no mark beside it. mrkdwn has no escape for its marks.
const softHyphen = "\u00AD"

func utf16Size(s string) int {
	size := 0
	for _, r := range s {
		size += utf16.RuneLen(r)
	}
	return size
}

// slackEscape escapes only the marks that could pair with another, so that text copied from a post,
// such as snake_case or *.go, seldom contains invisible characters.
func slackEscape(line []atom) {
	later := map[rune]bool{} // the marks further along the line
	for i, a := range slices.Backward(line) {
		inside := false
		for _, s := range a.style {
			mark := rune(slackMarks[s][0])
			later[mark], inside = true, inside || mark == a.char
		}
		switch a.char {
		case '&', '<', '>':
			line[i].text = slackEntities.Replace(a.text)
		case '*', '_', '~', '`':
			before, after := neighbours(line, i)
			opens := later[a.char] && (a.char == '`' || !isAlphanumeric(before) && after != ' ')
			closes := inside && !isAlphanumeric(after)
			if opens || closes {
				line[i].text = softHyphen + a.text + softHyphen
			}
			later[a.char] = true
		case 0:
			later['`'] = later['`'] || strings.HasPrefix(a.text, "`")
		}
	}
}

// slackEscapeStart is needed because Slack opens a quote at an escaped ">" too.
func slackEscapeStart(row string) string {
	if strings.HasPrefix(row, "&gt;") {
		return zeroWidth + row
	}
	return row
}

// slackLink takes only the schemes that it knows: "<!channel>" and "<@U1>" have the form of links.
func slackLink(label, url string) (string, bool) {
	if !webURL.MatchString(url) && !strings.HasPrefix(url, "mailto:") || strings.Contains(label, "`") {
		return "", false
	}
	if label != "" {
		url += "|" + broadcast.ReplaceAllString(label, "@"+zeroWidth+"$1")
	}
	return "<" + slackEntities.Replace(url) + ">", true
}
