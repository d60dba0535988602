package a2a

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/roster"
	"github.com/greenroom/greenroom/venues/internal/store"
)

// found is a task's engagement.
type found struct {
	*engagement.State
	// parked is set if it is open, and the engine has parked it.
	parked bool
}

func (h *Host) find(ctx context.Context, caller agents.Caller, taskID string) (found, error) {
	f, err := h.load(ctx, event.EngagementID(taskID))
	if err == nil && !f.belongsTo(caller) {
		return found{}, agents.ErrNoTask
	}
	return f, err
}

func (f found) belongsTo(caller agents.Caller) bool {
	return f.Venue == roster.ExposedVenue(caller.Agent) && f.Principal.ID == principalOf(caller).ID
}

// load returns an engagement, whoever's it is.
func (h *Host) load(ctx context.Context, id event.EngagementID) (f found, err error) {
	if f.State = h.Engine.State(id); f.State == nil {
		if f.State, err = h.replay(ctx, id); err != nil {
			return found{}, err
		}
		f.parked = f.Ending == nil && h.Engine.State(id) == nil
	}
	return f, nil
}

// replay reads as much of a journal as this release can.
func (h *Host) replay(ctx context.Context, id event.EngagementID) (*engagement.State, error) {
	journal, err := h.Store.Journal(ctx, id)
	if _, unreadable := errors.AsType[*store.UnreadableError](err); err != nil && !unreadable && !errors.Is(err, store.ErrNotFound) {
		return nil, err
	}
	s, err := engagement.Replay(id, journal)
	if err != nil {
		return nil, agents.ErrNoTask
	}
	return s, nil
}

// status describes a task, but for its answer. It uses the results of the caller's own mail, as
// an ask does: a failure further down is for the agent to report.
func (f found) status() agents.Task {
	task := agents.Task{
		ID: string(f.ID), Context: string(f.Origin.Thread), Step: len(f.Journal), UpdatedAt: f.updatedAt(), History: f.history(),
		Spent: &agents.Budget{ModelCalls: f.Spent.ModelCalls, Tokens: f.Spent.Tokens, WallMs: int64(f.Clock), SideEffects: f.Spent.SideEffects},
	}
	var last *event.MailFinished
	for _, m := range f.Mail {
		if m.Kind == event.Human {
			last = m.Result
		}
	}
	switch {
	case f.parked:
		task.State, task.Text = agents.TaskFailed, "its gateway paused the task after an internal error"
	case f.Asking() != nil:
		task.State, task.Text = agents.TaskAsking, f.Asking().Text
	case f.Ending == nil:
		task.State = agents.TaskWorking
	case f.Ending.Cause == event.CauseStopped:
		task.State, task.Text = agents.TaskCancelled, f.Ending.Reason
	case last.Status == event.Answered:
		task.State = agents.TaskAnswered
	case last.Status == event.LimitReached:
		task.State = agents.TaskExhausted
	case last.Status == event.Failed:
		task.State, task.Text = agents.TaskFailed, last.Error
	default:
		task.State, task.Text = agents.TaskFailed, f.Ending.Reason
	}
	return task
}

// updatedAt is when the task's status last changed. A parked task's stopped with its journal.
func (f found) updatedAt() time.Time {
	for _, r := range slices.Backward(f.Journal) {
		switch r.Event.(type) {
		case event.QuestionPut, event.QuestionAnswered, event.QuestionDropped, event.Closed:
			return r.At
		}
		if f.parked {
			return r.At
		}
	}
	return f.Journal[0].At
}

// history leaves out the mail between agents, which is not the caller's to read.
func (f found) history() (messages []agents.TaskMessage) {
	for _, r := range f.Journal {
		switch e := r.Event.(type) {
		case event.MailSent:
			if e.Kind == event.Human {
				messages = append(messages, agents.TaskMessage{Step: r.Seq, Text: e.Text})
			}
		case event.QuestionPut:
			messages = append(messages, agents.TaskMessage{Step: r.Seq, FromAgent: true, Text: f.Asked(e.ID).Text})
		case event.QuestionAnswered:
			messages = append(messages, agents.TaskMessage{Step: r.Seq, Text: e.Text})
		}
	}
	return messages
}

// describe returns a task with its answer, if it has one.
func (h *Host) describe(ctx context.Context, f found) (agents.Task, error) {
	task := f.status()
	if task.State != agents.TaskAnswered && task.State != agents.TaskExhausted {
		return task, nil
	}
	var texts []string
	var files event.Files
	for _, m := range f.Mail {
		if m.Kind == event.Human {
			texts, files = append(texts, m.Result.Text), files.With(m.Result.Files)
		}
	}

	left := int64(agents.MaxAttachmentBytes)
	for _, a := range files.Attached {
		file := agents.Attachment{Name: a.Name, MediaType: a.MediaType, URL: a.URL}
		if a.URL == "" {
			if a.Blob == "" || a.Size > left {
				files.LeftOut = append(files.LeftOut, a.Name)
				continue
			}
			var err error
			if file.Data, err = h.Store.Blob(ctx, a.Blob); err != nil {
				return agents.Task{}, err
			}
			left -= a.Size
		}
		task.Attachments = append(task.Attachments, file)
	}
	if len(files.LeftOut) > 0 {
		texts = append(texts, fmt.Sprintf("(Left out, as an answer takes %d files and 25 MiB: %s.)", event.MaxAttachments, strings.Join(files.LeftOut, ", ")))
	}
	if checks := engagement.DescribeChecks(f.Ending.Checks); len(checks) > 0 {
		texts = append(texts, fmt.Sprintf("(Checks: %s.)", strings.Join(checks, "; ")))
	}
	task.Text = strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), "\n\n")
	return task, nil
}
