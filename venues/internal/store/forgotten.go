package store

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"gorm.io/gorm/clause"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
)

// Forgotten is a person who is to be forgotten, or has been. It is kept for good, so that nothing
// that they wrote before is stored again. It is a stored format.
type Forgotten struct {
	// Platform is empty for all of them.
	Platform string          `json:"platform"`
	Person   adapters.UserID `json:"person"`
	// At is when they asked, by the platform's clock.
	At time.Time `json:"at"`
	// Pending is set until all has been erased.
	Pending bool `json:"pending,omitzero"`
	// Reply, if set, is the delivery.Post that will say what was erased.
	Reply json.RawMessage `json:"reply,omitempty"`
}

// Is reports whether an id on a platform is the person's.
func (f Forgotten) Is(platform string, id adapters.UserID) bool {
	return id == f.Person && (f.Platform == "" || f.Platform == platform)
}

type forgottenRow struct {
	Platform string
	UserID   adapters.UserID
	Data     jsonColumn[Forgotten]
}

func (forgottenRow) TableName() string { return "forgotten" }

type account struct {
	platform string
	person   adapters.UserID
}

// SaveForgotten adds a person, or replaces their row.
func (tx *Tx) SaveForgotten(f Forgotten) error {
	tx.forgotten = append(tx.forgotten, f)
	replace := clause.OnConflict{Columns: columns("platform", "user_id"), DoUpdates: clause.AssignmentColumns([]string{"data"})}
	return tx.db.Clauses(replace).Create(&forgottenRow{f.Platform, f.Person, jsonColumn[Forgotten]{f}}).Error
}

// FinishForgetting ends what f asked for. If they have asked again since, that stays pending.
func (tx *Tx) FinishForgetting(f Forgotten) error {
	row, err := one[forgottenRow](tx.db.Where("platform = ? AND user_id = ?", f.Platform, f.Person))
	if err != nil || !row.Data.value.At.Equal(f.At) {
		return err
	}
	f.Pending, f.Reply = false, nil
	return tx.SaveForgotten(f)
}

// Forgotten lists the people.
func (r *Reader) Forgotten(ctx context.Context) ([]Forgotten, error) {
	var rows []forgottenRow
	err := r.db.WithContext(ctx).Where("platform >= ''").Find(&rows).Error
	return mapped(rows, func(row forgottenRow) Forgotten { return row.Data.value }), err
}

// ForgetWork gets a value after a pending Forgotten has been stored.
func (s *Store) ForgetWork() <-chan struct{} { return s.writer.forgetWork }

func (w *writer) noteForgotten(people []Forgotten) {
	for _, f := range people {
		if w.forgotten.Store(account{f.Platform, f.Person}, f.At); f.Pending {
			select {
			case w.forgetWork <- struct{}{}:
			default:
			}
		}
	}
}

// IsForgotten reports whether a person has asked to be forgotten since a time. It reads only memory.
func (s *Store) IsForgotten(platform string, person adapters.UserID, since time.Time) bool {
	return slices.ContainsFunc([]string{platform, ""}, func(platform string) bool {
		at, _ := s.writer.forgotten.Load(account{platform, person})
		asked, _ := at.(time.Time)
		return since.Before(asked)
	})
}

// Erased returns what is kept of a forgotten message: that it is known, and whose it is.
func (c Content) Erased() Content {
	kept := Content{
		Deleted: true, OutsideHistory: c.OutsideHistory, InPublicThread: c.InPublicThread, Fetched: c.Fetched,
		Agent: c.Agent, Endpoint: c.Endpoint, RelayedBy: c.RelayedBy, To: c.To,
	}
	if c.From != nil {
		kept.From = &event.Person{ID: c.From.ID}
	} else if c.OtherBot != nil {
		kept.OtherBot = &event.Person{ID: c.OtherBot.ID}
	}
	return kept
}

// ChangeMessage replaces a message's content with what change makes of it, unless it is gone.
func (tx *Tx) ChangeMessage(seq int64, change func(Message) Content) error {
	row, err := one[messageRow](tx.db.Where("seq = ?", seq))
	if errors.Is(err, ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	m := row.message()
	m.Content = change(m)
	return tx.ReplaceMessage(m)
}

// EraseEngagement deletes an engagement at once, with its outbox items and the files that nothing else has.
func (tx *Tx) EraseEngagement(id event.EngagementID) error {
	var files []event.BlobID
	err := cmp.Or(
		tx.db.Table("blob_owners").Where("owner = ?", engagementOwner(id)).Pluck("blob_id", &files).Error,
		tx.db.Exec("DELETE FROM engagements WHERE id = ?", id).Error,
		tx.removeEngagementRows(id),
	)
	for _, file := range files {
		err = cmp.Or(err, tx.removeUnownedBlob(file))
	}
	return err
}

// RemoveItems deletes what an engagement has still to send to a destination, and reports whether there was any.
func (tx *Tx) RemoveItems(id event.EngagementID, d Destination) (bool, error) {
	return tx.remove("DELETE FROM outbox WHERE engagement_id = ? AND destination = ?", id, d)
}

// ChangeItem replaces an outbox item's Data with what change makes of it, unless it is gone.
func (tx *Tx) ChangeItem(seq int64, change func([]byte) []byte) error {
	row, err := one[outboxRow](tx.db.Where("seq = ?", seq))
	if errors.Is(err, ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	return tx.db.Exec("UPDATE outbox SET data = ? WHERE seq = ?", change(row.Data), seq).Error
}

// EraseParticipation deletes what threads remember of a person, and their ratings of answers in some venues.
func (tx *Tx) EraseParticipation(f Forgotten, venues []string) error {
	tx.onCommit(tx.caches.participants.clear)
	participants := tx.db.Where("user_id = ?", f.Person)
	if f.Platform != "" {
		participants = participants.Where("platform = ?", f.Platform)
	}
	return cmp.Or(
		participants.Delete(&participantRow{}).Error,
		tx.db.Exec("DELETE FROM feedback WHERE user_id = ? AND engagement_id IN (SELECT id FROM engagements WHERE venue IN ?)", f.Person, venues).Error,
	)
}

// Compact rewrites an SQLite database and empties its log, so that no file of it holds what was deleted.
// Writes wait meanwhile. On a server it does nothing, and returns false.
func (s *Store) Compact(ctx context.Context) (done bool, _ error) {
	if s.lease != nil {
		return false, nil
	}
	result := make(chan error, 1)
	select {
	case s.writer.compactions <- result:
		return true, <-result
	case <-s.writer.running.Done():
		return false, ErrClosed
	case <-ctx.Done():
		return false, ctx.Err()
	}
}

func (s *session) compact(ctx context.Context) error {
	if s.conn == nil {
		if err := s.connect(); err != nil {
			return err
		}
	}
	if _, err := s.conn.ExecContext(ctx, "VACUUM"); err != nil {
		s.disconnect()
		return err
	}
	var busy int
	if err := s.conn.QueryRowContext(ctx, "PRAGMA wal_checkpoint(TRUNCATE)").Scan(&busy, new(int), new(int)); err != nil || busy == 0 {
		return err
	}
	return errors.New("another program is reading the database, so its log could not be emptied")
}
