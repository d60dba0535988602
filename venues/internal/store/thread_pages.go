package store

import (
	"context"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
)

// Rooted is a message, and the number of messages in the thread below it.
type Rooted struct {
	Message
	Replies int64
}

// Scroll chooses a page of a thread.
type Scroll struct {
	Location adapters.Location
	// Before is the Seq where the page ends.
	Before int64
	Limit  int
	// RootsOf, if set, names a venue whose requests open threads. Those are stored in their threads,
	// and join the page.
	RootsOf string
}

const selectWithReplies = `SELECT m.*, (SELECT COUNT(*) FROM messages r
	WHERE r.platform = m.platform AND r.scene = m.scene AND r.thread = m.id AND r.id <> m.id) AS replies
	FROM messages m WHERE m.platform = ? AND m.scene = ? AND `

// Scrollback returns a page of a thread, newest first.
func (r *Reader) Scrollback(ctx context.Context, s Scroll) ([]Rooted, error) {
	const page = " AND m.seq < ? ORDER BY m.seq DESC LIMIT ?"
	if s.RootsOf != "" {
		return r.withReplies(ctx, s.Location, "m.venue = ? AND (m.thread = ? OR m.thread = m.id)"+page, s.RootsOf, s.Location.Thread, s.Before, s.Limit)
	}
	return r.withReplies(ctx, s.Location, "m.thread = ?"+page, s.Location.Thread, s.Before, s.Limit)
}

// Root returns the message that a thread starts from, or ErrNotFound.
func (r *Reader) Root(ctx context.Context, p adapters.Location) (Rooted, error) {
	found, err := r.withReplies(ctx, p, "m.id >= ? AND m.id <= ? ORDER BY m.id", p.Thread, p.Thread) // As in hasMessageID.
	switch {
	case err != nil:
		return Rooted{}, err
	case len(found) == 0:
		return Rooted{}, ErrNotFound
	default:
		return found[0], nil
	}
}

func (r *Reader) withReplies(ctx context.Context, p adapters.Location, condition string, args ...any) ([]Rooted, error) {
	type repliesRow struct {
		Row     messageRow `gorm:"embedded"`
		Replies int64
	}
	var rows []repliesRow
	err := r.db.WithContext(ctx).Raw(selectWithReplies+condition, append([]any{p.Platform, p.Scene}, args...)...).Scan(&rows).Error
	return mapped(rows, func(row repliesRow) Rooted { return Rooted{row.Row.message(), row.Replies} }), err
}

// LivelyThreads returns up to limit of the other threads in the scene of below that hold any of a venue's last 500
// messages, latest first.
func (r *Reader) LivelyThreads(ctx context.Context, venue string, below adapters.Location, limit int) (threads []adapters.ThreadID, err error) {
	err = r.db.WithContext(ctx).Raw(`SELECT thread
		FROM (SELECT scene, thread, seq FROM messages WHERE venue = ? ORDER BY seq DESC LIMIT 500) latest
		WHERE scene = ? AND thread <> ? GROUP BY thread ORDER BY MAX(seq) DESC LIMIT ?`,
		venue, below.Scene, below.Thread, limit).Scan(&threads).Error
	return threads, err
}

// Writers returns the author of each person's message in a scene, among a venue's last 300 messages.
func (r *Reader) Writers(ctx context.Context, venue string, scene adapters.SceneID) (people []event.Person, _ error) {
	var rows []messageRow
	err := r.db.WithContext(ctx).Where("venue = ?", venue).Order("seq DESC").Limit(300).Find(&rows).Error
	for _, row := range rows {
		if from := row.Data.value.From; from != nil && row.Scene == scene {
			people = append(people, *from)
		}
	}
	return people, err
}
