package wording

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Printable returns text with no control or bidi character but line feeds and tabs.
// Where one could have hidden or disguised something, a replacement character shows it.
func Printable(text string) string {
	return strings.Map(func(r rune) rune {
		if ' ' <= r && r <= '~' {
			return r
		}
		switch r {
		case '\n', '\t':
			return r
		case '\r', '\v', '\f', '\u0085', '\u2028', '\u2029':
			return '\n'
		case '\u200e', '\u200f', '\u061c': // Direction marks are common in Arabic and Hebrew.
			return -1
		}
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			return unicode.ReplacementChar
		}
		return r
	}, strings.ReplaceAll(text, "\r\n", "\n"))
}

// Line returns text as one printable line.
func Line(text string) string {
	return strings.Join(strings.Fields(Printable(text)), " ")
}

// Excerpt returns text as one printable line of at most maxRunes. If it was cut, it ends in "…".
func Excerpt(text string, maxRunes int) string {
	var line []rune
	// Only as much is read as is needed, and a little more, since a cut may break a character.
	for size, whole := 1<<10, false; !whole && len(line) <= max(maxRunes, 0)+utf8.UTFMax; size *= 2 {
		line, whole = []rune(Line(text[:min(size, len(text))])), size >= len(text)
	}
	switch {
	case len(line) <= maxRunes:
		return string(line)
	case maxRunes < 1:
		return ""
	default:
		return strings.TrimRight(string(line[:maxRunes-1]), " ") + "…"
	}
}

// Fence returns printable text as a Markdown code block that it cannot break out of.
// The block must start a line, and be followed by a line break.
func Fence(text string) string {
	text = strings.TrimSuffix(Printable(text), "\n")
	fence := backticks(text, 3)
	return fence + "\n" + text + "\n" + fence
}

// Code returns text as a Markdown code span of one line.
func Code(text string) string {
	text = Line(text)
	ticks := backticks(text, 1)
	if text == "" || len(ticks) > 1 {
		text = " " + text + " "
	}
	return ticks + text + ticks
}

// backticks returns a run of at least that many, and longer than any in text.
func backticks(text string, least int) string {
	for run := range strings.FieldsFuncSeq(text, func(r rune) bool { return r != '`' }) {
		least = max(least, len(run)+1)
	}
	return strings.Repeat("`", least)
}

// blockMarker matches the start of a line that would open a list, a heading or a rule.
var blockMarker = regexp.MustCompile(`^([-+=#]|\d+[.)])`)

// Plain returns text as one line of Markdown that shows it as written.
func Plain(text string) string {
	line := []rune(Line(text))
	inWord := func(i int) bool {
		return i >= 0 && i < len(line) && (unicode.IsLetter(line[i]) || unicode.IsDigit(line[i]))
	}
	var b strings.Builder
	for i, r := range line {
		// Names such as run_tests are common, and an underscore inside a word marks nothing.
		if strings.ContainsRune("\\`*~[]<>|&", r) || r == '_' && (!inWord(i-1) || !inWord(i+1)) {
			b.WriteByte('\\')
		}
		b.WriteRune(r)
	}
	return blockMarker.ReplaceAllStringFunc(b.String(), func(marker string) string {
		return marker[:len(marker)-1] + `\` + marker[len(marker)-1:]
	})
}
