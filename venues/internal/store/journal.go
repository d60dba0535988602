package store

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"gorm.io/gorm"

	"github.com/greenroom/greenroom/venues/internal/engagement/event"
)

type eventRow struct {
	EngagementID event.EngagementID
	Seq, Part    int
	Type         string
	Version      int
	At           millis
	Data         []byte
}

func (eventRow) TableName() string { return "engagement_events" }

// partsPerInsert keeps a statement under every database's limit on parameters and size.
const partsPerInsert = 16

// answerRepeats is how many events later an answer may be repeated, and still be stored only once.
const answerRepeats = 16

// Append adds records to a journal. It fails if one of their sequence numbers is taken.
func (tx *Tx) Append(id event.EngagementID, records []event.Record) error {
	const (
		insert  = "INSERT INTO engagement_events (engagement_id, seq, part, type, version, at, data) VALUES "
		row     = "(?, ?, ?, ?, ?, ?, ?)"
		columns = 7
	)
	values := make([]any, 0, columns*len(records))
	for i, r := range records {
		data, err := event.EncodeRow(r.Event, records[max(i-answerRepeats, 0):i])
		if err != nil {
			return err
		}
		if err := tx.retainBlobs(engagementOwner(id), data); err != nil {
			return err
		}
		for part, data := range partsOf(data) {
			values = append(values, string(id), r.Seq, part, event.Type(r.Event), event.VersionOf(r.Event), int64(millisOf(r.At)), data)
		}
	}
	for batch := range slices.Chunk(values, columns*partsPerInsert) {
		if err := tx.exec(insert+row+strings.Repeat(", "+row, len(batch)/columns-1), batch...); err != nil {
			return err
		}
	}
	return nil
}

// UnreadableError means that a journal holds an event that this release cannot read.
type UnreadableError struct {
	Seq int
	Err error
}

func (e *UnreadableError) Error() string {
	return fmt.Sprintf("event %d is unreadable: %v", e.Seq, e.Err)
}

// Journal returns an engagement's events in order, or ErrNotFound.
// With an *UnreadableError, it returns the events before the unreadable one.
func (r *Reader) Journal(ctx context.Context, id event.EngagementID) ([]event.Record, error) {
	return readJournal(r.db.WithContext(ctx).Where("engagement_id = ?", id))
}

// Opened returns an engagement's first event. Its errors are those of Journal.
func (r *Reader) Opened(ctx context.Context, id event.EngagementID) (event.Opened, error) {
	first, err := readJournal(r.db.WithContext(ctx).Where("engagement_id = ? AND seq = 1", id))
	if err != nil {
		return event.Opened{}, err
	}
	opened, _ := first[0].Event.(event.Opened)
	return opened, nil
}

func readJournal(query *gorm.DB) ([]event.Record, error) {
	var rows []eventRow
	if err := query.Order("seq, part").Find(&rows).Error; err != nil && !isInvalidText(err) {
		return nil, err
	}
	if len(rows) == 0 {
		return nil, ErrNotFound
	}
	journal := make([]event.Record, 0, len(rows))
	for len(rows) > 0 {
		row := rows[0]
		for rows = rows[1:]; len(rows) > 0 && rows[0].Seq == row.Seq; rows = rows[1:] {
			row.Data = append(row.Data, rows[0].Data...)
		}
		e, err := event.DecodeRow(row.Type, row.Version, row.Data, journal)
		if err != nil {
			return journal, &UnreadableError{Seq: row.Seq, Err: err}
		}
		journal = append(journal, event.Record{Seq: row.Seq, At: row.At.time(), Event: e})
	}
	return journal, nil
}
