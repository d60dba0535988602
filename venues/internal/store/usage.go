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

var addUsage = upsertOf("daily_usage", []string{"tokens", "micro_usd"}, nil, []string{"day", "venue", "user_id"})

// AddUsage adds a charge. A correction may be negative.
func (tx *Tx) AddUsage(u Usage) error {
	if u.Charge == (event.Charge{}) {
		return nil
	}
	return tx.upsert(addUsage, u.Tokens, u.MicroUSD, u.Day, u.Venue, u.UserID)
}

// MonthUsage returns the usage since the UTC month of at began.
func (r *Reader) MonthUsage(ctx context.Context, at time.Time) (rows []Usage, err error) {
	err = r.db.WithContext(ctx).Where("day >= ?", firstOfMonth(at)).Find(&rows).Error
	return rows, err
}

// Overview holds totals over all venues.
type Overview struct {
	// A parked engagement counts as neither running nor frozen.
	Running, Frozen, Parked int64
	// Tokens were spent on one UTC day.
	Tokens int64
	// Waiting counts the outbox items that will be sent, and GivenUp those that failed permanently.
	Waiting, GivenUp int64
	// Oldest is when the first of either was enqueued.
	Oldest time.Time
}

// Overview returns the current totals, with the tokens of the UTC day of at.
func (r *Reader) Overview(ctx context.Context, at time.Time) (Overview, error) {
	var row struct {
		Running, Frozen, Parked, Tokens, Waiting, GivenUp int64
		Oldest                                            millis
	}
	err := r.db.WithContext(ctx).Raw(`SELECT
		(SELECT COUNT(*) FROM engagements WHERE state = 'running' AND NOT (`+isParked+`)) AS running,
		(SELECT COUNT(*) FROM engagements WHERE state = 'frozen' AND NOT (`+isParked+`)) AS frozen,
		(SELECT COUNT(*) FROM engagements WHERE `+isParked+`) AS parked,
		(SELECT COALESCE(SUM(tokens), 0) FROM daily_usage WHERE day = ?) AS tokens,
		COUNT(CASE WHEN state <> ? THEN 1 END) AS waiting, COUNT(CASE WHEN state = ? THEN 1 END) AS given_up,
		COALESCE(MIN(created_at), 0) AS oldest FROM outbox`, dayOf(at), GivenUp, GivenUp).Scan(&row).Error
	return Overview{row.Running, row.Frozen, row.Parked, row.Tokens, row.Waiting, row.GivenUp, row.Oldest.time()}, err
}
