package a2a

import (
	"context"
	"errors"
	"fmt"
	"iter"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/greenroom/greenroom/agents"
)

// session implements the protocol's methods, for one request of one caller.
type session struct {
	unsupported
	host   agents.Host
	caller agents.Caller
}

func (s session) SendMessage(ctx context.Context, request *a2a.SendMessageRequest) (a2a.SendMessageResult, error) {
	task, err := s.receive(ctx, request)
	if err == nil && task.State == agents.TaskWorking && (request.Config == nil || !request.Config.ReturnImmediately) {
		task, err = s.host.Await(ctx, s.caller, task.ID)
	}
	return toProtocolTask(task, historyLengthOf(request), err)
}

func (s session) SendStreamingMessage(ctx context.Context, request *a2a.SendMessageRequest) iter.Seq2[a2a.Event, error] {
	task, err := s.receive(ctx, request)
	return s.stream(ctx, task, historyLengthOf(request), err)
}

func (s session) SubscribeToTask(ctx context.Context, request *a2a.SubscribeToTaskRequest) iter.Seq2[a2a.Event, error] {
	task, err := s.host.Task(ctx, s.caller, string(request.ID))
	if err == nil && wireStates[task.State].Terminal() {
		err = agents.ErrTaskEnded
	}
	return s.stream(ctx, task, nil, err)
}

func (s session) GetTask(ctx context.Context, request *a2a.GetTaskRequest) (*a2a.Task, error) {
	task, err := s.host.Task(ctx, s.caller, string(request.ID))
	return toProtocolTask(task, request.HistoryLength, err)
}

func (s session) CancelTask(ctx context.Context, request *a2a.CancelTaskRequest) (*a2a.Task, error) {
	task, err := s.host.Cancel(ctx, s.caller, string(request.ID))
	if errors.Is(err, agents.ErrTaskEnded) {
		return nil, a2a.NewError(a2a.ErrTaskNotCancelable, err.Error())
	}
	return toProtocolTask(task, nil, err)
}

func (s session) receive(ctx context.Context, request *a2a.SendMessageRequest) (agents.Task, error) {
	m := request.Message
	switch {
	case m == nil:
		return agents.Task{}, fmt.Errorf("%w: there is none", agents.ErrBadMessage)
	case request.Config != nil && request.Config.PushConfig != nil:
		return agents.Task{}, errNoPush
	}
	bounds, err := boundsOf(m)
	if err != nil {
		return agents.Task{}, fmt.Errorf("%w: metadata.%s must have whole numbers in budget and depth, and lists in tools and files", agents.ErrBadMessage, metadataKey)
	}
	var parsed content
	parsed.addMessage(m)
	return s.host.Take(ctx, s.caller, agents.RemoteMessage{
		ID: m.ID, Context: m.ContextID, Task: string(m.TaskID), Text: parsed.text(), Attachments: parsed.files, Bounds: bounds,
	})
}

// stream yields the task and, if it is working, its artifacts and status once it stops.
func (s session) stream(ctx context.Context, task agents.Task, historyLength *int, err error) iter.Seq2[a2a.Event, error] {
	return func(yield func(a2a.Event, error) bool) {
		if !yield(toProtocolTask(task, historyLength, err)) || err != nil || task.State != agents.TaskWorking {
			return
		}
		task, err := s.host.Await(ctx, s.caller, task.ID)
		stopped, err := toProtocolTask(task, nil, err)
		if err != nil {
			yield(nil, err)
			return
		}
		for _, artifact := range stopped.Artifacts {
			if !yield(&a2a.TaskArtifactUpdateEvent{TaskID: stopped.ID, ContextID: stopped.ContextID, Artifact: artifact, LastChunk: true}, nil) {
				return
			}
		}
		yield(&a2a.TaskStatusUpdateEvent{TaskID: stopped.ID, ContextID: stopped.ContextID, Status: stopped.Status, Metadata: stopped.Metadata}, nil)
	}
}

func historyLengthOf(request *a2a.SendMessageRequest) *int {
	if request.Config == nil {
		return nil
	}
	return request.Config.HistoryLength
}

// toProtocolTask converts a host's task or error to the protocol's.
func toProtocolTask(task agents.Task, historyLength *int, err error) (*a2a.Task, error) {
	if err != nil {
		return nil, protocolError(err)
	}
	return writeTask(task, historyLength), nil
}

func protocolError(err error) error {
	switch _, named := errors.AsType[*a2a.Error](err); {
	case named:
		return err
	case errors.Is(err, agents.ErrNoTask):
		return a2a.NewError(a2a.ErrTaskNotFound, err.Error())
	case errors.Is(err, agents.ErrTaskEnded):
		return a2a.NewError(a2a.ErrUnsupportedOperation, err.Error())
	case errors.Is(err, agents.ErrBadMessage), errors.Is(err, agents.ErrBadPageToken):
		return a2a.NewError(a2a.ErrInvalidParams, err.Error())
	default:
		return a2a.NewError(a2a.ErrInternalError, "the gateway cannot do that just now; try again")
	}
}
