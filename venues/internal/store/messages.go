package store

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"time"

	"gorm.io/gorm"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
)

// Message is a person's message, another bot's or one of our posts.
type Message struct {
	// Seq orders all messages, and is never used twice. The store sets it.
	Seq      int64
	Location adapters.Location
	// ID is unique in the scene.
	ID    adapters.MessageID
	Venue string
	At    time.Time
	Content
}

// Content is what a message says, and how the gateway routed it.
type Content struct {
	Text        string             `json:"text"`
	Attachments []event.Attachment `json:"attachments,omitempty"`
	// OutsideHistory messages, such as chat commands and their answers, stay out of prompts.
	OutsideHistory bool `json:"aside,omitzero"`

	// From is set on a person's message. Rule routed it, to Engagements.
	From        *event.Person        `json:"from,omitempty"`
	ReplyTo     adapters.MessageID   `json:"replyTo,omitempty"`
	Rule        string               `json:"rule,omitempty"`
	Engagements []event.EngagementID `json:"engagements,omitempty"`

	// Addressed is set once it has named a member, as written or as edited.
	Addressed bool `json:"addressed,omitzero"`
	// Forwarded lists the messages that Text quotes, where the platform named their authors.
	Forwarded []Forward `json:"forwarded,omitempty"`
	// InPublicThread is as in adapters.Message.
	InPublicThread bool `json:"inPublicThread,omitzero"`
	// OtherBot is set on another bot's message, in place of From.
	OtherBot *event.Person `json:"bot,omitempty"`

	// OnPlatform is set if the platform has it under its ID, unlike a pressed button or a request from elsewhere.
	OnPlatform bool `json:"onPlatform,omitzero"`
	// EditedAt is the time of the latest edit, by the platform's clock.
	EditedAt time.Time `json:"editedAt,omitzero"`
	// A Deleted message has no text or files. It is kept so that its id is known.
	Deleted bool `json:"deleted,omitzero"`
	// A Withheld message has none either, because its author may not use the venue.
	Withheld bool `json:"withheld,omitzero"`
	// Fetched is when a fetched message was written. At is then when it was stored, from which retention counts.
	Fetched time.Time `json:"fetched,omitzero"`
	// FetchBefore is where fetching goes on, in the one row of a location that notes its progress.
	FetchBefore adapters.MessageID `json:"fetchBefore,omitempty"`

	// The rest belongs to a post. Question is set on one that asks a question.
	Agent      agents.Name        `json:"agent,omitempty"`
	Endpoint   string             `json:"endpoint,omitempty"`
	Engagement event.EngagementID `json:"engagement,omitempty"`
	Question   event.QuestionID   `json:"question,omitempty"`
	// To is set on a notice that is only for that admin.
	To adapters.UserID `json:"to,omitempty"`
	// Buttons are on the last of a post's texts. Decision is a line of Markdown that says who used one.
	Buttons  []adapters.Button `json:"buttons,omitempty"`
	Decision string            `json:"decision,omitempty"`
	// Status is set on an engagement's status message.
	Status bool `json:"status,omitzero"`
	// Live is set on a preview, and on a status message while the work runs. The platform may show a later text.
	Live bool `json:"live,omitzero"`
	// RelayedBy is the endpoint that posted it, if that is not Endpoint.
	RelayedBy string `json:"relayedBy,omitempty"`
}

// Forward says who wrote a forwarded message.
type Forward struct {
	From adapters.UserID `json:"from"`
	Name string          `json:"name"`
	// Files are the names that its files may have among the Attachments.
	Files []string `json:"files,omitempty"`
}

// SentBy is the endpoint that made a post, and so can edit it.
func (c Content) SentBy() string { return cmp.Or(c.RelayedBy, c.Endpoint) }

// WrittenAt is when its author sent it.
func (m Message) WrittenAt() time.Time { return cmp.Or(m.Fetched, m.At) }

// StartsThread reports whether it is stored in the thread that has its id, as a request that is answered in a new thread is.
func (m Message) StartsThread() bool { return m.Location.Thread == adapters.ThreadID(m.ID) }

type messageRow struct {
	Seq               int64 `gorm:"primaryKey"`
	adapters.Location `gorm:"embedded"`
	ID                adapters.MessageID
	Venue             string
	At                millis
	Data              jsonColumn[Content]
}

func (messageRow) TableName() string { return "messages" }

func (row messageRow) message() Message {
	return Message{row.Seq, row.Location, row.ID, row.Venue, row.At.time(), row.Data.value}
}

// AddMessage stores a message. It fails if the scene has one with that id.
func (tx *Tx) AddMessage(m Message) error {
	data, err := json.Marshal(m.Content)
	if err != nil {
		return err
	}
	added := &addedMessage{Message{Location: m.Location, ID: m.ID, Venue: m.Venue, At: millisOf(m.At).time()}, data}
	tx.added = append(tx.added, added)
	err = tx.session.run("INSERT INTO messages (platform, scene, thread, id, venue, at, data) VALUES (?, ?, ?, ?, ?, ?, ?)",
		[]any{m.Location.Platform, m.Location.Scene, m.Location.Thread, m.ID, m.Venue, millisOf(m.At), data}, &outcome{seq: &added.Seq})
	if err != nil || len(m.Attachments) == 0 {
		return err
	}
	if err := tx.flush(); err != nil {
		return err
	}
	return tx.retainBlobs(messageOwner(added.Seq), data)
}

// AddMessageOnce stores a message, unless the scene has one with that id.
func (tx *Tx) AddMessageOnce(m Message) error {
	if _, err := tx.SeqOf(m.Location, m.ID); !errors.Is(err, ErrNotFound) {
		return err
	}
	return tx.AddMessage(m)
}

// SeqOf returns the Seq of a message in the scene of p.
func (tx *Tx) SeqOf(p adapters.Location, id adapters.MessageID) (int64, error) {
	row, err := one[messageRow](withMessageID(tx.db, p, id).Select("seq"))
	return row.Seq, err
}

// hasMessageID takes a platform, a scene and an id twice, and needs ORDER BY id. With id = ?, PostgreSQL
// may choose messages_by_thread, and read every message of a scene that its statistics lack.
const hasMessageID = "platform = ? AND scene = ? AND id >= ? AND id <= ?"

func withMessageID(db *gorm.DB, p adapters.Location, id adapters.MessageID) *gorm.DB {
	return db.Where(hasMessageID, p.Platform, p.Scene, id, id).Order("id")
}

// Message returns a message from any thread in the scene of p, or ErrNotFound.
func (r *Reader) Message(ctx context.Context, p adapters.Location, id adapters.MessageID) (Message, error) {
	row, err := one[messageRow](withMessageID(r.db.WithContext(ctx), p, id))
	return row.message(), err
}

// MessageBySeq returns a message, or ErrNotFound.
func (r *Reader) MessageBySeq(ctx context.Context, seq int64) (Message, error) {
	row, err := one[messageRow](r.db.WithContext(ctx).Where("seq = ?", seq))
	return row.message(), err
}

// Recent returns up to limit of a thread's messages with a Seq between after and before, newest first.
func (r *Reader) Recent(ctx context.Context, p adapters.Location, after, before int64, limit int) ([]Message, error) {
	var rows []messageRow
	err := atLocation(p)(r.db.WithContext(ctx)).Where("seq > ? AND seq < ?", after, before).
		Order("seq DESC").Limit(limit).Find(&rows).Error
	return mapped(rows, messageRow.message), err
}

// ThreadStarts is Recent for the messages that start the threads of p's scene. No index lists those, so
// it looks only among the venue's last 2,000 messages before the Seq before.
func (r *Reader) ThreadStarts(ctx context.Context, venue string, p adapters.Location, after, before int64, limit int) ([]Message, error) {
	var rows []messageRow
	const oldest = "COALESCE((SELECT seq FROM messages WHERE venue = ? AND seq < ? ORDER BY seq DESC LIMIT 1 OFFSET 2000), 0)"
	// With the platform in it, a planner might choose messages_by_thread, and read the whole scene.
	err := r.db.WithContext(ctx).Where("venue = ? AND scene = ? AND thread = id AND seq > ? AND seq < ?", venue, p.Scene, after, before).
		Where("seq > "+oldest, venue, before).Order("seq DESC").Limit(limit).Find(&rows).Error
	return mapped(rows, messageRow.message), err
}

// Transcript returns up to limit of a venue's messages that follow the Seq after, oldest first.
func (r *Reader) Transcript(ctx context.Context, venue string, after int64, limit int) ([]Message, error) {
	var rows []messageRow
	err := r.db.WithContext(ctx).Where("venue = ? AND seq > ?", venue, after).Order("seq").Limit(limit).Find(&rows).Error
	return mapped(rows, messageRow.message), err
}

// LastSeq returns the Seq of a venue's newest message, or 0.
func (r *Reader) LastSeq(ctx context.Context, venue string) (seq int64, err error) {
	err = r.db.WithContext(ctx).Raw("SELECT COALESCE(MAX(seq), 0) FROM messages WHERE venue = ?", venue).Scan(&seq).Error
	return seq, err
}
