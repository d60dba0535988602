package markdown

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
)

// wrap writes a line as rows that each fit a part: one row if it can, or else cut between words,
// or else between atoms. first opens the first row and rest the others. Every row closes its styles.
func (f format) wrap(line []atom, first, rest string) []string {
	var rows []string
	for prefix := first; ; prefix = rest {
		for len(line) > 0 && line[0].isSpace() {
			line = line[1:]
		}
		if len(line) == 0 {
			return rows
		}
		room := f.limit - f.size(prefix)
		row, used := f.row(line, room)
		if f.size(f.escapeStart(row)) > room {
			row, used = f.row(line, room-1)
		}
		if used == 0 {
			// The atom fits only without its prefix and its styles.
			prefix, row, used = "", line[0].text, 1
		}
		rows, line = append(rows, prefix+f.escapeStart(row)), line[used:]
	}
}

// row writes as much of line as fits in room, and says how many atoms that took.
func (f format) row(line []atom, room int) (row string, used int) {
	// cut is a place where the row can end.
	type cut struct {
		atoms, bytes int
		open         style
	}
	var (
		text          strings.Builder
		size          int
		last          atom
		gap           string
		atAtom, atGap cut
	)
	for i := 0; i < len(line); i++ {
		if line[i].isSpace() {
			// Spaces wait for the next atom, as marks must touch the text that they enclose.
			gap, i = spaces(line, i)
			atGap = atAtom
			continue
		}
		a := line[i]
		next := f.between(last, gap, a) + a.text
		if size += f.size(next); size+f.size(f.closing(a.style)) > room {
			if atGap.atoms > 0 {
				atAtom = atGap
			}
			break
		}
		text.WriteString(next)
		last, gap, atAtom = a, "", cut{i + 1, text.Len(), a.style}
	}
	return text.String()[:atAtom.bytes] + f.closing(atAtom.open), atAtom.atoms
}

// spaces returns the run of spaces that starts at line[i], and the index of its last.
func spaces(line []atom, i int) (run string, last int) {
	end := i
	for end < len(line) && line[end].isSpace() {
		end++
	}
	return join(line[i:end]), end - 1
}

// between returns what stands between two atoms: the marks that close, the gap, the marks that open.
func (f format) between(a atom, gap string, b atom) string {
	shared := 0
	for shared < min(len(a.style), len(b.style)) && a.style[shared] == b.style[shared] {
		shared++
	}
	closing, opening := f.closing(a.style[shared:]), strings.Join(f.marksOf(b.style[shared:]), "")
	touchesWord := closing != "" && inWord(b.char) || opening != "" && inWord(a.char)
	if gap == "" && (closing != "" && opening != "" || f.marksNeedGap && touchesWord) {
		gap = zeroWidth
	}
	return closing + gap + opening
}

// inWord counts the punctuation of other scripts as part of a word, as Slack's parser may.
func inWord(r rune) bool { return isAlphanumeric(r) || r > unicode.MaxASCII }

func (f format) closing(s style) string {
	marks := f.marksOf(s)
	for i, letter := range s {
		marks[i] = cmp.Or(f.closingMarks[letter], marks[i])
	}
	slices.Reverse(marks)
	return strings.Join(marks, "")
}

func (f format) marksOf(s style) []string {
	var marks []string
	for _, letter := range s {
		marks = append(marks, f.marks[letter])
	}
	return marks
}

// chop cuts a line of escaped code into pieces that fit in room: after a space where there is
// one, and never inside an entity. The pieces add up to the line.
func (f format) chop(code string, room int) []string {
	var pieces []string
	for {
		end := f.fitting(code, room)
		if end == len(code) {
			return append(pieces, code)
		}
		head := code[:end]
		if space := strings.LastIndexByte(head, ' '); space > 0 && strings.TrimSpace(head[:space]) != "" {
			end = space + 1
		} else if amp := strings.LastIndexAny(head, "&;"); amp > 0 && head[amp] == '&' && end-amp < len("&amp;") {
			end = amp
		}
		pieces, code = append(pieces, code[:end]), code[end:]
	}
}

// fitting returns how many bytes of text fit in room.
func (f format) fitting(text string, room int) int {
	for i, r := range text {
		if room -= f.size(string(r)); room < 0 {
			return i
		}
	}
	return len(text)
}
