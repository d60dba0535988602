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
	// requestTimeout ends a request that may have been lost with its connection. It does not apply to
	// sending a message, because some agents respond only when they have the answer.
	requestTimeout = 30 * time.Second
	// How long a message that opens a task is retried: if it cannot have arrived, and if a Greenroom
	// may have received it. A message to an open task is retried until the deadline.
	notReceivedTimeout, maybeReceivedTimeout = 3 * time.Second, time.Minute
	// answerTimeout is how long a task may keep showing a question that we have answered.
	answerTimeout = 5 * time.Second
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
	known              *peer
	readAt, lastUsedAt time.Time
	refreshing         bool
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

func (r *remote) Send(ctx context.Context, msg agents.RemoteMessage) (agents.Task, error) {
	start, timeout := time.Now(), notReceivedTimeout
	for delay := newRetryDelay(); ; {
		var task agents.Task
		p, err := r.peer(ctx)
		if err == nil {
			if task, err = r.deliver(ctx, p, msg); retryClassOf(err) == maybeReceived {
				if !p.isGreenroom {
					return task, err // Another agent might do the work twice.
				}
				timeout = maybeReceivedTimeout
			}
		}
		if retryClassOf(err) == permanent || msg.Task == "" && time.Since(start) >= timeout || !delay.wait(ctx) {
			return task, err
		}
	}
}

func (r *remote) deliver(ctx context.Context, p *peer, msg agents.RemoteMessage) (agents.Task, error) {
	if msg.Task != "" && !p.isGreenroom {
		return r.answer(ctx, p, msg)
	}
	result, err := r.sendMessage(ctx, p, msg)
	if err != nil {
		return agents.Task{}, err
	}
	return readResult(result)
}

// answer sends the answer to a task's question, unless the task got it before we restarted. An agent
// may respond before it has read the answer, so this waits for a new status, to avoid asking twice.
func (r *remote) answer(ctx context.Context, p *peer, msg agents.RemoteMessage) (agents.Task, error) {
	asked, err := r.getWithRetry(ctx, msg.Task)
	if err != nil {
		return agents.Task{}, err
	}
	if asked.Status.State != a2a.TaskStateInputRequired {
		return readTask(asked)
	}
	result, err := r.sendMessage(ctx, p, msg)
	for start, delay := time.Now(), newRetryDelay(); err == nil; result, err = r.getWithRetry(ctx, msg.Task) {
		task, isTask := result.(*a2a.Task)
		if !isTask || !reflect.DeepEqual(task.Status, asked.Status) || time.Since(start) >= answerTimeout || !delay.wait(ctx) {
			return readResult(result)
		}
	}
	return agents.Task{}, err
}

func (r *remote) sendMessage(ctx context.Context, p *peer, msg agents.RemoteMessage) (a2a.SendMessageResult, error) {
	message := &a2a.Message{
		ID: msg.ID, ContextID: msg.Context, TaskID: a2a.TaskID(msg.Task),
		Role: a2a.MessageRoleUser, Parts: partsOf(msg.Text, msg.Attachments),
	}
	if msg.Bounds != nil {
		message.SetMeta(metadataKey, msg.Bounds)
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
