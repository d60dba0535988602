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
	"github.com/greenroom/greenroom/venues/internal/outbox"
	"github.com/greenroom/greenroom/venues/internal/store"
)

// Items returns what the events with Seq > after require us to write. Enqueue them with the events.
func Items(s *engagement.State, after int, now time.Time) ([]store.OutboxItem, error) {
	var (
		items []store.OutboxItem
		errs  []error
	)
	add := func(queue string, m record.Message, c contents) {
		p, err := pack(s.ID, m, c, now)
		p.Queue = queue
		items, errs = append(items, p), append(errs, err)
	}
	// A GitHub message has a queue of its own, so that one repository's failure delays no other.
	for _, sent := range record.Postings(s, after) {
		replies := sent.To.Number != 0
		add(sent.Key, sent.Message, contents{
			Repo: sent.To.Repo, Issue: sent.To.Number, Joins: replies && sent.Kind == envelope.KindPlatformRequest,
			Sender: &store.Sender{Key: sent.Key, Replied: replies, Venue: s.Venue, Origin: s.Origin},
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
	return items, errors.Join(errs...)
}

// RetentionNotice returns what closes a record that was left open. It is delivered without the engagement's rows.
//
// The index does not tell a !stop, which closed the issue, from other Blocked endings. So delivery
// first looks for a comment that closed the record, and writes none if there is one.
func RetentionNotice(e store.Engagement, now time.Time) ([]store.OutboxItem, error) {
	if e.Issue.Number == 0 || !record.LeavesOpen(e.Outcome) {
		return nil, nil
	}
	c := contents{Repo: e.Issue.Repo, Issue: e.Issue.Number}
	if e.Outcome == event.Blocked {
		c.MayExistSince = e.OpenedAt
	}
	p, err := pack(e.ID, record.RetentionNotice(e.ID, e.Outcome), c, now)
	if err != nil {
		return nil, err
	}
	return []store.OutboxItem{p}, nil
}

// PullRequestEnded returns what ends the record of a watch's engagement, if it has one that is open.
// e is zero if retention has deleted the engagement.
func PullRequestEnded(w store.Watch, e store.Engagement, pull adapters.Issue, merged bool, now time.Time) ([]store.OutboxItem, error) {
	c, assigned := contents{Repo: e.Issue.Repo, Issue: e.Issue.Number}, w.Pull.Assignment
	switch {
	case assigned != nil:
		c = contents{Repo: assigned.Repo, Issue: assigned.Number, Project: assigned.Project}
	case c.Issue == 0 || !record.LeavesOpen(e.Outcome):
		return nil, nil
	case e.Outcome == event.Blocked: // A !stop may have closed it.
		c.MayExistSince = e.OpenedAt
	}
	p, err := pack(w.Engagement, record.PullRequestEnded(w.Engagement, pull, merged, assigned != nil), c, now)
	return []store.OutboxItem{p}, err
}

// contents is an item's Data. It and the structs in it are a stored format: a field may be added
// only if its absence means what the item meant before.
type contents struct {
	Repo adapters.Repo `json:"repo"`
	// Issue is zero if the engagement's row has the issue, or will by the item's turn.
	Issue int `json:"issue,omitzero"`
	// Message is zero in an item that only sets the State.
	Message message `json:"message,omitzero"`
	State   state   `json:"state,omitzero"`
	// Edits is set if the Message replaces the issue's title and text.
	Edits  bool     `json:"edits,omitzero"`
	Erases *erasure `json:"erases,omitempty"`
	// MayExistSince is set if an earlier item may have had the same key.
	MayExistSince time.Time `json:"mayExistSince,omitzero"`

	// Project is the project board that the issue is on, and Column is where the State takes its card.
	Project int             `json:"project,omitzero"`
	Column  adapters.Column `json:"column,omitempty"`
	// Sender is set on a GitHub message, and Joins on one that supports another repository's request.
	Sender *store.Sender `json:"sender,omitempty"`
	Joins  bool          `json:"joins,omitzero"`
	// Overview is set in an item that only brings the issue's body up to date.
	Overview bool `json:"overview,omitzero"`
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

// item is an attempt at an outbox item, with its Data decoded.
type item struct {
	*outbox.Attempt
	contents
}

func (p *item) decode() error {
	if err := json.Unmarshal(p.Item.Data, &p.contents); err != nil {
		return &adapters.PermanentError{Cause: fmt.Sprintf("this release cannot read the outbox item (%v)", err), Fix: "run the release that wrote it"}
	}
	return nil
}

func (p *item) message() record.Message {
	m := p.Message
	return record.Message{
		Key: p.Item.Key, Number: m.Number, Role: m.Role, Kind: m.Kind, Status: m.Status,
		Full: record.Wording(m.Full), Bare: record.Wording(m.Bare), Footer: m.Footer, State: adapters.IssueState(p.State),
	}
}

// An issue's label and closing wait in a queue of their own, so that their failures delay no comment.
// That queue has one item at most: the state that the latest comment called for.
const stateSuffix = "/state"

func isStateQueue(queue string) bool { return strings.HasSuffix(queue, stateSuffix) }

// enqueueState follows the delivery of p.
func (p *item) enqueueState(tx *store.Tx, issue adapters.Issue) error {
	data, err := json.Marshal(contents{Repo: issue.Repo, Issue: issue.Number, State: p.State, Project: p.Project, Column: p.Column, Joins: p.Joins})
	if err != nil {
		return err
	}
	queue := p.Item.Queue + stateSuffix
	if err := tx.ClearQueue(store.GitHub, queue); err != nil {
		return err
	}
	return tx.Enqueue(store.OutboxItem{
		Destination: store.GitHub, Queue: queue, Key: p.Item.Key + stateSuffix, Engagement: p.Item.Engagement,
		CreatedAt: time.Now(), Data: data,
	})
}

// opens reports whether the item's message is the body of a new issue.
func (p *item) opens() bool {
	return p.Issue == 0 && !p.Edits && (p.Message.Role == record.Request || p.Message.Role == record.Sent)
}

// watch makes the inbox watch for an answer, if the message that has just been delivered calls for one.
func (p *item) watch(tx *store.Tx, issue adapters.Issue) error {
	if p.Sender == nil && p.Message.Status != envelope.StatusBlocked {
		return nil
	}
	return tx.AddWatch(store.Watch{Repo: issue.Repo, Number: issue.Number, Engagement: p.Item.Engagement, Sender: p.Sender})
}
