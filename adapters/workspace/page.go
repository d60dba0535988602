package workspace

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/greenroom/greenroom/agents"
)

const (
	// A file of up to wholeBytes is read whole. A longer one comes in pages, since every later model call pays for it again.
	wholeBytes = 32 << 10
	pageBytes  = 8 << 10
	// maxTextBytes is for a read with a limit. It leaves room in a result for the note.
	maxTextBytes = agents.MaxToolResultBytes - 512
)

type readArguments struct {
	Path   string `json:"path"`
	Offset int    `json:"offset,omitempty" jsonschema:"First line, from 1"`
	Limit  int    `json:"limit,omitempty" jsonschema:"Number of lines"`
}

// page returns the part of a file that the arguments ask for, and a note if that is not all of it.
func (a readArguments) page(file snapshot) (from, to int, note string, err error) {
	text, first := file.text, max(a.Offset, 1)
	total := lineAt(text, max(len(text)-1, 0))
	switch {
	case a.Offset < 0 || a.Limit < 0:
		return 0, 0, "", errors.New("offset and limit must not be negative")
	case text == "":
		return 0, 0, "[The file is empty.]", nil
	case first > total:
		return 0, 0, "", fmt.Errorf("offset is past the last line that can be read, which is %d", total)
	}
	room := maxTextBytes
	if a.Limit == 0 && len(text) > wholeBytes {
		room = pageBytes
	}
	number, last := 0, first-1
	for line := range strings.Lines(text) {
		if number++; number < first {
			from += len(line)
			to = from
		} else if number-first < cmp.Or(a.Limit, total) && to-from+len(line) <= room {
			to, last = to+len(line), number
		} else {
			break
		}
	}
	if from == 0 && to == len(text) {
		return from, to, "", nil
	}
	note = fmt.Sprintf("Lines %d to %d of %d.", first, last, total)
	if last < first {
		for to, last = from+room, first; to > from+room-utf8.UTFMax && !utf8.RuneStart(text[to]); {
			to--
		}
		note = fmt.Sprintf("Only the start of line %d of %d, which is long; a limit shows up to 255 KiB.", first, total)
	}
	if file.partial {
		note += fmt.Sprintf(" Only the first %d MiB are counted and can be read.", maxFileBytes>>20)
	}
	if last < total {
		note += fmt.Sprintf(" Go on with offset %d, and a limit for more lines at once; or use search_files.", last+1)
	}
	if note = "[" + note + " Writing this back would lose the rest: use edit_file.]"; text[to-1] != '\n' {
		note = "\n" + note
	}
	return from, to, note, nil
}
