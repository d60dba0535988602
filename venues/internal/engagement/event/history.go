package event

import (
	"encoding/json"
	"unique"

	"github.com/greenroom/greenroom/agents"
)

// HistoryLine is one thing that an agent is shown of the chat. It refers to a stored message, which is read
// for each prompt, so that edits and deletions show. With no Message, Text is a note or the thread's title.
type HistoryLine struct {
	// Message is the Seq of a row of the messages table. If File is set, the line shows only that file of it.
	Message int64  `json:"message,omitzero"`
	File    BlobID `json:"file,omitempty"`
	// From is the byte of the message's text from which it is shown.
	From int `json:"from,omitzero"`
	// KeptNote, in place of Message, is the id of a row of the notes table.
	KeptNote int64 `json:"keptNote,omitzero"`
	// Tokens estimates what is shown of it, and limits that.
	Tokens int64 `json:"tokens,omitzero"`
	Part   Part  `json:"part,omitempty"`
	// Carried counts the follow-ups that have taken over its File.
	Carried int `json:"carried,omitzero"`
	// Note is set if Text is the gateway's own, and says what is missing.
	Note bool `json:"note,omitzero"`

	// Journals of format v1 hold each message's speaker and text instead.
	Agent  agents.Name `json:"agent,omitempty"`
	Person string      `json:"person,omitempty"`
	Text   string      `json:"text,omitempty"`
}

// Part says how a line relates to the request. The zero value is an earlier message in the same place.
type Part string

// The parts.
const (
	// InChannel is a message of the channel, from before the request's thread began.
	InChannel Part = "channel"
	// Root is the message that the thread starts from.
	Root Part = "root"
	// RepliedTo is the message that a person's message replies to.
	RepliedTo Part = "reply"
	// RecentFile is a file that was sent just before the request, or came with the one that it continues.
	RecentFile Part = "file"
	// Found is a line of a recall tool's result, from any thread.
	Found Part = "found"
	// Remembered is a note that was kept for later requests.
	Remembered Part = "remembered"
)

// History is a list of lines in runs, which take an eighth of the memory. Each open engagement holds one.
// It never changes. Its JSON is the list of its lines.
type History []historyRun

// historyRun is a line, and those after it that differ from it only in their Message and Tokens.
type historyRun struct {
	HistoryLine
	// Then holds two numbers for each of those: its Message less that of the line before, and its Tokens.
	Then []int64 `json:"then,omitempty"`
}

// HistoryOf returns the history with these lines.
func HistoryOf(lines ...HistoryLine) (h History) {
	for len(lines) > 0 {
		run, n := historyRun{HistoryLine: lines[0]}, 1
		for n < len(lines) && run.takes(lines[n]) {
			n++
		}
		if run.Text != "" { // In format v1, a thread's engagements share most of their history's text.
			run.HistoryLine = unique.Make(run.HistoryLine).Value()
		}
		if n > 1 {
			run.Then = make([]int64, 0, 2*(n-1))
		}
		for i := 1; i < n; i++ {
			run.Then = append(run.Then, lines[i].Message-lines[i-1].Message, lines[i].Tokens)
		}
		h, lines = append(h, run), lines[n:]
	}
	return h
}

func (r *historyRun) takes(line HistoryLine) bool {
	line.Message, line.Tokens = r.Message, r.Tokens
	return line == r.HistoryLine
}

// Lines returns the lines in a new slice.
func (h History) Lines() []HistoryLine {
	if len(h) == 0 {
		return nil
	}
	count := len(h)
	for _, run := range h {
		count += len(run.Then) / 2
	}
	lines := make([]HistoryLine, 0, count)
	for _, run := range h {
		line := run.HistoryLine
		lines = append(lines, line)
		for then := run.Then; len(then) >= 2; then = then[2:] {
			line.Message, line.Tokens = line.Message+then[0], then[1]
			lines = append(lines, line)
		}
	}
	return lines
}

// MarshalJSON writes each line.
func (h History) MarshalJSON() ([]byte, error) { return json.Marshal(h.Lines()) }

// UnmarshalJSON reads lines, or the runs of a journal's row.
func (h *History) UnmarshalJSON(data []byte) error {
	var runs []historyRun
	err := json.Unmarshal(data, &runs)
	*h = HistoryOf(History(runs).Lines()...)
	return err
}
