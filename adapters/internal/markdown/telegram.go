package markdown

import (
	"regexp"
	"strings"
	"unicode"
)

var telegram = htmlDialect(dialect{
	size:        utf16Size,
	escape:      telegramEscape,
	escapeStart: func(row string) string { return openingAt.ReplaceAllString(row, "${1}"+zeroWidth+"${2}") },
	link:        telegramLink,
})

// openingAt matches a row that was cut from an e-mail address, and would now be a mention.
var openingAt = regexp.MustCompile(`^((?:<\w>)*@)(\w)`)

// telegramEscape breaks each "@name", since Telegram makes a mention of it whatever the markup.
func telegramEscape(line []atom) {
	for i, a := range line {
		before, _ := neighbours(line, i)
		inAddress := before <= unicode.MaxASCII && isAlphanumeric(before) && line[i-1].style == a.style
		if a.text == "@" && !inAddress {
			line[i].text += zeroWidth
		} else if a.char != 0 {
			line[i].text = htmlEntities.Replace(a.text)
		}
	}
}

// telegramLink takes only web addresses: a link to tg://user is a mention.
func telegramLink(label, url string) (string, bool) {
	if label == "" {
		label = url
	}
	label = strings.ReplaceAll(htmlEntities.Replace(label), "@", "@"+zeroWidth)
	return htmlLink(label, url), webURL.MatchString(url)
}
