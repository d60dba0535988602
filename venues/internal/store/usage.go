package store

import (
	"context"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
)

// Usage is what one person was charged in one venue on one UTC day.
type Usage struct {
	Day, Venue   string
	UserID       adapters.UserID
	event.Charge `gorm:"embedded"`
}

// TableName implements gorm's Tabler.
func (Usage) TableName() string { return "daily_usage" }

func dayOf(t time.Time) string { return t.UTC().Format(time.DateOnly) }

func firstOfMonth(t time.Time) string { return t.UTC().Format("2006-01") + "-01" }

// AddUsage adds a charge. A correction may be negative.
func (tx *Tx) AddUsage(u Usage) error {
	if u.Charge == (event.Charge{}) {
		return nil
	}
	added := tx.db.Exec("UPDATE daily_usage SET tokens = tokens + ?, micro_usd = micro_usd + ? WHERE day = ? AND venue = ? AND user_id = ?",
		u.Tokens, u.MicroUSD, u.Day, u.Venue, u.UserID)
	if added.Error != nil || added.RowsAffected > 0 {
		return added.Error
	}
	return tx.db.Create(&u).Error
}

// MonthUsage returns the usage since the UTC month of at began.
func (r *Reader) MonthUsage(ctx context.Context, at time.Time) (rows []Usage, err error) {
	err = r.db.WithContext(ctx).Where("day >= ?", firstOfMonth(at)).Find(&rows).Error
	return rows, err
}

// Overview holds totals over all venues.
type Overview struct {
	Running, Frozen int64
	// Tokens were spent on one UTC day.
	Tokens int64
	// Waiting counts the outbox items that will be sent, and GivenUp those that failed permanently.
	Waiting, GivenUp int64
	// Oldest is when the first of either was enqueued, and LastError is the error of the first that failed.
	Oldest    time.Time
	LastError string
}

// Overview returns the current totals, with the tokens of the UTC day of at.
func (r *Reader) Overview(ctx context.Context, at time.Time) (Overview, error) {
	var row struct {
		Running, Frozen, Tokens, Waiting, GivenUp int64
		Oldest                                    millis
	}
	db := r.db.WithContext(ctx)
	err := db.Raw(`SELECT
		(SELECT COUNT(*) FROM engagements WHERE state = 'running') AS running,
		(SELECT COUNT(*) FROM engagements WHERE state = 'frozen') AS frozen,
		(SELECT COALESCE(SUM(tokens), 0) FROM daily_usage WHERE day = ?) AS tokens,
		COUNT(CASE WHEN state <> ? THEN 1 END) AS waiting, COUNT(CASE WHEN state = ? THEN 1 END) AS given_up,
		COALESCE(MIN(created_at), 0) AS oldest FROM outbox`, dayOf(at), GivenUp, GivenUp).Scan(&row).Error
	o := Overview{row.Running, row.Frozen, row.Tokens, row.Waiting, row.GivenUp, row.Oldest.time(), ""}
	if err != nil || o.Waiting+o.GivenUp == 0 {
		return o, err
	}
	var failed []outboxRow
	if err = db.Select("fault").Where("attempts > 0").Order("seq").Limit(1).Find(&failed).Error; len(failed) > 0 {
		o.LastError = failed[0].LastError.value
	}
	return o, err
}
