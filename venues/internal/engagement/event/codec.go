package event

import (
	"encoding/json"
	"fmt"
	"slices"
	"unicode/utf8"
	"unique"
)

// Version is the version of every event that this release writes.
const Version = 1

// The name of each event in the journal.

func (Opened) name() string           { return "opened" }
func (Granted) name() string          { return "granted" }
func (Recovered) name() string        { return "recovered" }
func (Closed) name() string           { return "closed" }
func (MailSent) name() string         { return "mail_sent" }
func (MailCancelled) name() string    { return "mail_cancelled" }
func (MailFinished) name() string     { return "mail_finished" }
func (Settled) name() string          { return "settled" }
func (Refused) name() string          { return "refused" }
func (BoardWritten) name() string     { return "board_written" }
func (TurnStarted) name() string      { return "turn_started" }
func (TurnEnded) name() string        { return "turn_ended" }
func (ModelCalled) name() string      { return "model_called" }
func (ModelAnswered) name() string    { return "model_answered" }
func (ModelFailed) name() string      { return "model_failed" }
func (Trimmed) name() string          { return "trimmed" }
func (ToolCleared) name() string      { return "tool_cleared" }
func (ToolStarted) name() string      { return "tool_started" }
func (ToolAnswered) name() string     { return "tool_answered" }
func (QuestionOpened) name() string   { return "question_opened" }
func (QuestionPut) name() string      { return "question_put" }
func (QuestionAnswered) name() string { return "question_answered" }
func (QuestionDropped) name() string  { return "question_dropped" }
func (RemoteAccepted) name() string   { return "remote_accepted" }
func (Resolved) name() string         { return "resolved" }

var decoders = index(
	decoderOf[Opened](), decoderOf[Granted](), decoderOf[Recovered](), decoderOf[Closed](),
	decoderOf[MailSent](), decoderOf[MailCancelled](), decoderOf[MailFinished](), decoderOf[Settled](), decoderOf[Refused](), decoderOf[BoardWritten](),
	decoderOf[TurnStarted](), decoderOf[TurnEnded](), decoderOf[ModelCalled](), decoderOf[ModelAnswered](), decoderOf[ModelFailed](),
	decoderOf[Trimmed](), decoderOf[ToolCleared](), decoderOf[ToolStarted](), decoderOf[ToolAnswered](),
	decoderOf[QuestionOpened](), decoderOf[QuestionPut](), decoderOf[QuestionAnswered](), decoderOf[QuestionDropped](),
	decoderOf[RemoteAccepted](), decoderOf[Resolved](),
)

type decoder struct {
	name   string
	decode func([]byte) (Event, error)
}

func decoderOf[E Event]() decoder {
	var zero E
	return decoder{zero.name(), func(data []byte) (Event, error) {
		var e E
		err := json.Unmarshal(data, &e)
		return e, err
	}}
}

func index(all ...decoder) map[string]decoder {
	byName := make(map[string]decoder, len(all))
	for _, d := range all {
		byName[d.name] = d
	}
	return byName
}

// Type returns the name that e is stored under.
func Type(e Event) string { return e.name() }

// Encode returns the stored form of e, at Version.
func Encode(e Event) ([]byte, error) {
	return json.Marshal(e)
}

// AsStored returns e as it will be read back: with invalid UTF-8 replaced, and sharing no memory with e
// that can change.
func AsStored(e Event) Event {
	if opened, ok := e.(Opened); ok && len(opened.History) > 0 && !slices.ContainsFunc(opened.History, HistoryLine.isInvalid) {
		history := slices.Clone(opened.History) // It is most of the event, and JSON would leave it as it is.
		opened.History = nil
		opened = AsStored(opened).(Opened)
		opened.History = history
		return opened
	}
	data, err := Encode(e)
	if err == nil {
		e, err = Decode(Type(e), Version, data)
	}
	if err != nil {
		panic(err) // Every event is a plain struct, and is registered.
	}
	return e
}

func (l HistoryLine) isInvalid() bool {
	return !utf8.ValidString(string(l.Agent)) || !utf8.ValidString(l.Person) || !utf8.ValidString(l.Text)
}

// Decode reads a stored event.
func Decode(typ string, version int, data []byte) (Event, error) {
	d, known := decoders[typ]
	if !known || version != Version {
		return nil, fmt.Errorf("event %q version %d is unknown to this release", typ, version)
	}
	e, err := d.decode(data)
	if err != nil {
		return nil, fmt.Errorf("event %q: %w", typ, err)
	}
	if opened, ok := e.(Opened); ok {
		opened.History = shared(opened.History)
		return opened, nil
	}
	return e, nil
}

// shared returns the lines in the least memory. A thread's engagements have much the same history,
// which is the larger part of each.
func shared(lines []HistoryLine) []HistoryLine {
	lines = slices.Clone(lines)
	for i, line := range lines {
		lines[i] = unique.Make(line).Value()
	}
	return lines
}
