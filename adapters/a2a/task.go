package a2a

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/greenroom/greenroom/agents"
)

// maxIDBytes bounds the ids from an agent that we store.
const maxIDBytes = 1 << 10

// readResult reads what an agent returns for a message.
func readResult(result a2a.SendMessageResult) (agents.Task, error) {
	switch r := result.(type) {
	case *a2a.Task:
		return readTask(r)
	case *a2a.Message:
		var parsed content
		parsed.addMessage(r)
		if len(r.ContextID) <= maxIDBytes {
			return agents.Task{Context: r.ContextID, State: agents.TaskAnswered, Text: parsed.text(), Attachments: parsed.files}, nil
		}
	}
	return agents.Task{}, errMalformed
}

func readTask(t *a2a.Task) (agents.Task, error) {
	if t.ID == "" || max(len(t.ID), len(t.ContextID)) > maxIDBytes {
		return agents.Task{}, errMalformed
	}
	var parsed content
	for _, artifact := range t.Artifacts {
		if artifact != nil {
			parsed.add(artifact.Parts, "") // A streamed artifact is cut anywhere, even in a word.
		}
	}
	parsed.addMessage(t.Status.Message)
	parsed.texts = slices.Compact(parsed.texts) // Some agents put their answer in both places.

	var reported report
	if readMetadata(t.Metadata, &reported) != nil {
		reported = report{}
	}
	task := agents.Task{ID: string(t.ID), Context: t.ContextID, Text: parsed.text(), Attachments: parsed.files, Spent: reported.Spent}
	var status content
	status.addMessage(t.Status.Message)
	switch t.Status.State {
	case a2a.TaskStateSubmitted, a2a.TaskStateWorking:
		task.State = agents.TaskWorking
	case a2a.TaskStateInputRequired:
		task.State, task.Text = agents.TaskAsking, cmp.Or(status.text(), task.Text)
	case a2a.TaskStateCompleted:
		if task.State = agents.TaskAnswered; reported.Exhausted {
			task.State = agents.TaskExhausted
		}
		if last := len(t.History) - 1; parsed.isEmpty() && last >= 0 && t.History[last] != nil && t.History[last].Role == a2a.MessageRoleAgent {
			parsed.addMessage(t.History[last]) // It sent its answer while it was still working.
			task.Text, task.Attachments = parsed.text(), parsed.files
		}
	case a2a.TaskStateCanceled:
		task.State, task.Text = agents.TaskCancelled, status.text()
	case a2a.TaskStateFailed:
		task.State, task.Text = agents.TaskFailed, status.text()
	case a2a.TaskStateRejected:
		task.State, task.Text = agents.TaskFailed, cmp.Or(status.text(), "it rejected the task")
	case a2a.TaskStateAuthRequired:
		task.State, task.Text = agents.TaskFailed, "it wants further credentials, which an agent cannot give"
	default:
		return agents.Task{}, errMalformed
	}
	return task, nil
}

var wireStates = map[agents.TaskState]a2a.TaskState{
	agents.TaskWorking:   a2a.TaskStateWorking,
	agents.TaskAsking:    a2a.TaskStateInputRequired,
	agents.TaskAnswered:  a2a.TaskStateCompleted,
	agents.TaskExhausted: a2a.TaskStateCompleted,
	agents.TaskFailed:    a2a.TaskStateFailed,
	agents.TaskCancelled: a2a.TaskStateCanceled,
}

// writeTask puts an answer in an artifact, and any other text in the status. It gives no history
// unless historyLength asks for some.
func writeTask(task agents.Task, historyLength *int) *a2a.Task {
	t := &a2a.Task{ID: a2a.TaskID(task.ID), ContextID: task.Context, Status: a2a.TaskStatus{State: wireStates[task.State]}}
	t.SetMeta(metadataKey, report{Spent: task.Spent, Exhausted: task.State == agents.TaskExhausted})
	parts := partsOf(task.Text, task.Attachments)
	switch {
	case t.Status.State == a2a.TaskStateCompleted:
		t.Artifacts = []*a2a.Artifact{{ID: "answer", Name: "answer", Parts: parts}}
	case task.Text != "":
		t.Status.Message = a2a.NewMessageForTask(a2a.MessageRoleAgent, t, parts...)
		t.Status.Message.ID = fmt.Sprintf("%s-%d", task.ID, task.Step)
	}
	if !task.UpdatedAt.IsZero() {
		t.Status.Timestamp = &task.UpdatedAt
	}
	if historyLength == nil {
		return t
	}
	for _, past := range task.History[max(len(task.History)-*historyLength, 0):] {
		m := a2a.NewMessageForTask(a2a.MessageRoleUser, t, a2a.NewTextPart(past.Text))
		if m.ID = fmt.Sprintf("%s-%d", task.ID, past.Step); past.FromAgent {
			m.Role = a2a.MessageRoleAgent
		}
		t.History = append(t.History, m)
	}
	return t
}
