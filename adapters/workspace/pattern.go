package workspace

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
)

// maxMatchBytes is how much of a matching line is shown.
const maxMatchBytes = 240

// linePattern is a regular expression for one line. Package regexp is slow on text that does not
// match, so files are first searched for words of which every match has one.
type linePattern struct {
	*regexp.Regexp
	// words are in lower case if folded is set. There are none if a match needs none.
	words  [][]byte
	folded bool
}

func compileLinePattern(text string) (p linePattern, err error) {
	if text == "" {
		return p, errors.New("pattern is missing; give a regular expression")
	}
	if p.Regexp, err = regexp.Compile(text); err != nil {
		return p, fmt.Errorf(`%w; put \ before a character such as ( to match it`, err)
	}
	tree, _ := syntax.Parse(text, syntax.Perl) // It has compiled.
	literals := requiredLiterals(tree)
	p.folded = slices.ContainsFunc(literals, func(l *syntax.Regexp) bool { return l.Flags&syntax.FoldCase != 0 })
	for _, literal := range literals {
		word := []byte(string(literal.Rune))
		if p.folded {
			word = bytes.ToLower(word)
		}
		p.words = append(p.words, word)
	}
	return p, nil
}

// requiredLiterals returns literals of which every match holds one, or nil if it finds none.
func requiredLiterals(re *syntax.Regexp) (best []*syntax.Regexp) {
	shortest := func(literals []*syntax.Regexp) int {
		if len(literals) == 0 {
			return 0
		}
		return len(slices.MinFunc(literals, func(a, b *syntax.Regexp) int { return len(a.Rune) - len(b.Rune) }).Rune)
	}
	switch re.Op {
	case syntax.OpLiteral:
		if re.Flags&syntax.FoldCase == 0 || len(string(re.Rune)) == len(re.Rune) { // Beyond ASCII, folding is more than lower case.
			return []*syntax.Regexp{re}
		}
	case syntax.OpCapture, syntax.OpPlus, syntax.OpConcat:
		for _, sub := range re.Sub {
			if literals := requiredLiterals(sub); shortest(literals) > shortest(best) {
				best = literals
			}
		}
	case syntax.OpAlternate:
		for _, sub := range re.Sub {
			literals := requiredLiterals(sub)
			if literals == nil {
				return nil
			}
			best = append(best, literals...)
		}
	default:
	}
	return best
}

func (p linePattern) mayMatch(text []byte) bool {
	if p.folded {
		text = bytes.ToLower(text)
	}
	return p.words == nil || slices.ContainsFunc(p.words, func(word []byte) bool { return bytes.Contains(text, word) })
}

// matches yields each matching line with its number. Of a long line it gives the part around the match.
func (p linePattern) matches(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		number := 0
		for line := range strings.Lines(text) {
			number, line = number+1, strings.TrimRight(line, "\r\n")
			at := p.FindStringIndex(line)
			if at == nil {
				continue
			}
			if len(line) > maxMatchBytes {
				from := max(0, at[0]-maxMatchBytes/4)
				line = line[from:min(len(line), from+maxMatchBytes)] + " [part of a long line]"
			}
			if !yield(number, strings.ToValidUTF8(line, "")) {
				return
			}
		}
	}
}
