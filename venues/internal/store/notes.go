package store

import (
	"context"
	"slices"
	"time"

	"gorm.io/gorm"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
)

// Note is something that an agent was asked to remember. It is a stored format.
type Note struct {
	// ID is never used twice. The store sets it.
	ID    int64  `json:"-"`
	Venue string `json:"-"`
	// Location is where it may be read. It has a Thread only if that is private.
	Location adapters.Location `json:"location"`
	Text     string            `json:"text"`
	By       event.Person      `json:"by"`
	At       time.Time         `json:"at"`
	// Personal is set if it is about By, and only for their requests.
	Personal bool `json:"personal,omitzero"`
}

// IsFor reports whether a person's request at a location in the note's scene gets it.
func (n Note) IsFor(person adapters.UserID, at adapters.Location) bool {
	return (n.Location.Thread == "" || n.Location == at) && (!n.Personal || n.By.ID == person)
}

type noteRow struct {
	ID       int64 `gorm:"primaryKey"`
	Venue    string
	Platform string
	Scene    adapters.SceneID
	Data     jsonColumn[Note]
}

func (noteRow) TableName() string { return "notes" }

func readNotes(query *gorm.DB) ([]Note, error) {
	var rows []noteRow
	err := query.Order("id").Find(&rows).Error
	return mapped(rows, func(row noteRow) Note {
		row.Data.value.ID, row.Data.value.Venue = row.ID, row.Venue
		return row.Data.value
	}), err
}

type notesKey struct {
	venue string
	scene adapters.Location
}

func notesIn(db *gorm.DB, venue string, at adapters.Location) *gorm.DB {
	return db.Where("venue = ? AND platform = ? AND scene = ?", venue, at.Platform, at.Scene)
}

func notesFor(db *gorm.DB, venue string, at adapters.Location, person adapters.UserID) ([]Note, error) {
	notes, err := readNotes(notesIn(db, venue, at))
	return slices.DeleteFunc(notes, func(n Note) bool { return !n.IsFor(person, at) }), err
}

// Notes returns those that a person's request at a location gets, oldest first.
func (s *Store) Notes(ctx context.Context, venue string, at adapters.Location, person adapters.UserID) ([]Note, error) {
	may, err := s.writer.mayHaveNotes.get(notesKey{venue, at.TopLevel()}, func() (bool, error) {
		var ids []int64
		err := notesIn(s.db.WithContext(ctx), venue, at).Model(&noteRow{}).Limit(1).Pluck("id", &ids).Error
		return len(ids) > 0, err
	})
	if err != nil || !may {
		return nil, err
	}
	return notesFor(s.db.WithContext(ctx), venue, at, person)
}

// Notes is Store.Notes within a write.
func (tx *Tx) Notes(venue string, at adapters.Location, person adapters.UserID) ([]Note, error) {
	return notesFor(tx.db, venue, at, person)
}

// NotesBetween returns the notes of all venues with an id from first to last.
func (r *Reader) NotesBetween(ctx context.Context, first, last int64) ([]Note, error) {
	return readNotes(r.db.WithContext(ctx).Where("id >= ? AND id <= ?", first, last))
}

// NotesByID returns those of the notes that are still stored.
func (r *Reader) NotesByID(ctx context.Context, ids []int64) ([]Note, error) {
	return readNotes(r.db.WithContext(ctx).Where("id IN ?", ids))
}

// AddNote stores a note, and returns its id.
func (tx *Tx) AddNote(n Note) (int64, error) {
	row := noteRow{Venue: n.Venue, Platform: n.Location.Platform, Scene: n.Location.Scene, Data: jsonColumn[Note]{n}}
	tx.onCommit(func() { tx.caches.mayHaveNotes.set(notesKey{n.Venue, n.Location.TopLevel()}, true) })
	err := tx.db.Create(&row).Error
	return row.ID, err
}

// UpdateNote replaces the text of a note that is still stored.
func (tx *Tx) UpdateNote(n Note) error {
	return tx.db.Exec("UPDATE notes SET data = ? WHERE id = ?", jsonColumn[Note]{n}, n.ID).Error
}

// RemoveNote deletes a note, if it is there.
func (tx *Tx) RemoveNote(id int64) error {
	return tx.db.Exec("DELETE FROM notes WHERE id = ?", id).Error
}
