package recorder

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/envelope"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/github/record"
	"github.com/greenroom/greenroom/venues/internal/store"
)

// Items returns what the events with Seq > after oblige us to write. Enqueue them with the events.
func Items(s *engagement.State, after int, now time.Time) ([]store.OutboxItem, error) {
	var (
		parcels []store.OutboxItem
		faults  []error
	)
	add := func(line string, m record.Message, c contents) {
		p, err := pack(s.ID, m, c, now)
		p.Queue = line
		parcels, faults = append(parcels, p), append(faults, err)
	}
	// A letter has a line of its own, so that a fault of one repository's holds up no other.
	for _, letter := range record.Postings(s, after) {
		replies := letter.To.Number != 0
		add(letter.Key, letter.Message, contents{
			Repo: letter.To.Repo, Issue: letter.To.Number, Joins: replies && letter.Kind == envelope.KindPlatformRequest,
			Sender: &store.Sender{Key: letter.Key, Replied: replies, Venue: s.Venue, Origin: s.Origin},
		})
	}
	if c := (contents{Repo: s.Recording.Repo}); c.Repo != "" {
		if s.Assignment != nil {
			c.Issue, c.Project = s.Assignment.Number, s.Assignment.Project
		}
		for _, m := range record.Since(s, after) {
			add(string(s.ID), m, c)
		}
	}
	return parcels, errors.Join(faults...)
}

// Farewell returns what closes a record that was left open. It is delivered without the engagement's rows.
//
// The index does not tell a !stop, which closed the issue, from other Blocked endings. So delivery
// first looks for a comment that closed the record, and writes none if there is one.
func Farewell(e store.Engagement, now time.Time) ([]store.OutboxItem, error) {
	if e.Issue.Number == 0 || !record.LeavesOpen(e.Outcome) {
		return nil, nil
	}
	c := contents{Repo: e.Issue.Repo, Issue: e.Issue.Number}
	if e.Outcome == event.Blocked {
		c.MayExistSince = e.OpenedAt
	}
	p, err := pack(e.ID, record.Farewell(e.ID, e.Outcome), c, now)
	if err != nil {
		return nil, err
	}
	return []store.OutboxItem{p}, nil
}

// contents is a parcel's Data. It and the structs in it are a stored format: a field may be added
// only if its absence means what the parcel meant before.
type contents struct {
	Repo adapters.Repo `json:"repo"`
	// Issue is zero if the engagement's row has the issue, or will by the parcel's turn.
	Issue int `json:"issue,omitzero"`
	// Message is zero in a parcel that only sets the State.
	Message message `json:"message,omitzero"`
	State   state   `json:"state,omitzero"`
	// MayExistSince is set if an earlier parcel may have had the same key.
	MayExistSince time.Time `json:"mayExistSince,omitzero"`

	// Project is the board that rules the issue, and Column is where the State takes its card.
	Project int             `json:"project,omitzero"`
	Column  adapters.Column `json:"column,omitempty"`
	// Sender is set on a letter, and Joins on one that seconds a request.
	Sender *store.Sender `json:"sender,omitempty"`
	Joins  bool          `json:"joins,omitzero"`
}

type message struct {
	Number int             `json:"number,omitzero"`
	Role   record.Role     `json:"role"`
	Kind   envelope.Kind   `json:"kind"`
	Status envelope.Status `json:"status"`
	Full   wording         `json:"full,omitzero"`
	Bare   wording         `json:"bare"`
	Footer string          `json:"footer"`
}

type wording struct {
	Title   string `json:"title,omitempty"`
	Account string `json:"account"`
}

type state struct {
	Label string               `json:"label"`
	Close adapters.CloseReason `json:"close,omitempty"`
}

func (c contents) with(m record.Message) contents {
	c.Message = message{m.Number, m.Role, m.Kind, m.Status, wording(m.Full), wording(m.Bare), m.Footer}
	c.State, c.Column = state(m.State), m.Column
	return c
}

func pack(id event.EngagementID, m record.Message, c contents, now time.Time) (store.OutboxItem, error) {
	data, err := json.Marshal(c.with(m))
	return store.OutboxItem{
		Destination: store.GitHub, Queue: string(id), Key: m.Key, Engagement: id,
		Urgent: m.Role == record.Question, CreatedAt: now, Data: data,
	}, err
}

// parcel is a row of the outbox, unpacked.
type parcel struct {
	row store.OutboxItem
	contents
}

func unpack(row store.OutboxItem) (parcel, error) {
	p := parcel{row: row}
	if err := json.Unmarshal(row.Data, &p.contents); err != nil {
		return p, &adapters.PermanentError{Cause: fmt.Sprintf("this release cannot read the parcel (%v)", err), Fix: "run the release that wrote it"}
	}
	return p, nil
}

func (p *parcel) message() record.Message {
	m := p.Message
	return record.Message{
		Key: p.row.Key, Number: m.Number, Role: m.Role, Kind: m.Kind, Status: m.Status,
		Full: record.Wording(m.Full), Bare: record.Wording(m.Bare), Footer: m.Footer, State: adapters.IssueState(p.State),
	}
}

// An issue's label and closing wait in a line of their own, so that their faults hold up no comment.
// That line has one parcel at most: the state that the latest comment called for.
const stateSuffix = "/state"

func isStateLine(line string) bool { return strings.HasSuffix(line, stateSuffix) }

// enqueueState follows the delivery of p.
func (p *parcel) enqueueState(tx *store.Tx, issue adapters.Issue) error {
	data, err := json.Marshal(contents{Repo: issue.Repo, Issue: issue.Number, State: p.State, Project: p.Project, Column: p.Column, Joins: p.Joins})
	if err != nil {
		return err
	}
	line := p.row.Queue + stateSuffix
	if err := tx.ClearQueue(store.GitHub, line); err != nil {
		return err
	}
	return tx.Enqueue(store.OutboxItem{
		Destination: store.GitHub, Queue: line, Key: p.row.Key + stateSuffix, Engagement: p.row.Engagement,
		CreatedAt: time.Now(), Data: data,
	})
}

// opens reports whether the parcel's message is the body of a new issue.
func (p *parcel) opens() bool {
	return p.Issue == 0 && (p.Message.Role == record.Request || p.Message.Role == record.Sent)
}

// watch has the inbox listen for an answer, if the message that has just been delivered calls for one.
func (p *parcel) watch(tx *store.Tx, issue adapters.Issue) error {
	if p.Sender == nil && p.Message.Status != envelope.StatusBlocked {
		return nil
	}
	return tx.AddWatch(store.Watch{Repo: issue.Repo, Number: issue.Number, Engagement: p.row.Engagement, Sender: p.Sender})
}
