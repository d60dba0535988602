package event

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// A journal's rows leave out what would be repeated: an answer that several events hold, and the keys of a history's lines.

// minSharedBytes is the least length of an answer that is stored only once.
const minSharedBytes = 128

// sameAnswerPrefix begins the row of an event whose answer is that of an earlier event. That event's Seq follows.
const sameAnswerPrefix = `{"answerOf":`

// SharedAnswer returns the answer in e, if it is long enough to be shared with other events.
func SharedAnswer(e Event) (text string) {
	switch e := e.(type) {
	case ModelAnswered:
		text = e.Text
	case OutsideEnded:
		text = e.Text
	case TurnEnded:
		text = e.Reply
	case MailFinished:
		text = e.Text
	}
	if len(text) < minSharedBytes {
		return ""
	}
	return text
}

// withAnswer returns e with another answer, if e is of a type that repeats one.
func withAnswer(e Event, text string) (_ Event, repeats bool) {
	switch e := e.(type) {
	case TurnEnded:
		e.Reply = text
		return e, true
	case MailFinished:
		e.Text = text
		return e, true
	default:
		return e, false
	}
}

// EncodeRow is Encode for a journal's row. The row may refer to the earlier records, and must be written again if
// the SharedAnswer of one of them changes.
func EncodeRow(e Event, earlier []Record) ([]byte, error) {
	if opened, ok := e.(Opened); ok {
		return json.Marshal(openedRow{opened, opened.History})
	}
	if text := SharedAnswer(e); text != "" {
		i := slices.IndexFunc(earlier, func(r Record) bool { return SharedAnswer(r.Event) == text })
		if without, repeats := withAnswer(e, ""); repeats && i >= 0 {
			data, err := Encode(without)
			return fmt.Appendf(nil, "%s%d,%s", sameAnswerPrefix, earlier[i].Seq, data[min(1, len(data)):]), err
		}
	}
	return Encode(e)
}

// DecodeRow is Decode for a journal's row, given the records before it.
func DecodeRow(typ string, version int, data []byte, earlier []Record) (Event, error) {
	e, err := Decode(typ, version, data)
	if err != nil || !strings.HasPrefix(string(data[:min(len(data), len(sameAnswerPrefix))]), sameAnswerPrefix) {
		return e, err
	}
	var row struct{ AnswerOf int }
	if err := json.Unmarshal(data, &row); err != nil {
		return nil, fmt.Errorf("event %q: %w", typ, err)
	}
	for _, r := range slices.Backward(earlier) {
		if text := SharedAnswer(r.Event); r.Seq == row.AnswerOf && text != "" {
			e, _ = withAnswer(e, text)
			return e, nil
		}
	}
	return nil, fmt.Errorf("event %q refers to the answer in event %d, which has none", typ, row.AnswerOf)
}

// openedRow is an Opened whose history stays in runs.
type openedRow struct {
	Opened
	History []historyRun `json:"history,omitempty"`
}
