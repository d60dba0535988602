package engagement

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
)

const (
	maxBoardEntries  = 256
	maxBoardKeyBytes = 200
)

var errBoardKind = errors.New(`the argument "kind" must be note, todo or artifact`)

type readBoardArguments struct {
	Key  string `json:"key,omitempty"`
	Kind string `json:"kind,omitempty" enum:"note,todo,artifact"`
}

type writeBoardArguments struct {
	Key     string `json:"key"`
	Kind    string `json:"kind,omitempty" enum:"note,todo,artifact"`
	Content string `json:"content,omitempty"`
	Status  string `json:"status,omitempty" enum:"pending,in_progress,done"`
}

func boardKind(text string) (kind event.BoardKind, known bool) {
	kind = event.BoardKind(strings.ToLower(strings.TrimSpace(text)))
	return kind, kind == event.Note || kind == event.Todo || kind == event.Artifact
}

func (d *decision) readBoard(c toolCall, a readBoardArguments) error {
	key := strings.TrimSpace(a.Key)
	kind, known := boardKind(a.Kind)
	if kind != "" && !known {
		return errBoardKind
	}
	entries := []event.BoardEntry{}
	size, leftOut := 0, 0
	for _, e := range d.Board {
		if key != "" && e.Key != key || known && e.Kind != kind {
			continue
		}
		if size += len(toJSON(e)) + 1; size > agents.MaxToolResultBytes && len(entries) > 0 {
			leftOut++
		} else {
			entries = append(entries, e)
		}
	}
	text := toJSON(entries)
	if leftOut > 0 {
		text += fmt.Sprintf("\n%d more entries are past the limit of 256 KiB for a result. Read them by key.", leftOut)
	}
	d.answer(c.by, c.ID, text)
	return nil
}

// writeBoard adds an entry, or updates the one with its key.
func (d *decision) writeBoard(c toolCall, a writeBoardArguments) error {
	key, err := required("key", a.Key)
	if err != nil {
		return err
	}
	entry := event.BoardEntry{Key: key}
	switch i := d.boardIndex(key); {
	case i >= 0:
		entry = d.Board[i]
	case len(key) > maxBoardKeyBytes:
		return fmt.Errorf("a key is at most %d bytes; call again with a shorter one", maxBoardKeyBytes)
	case len(d.Board) >= maxBoardEntries:
		return fmt.Errorf("the board is at its limit of %d entries; replace one by using its key", maxBoardEntries)
	}
	if entry, err = a.applyTo(entry); err != nil {
		return err
	}
	entry.Author = c.by
	d.emit(event.BoardWritten{Entry: entry})
	d.answer(c.by, c.ID, "Written.")
	return nil
}

// applyTo returns the entry with the fields that were given. A blank one counts as not given, as
// some models fill in every field. A new entry comes with only its key.
func (a writeBoardArguments) applyTo(e event.BoardEntry) (event.BoardEntry, error) {
	kind, known := boardKind(a.Kind)
	status := event.TodoStatus(strings.ToLower(strings.TrimSpace(a.Status)))
	hasContent := strings.TrimSpace(a.Content) != ""
	e.Kind = cmp.Or(kind, e.Kind)
	switch {
	case kind != "" && !known:
		return e, errBoardKind
	case !hasContent && e.Content == "":
		return e, fmt.Errorf(`the board has no entry %q, and the argument "content" is required for a new one`, e.Key)
	case e.Kind == "":
		return e, fmt.Errorf("the board has no entry %q, and for a new one %w", e.Key, errBoardKind)
	case !hasContent && kind == "" && status == "":
		return e, errors.New(`give the "content", "status" or "kind" to change`)
	case !hasContent && status != "" && e.Kind != event.Todo:
		return e, fmt.Errorf(`only a todo has a status, and the kind of %q is %s`, e.Key, e.Kind)
	case hasContent:
		if _, err := required("content", a.Content); err != nil {
			return e, err
		}
		e.Content = a.Content
	}
	if e.Kind != event.Todo {
		e.Status = ""
		return e, nil
	}
	e.Status = cmp.Or(status, e.Status, event.Pending)
	if !slices.Contains([]event.TodoStatus{event.Pending, event.InProgress, event.Done}, e.Status) {
		return e, errors.New(`the argument "status" must be pending, in_progress or done`)
	}
	return e, nil
}

func (s *State) boardIndex(key string) int {
	return slices.IndexFunc(s.Board, func(e event.BoardEntry) bool { return e.Key == key })
}
