package a2a

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"reflect"
	"strings"
	"sync"
	"time"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/greenroom/greenroom/agents"
)

const (
	// requestTimeout ends a request that may have been lost with its connection. It spares a message,
	// which some agents hold until they have the answer.
	requestTimeout = 30 * time.Second
	// How long a letter that opens a task is tried again: if it cannot have arrived, and if a Greenroom
	// may be at work on it. One for an open task is tried until the deadline, as the task is awaited.
	unsentPatience, unsurePatience = 3 * time.Second, time.Minute
	// answerPatience is how long a task may go on showing a question that we have answered.
	answerPatience = 5 * time.Second
)

// Options say where an agent is.
type Options struct {
	// URL has the agent's card below it. No request goes to another origin.
	URL string
	// Token, if any, is sent as a bearer token.
	Token string
}

type remote struct {
	base   *url.URL
	token  string
	client *http.Client

	mu sync.Mutex
	// known is nil until a card has been read.
	known            *peer
	readAt, wantedAt time.Time
	refreshing       bool
}

// New returns an agent in another process. Nothing connects until it is used.
func New(o Options) (agents.Remote, error) {
	base, err := url.Parse(o.URL)
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" {
		return nil, errors.New("its url must start with http:// or https://")
	}
	base.Path = strings.TrimSuffix(strings.TrimSuffix(base.Path, cardPath), "/")
	r := &remote{base: base, token: o.Token}
	r.client = &http.Client{Transport: r}
	return r, nil
}

func (r *remote) Send(ctx context.Context, letter agents.RemoteMessage) (agents.Task, error) {
	began, patience := time.Now(), unsentPatience
	for pace := newPace(); ; {
		var task agents.Task
		p, err := r.peer(ctx)
		if err == nil {
			if task, err = r.deliver(ctx, p, letter); outlookOf(err) == unsure {
				if !p.isGreenroom {
					return task, err // Another agent might take it twice.
				}
				patience = unsurePatience
			}
		}
		if outlookOf(err) == lasting || letter.Task == "" && time.Since(began) >= patience || !pace.wait(ctx) {
			return task, err
		}
	}
}

func (r *remote) deliver(ctx context.Context, p *peer, letter agents.RemoteMessage) (agents.Task, error) {
	if letter.Task != "" && !p.isGreenroom {
		return r.answer(ctx, p, letter)
	}
	result, err := r.post(ctx, p, letter)
	if err != nil {
		return agents.Task{}, err
	}
	return readResult(result)
}

// answer gives a task the answer to its question, unless it had that before we restarted. An agent
// may return before it has read the answer, and the same question must not be put again.
func (r *remote) answer(ctx context.Context, p *peer, letter agents.RemoteMessage) (agents.Task, error) {
	asked, err := r.insist(ctx, letter.Task)
	if err != nil {
		return agents.Task{}, err
	}
	if asked.Status.State != a2a.TaskStateInputRequired {
		return readTask(asked)
	}
	result, err := r.post(ctx, p, letter)
	for began, pace := time.Now(), newPace(); err == nil; result, err = r.insist(ctx, letter.Task) {
		task, isTask := result.(*a2a.Task)
		if !isTask || !reflect.DeepEqual(task.Status, asked.Status) || time.Since(began) >= answerPatience || !pace.wait(ctx) {
			return readResult(result)
		}
	}
	return agents.Task{}, err
}

func (r *remote) post(ctx context.Context, p *peer, letter agents.RemoteMessage) (a2a.SendMessageResult, error) {
	message := &a2a.Message{
		ID: letter.ID, ContextID: letter.Context, TaskID: a2a.TaskID(letter.Task),
		Role: a2a.MessageRoleUser, Parts: partsOf(letter.Text, letter.Attachments),
	}
	if letter.Bounds != nil {
		message.SetMeta(metadataKey, letter.Bounds)
	}
	result, err := p.SendMessage(ctx, nil, &a2a.SendMessageRequest{
		Tenant: p.tenant, Message: message, Config: &a2a.SendMessageConfig{ReturnImmediately: true, HistoryLength: new(1)},
	})
	return result, r.explain(ctx, err)
}

func (r *remote) Cancel(ctx context.Context, taskID string) error {
	p, err := r.peer(ctx)
	if err != nil {
		return err
	}
	_, err = p.CancelTask(ctx, nil, &a2a.CancelTaskRequest{Tenant: p.tenant, ID: a2a.TaskID(taskID)})
	if err = r.explain(ctx, err); errors.Is(err, errEnded) || errors.Is(err, errNoTask) {
		return nil
	}
	return err
}
