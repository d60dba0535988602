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

// partingTime is how long a letter may still take once its call has been cut off, and how long a
// cancellation may take. Either ends a task that would otherwise run on with nobody to stop it.
const partingTime = 2 * time.Second

const (
	// reasonRunes is as much of why a task failed as the room is told.
	reasonRunes = 300
	// maxLetterBytes is the longest text that another Greenroom takes.
	maxLetterBytes = 64 << 10
)

// CallRemote makes the call that s has reserved, to an agent in another process.
// accepted stores that the agent has taken it, and reports whether the work is still wanted.
func (r *Runner) CallRemote(ctx context.Context, s *engagement.State, p engagement.Policy, call event.ModelCalled,
	accepted func(engagement.Accept) (wanted bool),
) engagement.Command {
	ctx, cancel := context.WithTimeout(ctx, call.Timeout.Duration())
	defer cancel()
	task, err := r.restingTask(ctx, s, p, call, accepted)
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("it did not answer within its %s", call.Timeout.Duration().Round(100*time.Millisecond))
	}
	if err != nil {
		return engagement.Fail{Attempt: call.Attempt, Failure: event.ProviderError, Error: r.Redact.Replace(err.Error())}
	}

	result := engagement.Return{Attempt: call.Attempt, State: task.State, Context: task.Context, Spent: task.Spent}
	// It is cut first, since no deadline interrupts the search for reasoning.
	result.Text = withoutMarkup(cut(r.Redact.Replace(task.Text), agents.MaxToolResultBytes))
	if task.State == agents.TaskFailed || task.State == agents.TaskCancelled {
		result.Text = wording.Excerpt(result.Text, reasonRunes)
		return result
	}
	// The answer counts even if we are stopping, so its files must be stored. A remote agent has no
	// permission, so it can name no file of ours.
	ctx = context.WithoutCancel(ctx)
	for _, a := range task.Attachments[:min(len(task.Attachments), maxAttachmentsNamed)] {
		if stored, err := r.attach(ctx, a, permission{}, len(result.Attachments) < event.MaxAttachments); err != nil {
			result.Text += fmt.Sprintf("\n\n(A file was not attached: %v.)", err)
		} else if !slices.Contains(result.Attachments, stored) {
			result.Attachments = append(result.Attachments, stored)
		}
	}
	return result
}

func (r *Runner) restingTask(ctx context.Context, s *engagement.State, p engagement.Policy, call event.ModelCalled,
	accepted func(engagement.Accept) bool,
) (agents.Task, error) {
	remote, progress := r.Remotes[call.Agent], s.Member(call.Agent).Turn.Remote
	if remote == nil {
		return agents.Task{}, errors.New("it is no longer a remote")
	}
	if progress.Taken {
		return remote.Await(ctx, progress.Task)
	}
	letter, err := r.letter(ctx, s, p, call.Agent)
	if err != nil {
		return agents.Task{}, err
	}

	deadline, _ := ctx.Deadline()
	sending, abort := context.WithDeadline(context.WithoutCancel(ctx), deadline)
	defer abort()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(partingTime, abort) })()
	task, err := remote.Send(sending, letter)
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

// letter is the turn's mail or, once the agent has asked a question, the answer to that.
func (r *Runner) letter(ctx context.Context, s *engagement.State, p engagement.Policy, agent agents.Name) (agents.RemoteMessage, error) {
	member := s.Member(agent)
	letter := agents.RemoteMessage{
		ID: fmt.Sprintf("%s-%s-%d", s.ID, member.Turn.Mail, len(member.Transcript)), Context: member.RemoteContext,
		Task: member.Turn.Remote.Task, Bounds: new(s.BoundsOf(p, agent)),
	}
	if letter.Task != "" {
		letter.Text = cmp.Or(strings.TrimSpace(member.Turn.Remote.Answer), "(The person answered only with files, which cannot be passed on.)")
		return letter, nil
	}
	m := s.MailByID(member.Turn.Mail)
	letter.Text = m.Text
	if m.Deliverable != "" {
		letter.Text += "\n\nDeliverable: " + m.Deliverable
	}
	if m == s.Root() {
		letter.Text = withHistory(letter.Text, s.History, agent)
	}
	for _, a := range m.Attachments {
		if a.Blob == "" {
			continue
		}
		data, err := r.Blobs.Blob(ctx, a.Blob)
		if err != nil {
			return letter, fmt.Errorf("the file %q could not be read for it", a.Name)
		}
		letter.Attachments = append(letter.Attachments, agents.Attachment{Name: a.Name, MediaType: a.MediaType, Data: data})
	}
	return letter, nil
}

// withHistory puts before a request as many of its thread's latest messages as fit in a letter.
func withHistory(request string, lines []event.HistoryLine, lead agents.Name) string {
	for ; len(lines) > 0; lines = lines[(len(lines)+1)/2:] {
		if text := history(lines, lead) + "\n\n" + request; len(text) <= maxLetterBytes {
			return text
		}
	}
	return request
}

// CancelRemote asks an agent in another process to stop a task. It tries once.
func (r *Runner) CancelRemote(agent agents.Name, task string) error {
	remote := r.Remotes[agent]
	if remote == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), partingTime)
	defer cancel()
	return remote.Cancel(ctx, task)
}
