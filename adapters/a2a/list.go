package a2a

import (
	"cmp"
	"context"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/greenroom/greenroom/agents"
)

// The protocol fixes these.
const defaultPageSize, maxPageSize = 50, 100

func (s session) ListTasks(ctx context.Context, request *a2a.ListTasksRequest) (*a2a.ListTasksResponse, error) {
	lister, lists := s.host.(agents.TaskLister)
	if !lists {
		return nil, a2a.ErrUnsupportedOperation
	}
	query := agents.TaskQuery{
		Context: request.ContextID, PageSize: cmp.Or(request.PageSize, defaultPageSize), PageToken: request.PageToken,
		WithAnswers: request.IncludeArtifacts,
	}
	if request.HistoryLength != nil {
		query.HistoryLength = *request.HistoryLength
	}
	if request.StatusTimestampAfter != nil {
		query.Since = *request.StatusTimestampAfter
	}
	for state, wire := range wireStates {
		if wire == request.Status {
			query.States = append(query.States, state)
		}
	}
	response := &a2a.ListTasksResponse{Tasks: []*a2a.Task{}, PageSize: query.PageSize}
	if request.Status != a2a.TaskStateUnspecified && query.States == nil {
		return response, nil // No task of ours is ever in that state.
	}
	page, err := lister.ListTasks(ctx, s.caller, query)
	if err != nil {
		return nil, protocolError(err)
	}
	response.TotalSize, response.NextPageToken = page.Total, page.NextPageToken
	for _, task := range page.Tasks {
		t := writeTask(task, request.HistoryLength)
		if !request.IncludeArtifacts {
			t.Artifacts = nil
		}
		response.Tasks = append(response.Tasks, t)
	}
	return response, nil
}
