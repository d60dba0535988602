package store

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	"gorm.io/gorm/clause"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
)

// Cursor is how far a thread has been read.
type Cursor struct {
	Location adapters.Location
	// Bot is set for a direct chat: it is the one endpoint that can read it.
	Bot string
	// Last is the newest message read, and At is a time when there was none newer.
	Last adapters.MessageID
	At   time.Time
}

type threadRow struct {
	adapters.Location `gorm:"embedded"`
	Bot               string
	LastID            adapters.MessageID
	LastAt            millis
}

func (threadRow) TableName() string { return "threads" }

func (row threadRow) cursor() Cursor {
	return Cursor{row.Location, row.Bot, row.LastID, row.LastAt.time()}
}

// MoveCursor moves a thread's cursor, but never back.
func (tx *Tx) MoveCursor(c Cursor) error {
	row := threadRow{c.Location, c.Bot, c.Last, millisOf(c.At)}
	moved := atLocation(c.Location)(tx.db).Where("last_at <= ?", row.LastAt).Select("bot", "last_id", "last_at").Updates(&row)
	if moved.Error != nil || moved.RowsAffected > 0 {
		return moved.Error
	}
	return tx.StartCursor(c)
}

// StartCursor gives a thread its first cursor. An existing cursor does not move.
func (tx *Tx) StartCursor(c Cursor) error {
	row := threadRow{c.Location, c.Bot, c.Last, millisOf(c.At)}
	keep := clause.OnConflict{Columns: columns("platform", "scene", "thread"), DoUpdates: clause.AssignmentColumns([]string{"bot"})}
	return tx.db.Clauses(keep).Create(&row).Error
}

// Cursor returns a thread's cursor, or ErrNotFound.
func (r *Reader) Cursor(ctx context.Context, p adapters.Location) (Cursor, error) {
	row, err := one[threadRow](atLocation(p)(r.db.WithContext(ctx)))
	return row.cursor(), err
}

// Cursors returns the cursors of a platform's threads that had a message since a time, latest first.
func (r *Reader) Cursors(ctx context.Context, platform string, since time.Time) ([]Cursor, error) {
	var rows []threadRow
	err := r.db.WithContext(ctx).Where("platform = ? AND last_at >= ?", platform, millisOf(since)).
		Order("last_at DESC").Find(&rows).Error
	return mapped(rows, threadRow.cursor), err
}

// Participant is what a thread remembers of a person.
type Participant struct {
	// LastRule routed their last message that was no command, to LastReceivers.
	LastRule      string        `json:"lastRule,omitempty"`
	LastReceivers []agents.Name `json:"lastReceivers,omitempty"`
	// LastAddressed is the member that they last spoke to.
	LastAddressed  agents.Name        `json:"lastAddressed,omitempty"`
	LastEngagement event.EngagementID `json:"lastEngagement,omitempty"`
	// Fresh is set from a !new until their next request. HistoryAfter is that command's Seq.
	Fresh        bool  `json:"fresh,omitzero"`
	HistoryAfter int64 `json:"historyAfter,omitzero"`
	// Reminded is the last question that they were told how to answer, and Reminders how often.
	Reminders int              `json:"reminders,omitzero"`
	Reminded  event.QuestionID `json:"reminded,omitempty"`
	// ToldOfFiles is the Seq of the latest earlier message of whose unreadable files they were told.
	ToldOfFiles int64 `json:"toldOfFiles,omitzero"`
	// AskedToForget is when they last said !forget me here, which a second one confirms.
	AskedToForget time.Time `json:"askedToForget,omitzero"`
	// Detached lists the engagements that were open at their last !new. Only a reply to a question reaches those.
	Detached []event.EngagementID `json:"leftBehind,omitempty"`
}

type participantRow struct {
	adapters.Location `gorm:"embedded"`
	UserID            adapters.UserID
	At                millis
	Data              []byte
}

func (participantRow) TableName() string { return "participants" }

type participantKey struct {
	location adapters.Location
	user     adapters.UserID
}

var saveParticipant = upsertOf("participants", nil, []string{"at", "data"}, []string{"platform", "scene", "thread", "user_id"})

// SaveParticipant stores what a thread remembers of a person, as of a time.
func (tx *Tx) SaveParticipant(p adapters.Location, user adapters.UserID, at time.Time, memory Participant) error {
	data, err := json.Marshal(memory)
	if err != nil {
		return err
	}
	tx.onCommit(func() { tx.caches.participants.set(participantKey{p, user}, data) })
	return tx.upsert(saveParticipant, millisOf(at), data, p.Platform, p.Scene, p.Thread, user)
}

// Participant returns what a thread remembers of a person, which may be nothing.
func (s *Store) Participant(ctx context.Context, p adapters.Location, user adapters.UserID) (memory Participant, _ error) {
	data, err := s.writer.participants.get(participantKey{p, user}, func() ([]byte, error) {
		row, err := one[participantRow](atLocation(p)(s.db.WithContext(ctx)).Where("user_id = ?", user))
		if errors.Is(err, ErrNotFound) {
			err = nil
		}
		return row.Data, err
	})
	if err == nil && data != nil {
		err = json.Unmarshal(data, &memory)
	}
	return memory, err
}

func columns(names ...string) []clause.Column {
	return mapped(names, func(name string) clause.Column { return clause.Column{Name: name} })
}
