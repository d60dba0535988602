package a2a

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/roster"
	"github.com/greenroom/greenroom/venues/internal/store"
)

const (
	// maxPageBytes ends a page early. Its first task may be larger.
	maxPageBytes = agents.MaxAttachmentBytes
	// tasksPerWrite is how many tasks one commit adds to the index.
	tasksPerWrite = 200
)

// listed is a task of a list. An ended one comes from the index, and has no state until it is shown.
type listed struct {
	key store.TaskKey
	found
}

// ListTasks returns one page of the caller's tasks.
func (h *Host) ListTasks(ctx context.Context, caller agents.Caller, q agents.TaskQuery) (agents.TaskPage, error) {
	after, err := parsePageToken(q.PageToken)
	if err != nil || !isContextID(q.Context) {
		return agents.TaskPage{}, err
	}
	filter := store.TaskFilter{
		Scene: sceneOf(caller), Thread: adapters.ThreadID(q.Context), States: q.States,
		Since: q.Since.Add(time.Millisecond - 1).Truncate(time.Millisecond),
	}
	tasks, total, err := h.choose(ctx, caller, filter, after, q.PageSize+1)
	if err != nil {
		return agents.TaskPage{}, h.logged(ctx, err)
	}
	page, size := agents.TaskPage{Total: total}, 0
	for i, t := range tasks {
		task, err := h.describeListed(ctx, caller, t, q)
		if errors.Is(err, agents.ErrNoTask) {
			continue // It was swept just now.
		} else if err != nil {
			return agents.TaskPage{}, h.logged(ctx, err)
		}
		if size += sizeOf(task); len(page.Tasks) > 0 && size > maxPageBytes {
			page.NextPageToken = pageToken(tasks[i-1].key)
			break
		}
		page.Tasks = append(page.Tasks, task)
		if i+1 >= q.PageSize && i+1 < len(tasks) {
			page.NextPageToken = pageToken(t.key)
			break
		}
	}
	return page, nil
}

func (h *Host) describeListed(ctx context.Context, caller agents.Caller, t listed, q agents.TaskQuery) (task agents.Task, err error) {
	if t.State == nil {
		if t.found, err = h.find(ctx, caller, string(t.key.ID)); err != nil {
			return task, err
		}
	}
	if task = t.status(); q.WithAnswers {
		task, err = h.describe(ctx, t.found)
	}
	task.History = task.History[max(len(task.History)-q.HistoryLength, 0):]
	return task, err
}

// choose returns, in order, the open tasks that follow after and up to limit of the ended ones.
func (h *Host) choose(ctx context.Context, caller agents.Caller, f store.TaskFilter, after store.TaskKey, limit int) (tasks []listed, total int, err error) {
	h.listing.Lock()
	defer h.listing.Unlock()
	open, err := h.indexEnded(ctx, caller)
	if err != nil {
		return nil, 0, err
	}
	for _, task := range open {
		e := task.entry()
		if f.Thread != "" && e.Thread != f.Thread || len(f.States) > 0 && !slices.Contains(f.States, e.State) || e.At.Before(f.Since) {
			continue
		}
		if total++; after.ID == "" || newestFirst(after, e.TaskKey) < 0 {
			tasks = append(tasks, listed{e.TaskKey, task})
		}
	}
	keys, ended, err := h.Store.EndedTasks(ctx, f, after, limit)
	for _, key := range keys {
		tasks = append(tasks, listed{key: key})
	}
	slices.SortFunc(tasks, func(a, b listed) int { return newestFirst(a.key, b.key) })
	return tasks[:min(len(tasks), limit)], total + int(ended), err
}

// indexEnded indexes the agent's tasks that have ended since the last list, and returns the caller's
// other ones. So a gateway whose tasks are never listed writes no index.
func (h *Host) indexEnded(ctx context.Context, caller agents.Caller) (open []found, err error) {
	for after := int64(0); ; {
		rows, err := h.Store.UnindexedTasks(ctx, roster.ExposedVenue(caller.Agent), after, tasksPerWrite)
		if err != nil {
			return nil, err
		}
		var ended []store.TaskEntry
		for _, row := range rows {
			after = row.Seq
			f, err := h.load(ctx, row.ID)
			switch {
			case errors.Is(err, agents.ErrNoTask):
			case err != nil:
				return nil, err
			case f.Ending != nil:
				ended = append(ended, f.entry())
			case f.belongsTo(caller):
				// The engine learns of a new engagement only after its commit.
				f.parked = f.parked && (row.Parked != "" || !row.ClosedAt.IsZero())
				open = append(open, f)
			}
		}
		if err := h.addEnded(ctx, ended); err != nil || len(rows) < tasksPerWrite {
			return open, err
		}
	}
}

func (h *Host) addEnded(ctx context.Context, entries []store.TaskEntry) error {
	if len(entries) == 0 {
		return nil
	}
	return h.Store.Write(ctx, func(tx *store.Tx) error {
		for _, e := range entries {
			if err := tx.AddEndedTask(e); err != nil {
				return err
			}
		}
		return nil
	})
}

func (f found) entry() store.TaskEntry {
	task := f.status()
	return store.TaskEntry{TaskKey: store.TaskKey{At: task.UpdatedAt, ID: f.ID}, Scene: f.Origin.Scene, Thread: f.Origin.Thread, State: task.State}
}

func newestFirst(a, b store.TaskKey) int { return cmp.Or(b.At.Compare(a.At), cmp.Compare(b.ID, a.ID)) }

func sizeOf(task agents.Task) int {
	size := len(task.Text)
	for _, a := range task.Attachments {
		size += len(a.Data) + len(a.URL)
	}
	for _, m := range task.History {
		size += len(m.Text)
	}
	return size
}

// pageToken names the last task of a page. It is only a position, and grants nothing.
func pageToken(key store.TaskKey) string {
	return base64.RawURLEncoding.EncodeToString(fmt.Appendf(nil, "%d.%s", key.At.UnixMilli(), key.ID))
}

var pageTokenText = regexp.MustCompile(`^(\d{1,15})\.([0-9a-z]{1,64})$`)

func parsePageToken(token string) (store.TaskKey, error) {
	if token == "" {
		return store.TaskKey{}, nil
	}
	text, err := base64.RawURLEncoding.DecodeString(token)
	parts := pageTokenText.FindStringSubmatch(string(text))
	if err != nil || parts == nil {
		return store.TaskKey{}, agents.ErrBadPageToken
	}
	at, err := strconv.ParseInt(parts[1], 10, 64)
	return store.TaskKey{At: time.UnixMilli(at), ID: event.EngagementID(parts[2])}, err
}
