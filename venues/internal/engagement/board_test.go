package engagement_test

import (
	"testing"

	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/engagement/scenario"
)

var (
	formTodo  = event.BoardEntry{Key: "form", Kind: event.Todo, Status: event.InProgress, Content: "Draw it", Author: planner}
	stackNote = event.BoardEntry{Key: "stack", Kind: event.Note, Content: "Go", Author: planner}
)

func writeToBoard(t *testing.T, args scenario.Args) (*scenario.Play, event.ToolAnswered) {
	t.Helper()
	p := beginAsked(t, func(p *scenario.Play) { p.Setting.InitialBoard = []event.BoardEntry{formTodo, stackNote} })
	return p, resultFor(t, builder, p.Calls(builder, scenario.Call(engagement.ToolBoardWrite, args)))
}

func TestABoardUpdateKeepsTheFieldsThatItOmits(t *testing.T) {
	for name, tt := range map[string]struct {
		args    scenario.Args
		kind    event.BoardKind
		status  event.TodoStatus
		content string
	}{
		"a status":               {scenario.Args{"key": "form", "status": "done"}, event.Todo, event.Done, "Draw it"},
		"a status and the kind":  {scenario.Args{"key": "form", "kind": "todo", "status": " Done"}, event.Todo, event.Done, "Draw it"},
		"blank and null fields":  {scenario.Args{"key": "form", "kind": nil, "content": " ", "status": "done"}, event.Todo, event.Done, "Draw it"},
		"a todo's content":       {scenario.Args{"key": "form", "content": "Redraw"}, event.Todo, event.InProgress, "Redraw"},
		"the content and kind":   {scenario.Args{"key": "form", "kind": "todo", "content": "Redraw"}, event.Todo, event.InProgress, "Redraw"},
		"a todo becomes a note":  {scenario.Args{"key": "form", "kind": "note"}, event.Note, "", "Draw it"},
		"a note becomes a todo":  {scenario.Args{"key": "stack", "kind": "todo"}, event.Todo, event.Pending, "Go"},
		"a note's content":       {scenario.Args{"key": "stack", "content": "Rust"}, event.Note, "", "Rust"},
		"a note's filler status": {scenario.Args{"key": "stack", "content": "Rust", "status": "pending"}, event.Note, "", "Rust"},
	} {
		t.Run(name, func(t *testing.T) {
			p, result := writeToBoard(t, tt.args)
			equal(t, "result", result.Text, "Written.")
			want := []event.BoardEntry{formTodo, stackNote}
			for i, e := range want {
				if e.Key == tt.args["key"] {
					want[i] = event.BoardEntry{Key: e.Key, Kind: tt.kind, Status: tt.status, Content: tt.content, Author: builder}
				}
			}
			equal(t, "board", p.Board, want)
		})
	}
}

func TestABadBoardUpdateChangesNothing(t *testing.T) {
	for want, args := range map[string]scenario.Args{
		`no entry "from"`:              {"key": "from", "status": "done"},
		"to change":                    {"key": "form"},
		"only a todo has a status":     {"key": "stack", "status": "done"},
		"pending, in_progress or done": {"key": "form", "status": "soon"},
		"note, todo or artifact":       {"key": "form", "kind": "poem"},
	} {
		p, result := writeToBoard(t, args)
		says(t, result.Text, "Nothing was done", want)
		equal(t, "board", p.Board, []event.BoardEntry{formTodo, stackNote})
	}
}
