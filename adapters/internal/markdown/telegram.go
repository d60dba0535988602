package markdown

import (
	"regexp"
	"strings"
	"unicode"
)

// telegram writes HTML, but for quotes and fences, which telegramBlocks converts in each finished part.
var telegram = &dialect{
	size:         utf16Size,
	marks:        map[rune]string{'b': "<b>", 'i': "<i>", 's': "<s>"},
	closingMarks: map[rune]string{'b': "</b>", 'i': "</i>", 's': "</s>"},
	bullets:      []string{"• ", "◦ "},
	indent:       func(string) string { return "    " },
	languages:    true,
	escape:       telegramEscape,
	escapeStart:  func(row string) string { return openingAt.ReplaceAllString(row, "${1}"+zeroWidth+"${2}") },
	escapeCode:   telegramEntities.Replace,
	codeSpan:     func(code string) (string, bool) { return "<code>" + code + "</code>", true },
	link:         telegramLink,
}

// telegramEntities includes the backtick, so that only a fence starts with one.
var telegramEntities = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "`", "&#96;")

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
			line[i].text = telegramEntities.Replace(a.text)
		}
	}
}

// telegramLink takes only web addresses: a link to tg://user is a mention.
func telegramLink(label, url string) (string, bool) {
	if label == "" {
		label = url
	}
	label = strings.ReplaceAll(telegramEntities.Replace(label), "@", "@"+zeroWidth)
	return `<a href="` + strings.ReplaceAll(telegramEntities.Replace(url), `"`, "%22") + `">` + label + "</a>", webURL.MatchString(url)
}

var (
	fencedCode  = regexp.MustCompile("(?m)^```(.*)\n([^`]*)\n```$")
	quotedLines = regexp.MustCompile(`(?m)^> .*(\n> .*)*`)
)

func telegramBlocks(part string) string {
	part = quotedLines.ReplaceAllStringFunc(part, func(quote string) string {
		return "<blockquote>" + strings.ReplaceAll(quote[len(quoteMark):], "\n"+quoteMark, "\n") + "</blockquote>"
	})
	return fencedCode.ReplaceAllStringFunc(part, func(block string) string {
		match := fencedCode.FindStringSubmatch(block)
		if match[1] == "" {
			return "<pre>" + match[2] + "</pre>"
		}
		return `<pre><code class="language-` + match[1] + `">` + match[2] + "</code></pre>"
	})
}
