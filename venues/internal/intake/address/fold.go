package address

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// folded is text in the form in which it is compared: one letter case, one width, one way to
// compose an accent, single spaces, and no invisible characters.
type folded struct {
	text []byte
	// origin holds, for each byte of text, the offset in the message that it came from.
	origin []int
}

// lookalikes joins letters that people use for one another and Unicode's folding keeps apart.
var lookalikes = strings.NewReplacer("i\u0307", "i", "ı", "i", "\u2010", "-")

// add appends s, which stands at offset in the message.
func (f *folded) add(s string, offset int) {
	caser := cases.Fold()
	f.text, f.origin = slices.Grow(f.text, len(s)), slices.Grow(f.origin, len(s)+1)
	for at := 0; at < len(s); {
		size := 1
		if at+1 < len(s) && s[at]|s[at+1] >= utf8.RuneSelf { // ASCII never combines with ASCII.
			size = max(1, norm.NFKC.NextBoundaryInString(s[at:], true))
		}
		if size == 1 && s[at] < utf8.RuneSelf {
			f.addRune(unicode.ToLower(rune(s[at])), offset+at)
		} else {
			letter := norm.NFKC.String(s[at : at+size])
			for _, r := range lookalikes.Replace(norm.NFKC.String(caser.String(letter))) {
				f.addRune(r, offset+at)
			}
		}
		at += size
	}
}

func (f *folded) addRune(r rune, offset int) {
	if r != '\n' && unicode.IsSpace(r) {
		r = ' '
	}
	repeatsSpace := r == ' ' && len(f.text) > 0 && f.text[len(f.text)-1] == ' '
	if repeatsSpace || r >= utf8.RuneSelf && unicode.In(r, unicode.Cf, unicode.Variation_Selector) {
		return
	}
	f.text = utf8.AppendRune(f.text, r)
	for len(f.origin) < len(f.text) {
		f.origin = append(f.origin, offset)
	}
}

func fold(s string) string {
	var f folded
	f.add(s, 0)
	return strings.TrimSpace(string(f.text))
}

func isWord(r rune) bool {
	return r == '_' || unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark)
}

// isUnspaced reports whether r is of a script that sets no space after a name.
func isUnspaced(r rune) bool {
	return r == 'ー' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul,
		unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar)
}

// midWord reports whether offset at falls inside a word of s.
func midWord(s string, at int) bool {
	before, after := lastRune(s[:at]), firstRune(s[at:])
	if !isWord(before) || !isWord(after) {
		return false
	}
	return unicode.IsMark(after) || !isUnspaced(before) && !isUnspaced(after)
}

func firstRune(s string) rune {
	r, _ := utf8.DecodeRuneInString(s)
	return r
}

func lastRune(s string) rune {
	r, _ := utf8.DecodeLastRuneInString(s)
	return r
}
