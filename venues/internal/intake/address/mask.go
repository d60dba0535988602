package address

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"

	"github.com/greenroom/greenroom/adapters"
)

// opaque stands in for text that is there but addresses nobody.
const opaque = 0

var (
	backticks = regexp.MustCompile("`+")
	// locator matches a URL or an e-mail address.
	locator = regexp.MustCompile(`(?i)(?:\b[a-z][a-z0-9+.-]*://|\bwww\.|\bmailto:)` +
		`[^\s\p{Z}\x00<>\x{3000}-\x{303f}\x{ff01}-\x{ff20}]+` +
		`|[\w.+-]*\w@[\w-]+(?:\.[\w-]+)+`)
)

// mentionsOf returns a message's mentions in order, without any that overlap or lie outside its text.
func mentionsOf(m adapters.Message) []adapters.Mention {
	byStart := func(a, b adapters.Mention) int { return cmp.Compare(a.Start, b.Start) }
	var sound []adapters.Mention
	end := 0
	for _, mention := range slices.SortedStableFunc(slices.Values(m.Mentions), byStart) {
		if end <= mention.Start && mention.Start < mention.End && mention.End <= len(m.Text) {
			sound = append(sound, mention)
			end = mention.End
		}
	}
	return sound
}

// mask returns text of the same length in which quotes are blank, and code, URLs and e-mail
// addresses are opaque. A mention outside all of them still starts with "@".
func mask(text string, mentions []adapters.Mention) string {
	b := []byte(text)
	for _, m := range mentions {
		// A backtick in someone's name opens no code.
		fill(b[m.Start:m.End], 'x')
		b[m.Start] = '@'
	}
	maskCodeAndQuotes(b)
	// The pattern is slow, and no match of it has a space. So it is tried only on words that may hold one.
	for word := range bytes.FieldsFuncSeq(b, func(r rune) bool { return r == ' ' || r == '\n' }) {
		if bytes.ContainsAny(word, ":@") || bytes.Contains(word, []byte("w.")) || bytes.Contains(word, []byte("W.")) {
			for _, span := range locator.FindAllIndex(word, -1) {
				fill(word[span[0]:span[1]], opaque)
			}
		}
	}
	return string(b)
}

// maskCodeAndQuotes follows the chat platforms rather than CommonMark: a fence may open and close
// in mid-line, and a quote ends with its line.
func maskCodeAndQuotes(b []byte) {
	lastRun := map[int]int{} // where the last run of so many backticks starts
	for _, run := range backticks.FindAllIndex(b, -1) {
		lastRun[run[1]-run[0]] = run[0]
	}
	lineStart := true
	for at := 0; at < len(b); {
		rest, size := b[at:], 1
		c := rest[0]
		switch {
		case lineStart && c == '>':
			size = quoteSize(rest)
			fill(rest[:size], ' ')
		case c == '\\' && bytes.HasPrefix(rest[1:], []byte("`")):
			size = 2
		case c == '`' || c == '~':
			size = runSize(rest)
			if closed := c == '`' && lastRun[size] > at; closed || lineStart && size >= 3 {
				size = codeSize(rest, size)
				fill(rest[:size], opaque)
			}
		}
		lineStart = c == '\n' || lineStart && (c == ' ' || c == '\t')
		at += size
	}
}

// quoteSize measures the quote that opens b: one line or, after ">>>", all that follows.
func quoteSize(b []byte) int {
	if end := bytes.IndexByte(b, '\n'); end >= 0 && !bytes.HasPrefix(b, []byte(">>>")) {
		return end
	}
	return len(b)
}

// codeSize measures the code that opens b with a run of so many marks. Unclosed, it is all of b.
func codeSize(b []byte, marks int) int {
	for at := marks; at < len(b); {
		run := runSize(b[at:])
		if b[at] == b[0] && (run == marks || marks >= 3 && run > marks) {
			return at + run
		}
		at += run
	}
	return len(b)
}

// runSize counts how many times b's first byte stands at its start.
func runSize(b []byte) int {
	n := 1
	for n < len(b) && b[n] == b[0] {
		n++
	}
	return n
}

func fill(b []byte, with byte) {
	for i := range b {
		b[i] = with
	}
}
