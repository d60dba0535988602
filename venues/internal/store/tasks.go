package store

import (
	"context"
	"time"

	"gorm.io/gorm"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
)

// TaskKey is a task's position in a list, which is ordered by At and then ID, the greatest first.
type TaskKey struct {
	At time.Time
	ID event.EngagementID
}

// TaskEntry is what lists of A2A tasks are filtered and ordered by.
type TaskEntry struct {
	TaskKey
	// Scene identifies one caller of one agent. Thread is the task's context.
	Scene  adapters.SceneID
	Thread adapters.ThreadID
	State  agents.TaskState
}

type endedTaskRow struct {
	EngagementID event.EngagementID
	Scene        adapters.SceneID
	Thread       adapters.ThreadID
	State        agents.TaskState
	EndedAt      millis
}

func (endedTaskRow) TableName() string { return "ended_tasks" }

// AddEndedTask indexes a task that will not change again. It does nothing if the task is indexed
// already, or if its engagement has been swept.
func (tx *Tx) AddEndedTask(t TaskEntry) error {
	var wanted int64
	if err := withID(tx.db, t.ID).Where(notIndexed).Count(&wanted).Error; err != nil || wanted == 0 {
		return err
	}
	return tx.db.Exec("INSERT INTO ended_tasks (engagement_id, scene, thread, state, ended_at) VALUES (?, ?, ?, ?, ?)",
		t.ID, t.Scene, t.Thread, t.State, millisOf(t.At)).Error
}

const notIndexed = "NOT EXISTS (SELECT 1 FROM ended_tasks WHERE ended_tasks.engagement_id = engagements.id)"

// UnindexedTasks returns a venue's engagements that AddEndedTask has not indexed, oldest first, from after a Seq.
func (r *Reader) UnindexedTasks(ctx context.Context, venue string, after int64, limit int) ([]Engagement, error) {
	var rows []engagementRow
	err := r.db.WithContext(ctx).Where("venue = ? AND seq > ? AND "+notIndexed, venue, after).Order("seq").Limit(limit).Find(&rows).Error
	return mapped(rows, engagementRow.engagement), err
}

// TaskFilter chooses among the tasks of one Scene. Any other field that is empty chooses all.
type TaskFilter struct {
	Scene  adapters.SceneID
	Thread adapters.ThreadID
	States []agents.TaskState
	// Since is a whole millisecond, and is included.
	Since time.Time
}

// EndedTasks returns the indexed tasks that follow after, or the first ones if that is zero.
// total counts all that the filter chooses.
func (r *Reader) EndedTasks(ctx context.Context, f TaskFilter, after TaskKey, limit int) (page []TaskKey, total int64, err error) {
	query := r.db.WithContext(ctx).Model(&endedTaskRow{}).Where("scene = ? AND ended_at >= ?", f.Scene, millisOf(f.Since))
	if f.Thread != "" {
		query = query.Where("thread = ?", f.Thread)
	}
	if len(f.States) > 0 {
		query = query.Where("state IN ?", f.States)
	}
	query = query.Session(&gorm.Session{})
	if err := query.Count(&total).Error; err != nil {
		return nil, 0, err
	}
	if at := millisOf(after.At); after.ID != "" {
		query = query.Where("ended_at <= ? AND (ended_at < ? OR engagement_id < ?)", at, at, after.ID)
	}
	var rows []endedTaskRow
	err = query.Order("ended_at DESC, engagement_id DESC").Limit(limit).Find(&rows).Error
	return mapped(rows, func(row endedTaskRow) TaskKey { return TaskKey{row.EndedAt.time(), row.EngagementID} }), total, err
}
