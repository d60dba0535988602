package timeline

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"time"
	"unicode"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/authority"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/engagement/guard"
	"github.com/greenroom/greenroom/venues/internal/engagement/ledger"
)

// Engagement is what `trace --json` and the API give. Scripts rely on its keys: add, but change none.
// Its five lists are never null.
type Engagement struct {
	ID            event.EngagementID `json:"id"`
	Venue         string             `json:"venue"`
	Principal     adapters.UserID    `json:"principal"`
	PrincipalName string             `json:"principalName"`
	Lead          agents.Name        `json:"lead"`
	// Rule is the addressing rule that chose the lead.
	Rule      string           `json:"rule"`
	State     engagement.Phase `json:"state"`
	Outcome   event.Outcome    `json:"outcome"`
	Cause     event.Cause      `json:"cause,omitempty"`
	Reason    string           `json:"reason,omitempty"`
	Checks    []event.Check    `json:"checks,omitempty"`
	Parked    string           `json:"parked,omitempty"`
	Issue     string           `json:"issue"`
	OpenedAt  time.Time        `json:"openedAt"`
	UpdatedAt time.Time        `json:"updatedAt"`
	Budget    Budget           `json:"budget"`
	// USD is null if a price is unknown. It leaves out AssumedUSD, which failed attempts were charged.
	USD        *float64     `json:"usd"`
	AssumedUSD float64      `json:"assumedUsd"`
	Feedback   Feedback     `json:"feedback"`
	Mail       []Mail       `json:"mail"`
	Blocks     []Block      `json:"blocks"`
	Questions  []Question   `json:"questions"`
	Board      []BoardEntry `json:"board"`
	Events     []Event      `json:"events"`
}

// Feedback counts the people who rated the answer.
type Feedback struct {
	Up   int64 `json:"up"`
	Down int64 `json:"down"`
}

// Budget is the root grant, and what all work has cost.
type Budget struct {
	Granted Amount `json:"granted"`
	Spent   Amount `json:"spent"`
}

// Amount is a quantity of budget. Its WallMs is a reading of the engagement's clock.
type Amount struct {
	ModelCalls  int64        `json:"modelCalls"`
	Tokens      int64        `json:"tokens"`
	WallMs      event.Millis `json:"wallMs"`
	SideEffects int64        `json:"sideEffects"`
}

// Result is the kind of a mail that carries another's result back.
const Result event.MailKind = "result"

// Mail is a mail, or its result: that of "m2" is "m2.result", and is caused by "m2".
type Mail struct {
	ID          string         `json:"id"`
	Kind        event.MailKind `json:"kind"`
	From        agents.Name    `json:"from"`
	To          agents.Name    `json:"to"`
	CausedBy    string         `json:"causedBy"`
	Text        string         `json:"text"`
	At          time.Time      `json:"at"`
	Deliverable string         `json:"deliverable,omitempty"`
	Follows     string         `json:"follows,omitempty"`
	// Status is empty until the mail is finished.
	Status      event.Status        `json:"status,omitempty"`
	Error       string              `json:"error,omitempty"`
	Grant       Amount              `json:"grant,omitzero"`
	Authority   authority.Authority `json:"authority,omitzero"`
	Attachments []event.Attachment  `json:"attachments,omitempty"`
	// Evidence is that of a result's text. Checks has that of the commands that ran for it.
	Evidence event.Evidence `json:"evidence,omitempty"`
	Checks   []event.Check  `json:"checks,omitempty"`
}

// Block is a refusal by the guard.
type Block struct {
	Rule   guard.Rule  `json:"rule"`
	From   agents.Name `json:"from"`
	To     agents.Name `json:"to"`
	Reason string      `json:"reason"`
	Tool   string      `json:"tool"`
	Mail   string      `json:"mail"`
}

// Question is an open question or approval.
type Question struct {
	ID    event.QuestionID   `json:"id"`
	Kind  event.QuestionKind `json:"kind"`
	Agent agents.Name        `json:"agent"`
	Text  string             `json:"text"`
	Rule  guard.Rule         `json:"rule,omitempty"`
	Tool  string             `json:"tool,omitempty"`
}

// BoardEntry is an entry of the blackboard.
type BoardEntry struct {
	Key     string           `json:"key"`
	Kind    event.BoardKind  `json:"kind"`
	Status  event.TodoStatus `json:"status"`
	Content string           `json:"content"`
	Author  agents.Name      `json:"author"`
}

// Event is a record of the journal. Its Data is the stored form, which may change.
type Event struct {
	Seq  int             `json:"seq"`
	At   time.Time       `json:"at"`
	Type string          `json:"type"`
	Data json.RawMessage `json:"data"`
}

// JSON returns the engagement as scripts see it.
func JSON(subject Subject) Engagement {
	s := subject.State
	out := Engagement{
		ID: s.ID, Venue: s.Venue, Principal: s.Principal.ID, PrincipalName: s.Principal.Name, Lead: s.Lead, Rule: s.Rule,
		State: s.Phase(), Parked: subject.Parked, Issue: subject.IssueURL,
		Budget: Budget{Granted: amount(rootGrant(s)), Spent: amount(s.Spent, s.Clock)},
		USD:    s.Money().USD(), AssumedUSD: float64(s.Assumed().MicroUSD) / 1e6, Feedback: Feedback{subject.Up, subject.Down},
		Mail: []Mail{}, Blocks: []Block{}, Questions: []Question{}, Board: []BoardEntry{}, Events: []Event{},
	}
	out.OpenedAt, out.UpdatedAt = subject.period()
	if end := s.Ending; end != nil {
		out.Outcome, out.Cause, out.Reason, out.Checks = end.Outcome, end.Cause, end.Reason, end.Checks
	}
	for _, q := range s.Questions {
		out.Questions = append(out.Questions, Question{q.ID, q.Kind, q.Agent, q.Text, q.Rule, q.Tool})
	}
	for _, e := range s.Board {
		out.Board = append(out.Board, BoardEntry(e))
	}
	for _, r := range s.Journal {
		data, _ := event.Encode(r.Event) // An event is a plain struct, and was stored this way.
		out.Events = append(out.Events, Event{r.Seq, r.At, event.Type(r.Event), data})
		switch e := r.Event.(type) {
		case event.MailSent:
			out.Mail = append(out.Mail, sent(s.MailByID(e.ID), r.At))
		case event.MailFinished:
			if m := s.MailByID(e.Mail); returned(m) {
				out.Mail = append(out.Mail, result(m, r.At))
			}
		case event.Refused:
			out.Blocks = append(out.Blocks, Block{e.Rule, e.From, e.To, e.Reason, e.Tool, e.Mail.String()})
		}
	}
	return out
}

// WriteJSON writes JSON(s), as PrintJSON does.
func WriteJSON(w io.Writer, s Subject) error { return PrintJSON(w, JSON(s)) }

// PrintJSON writes a value, indented. It escapes the characters that encoding/json would let reach a terminal.
func PrintJSON(w io.Writer, value any) error {
	data, err := json.MarshalIndent(value, "", "  ")
	if err != nil {
		return err
	}
	var b strings.Builder
	for _, r := range string(data) {
		if r != '\n' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			fmt.Fprintf(&b, `\u%04x`, r)
		} else {
			b.WriteRune(r)
		}
	}
	_, err = fmt.Fprintln(w, b.String())
	return err
}

// returned reports whether a finished mail's result went back to its sender.
func returned(m *engagement.Mail) bool {
	silent := m.Result.Status == event.Answered && m.Result.Text == "" && m.Result.Files.IsZero()
	return m.Result.Status != event.Cancelled && (m.Kind.Returns() || m.Kind == event.Human && !silent)
}

func sent(m *engagement.Mail, at time.Time) Mail {
	out := Mail{
		ID: m.ID.String(), Kind: m.Kind, From: m.From, To: m.To, CausedBy: reference(m.CausedBy), Text: m.Text, At: at,
		Deliverable: m.Deliverable, Follows: reference(m.Follows), Authority: m.Authority, Attachments: m.Attachments,
	}
	if m.Kind != event.Human {
		out.Grant = amount(m.Grant, m.Deadline)
	}
	if m.Result != nil {
		out.Status = m.Result.Status
	}
	return out
}

func result(m *engagement.Mail, at time.Time) Mail {
	out := Mail{
		ID: m.ID.String() + ".result", Kind: Result, From: m.To, To: m.From, CausedBy: m.ID.String(), Text: m.Result.Text, At: at,
		Status: m.Result.Status, Error: m.Result.Error, Attachments: m.Result.Files.Attached, Checks: m.Result.Checks,
	}
	if out.Text != "" {
		out.Evidence = event.ModelsWords
	}
	return out
}

func reference(id event.MailID) string {
	if id == 0 {
		return ""
	}
	return id.String()
}

func amount(a ledger.Amount, wall event.Millis) Amount {
	return Amount{a.ModelCalls, a.Tokens, wall, a.SideEffects}
}
