package event

import (
	"encoding/json"
	"fmt"
	"slices"
	"unicode/utf8"
)

// Version is the first version of every event type. VersionOf gives the current one.
const Version = 1

// The name of each event in the journal.

func (Opened) name() string            { return "opened" }
func (Granted) name() string           { return "granted" }
func (Corrected) name() string         { return "corrected" }
func (Recovered) name() string         { return "recovered" }
func (Closed) name() string            { return "closed" }
func (MailSent) name() string          { return "mail_sent" }
func (MailCancelled) name() string     { return "mail_cancelled" }
func (MailFinished) name() string      { return "mail_finished" }
func (Settled) name() string           { return "settled" }
func (Refused) name() string           { return "refused" }
func (BoardWritten) name() string      { return "board_written" }
func (TurnStarted) name() string       { return "turn_started" }
func (TurnEnded) name() string         { return "turn_ended" }
func (ModelCalled) name() string       { return "model_called" }
func (ModelAnswered) name() string     { return "model_answered" }
func (ModelFailed) name() string       { return "model_failed" }
func (ModelRetried) name() string      { return "model_retried" }
func (Trimmed) name() string           { return "trimmed" }
func (ToolCleared) name() string       { return "tool_cleared" }
func (PreviewStarted) name() string    { return "preview_started" }
func (ToolStarted) name() string       { return "tool_started" }
func (ToolAnswered) name() string      { return "tool_answered" }
func (QuestionOpened) name() string    { return "question_opened" }
func (QuestionPut) name() string       { return "question_put" }
func (QuestionAnswered) name() string  { return "question_answered" }
func (QuestionDropped) name() string   { return "question_dropped" }
func (OutsideStarted) name() string    { return "outside_started" }
func (OutsideAccepted) name() string   { return "remote_accepted" }
func (OutsideCalled) name() string     { return "outside_called" }
func (OutsideProgressed) name() string { return "outside_progressed" }
func (OutsideEnded) name() string      { return "outside_ended" }
func (Resolved) name() string          { return "resolved" }
func (ShownLive) name() string         { return "shown_live" }

// formats lists every event type. To change one, append an upgrade: formatOf[Granted](grantedV1ToV2).
var formats = byName(
	formatOf[Opened](), formatOf[Granted](), formatOf[Corrected](), formatOf[Recovered](), formatOf[Closed](), formatOf[Resolved](), formatOf[ShownLive](),
	formatOf[MailSent](), formatOf[MailCancelled](), formatOf[MailFinished](), formatOf[Settled](), formatOf[Refused](), formatOf[BoardWritten](),
	formatOf[TurnStarted](), formatOf[TurnEnded](), formatOf[ModelCalled](), formatOf[ModelAnswered](), formatOf[ModelFailed](), formatOf[ModelRetried](),
	formatOf[Trimmed](), formatOf[ToolCleared](), formatOf[ToolStarted](), formatOf[ToolAnswered](),
	formatOf[OutsideStarted](), formatOf[OutsideAccepted](), formatOf[OutsideCalled](), formatOf[OutsideProgressed](), formatOf[OutsideEnded](),
	formatOf[PreviewStarted](), formatOf[QuestionOpened](), formatOf[QuestionPut](), formatOf[QuestionAnswered](), formatOf[QuestionDropped](),
)

// upgrade rewrites an event's JSON from one version to the next.
type upgrade func(data []byte) ([]byte, error)

// format is how one event type is stored. Each upgrade raises its version by one.
type format struct {
	name     string
	upgrades []upgrade
	decode   func([]byte) (Event, error)
}

func formatOf[E Event](upgrades ...upgrade) format {
	var zero E
	return format{zero.name(), upgrades, func(data []byte) (Event, error) {
		var e E
		err := json.Unmarshal(data, &e)
		return e, err
	}}
}

func byName(all ...format) map[string]format {
	index := make(map[string]format, len(all))
	for _, f := range all {
		index[f.name] = f
	}
	return index
}

// VersionOf returns the version that e is stored with.
func VersionOf(e Event) int { return Version + len(formats[e.name()].upgrades) }

// Type returns the name that e is stored under.
func Type(e Event) string { return e.name() }

// Encode returns the JSON of e, at VersionOf(e).
func Encode(e Event) ([]byte, error) {
	return json.Marshal(e)
}

// AsStored returns e as it will be read back: with invalid UTF-8 replaced, and sharing no memory with e
// that can change.
func AsStored(e Event) Event {
	if opened, ok := e.(Opened); ok && len(opened.History) > 0 && !slices.ContainsFunc(opened.History, historyRun.isInvalid) {
		history := opened.History // It never changes, and JSON would leave it as it is.
		opened.History = nil
		opened = AsStored(opened).(Opened)
		opened.History = history
		return opened
	}
	data, err := Encode(e)
	if err == nil {
		e, err = Decode(Type(e), VersionOf(e), data)
	}
	if err != nil {
		panic(err) // Every event is a plain struct, and is registered.
	}
	return e
}

func (l HistoryLine) isInvalid() bool {
	return !utf8.ValidString(string(l.Agent)) || !utf8.ValidString(l.Person) || !utf8.ValidString(l.Text)
}

// Decode reads a stored event, and upgrades an older version. An unknown type or a newer version is an error.
func Decode(typ string, version int, data []byte) (e Event, err error) {
	f, known := formats[typ]
	if !known || version < Version || version > Version+len(f.upgrades) {
		return nil, fmt.Errorf("event %q version %d is unknown to this release", typ, version)
	}
	for _, next := range f.upgrades[version-Version:] {
		if data, err = next(data); err != nil {
			return nil, fmt.Errorf("upgrade event %q from version %d: %w", typ, version, err)
		}
	}
	e, err = f.decode(data)
	if err != nil {
		return nil, fmt.Errorf("event %q: %w", typ, err)
	}
	return e, nil
}
