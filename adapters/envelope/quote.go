package envelope

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	maxLineChars   = 256 // GitHub's limit on a title
	zeroWidthSpace = "\u200b"
)

// triggers match what GitHub, or a reader that searches the raw body, would act on. Each stops
// matching once a zero-width space separates its two groups.
var triggers = []*regexp.Regexp{
	regexp.MustCompile(`((?:^|[^A-Za-z0-9])@)([A-Za-z0-9])`),
	regexp.MustCompile(`(#)(\d)`),
	regexp.MustCompile(`(?i)(gh-|/(?:issues|pull|discussions)/)(\d)`),
	regexp.MustCompile(`(<)(!--)`),
	regexp.MustCompile(`(?i)(plenipo|greenroom)(-agent|-key)`),
	regexp.MustCompile(`(?i)((?:kind|status)=)(` + strings.ReplaceAll(list(kinds)+", "+list(statuses), ", ", "|") + `)`),
	regexp.MustCompile(`(?i)(do|stopped be|next st|watch o)((?:ne|cause|ep|ut)[*_ ]*:)`),
	// Long runs are broken up to keep the fence around them short.
	regexp.MustCompile("(`{8})(`{8})"),
}

// Quote returns text as a fenced block, which must start a line and be followed by a line break.
// The block holds at most maxChars characters; a note below it says when text was cut. Fence and
// note add fewer than 120 characters.
//
// Nothing in the block can ping anyone, link or close an issue, or pass for an envelope, a marker or
// a handoff's line, even to a reader that ignores the fence: a zero-width space is put inside each
// of those. Control characters and invalid UTF-8 become U+FFFD.
func Quote(text string, maxChars int) string {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	text = strings.TrimRight(text, "\n")
	quoted, whole := neutralize(text, maxChars)
	fence := "```"
	for strings.Contains(quoted, fence) {
		fence += "`"
	}
	block := fence + "text\n" + quoted + "\n" + fence
	if !whole {
		block += fmt.Sprintf("\n_Cut short: the whole text has %d characters._", utf8.RuneCountInString(text))
	}
	return block
}

// QuoteInline returns a name or a few words as a code span, made as harmless as by [Quote] and cut to
// one line of 256 characters.
func QuoteInline(text string) string {
	return "`" + cmp.Or(oneLine(strings.ReplaceAll(text, "`", "'")), " ") + "`"
}

// QuoteTitle returns text as an issue's title: one line of 1 to 256 characters, with no mention of
// anyone and no reference to an issue.
func QuoteTitle(text string) string {
	return cmp.Or(oneLine(text), "Untitled")
}

func oneLine(text string) string {
	line, whole := neutralize(strings.Join(strings.Fields(text), " "), maxLineChars)
	if !whole {
		return firstChars(line, maxLineChars-1) + "…"
	}
	return line
}

// neutralize returns at most maxChars characters of text with its triggers broken, and whether nothing was cut.
func neutralize(text string, maxChars int) (safe string, whole bool) {
	kept := firstChars(text, maxChars)
	safe = strings.Map(printable, kept)
	for _, trigger := range triggers {
		safe = trigger.ReplaceAllString(safe, "${1}"+zeroWidthSpace+"${2}")
	}
	return firstChars(safe, maxChars), kept == text && utf8.RuneCountInString(safe) <= max(maxChars, 0)
}

func printable(r rune) rune {
	if unicode.IsControl(r) && r != '\n' && r != '\t' {
		return utf8.RuneError
	}
	return r
}

func firstChars(text string, n int) string {
	for i := range text {
		if n--; n < 0 {
			return text[:i]
		}
	}
	return text
}
