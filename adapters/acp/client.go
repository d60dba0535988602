package acp

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/greenroom/greenroom/agents"
)

// client takes what the program sends. It offers no files and no terminal: the program has its own, confined.
type client struct {
	unsupported
	supervisor agents.Supervisor
	program    Program
	dir        string
	tools      []agents.ToolSpec
	silence    *silence
	// ctx is the run's. closed is closed once the program has been told to stop.
	ctx    context.Context
	closed chan struct{}
	close  func()
	// handling counts the program's requests that use the supervisor.
	handling sync.WaitGroup
	// denied is set if its latest request for a permission was.
	denied atomic.Bool

	mu sync.Mutex
	// session is empty until the prompt is sent, so that the updates of a loaded history are discarded.
	session sdk.SessionId
	text    strings.Builder
	// textEnded is set once a tool call has followed the text.
	textEnded bool
	messageID sdk.MessageId
	calls     []toolCall
	plan      []agents.PlanStep
}

func newClient(ctx context.Context, s agents.Supervisor, idle time.Duration, fail func(error)) *client {
	c := &client{supervisor: s, closed: make(chan struct{})}
	c.silence = newSilence(idle, func() { fail(fmt.Errorf("its program printed nothing for %s", idle)) })
	ctx, cancel := context.WithCancel(ctx)
	c.ctx, c.close = ctx, sync.OnceFunc(func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		cancel()
		close(c.closed)
		c.silence.hold()
	})
	return c
}

// handle runs a request that uses the supervisor, and reports whether it could. If the run is ending,
// it returns only when the program has been told so. That would otherwise try to go on.
func (c *client) handle(ctx context.Context, use func(context.Context) error) bool {
	c.mu.Lock()
	if isClosed(c.closed) || c.session == "" {
		c.mu.Unlock()
		return false
	}
	c.handling.Add(1)
	c.mu.Unlock()
	defer c.handling.Done()
	defer c.silence.hold()()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(c.ctx, cancel)()
	err := use(ctx)
	if err != nil && c.ctx.Err() != nil {
		<-c.closed
	}
	return err == nil
}

// wait follows close.
func (c *client) wait() { c.handling.Wait() }

func (c *client) begin(session sdk.SessionId) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.session = session
}

// said returns the program's latest text.
func (c *client) said() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.text.String()
}

// SessionUpdate must not block, or the SDK's queue overflows.
func (c *client) SessionUpdate(_ context.Context, n sdk.SessionNotification) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.session == "" || n.SessionId != c.session || c.ctx.Err() != nil {
		return nil
	}
	switch u := n.Update; {
	case u.AgentMessageChunk != nil:
		c.addText(u.AgentMessageChunk)
		return nil
	case u.ToolCall != nil:
		t := u.ToolCall
		c.textEnded = true
		c.update(sdk.ToolCallUpdate{
			ToolCallId: t.ToolCallId, Title: sdk.PatchSet(t.Title), Kind: sdk.PatchSet(t.Kind), Status: sdk.PatchSet(t.Status),
			RawInput: sdk.PatchSet(t.RawInput), Locations: sdk.PatchSet(t.Locations), Content: sdk.PatchSet(t.Content),
		})
	case u.ToolCallUpdate != nil:
		t := u.ToolCallUpdate
		c.update(sdk.ToolCallUpdate{
			ToolCallId: t.ToolCallId, Title: t.Title, Kind: t.Kind, Status: t.Status, RawInput: t.RawInput, Locations: t.Locations, Content: t.Content,
		})
	case u.Plan != nil:
		c.plan = nil
		for _, entry := range u.Plan.Entries {
			c.plan = append(c.plan, agents.PlanStep{Text: entry.Content, Status: string(entry.Status)})
		}
	default:
		return nil
	}
	progress := agents.Progress{Plan: c.plan}
	if n := len(c.calls); n > 0 && !c.isOurs(c.calls[n-1]) {
		progress.Activity = c.calls[n-1].title
	}
	c.supervisor.Report(progress)
	return nil
}

func (c *client) addText(chunk *sdk.SessionUpdateAgentMessageChunk) {
	if chunk.Content.Text == nil || c.program.isWarning(chunk) || c.textEnded && strings.TrimSpace(chunk.Content.Text.Text) == "" {
		return
	}
	if c.textEnded {
		c.text.Reset()
	} else if id := chunk.MessageId; id != nil && *id != c.messageID && c.text.Len() > 0 {
		c.text.WriteString("\n\n")
	}
	if c.textEnded = false; chunk.MessageId != nil {
		c.messageID = *chunk.MessageId
	}
	if c.text.Len() < 2*agents.MaxToolResultBytes { // The gateway cuts it, with a note.
		c.text.WriteString(chunk.Content.Text.Text)
	}
}

// toolCall is an unfinished call of one of the program's own tools.
type toolCall struct {
	id        sdk.ToolCallId
	title     string
	kind      sdk.ToolKind
	input     json.RawMessage
	locations []sdk.ToolCallLocation
	content   []sdk.ToolCallContent
}

// maxOpenCalls bounds what a program that never finishes its calls makes us keep.
const maxOpenCalls = 64

// update returns a call as it is after an update. The caller holds the lock.
func (c *client) update(u sdk.ToolCallUpdate) toolCall {
	call := toolCall{id: u.ToolCallId}
	if i := slices.IndexFunc(c.calls, func(t toolCall) bool { return t.id == u.ToolCallId }); i >= 0 {
		call = c.calls[i]
		c.calls = slices.Delete(c.calls, i, i+1)
	}
	patch(&call.title, u.Title)
	patch(&call.kind, u.Kind)
	if call.kind != sdk.ToolKindExecute { // The room need not know the gateway's folders.
		call.title = strings.ReplaceAll(call.title, c.dir+"/", "")
	}
	patch(&call.input, u.RawInput)
	patch(&call.locations, u.Locations)
	patch(&call.content, u.Content)
	if status, _ := u.Status.Value(); status != sdk.ToolCallStatusCompleted && status != sdk.ToolCallStatusFailed {
		c.calls = append(c.calls[max(len(c.calls)-maxOpenCalls, 0):], call)
	}
	return call
}

func patch[T any](field *T, p sdk.Patch[T]) {
	if value, set := p.Value(); set {
		*field = value
	}
}

// silence calls a function once the program has printed nothing for too long.
type silence struct {
	limit time.Duration
	timer *time.Timer

	mu    sync.Mutex
	holds int
}

func newSilence(limit time.Duration, tooLong func()) *silence {
	return &silence{limit: limit, timer: time.AfterFunc(limit, tooLong)}
}

func (s *silence) reset() { s.add(0) }

// hold stops the timer while the program waits for us.
func (s *silence) hold() (release func()) {
	s.add(1)
	return func() { s.add(-1) }
}

func (s *silence) add(holds int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.holds += holds; s.holds > 0 {
		s.timer.Stop()
	} else {
		s.timer.Reset(s.limit)
	}
}
