package store

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"gorm.io/gorm"

	"github.com/greenroom/greenroom/venues/internal/engagement/event"
)

// Destination is the kind of service that an item goes to.
type Destination string

// The destinations.
const (
	Chat   Destination = "chat"
	GitHub Destination = "github"
)

// OutboxState is an item's delivery state.
type OutboxState string

// The states of an item. One that has been delivered is deleted.
const (
	// Waiting items have certainly not been delivered.
	Waiting OutboxState = "waiting"
	// Sending items may have been: look before sending again.
	Sending OutboxState = "sending"
	// GivenUp items wait for a person to fix the cause and retry them.
	GivenUp OutboxState = "given_up"
)

// OutboxItem is one thing to send. Items are sent in order within their queue.
type OutboxItem struct {
	// Seq is the order of sending within a queue. The store sets it.
	Seq         int64
	Destination Destination
	// Queue names its queue: a chat thread, or the engagement that an issue records.
	Queue string
	// Key is the same on every attempt, so that the item can be looked for.
	Key        string
	Engagement event.EngagementID
	State      OutboxState
	// Urgent items ask a person something.
	Urgent   bool
	Attempts int
	// AttemptedAt is the time of the first attempt, or zero.
	CreatedAt, AttemptedAt time.Time
	// LastError is why the last attempt failed.
	LastError string
	// Data is JSON that only the sender reads.
	Data []byte
}

type outboxRow struct {
	Seq          int64 `gorm:"primaryKey"`
	Destination  Destination
	Line         string
	SendKey      string
	EngagementID event.EngagementID
	State        OutboxState
	Urgent       bool
	Attempts     int
	CreatedAt    millis `gorm:"autoCreateTime:false"`
	AttemptedAt  millis
	LastError    jsonColumn[string] `gorm:"column:fault"`
	Data         []byte
}

func (outboxRow) TableName() string { return "outbox" }

func (p OutboxItem) row() outboxRow {
	return outboxRow{
		p.Seq, p.Destination, p.Queue, p.Key, p.Engagement, p.State, p.Urgent, p.Attempts,
		millisOf(p.CreatedAt), millisOf(p.AttemptedAt),
		jsonColumn[string]{p.LastError},
		notNil(p.Data),
	}
}

func (row outboxRow) item() OutboxItem {
	return OutboxItem{
		row.Seq, row.Destination, row.Line, row.SendKey, row.EngagementID, row.State, row.Urgent, row.Attempts,
		row.CreatedAt.time(), row.AttemptedAt.time(), row.LastError.value, row.Data,
	}
}

// Enqueue adds items to the end of their queues, as Waiting.
func (tx *Tx) Enqueue(items ...OutboxItem) error {
	for _, p := range items {
		err := tx.exec(`INSERT INTO outbox (destination, line, send_key, engagement_id, state, urgent, attempts, created_at, attempted_at, fault, data)
			VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`, p.Destination, p.Queue, p.Key, p.Engagement, Waiting, p.Urgent, p.Attempts,
			millisOf(p.CreatedAt), millisOf(p.AttemptedAt), jsonColumn[string]{p.LastError}, notNil(p.Data))
		if err != nil {
			return err
		}
	}
	return nil
}

// UpdateItem stores what an attempt changes: all but an item's position in its queue.
func (tx *Tx) UpdateItem(p OutboxItem) error {
	return tx.db.Select("send_key", "state", "urgent", "attempts", "attempted_at", "fault", "data").Updates(new(p.row())).Error
}

// RemoveItem deletes an item that has been delivered.
func (tx *Tx) RemoveItem(seq int64) error {
	return tx.db.Exec("DELETE FROM outbox WHERE seq = ?", seq).Error
}

// RemoveEarlierItems deletes the items before p in its queue that have its key.
func (tx *Tx) RemoveEarlierItems(p OutboxItem) error {
	return inQueue(tx.db, p.Destination, p.Queue).Where("seq < ? AND send_key = ?", p.Seq, p.Key).Delete(&outboxRow{}).Error
}

// RetryItems queues every given-up item again, and returns their number.
// They become Sending, because an attempt before the last may have delivered one.
func (tx *Tx) RetryItems() (int64, error) {
	result := tx.db.Exec("UPDATE outbox SET state = ? WHERE state = ?", Sending, GivenUp)
	return result.RowsAffected, result.Error
}

// Queue is a queue that has items to send.
type Queue struct {
	Name string
	// First is the Seq of its oldest item, and Since is when that was enqueued.
	First int64
	Since time.Time
	// Items counts them, and Urgent is set if any is.
	Items  int
	Urgent bool
}

// Queues returns a destination's queues that have items that are not given up, oldest first.
func (r *Reader) Queues(ctx context.Context, d Destination) ([]Queue, error) {
	type queueRow struct {
		Line          string
		Head          int64
		Since         millis
		Items, Urgent int
	}
	var rows []queueRow
	err := r.db.WithContext(ctx).Raw(`SELECT line, MIN(seq) AS head, MIN(created_at) AS since, COUNT(*) AS items,
		COUNT(CASE WHEN urgent THEN 1 END) AS urgent
		FROM outbox WHERE destination = ? AND state <> ? GROUP BY line ORDER BY head`, d, GivenUp).Scan(&rows).Error
	return mapped(rows, func(row queueRow) Queue {
		return Queue{row.Line, row.Head, row.Since.time(), row.Items, row.Urgent > 0}
	}), err
}

// NextItems returns the first items of a queue that are not given up, in order.
func (r *Reader) NextItems(ctx context.Context, d Destination, queue string, limit int) ([]OutboxItem, error) {
	var rows []outboxRow
	err := r.db.WithContext(ctx).Where("destination = ? AND line = ? AND state <> ?", d, queue, GivenUp).
		Order("seq").Limit(limit).Find(&rows).Error
	return mapped(rows, outboxRow.item), err
}

// OutboxItems returns every item, oldest first, without their Data.
func (r *Reader) OutboxItems(ctx context.Context) ([]OutboxItem, error) {
	var rows []outboxRow
	err := r.db.WithContext(ctx).Omit("data").Order("seq").Find(&rows).Error
	return mapped(rows, outboxRow.item), err
}

// FailedItems returns the items that have a LastError, oldest first, without their Data. An empty id chooses all.
func (r *Reader) FailedItems(ctx context.Context, id event.EngagementID) ([]OutboxItem, error) {
	query := r.db.WithContext(ctx).Omit("data").Where(hasText("fault")).Order("seq")
	if id != "" {
		query = query.Where("engagement_id = ?", id)
	}
	var rows []outboxRow
	err := query.Find(&rows).Error
	return mapped(rows, outboxRow.item), err
}

// Backlog counts what the outbox holds for one destination.
type Backlog struct {
	Waiting, GivenUp int64
	// Oldest is when the first that waits was enqueued, or zero.
	Oldest time.Time
}

// Backlog counts a destination's items.
func (r *Reader) Backlog(ctx context.Context, d Destination) (Backlog, error) {
	var row struct {
		Waiting, GivenUp int64
		Oldest           millis
	}
	err := r.db.WithContext(ctx).Raw(`SELECT COUNT(CASE WHEN state <> @up THEN 1 END) AS waiting, COUNT(CASE WHEN state = @up THEN 1 END) AS given_up,
		COALESCE(MIN(CASE WHEN state <> @up THEN created_at END), 0) AS oldest FROM outbox WHERE destination = @to`,
		sql.Named("up", GivenUp), sql.Named("to", d)).Scan(&row).Error
	return Backlog{row.Waiting, row.GivenUp, row.Oldest.time()}, err
}

// WholeQueue returns the first items of a queue, in order, given up or not.
func (r *Reader) WholeQueue(ctx context.Context, d Destination, queue string, limit int) ([]OutboxItem, error) {
	var rows []outboxRow
	err := inQueue(r.db.WithContext(ctx), d, queue).Order("seq").Limit(limit).Find(&rows).Error
	return mapped(rows, outboxRow.item), err
}

// DelayQueue gives up the items behind a given-up one, with its LastError, so that none is sent before it.
// It does nothing if that one has been retried meanwhile.
func (tx *Tx) DelayQueue(d Destination, queue string) error {
	first, err := one[outboxRow](inQueue(tx.db, d, queue).Omit("data").Where("state = ?", GivenUp).Order("seq"))
	if errors.Is(err, ErrNotFound) {
		return nil
	}
	if err != nil {
		return err
	}
	return inQueue(tx.db, d, queue).Where("seq > ?", first.Seq).
		Select("state", "fault").Updates(&outboxRow{State: GivenUp, LastError: first.LastError}).Error
}

// ClearQueue deletes a queue's items, given up or not.
func (tx *Tx) ClearQueue(d Destination, queue string) error {
	return inQueue(tx.db, d, queue).Delete(&outboxRow{}).Error
}

func inQueue(db *gorm.DB, d Destination, queue string) *gorm.DB {
	return db.Where("destination = ? AND line = ?", d, queue)
}
