package turn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/wording"
)

// gracePeriod bounds a cancellation, and a send whose call has been cancelled. The send must
// finish, because stopping its task needs the task's id.
const gracePeriod = 2 * time.Second

const (
	// reasonRunes is as much of why a task failed as the room is told.
	reasonRunes = 300
	// maxMessageBytes is the longest text that another Greenroom takes.
	maxMessageBytes = 64 << 10
)

// CallRemote makes the run that s has started, of an agent in another process.
// accepted stores that the agent has taken it, and reports whether the work is still wanted.
func (r *Runner) CallRemote(ctx context.Context, s *engagement.State, p engagement.Policy, call event.OutsideStarted,
	accepted func(engagement.Accept) (wanted bool),
) engagement.Command {
	ctx, cancel := context.WithTimeout(ctx, call.Timeout.Duration())
	defer cancel()
	task, err := r.awaitTask(ctx, s, p, call, accepted)
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("it did not answer within its %s", call.Timeout.Duration().Round(100*time.Millisecond))
	}
	if err != nil {
		return engagement.Return{Attempt: call.Attempt, State: agents.TaskFailed, Text: r.Mask.Text(err.Error()), Unreached: true}
	}

	result := engagement.Return{Attempt: call.Attempt, State: task.State, Context: task.Context, Spent: task.Spent}
	// It is cut first, since no deadline interrupts the search for reasoning.
	result.Text = withoutMarkup(cut(r.Mask.Text(task.Text), agents.MaxToolResultBytes))
	if task.State == agents.TaskFailed || task.State == agents.TaskCancelled {
		result.Text = wording.Excerpt(result.Text, reasonRunes)
		return result
	}
	// The answer counts even if we are stopping, so its files must be stored. A remote agent has no
	// permission, so it can name no file of ours.
	result.Attachments = r.attachAll(context.WithoutCancel(ctx), task.Attachments, permission{}, func(err error) {
		result.Text += fmt.Sprintf("\n\n(A file was not attached: %v.)", err)
	})
	return result
}

func (r *Runner) awaitTask(ctx context.Context, s *engagement.State, p engagement.Policy, call event.OutsideStarted,
	accepted func(engagement.Accept) bool,
) (agents.Task, error) {
	remote, progress := r.Remotes[call.Agent], s.Member(call.Agent).Turn.Outside
	if remote == nil {
		return agents.Task{}, errors.New("it is no longer configured as a remote agent")
	}
	if progress.Taken {
		return remote.Await(ctx, progress.Task)
	}
	message, err := r.remoteMessage(ctx, s, p, call.Agent)
	if err != nil {
		return agents.Task{}, err
	}

	deadline, _ := ctx.Deadline()
	sending, abort := context.WithDeadline(context.WithoutCancel(ctx), deadline)
	defer abort()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(gracePeriod, abort) })()
	task, err := remote.Send(sending, message)
	if err != nil || task.State != agents.TaskWorking && task.State != agents.TaskAsking {
		return task, err
	}
	if !accepted(engagement.Accept{Attempt: call.Attempt, Task: task.ID, Context: task.Context}) {
		return task, errors.Join(context.Canceled, r.CancelRemote(call.Agent, task.ID))
	}
	if task.State == agents.TaskWorking {
		return remote.Await(ctx, task.ID)
	}
	return task, nil
}

// remoteMessage is the turn's mail or, once the agent has asked a question, the answer to that.
func (r *Runner) remoteMessage(ctx context.Context, s *engagement.State, p engagement.Policy, agent agents.Name) (agents.RemoteMessage, error) {
	member := s.Member(agent)
	message := agents.RemoteMessage{
		ID: fmt.Sprintf("%s-%s-%d", s.ID, member.Turn.Mail, len(member.Transcript)), Context: member.OutsideContext,
		Task: member.Turn.Outside.Task, Bounds: new(s.BoundsOf(p, agent)),
	}
	if message.Task != "" {
		message.Text = cmp.Or(strings.TrimSpace(member.Turn.Outside.Answer), "(The person answered only with files, which cannot be passed on.)")
		return message, nil
	}
	m := s.MailByID(member.Turn.Mail)
	message.Text = m.Text
	if m.Deliverable != "" {
		message.Text += "\n\nDeliverable: " + m.Deliverable
	}
	message.Text = withCorrections(message.Text, s.Corrections)
	lines, n := m.Refs, r.promptFor(s, agent)
	if m == s.Root() {
		lines = slices.Concat(s.History.Lines(), lines)
	}
	message.Text = n.withChat(ctx, message.Text, lines)
	for _, a := range slices.Concat(m.Attachments, n.filesOf(ctx, m.Refs)) {
		if a.Blob == "" {
			continue
		}
		data, err := r.Blobs.Blob(ctx, a.Blob)
		if err != nil {
			return message, fmt.Errorf("the file %q could not be read for it", a.Name)
		}
		message.Attachments = append(message.Attachments, agents.Attachment{Name: a.Name, MediaType: a.MediaType, Data: data})
	}
	return message, nil
}

// withChat puts before a request as many of the chat's latest lines as fit in a message, without their files.
func (n *promptBuilder) withChat(ctx context.Context, request string, lines []event.HistoryLine) string {
	lines = slices.DeleteFunc(slices.Clone(lines), func(line event.HistoryLine) bool { return line.File != "" })
	for ; len(lines) > 0; lines = lines[(len(lines)+1)/2:] {
		var chat agents.Message
		if n.showChat(ctx, &chat, lines); chat.Text != "" && len(chat.Text)+len("\n\n")+len(request) <= maxMessageBytes {
			return chat.Text + "\n\n" + request
		}
	}
	return request
}

func (n *promptBuilder) filesOf(ctx context.Context, lines []event.HistoryLine) (files []event.Attachment) {
	for _, line := range n.resolve(ctx, lines) {
		if file, ok := line.file(); ok {
			files = append(files, file)
		}
	}
	return files
}

// CancelRemote asks an agent in another process to stop a task. It tries once.
func (r *Runner) CancelRemote(agent agents.Name, task string) error {
	remote := r.Remotes[agent]
	if remote == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), gracePeriod)
	defer cancel()
	return remote.Cancel(ctx, task)
}
