package store

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"gorm.io/gorm"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
)

// ErrScheduleChanged means that a schedule was changed or removed after it was read.
var ErrScheduleChanged = errors.New("the schedule has changed")

// Schedule is a request that is made at set times. It is a stored format.
type Schedule struct {
	Venue string `json:"venue"`
	// ID is unique in the venue.
	ID     string      `json:"id"`
	Agent  agents.Name `json:"agent"`
	Prompt string      `json:"prompt"`
	// Cron is empty if it runs once. TimeZone is the zone in which Next was worked out.
	Cron     string `json:"cron,omitempty"`
	TimeZone string `json:"timeZone"`
	// Creator is nil for a schedule of the venues file.
	Creator *Creator `json:"creator,omitempty"`

	// Next is the first time that has not been run.
	Next time.Time `json:"next"`
	// Running is the last run, until its outcome has been counted.
	Running event.EngagementID `json:"running,omitempty"`
	// Failures counts the failed runs since the last that worked.
	Failures int  `json:"failures,omitzero"`
	Paused   bool `json:"paused,omitzero"`

	revision int64
}

// Creator is who asked for a schedule, and where its runs are posted.
type Creator struct {
	Person   event.Person      `json:"person"`
	Location adapters.Location `json:"location"`
	// Channel, Bot and Private are as in event.Opened. DecisionsOnly is as in its Recording.
	Channel       string `json:"channel,omitempty"`
	Bot           string `json:"bot,omitempty"`
	Private       bool   `json:"private,omitzero"`
	DecisionsOnly bool   `json:"decisionsOnly,omitzero"`
}

type scheduleRow struct {
	Revision int64
	Data     jsonColumn[Schedule]
}

func (scheduleRow) TableName() string { return "schedules" }

func (row scheduleRow) schedule() Schedule {
	row.Data.value.revision = row.Revision
	return row.Data.value
}

// dueAt makes a schedule due for as long as it is running, so that the run's end is noticed after a crash too.
func (s Schedule) dueAt() millis {
	switch {
	case s.Paused:
		return 0
	case s.Running != "":
		return 1
	default:
		return millisOf(s.Next)
	}
}

// AddSchedule stores a schedule. It fails if the venue has one with that id.
func (tx *Tx) AddSchedule(s Schedule) error {
	var creator adapters.UserID
	if s.Creator != nil {
		creator = s.Creator.Person.ID
	}
	return tx.db.Exec("INSERT INTO schedules (venue, id, user_id, due_at, revision, data) VALUES (?, ?, ?, ?, 0, ?)",
		s.Venue, s.ID, creator, s.dueAt(), jsonColumn[Schedule]{s}).Error
}

// UpdateSchedule stores the changes to a schedule that was read, or returns ErrScheduleChanged.
func (tx *Tx) UpdateSchedule(s Schedule) error {
	return changedSchedule(tx.db.Exec("UPDATE schedules SET due_at = ?, revision = revision + 1, data = ? WHERE venue = ? AND id = ? AND revision = ?",
		s.dueAt(), jsonColumn[Schedule]{s}, s.Venue, s.ID, s.revision))
}

// RemoveSchedule deletes a schedule, or returns ErrScheduleChanged if it is gone.
func (tx *Tx) RemoveSchedule(s Schedule) error {
	return changedSchedule(tx.db.Exec("DELETE FROM schedules WHERE venue = ? AND id = ?", s.Venue, s.ID))
}

func changedSchedule(result *gorm.DB) error {
	if result.Error == nil && result.RowsAffected == 0 {
		return ErrScheduleChanged
	}
	return result.Error
}

// EraseSchedules deletes the schedules that a person made in some venues or, if none is named, in all.
// It returns how many there were. None of them starts a run after the commit.
func (tx *Tx) EraseSchedules(person adapters.UserID, venues ...string) (int64, error) {
	query := tx.db.Where("user_id = ? AND user_id <> ''", person)
	if len(venues) > 0 {
		query = query.Where("venue IN ?", venues)
	}
	result := query.Delete(&scheduleRow{})
	return result.RowsAffected, result.Error
}

// CountSchedules returns how many schedules a person has in a venue.
func (tx *Tx) CountSchedules(venue string, person adapters.UserID) (n int64, err error) {
	err = tx.db.Model(&scheduleRow{}).Where("user_id = ? AND venue = ?", person, venue).Count(&n).Error
	return n, err
}

// Schedule returns one of a venue's schedules, or ErrNotFound.
func (r *Reader) Schedule(ctx context.Context, venue, id string) (Schedule, error) {
	row, err := one[scheduleRow](r.db.WithContext(ctx).Where("venue = ? AND id = ?", venue, id))
	return row.schedule(), err
}

// Schedules returns a venue's schedules, the soonest first.
func (r *Reader) Schedules(ctx context.Context, venue string) ([]Schedule, error) {
	return r.schedules(ctx, "venue = ?", venue)
}

// FileSchedules returns the schedules that came from the venues file.
func (r *Reader) FileSchedules(ctx context.Context) ([]Schedule, error) {
	return r.schedules(ctx, "user_id = ''")
}

// DueSchedules returns the schedules that are running or whose time has come, and the next time of
// any other, which is zero if there is none. It leaves out those that are paused.
func (r *Reader) DueSchedules(ctx context.Context, now time.Time) (due []Schedule, next time.Time, err error) {
	var at millis
	if err := r.db.WithContext(ctx).Raw("SELECT COALESCE(MIN(due_at), 0) FROM schedules WHERE due_at > ?", millisOf(now)).Scan(&at).Error; err != nil {
		return nil, next, err
	}
	due, err = r.schedules(ctx, "due_at > 0 AND due_at <= ?", millisOf(now))
	return due, at.time(), err
}

func (r *Reader) schedules(ctx context.Context, where string, args ...any) ([]Schedule, error) {
	var rows []scheduleRow
	err := r.db.WithContext(ctx).Where(where, args...).Find(&rows).Error
	found := mapped(rows, scheduleRow.schedule)
	slices.SortFunc(found, func(a, b Schedule) int { return cmp.Or(a.Next.Compare(b.Next), cmp.Compare(a.ID, b.ID)) })
	return found, err
}
