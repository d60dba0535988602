package store

import (
	"context"
	"fmt"
	"strings"
	"time"

	"gorm.io/gorm/clause"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
)

// Watch is an issue that is being claimed, or that an answer may come on. It holds nothing that anyone
// wrote, so it may be kept after its engagement is deleted. It is a stored format.
type Watch struct {
	Repo   adapters.Repo `json:"repo"`
	Number int           `json:"number"`
	// Engagement is the latest that worked on the issue, or the one that wrote to it.
	Engagement event.EngagementID `json:"engagement,omitempty"`
	// Claim is set until a claim is won or lost.
	Claim *Claim `json:"claim,omitempty"`
	// Sender is set if the watch is for the answers to a message of ours.
	Sender *Sender `json:"sender,omitempty"`
	// Pull is set if it is a pull request that Engagement has pushed to.
	Pull *Pull `json:"pull,omitempty"`

	// Heard is the last comment that has been processed.
	Heard int64 `json:"heard,omitzero"`
	// Version and UpdatedAt are the issue's when it was last read, if it has been.
	Version   string    `json:"version,omitempty"`
	UpdatedAt time.Time `json:"updatedAt,omitzero"`
	// SavedAt is set by the store.
	SavedAt time.Time `json:"savedAt"`
}

// Claim is the intent to work on an issue.
type Claim struct {
	// Key is written at the end of the claim's comment.
	Key string `json:"key"`
	// Project is the project board that controls the issue, if any.
	Project int `json:"project,omitzero"`
	// Unblocks is set if a person's comment asks for more work on an issue that we left blocked.
	Unblocks bool `json:"unblocks,omitzero"`
}

// Sender is a message of ours, and the thread that its answers go to.
type Sender struct {
	Key string `json:"key"`
	// Replied is set if the message is a comment: earlier comments are not answers to it.
	Replied bool         `json:"replied,omitzero"`
	Venue   string       `json:"venue"`
	Origin  event.Origin `json:"origin"`
	// Refusal is set if the message was given up, and the thread is yet to be told why.
	Refusal string `json:"refusal,omitempty"`
}

// Pull is what it takes to go on with a pull request's work, even after retention has deleted the engagement.
type Pull struct {
	URL      string    `json:"url"`
	Branch   string    `json:"branch"`
	PushedAt time.Time `json:"pushedAt"`
	// Chain names the working copy. The fields up to Assignment are the engagement's.
	Chain         event.EngagementID `json:"chain"`
	Venue         string             `json:"venue"`
	Origin        event.Origin       `json:"origin"`
	Lead          agents.Name        `json:"lead"`
	Tools         [][]string         `json:"tools,omitempty"`
	Private       bool               `json:"private,omitzero"`
	DecisionsOnly bool               `json:"decisionsOnly,omitzero"`
	Assignment    *event.Assignment  `json:"assignment,omitempty"`

	// The oldest watch of a pull request holds what has been dealt with: the keys of its feedback,
	// the last commit whose CI failed, and its end.
	Heard        []string `json:"heard,omitempty"`
	FailedCommit string   `json:"failedCommit,omitempty"`
	Ended        bool     `json:"ended,omitzero"`
}

// Issue returns the issue, without its URL.
func (w Watch) Issue() adapters.Issue { return adapters.Issue{Repo: w.Repo, Number: w.Number} }

// ID identifies a watch: an issue has one for the work on it, and one for each message of ours.
// A pull request has one for each engagement that pushed to it.
func (w Watch) ID() string {
	if w.Sender != nil {
		return w.Sender.Key
	}
	if w.Pull != nil {
		return fmt.Sprintf("%s-pull-%d", w.Engagement, w.Number)
	}
	return strings.ToLower(fmt.Sprintf("%s#%d", w.Repo, w.Number))
}

type watchRow struct {
	ID   string
	Data jsonColumn[Watch]
}

func (watchRow) TableName() string { return "watches" }

// SaveWatch adds a watch, or replaces the one with its ID.
func (tx *Tx) SaveWatch(w Watch) error { return tx.putWatch(w, "data") }

// AddWatch adds a watch, unless there is one with its ID.
func (tx *Tx) AddWatch(w Watch) error { return tx.putWatch(w, "id") }

func (tx *Tx) putWatch(w Watch, replaced string) error {
	w.SavedAt = time.Now()
	replace := clause.OnConflict{Columns: columns("id"), DoUpdates: clause.AssignmentColumns([]string{replaced})}
	return tx.db.Clauses(replace).Create(&watchRow{w.ID(), jsonColumn[Watch]{w}}).Error
}

// RemoveWatch deletes a watch, if it is there.
func (tx *Tx) RemoveWatch(w Watch) error {
	return tx.db.Exec("DELETE FROM watches WHERE id = ?", w.ID()).Error
}

// Watches returns every watch, by ID.
func (r *Reader) Watches(ctx context.Context) ([]Watch, error) {
	var rows []watchRow
	err := r.db.WithContext(ctx).Order("id").Find(&rows).Error
	return mapped(rows, func(row watchRow) Watch { return row.Data.value }), err
}

// LinkIssue gives an engagement the link to an issue that is not, or no longer, its own. The
// number is not stored, so retention does not close the issue.
func (tx *Tx) LinkIssue(id event.EngagementID, issue adapters.Issue) error {
	return tx.SetIssue(id, adapters.Issue{URL: issue.URL})
}
