package turn

import (
	"context"
	"slices"
	"testing"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/engagement/scenario"
)

// immediate is a remote agent that answers every message at once.
type immediate struct {
	agents.Remote
	task agents.Task
}

func (o immediate) Send(context.Context, agents.RemoteMessage) (agents.Task, error) {
	return o.task, nil
}

func TestAnAnswerThatArrivesAsWeStopKeepsItsFiles(t *testing.T) {
	s := newScene(t)
	s.Policy.Agents[scenario.Builder].Remote = true
	s.Remotes = map[agents.Name]agents.Remote{scenario.Builder: immediate{task: agents.Task{
		State: agents.TaskAnswered, Text: "Here.", Attachments: []agents.Attachment{{Name: "a.txt", Data: []byte("a")}},
	}}}
	s.Open("Build it")
	s.Calls(scenario.Planner, scenario.Ask(scenario.Builder, "Please"))

	stopping, stop := context.WithCancel(t.Context())
	stop()
	got := s.CallRemote(stopping, s.State, s.Policy, *s.Member(scenario.Builder).Turn.Outside.Run, nil)
	if answer, _ := got.(engagement.Return); answer.Text != "Here." || len(answer.Attachments) != 1 {
		t.Errorf("got %+v", got)
	}
}

func TestRepeatedRemoteFilesLeaveRoomForTheNext(t *testing.T) {
	s := newScene(t)
	files := slices.Repeat([]agents.Attachment{{Name: "same", Data: []byte("same")}}, event.MaxAttachments)
	s.Policy.Agents[scenario.Builder].Remote = true
	s.Remotes = map[agents.Name]agents.Remote{scenario.Builder: immediate{task: agents.Task{
		State: agents.TaskAnswered, Attachments: append(files, agents.Attachment{Name: "ninth", Data: []byte("content")}),
	}}}
	s.Open("Build it")
	s.Calls(scenario.Planner, scenario.Ask(scenario.Builder, "Please"))
	s.Do(s.CallRemote(t.Context(), s.State, s.Policy, *s.Member(scenario.Builder).Turn.Outside.Run, nil))
	got := s.MailByID(2).Files.Attached
	if data, _ := s.Blobs.Blob(t.Context(), got[len(got)-1].Blob); len(got) != 2 || string(data) != "content" {
		t.Errorf("got %+v", got)
	}
}
