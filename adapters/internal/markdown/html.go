package markdown

import (
	"regexp"
	"strings"
)

// htmlDialect completes a dialect that writes HTML, but for quotes and fences, which htmlBlocks converts.
func htmlDialect(d dialect) *dialect {
	d.marks = map[rune]string{'b': "<b>", 'i': "<i>", 's': "<s>"}
	d.closingMarks = map[rune]string{'b': "</b>", 'i': "</i>", 's': "</s>"}
	d.bullets, d.indent = []string{"• ", "◦ "}, func(string) string { return "    " }
	d.languages, d.escapeCode = true, htmlEntities.Replace
	d.codeSpan = func(code string) (string, bool) { return "<code>" + code + "</code>", true }
	return &d
}

// htmlEntities includes the backtick, so that only a fence starts with one.
var htmlEntities = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "`", "&#96;")

// htmlLink takes a label that is escaped already.
func htmlLink(label, url string) string {
	return `<a href="` + strings.ReplaceAll(htmlEntities.Replace(url), `"`, "%22") + `">` + label + "</a>"
}

var (
	fencedCode  = regexp.MustCompile("(?m)^```(.*)\n([^`]*)\n```$")
	quotedLines = regexp.MustCompile(`(?m)^> .*(\n> .*)*`)
)

// htmlBlocks converts the quotes and fences of finished parts.
func htmlBlocks(parts []string) []string {
	for i, part := range parts {
		parts[i] = withBlockTags(part)
	}
	return parts
}

func withBlockTags(part string) string {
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
