package workspace

import (
	"errors"
	"fmt"
	"strings"
)

type editArguments struct {
	Path string `json:"path"`
	Old  string `json:"old" jsonschema:"Exact text that occurs once"`
	// New is nil if it was left out, which must not delete the match.
	New *string `json:"new"`
}

func (a editArguments) file() string { return a.Path }

// apply keeps the file's encoding, and all of it but the match. A line ending in the arguments matches either kind.
func (a editArguments) apply(old snapshot, text string) (string, encoder, error) {
	switch {
	case a.Old == "":
		return "", nil, errors.New("old is missing; give the text to replace, or create the file with write_file")
	case a.New == nil:
		return "", nil, errors.New(`new is missing; give the text to put there, or "" to delete the match`)
	case old.version == absent:
		return "", nil, errors.New("there is no such file; create it with write_file")
	case old.partial:
		return "", nil, fmt.Errorf("it is over the %d MiB limit for an edit", maxFileBytes>>20)
	case old.encode == nil || strings.ContainsRune(text, 0):
		return "", nil, errors.New("it is not text, so it cannot be edited")
	}
	plain, wanted, replacement := withLF(text), withLF(a.Old), withLF(*a.New)
	at := strings.Index(plain, wanted)
	switch {
	case wanted == replacement:
		return "", nil, errors.New("old and new are the same, so there is nothing to change")
	case at < 0 && strings.Contains(squeeze(plain), squeeze(wanted)):
		return "", nil, errors.New("old matches only if spaces and tabs are ignored; read the lines again, and copy them exactly")
	case at < 0:
		return "", nil, errors.New("old is not in the file; find the text with search_files, and copy it exactly")
	}
	if last := strings.LastIndex(plain, wanted); last != at {
		return "", nil, fmt.Errorf("old occurs more than once, first on line %d and last on line %d; add the text around the one to change",
			lineAt(plain, at), lineAt(plain, last))
	}
	from := skip(text, 0, at)
	if usesCRLF(text, from) {
		replacement = strings.ReplaceAll(replacement, "\n", "\r\n")
	}
	return text[:from] + replacement + text[skip(text, from, len(wanted)):], old.encode, nil
}

func (a editArguments) madeIn(text string) bool {
	if a.New == nil {
		return false
	}
	text, old, replacement := withLF(text), withLF(a.Old), withLF(*a.New)
	return strings.Contains(text, replacement) && (!strings.Contains(text, old) || strings.Contains(replacement, old))
}

func withLF(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

func squeeze(text string) string { return strings.Join(strings.Fields(text), "") }

func lineAt(text string, at int) int { return 1 + strings.Count(text[:at], "\n") }

// skip returns the position that is n bytes after from, where CRLF counts as one.
func skip(text string, from, n int) int {
	for range n {
		if strings.HasPrefix(text[from:], "\r\n") {
			from++
		}
		from++
	}
	return from
}

// usesCRLF goes by the line at a position or, if that has no ending, the one before.
func usesCRLF(text string, at int) bool {
	end := strings.LastIndexByte(text, '\n')
	if next := strings.IndexByte(text[at:], '\n'); next >= 0 {
		end = at + next
	}
	return end > 0 && text[end-1] == '\r'
}
