package search

import (
	"hash/fnv"
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"
	"github.com/clipperhouse/uax29/v2/words"
	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// term is the hash of a word's stem. The index stores it, so a change to this file needs a migration that empties the index.
type term uint64

func hashOf(parts ...string) uint64 {
	h := fnv.New64a()
	for _, part := range parts {
		h.Write([]byte(part))
		h.Write([]byte{0})
	}
	return mix(h.Sum64())
}

// mix spreads each bit over the whole number.
func mix(n uint64) uint64 {
	n = (n ^ n>>32) * 0x9e3779b97f4a7c15
	return n ^ n>>29
}

// word is a unit of search.
type word struct {
	text string
	// inCompound is set on a Han character that has another beside it. It is indexed, but its pairs are searched for.
	inCompound bool
}

func (w word) term() term {
	if w.text[0] < 'a' || w.text[0] > 'z' {
		return term(hashOf(w.text))
	}
	env := snowballstem.NewEnv(w.text)
	english.Stem(env)
	return term(hashOf(env.Current()))
}

var stopWords = func() map[string]bool {
	set := map[string]bool{}
	for w := range strings.FieldsSeq(`a about am an and any are as at be been but by can could d did do does for from had has have he her him his how
		i if in is it its ll m me my of on or our re s said say she should so t that the their them there they this to us ve was we were
		what when where which who why will with would you your`) {
		set[w] = true
	}
	return set
}()

func (w word) isStop() bool { return stopWords[w.text] }

// folded returns text without letter case, width, or accents on Latin letters.
func folded(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return strings.ToLower(text)
	}
	var base rune
	return norm.NFC.String(strings.Map(func(r rune) rune {
		if !unicode.Is(unicode.Mn, r) {
			base = r
		} else if unicode.Is(unicode.Latin, base) {
			return -1
		}
		return r
	}, cases.Fold().String(norm.NFKD.String(text))))
}

// isUnspaced reports whether r is of a script in which spaces do not mark each word.
func isUnspaced(r rune) bool {
	return r >= 0x0e00 && (r == 'ー' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar))
}

func isSeparator(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsNumber(r) && !unicode.IsMark(r)
}

// wordsOf splits a text by Unicode's rules. Unspaced scripts give each pair of characters.
func wordsOf(text string) (all []word) {
	for run, unspaced := range scriptRuns(folded(text)) {
		if unspaced {
			all = appendPairs(all, []rune(run))
			continue
		}
		for tokens := words.FromString(run); tokens.Next(); {
			token, parts := tokens.Value(), 0
			for part := range strings.FieldsFuncSeq(token, isSeparator) {
				all, parts = append(all, word{text: part}), parts+1
			}
			if parts > 1 && !strings.ContainsAny(token, "'’") { // Such as v1.2.3 or user_id.
				all = append(all, word{text: token})
			}
		}
	}
	return all
}

func scriptRuns(text string) iter.Seq2[string, bool] {
	return func(yield func(string, bool) bool) {
		for unspaced := false; text != ""; unspaced = !unspaced {
			end := strings.IndexFunc(text, func(r rune) bool { return isUnspaced(r) != unspaced })
			if end < 0 {
				end = len(text)
			}
			if !yield(text[:end], unspaced) {
				return
			}
			text = text[end:]
		}
	}
}

func appendPairs(all []word, run []rune) []word {
	isHan := func(i int) bool { return i >= 0 && i < len(run) && unicode.Is(unicode.Han, run[i]) }
	for i, r := range run {
		if isHan(i) || len(run) == 1 {
			all = append(all, word{string(r), isHan(i-1) || isHan(i+1)})
		}
		if i > 0 {
			all = append(all, word{text: string(run[i-1 : i+1])})
		}
	}
	return all
}

// Passage returns where in a text to start reading, so that size bytes hold the line that has the most of a query's words.
func Passage(text, query string, size int) (start int) {
	if len(text) <= size {
		return 0
	}
	wanted, most, at := map[term]bool{}, 0, 0
	for _, w := range queryWords(query) {
		wanted[w.term] = !w.isStop
	}
	for line := range strings.Lines(text) {
		found := map[term]bool{}
		for _, w := range wordsOf(line) {
			if t := w.term(); wanted[t] {
				found[t] = true
			}
		}
		if len(found) > most {
			if most, start = len(found), at; at+len(line) <= size {
				start = 0
			}
		}
		at += len(line)
	}
	return start
}
