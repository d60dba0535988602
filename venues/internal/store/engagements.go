package store

import (
	"cmp"
	"context"
	"time"

	"gorm.io/gorm"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/engagement/ledger"
)

// Engagement is an engagement's row in the index.
type Engagement struct {
	// Seq orders engagements by their opening. The store sets it.
	Seq   int64
	ID    event.EngagementID
	Venue string
	// State is running, frozen or closed.
	State string
	// ClosedAt is zero while it is open.
	OpenedAt, ClosedAt time.Time
	Summary
	// Issue is zero until one records the engagement.
	Issue adapters.Issue
	// Parked says why the gateway stopped running the engagement, if it did.
	Parked string
}

// Summary is the summary that a list shows of an engagement.
type Summary struct {
	Principal event.Person `json:"principal"`
	Lead      agents.Name  `json:"lead"`
	// Title is the start of the request.
	Title   string        `json:"title"`
	Outcome event.Outcome `json:"outcome,omitempty"`
	Spent   ledger.Amount `json:"spent"`
	// Priced is nil in a row of release 1.
	Priced *event.Money `json:"money,omitempty"`
}

// Money is what the engagement's calls have cost.
func (s Summary) Money() event.Money { return *cmp.Or(s.Priced, &event.Money{Unpriced: true}) }

type issueData struct {
	Repo   adapters.Repo `json:"repo,omitempty"`
	Number int           `json:"number,omitzero"`
	URL    string        `json:"url,omitempty"`
}

type engagementRow struct {
	Seq                int64 `gorm:"primaryKey"`
	ID                 event.EngagementID
	Venue, State       string
	OpenedAt, ClosedAt millis
	Data               jsonColumn[Summary]
	Issue              jsonColumn[issueData]
	Parked             jsonColumn[string]
}

func (engagementRow) TableName() string { return "engagements" }

func (row engagementRow) engagement() Engagement {
	return Engagement{
		Seq: row.Seq, ID: row.ID, Venue: row.Venue, State: row.State,
		OpenedAt: row.OpenedAt.time(), ClosedAt: row.ClosedAt.time(),
		Summary: row.Data.value, Issue: adapters.Issue(row.Issue.value), Parked: row.Parked.value,
	}
}

// AddEngagement adds an engagement to the index, with the board that it starts with.
func (tx *Tx) AddEngagement(e Engagement, board []event.BoardEntry) error {
	err := tx.exec("INSERT INTO engagements (id, venue, state, opened_at, closed_at, data, issue, parked) VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
		e.ID, e.Venue, e.State, millisOf(e.OpenedAt), millisOf(e.ClosedAt), jsonColumn[Summary]{e.Summary}, jsonColumn[issueData]{}, jsonColumn[string]{})
	if err != nil {
		return err
	}
	return tx.addBoard(e.ID, board)
}

// UpdateEngagement stores an engagement's State, ClosedAt and Summary.
func (tx *Tx) UpdateEngagement(e Engagement) error {
	return tx.exec("UPDATE engagements SET data = ?, state = ?, closed_at = ? WHERE id = ?", jsonColumn[Summary]{e.Summary}, e.State, millisOf(e.ClosedAt), e.ID)
}

// UpdateSummary costs less than UpdateEngagement, since SQLite rewrites the index of any column that is set.
func (tx *Tx) UpdateSummary(id event.EngagementID, s Summary) error {
	return tx.exec("UPDATE engagements SET data = ? WHERE id = ?", jsonColumn[Summary]{s}, id)
}

// SetIssue notes the issue that records an engagement.
func (tx *Tx) SetIssue(id event.EngagementID, issue adapters.Issue) error {
	return withID(tx.db, id).Update("issue", jsonColumn[issueData]{issueData(issue)}).Error
}

// SetParked notes why the gateway stopped running an engagement. An empty reason clears that.
func (tx *Tx) SetParked(id event.EngagementID, reason string) error {
	return withID(tx.db, id).Update("parked", jsonColumn[string]{reason}).Error
}

func withID(db *gorm.DB, id event.EngagementID) *gorm.DB {
	return db.Model(&engagementRow{}).Where("id = ?", id)
}

// Engagement returns one row of the index, or ErrNotFound.
func (r *Reader) Engagement(ctx context.Context, id event.EngagementID) (Engagement, error) {
	row, err := one[engagementRow](withID(r.db.WithContext(ctx), id))
	return row.engagement(), err
}

// Engagement is Reader.Engagement within a write.
func (tx *Tx) Engagement(id event.EngagementID) (Engagement, error) {
	row, err := one[engagementRow](withID(tx.db, id))
	return row.engagement(), err
}

// Filter chooses engagements. An empty field chooses all.
type Filter struct {
	Venue, State string
	// IDPrefix holds only lower-case letters and digits.
	IDPrefix string
	// Since is the earliest opening.
	Since time.Time
	// Rated chooses those that somebody gave the rating, and PromptHash those that closed with that prompt.
	Rated      Rating
	PromptHash string
	// Parked, if set, chooses those that are parked, or those that are not.
	Parked *bool
	// Before is the Seq where the previous page ended.
	Before int64
	Limit  int
}

var isParked = "state IN ('running', 'frozen') AND " + hasText("parked")

// choose applies all of a filter but its page.
func (f Filter) choose(query *gorm.DB) *gorm.DB {
	if f.Parked != nil && *f.Parked {
		query = query.Where(isParked)
	} else if f.Parked != nil {
		query = query.Where("NOT (" + isParked + ")")
	}
	if f.Venue != "" {
		query = query.Where("venue = ?", f.Venue)
	}
	if f.State != "" {
		query = query.Where("state = ?", f.State)
	}
	if f.IDPrefix != "" {
		query = query.Where("id >= ? AND id < ?", f.IDPrefix, f.IDPrefix+"~")
	}
	if !f.Since.IsZero() {
		query = query.Where("opened_at >= ?", millisOf(f.Since))
	}
	if f.Rated != "" {
		query = query.Where("seq IN (SELECT e.seq FROM feedback JOIN engagements e ON e.id = engagement_id WHERE rating = ?)", f.Rated)
	}
	if f.PromptHash != "" {
		query = query.Where("seq IN (SELECT e.seq FROM engagement_prompts JOIN engagements e ON e.id = engagement_id WHERE prompt_hash = ?)", f.PromptHash)
	}
	return query
}

// CountEngagements counts the engagements on all of a filter's pages.
func (r *Reader) CountEngagements(ctx context.Context, f Filter) (n int64, err error) {
	err = f.choose(r.db.WithContext(ctx).Model(&engagementRow{})).Count(&n).Error
	return n, err
}

// EngagementVenues returns the venues that have engagements, in order.
func (r *Reader) EngagementVenues(ctx context.Context) (venues []string, err error) {
	err = r.db.WithContext(ctx).Raw("SELECT DISTINCT venue FROM engagements ORDER BY venue").Scan(&venues).Error
	return venues, err
}

// Engagements lists engagements, newest first.
func (r *Reader) Engagements(ctx context.Context, f Filter) ([]Engagement, error) {
	query := f.choose(r.db.WithContext(ctx)).Order("seq DESC")
	if f.Before != 0 {
		query = query.Where("seq < ?", f.Before)
	}
	if f.Limit != 0 {
		query = query.Limit(f.Limit)
	}
	var rows []engagementRow
	err := query.Find(&rows).Error
	return mapped(rows, engagementRow.engagement), err
}
