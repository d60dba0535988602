package store

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
)

// Rating is a person's 👍 or 👎.
type Rating string

// The ratings.
const (
	Up   Rating = "up"
	Down Rating = "down"
)

// Feedback counts the people who gave each rating.
type Feedback struct {
	Up   int64 `json:"up"`
	Down int64 `json:"down"`
}

// Rate replaces a person's rating of an engagement. It does nothing if the engagement is gone.
func (tx *Tx) Rate(id event.EngagementID, by adapters.UserID, rating Rating) error {
	if _, err := tx.remove("DELETE FROM feedback WHERE engagement_id = ? AND user_id = ?", id, by); err != nil {
		return err
	}
	return tx.db.Exec("INSERT INTO feedback (engagement_id, user_id, rating) SELECT id, ?, ? FROM engagements WHERE id = ?", by, rating, id).Error
}

// Unrate removes a person's rating, if it is that one.
func (tx *Tx) Unrate(id event.EngagementID, by adapters.UserID, rating Rating) error {
	_, err := tx.remove("DELETE FROM feedback WHERE engagement_id = ? AND user_id = ? AND rating = ?", id, by, rating)
	return err
}

// Ratings holds each person's rating of one engagement.
type Ratings map[adapters.UserID]Rating

// Count adds them up.
func (all Ratings) Count() (f Feedback) {
	for _, rating := range all {
		if rating == Up {
			f.Up++
		} else {
			f.Down++
		}
	}
	return f
}

// Ratings returns those of some engagements.
func (r *Reader) Ratings(ctx context.Context, ids ...event.EngagementID) (map[event.EngagementID]Ratings, error) {
	if r.outdated != nil || len(ids) == 0 {
		return nil, nil
	}
	var rows []struct {
		EngagementID event.EngagementID
		UserID       adapters.UserID
		Rating       Rating
	}
	err := r.db.WithContext(ctx).Table("feedback").Where("engagement_id IN ?", ids).Find(&rows).Error
	all := map[event.EngagementID]Ratings{}
	for _, row := range rows {
		if all[row.EngagementID] == nil {
			all[row.EngagementID] = Ratings{}
		}
		all[row.EngagementID][row.UserID] = row.Rating
	}
	return all, err
}

// PromptUse says which prompt an agent had in a closed engagement, and how the whole engagement went.
type PromptUse struct {
	Agent     agents.Name
	Hash      string
	Succeeded bool
	Tokens    int64
	Money     event.Money
}

// AddPromptUse stores one. An engagement has at most one for each agent.
func (tx *Tx) AddPromptUse(id event.EngagementID, u PromptUse) error {
	number := map[bool]int{true: 1}
	return tx.exec("INSERT INTO engagement_prompts (engagement_id, agent, prompt_hash, succeeded, tokens, micro_usd, unpriced) VALUES (?, ?, ?, ?, ?, ?, ?)",
		id, u.Agent, u.Hash, number[u.Succeeded], u.Tokens, u.Money.MicroUSD, number[u.Money.Unpriced])
}

// PromptVersion sums up the closed engagements in which an agent had one prompt.
type PromptVersion struct {
	Agent                                              agents.Name
	Hash                                               string
	Engagements, Succeeded, Tokens, MicroUSD, Unpriced int64
	// Up and Down count the engagements that got such a rating.
	Up, Down int64
	LastAt   millis
}

// Last is when the latest of them opened.
func (v PromptVersion) Last() time.Time { return v.LastAt.time() }

// PromptVersions returns each agent's versions, the latest used first. An empty venue chooses all.
func (r *Reader) PromptVersions(ctx context.Context, venue string) (rows []PromptVersion, err error) {
	const rated = "COUNT(CASE WHEN EXISTS (SELECT 1 FROM feedback WHERE feedback.engagement_id = engagements.id AND rating = ?) THEN 1 END)"
	query := r.db.WithContext(ctx).Table("engagement_prompts").Joins("CROSS JOIN engagements").Where("engagements.id = engagement_prompts.engagement_id").
		Select(`agent, prompt_hash AS hash, COUNT(*) AS engagements, SUM(succeeded) AS succeeded, SUM(tokens) AS tokens, SUM(micro_usd) AS micro_usd,
			SUM(unpriced) AS unpriced, `+rated+` AS up, `+rated+` AS down, MAX(opened_at) AS last_at`, Up, Down).
		Group("prompt_hash, agent")
	if venue != "" {
		query = query.Where("venue = ?", venue)
	}
	err = query.Scan(&rows).Error
	slices.SortFunc(rows, func(a, b PromptVersion) int {
		return cmp.Or(cmp.Compare(a.Agent, b.Agent), cmp.Compare(b.LastAt, a.LastAt))
	})
	return rows, err
}
