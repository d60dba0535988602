package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// lastHandshakeVersion is the newest protocol version that opens with "initialize".
const lastHandshakeVersion = "2025-11-25"

var (
	errNoAnswer     = errors.New("the server did not answer in time")
	errClosed       = errors.New("the server closed the connection")
	errUnsubscribed = errors.New("the server's stream of changes broke")
)

// connection is one session with the server, and for a program one run of it.
type connection struct {
	// ctx ends with the connection, and takes its processes and requests with it. fail ends it.
	ctx  context.Context
	fail context.CancelCauseFunc
	// release waits until the transport has freed all that it holds, and returns what it knows of the end.
	release func() error

	session *sdk.ClientSession
	// check asks for the tools to be listed again.
	check signal
	// unsubscribed says that the stream that announces changes broke. The SDK does not open another.
	unsubscribed atomic.Bool
	// calls are those in flight; busy is their number.
	calls sync.WaitGroup
	busy  atomic.Int32
}

func (c *connection) beginCall() {
	c.calls.Add(1)
	c.busy.Add(1)
}

func (c *connection) endCall() {
	c.busy.Add(-1)
	c.calls.Done()
}

// connect returns a connection whose tools have been listed. It lasts no longer than ctx.
func (s *Server) connect(ctx context.Context) (*connection, error) {
	attempt, cancel := context.WithTimeoutCause(ctx, connectTimeout, errNoAnswer)
	defer cancel()
	connect := s.connectStdio
	if s.opts.URL != "" {
		connect = s.connectHTTP
	}
	c, err := connect(ctx, attempt)
	if err != nil {
		return nil, err
	}
	if err := s.refresh(attempt, c); err != nil {
		return nil, c.close(err)
	}
	return c, nil
}

func (s *Server) connectStdio(ctx, attempt context.Context) (*connection, error) {
	c, err := dial(ctx, attempt, s.overStdio, "")
	if err != nil && attempt.Err() == nil {
		// The SDK opens by asking for the newest protocol, and some older programs exit at that.
		return dial(ctx, attempt, s.overStdio, lastHandshakeVersion)
	}
	return c, err
}

// dial opens a session within attempt. An empty version is the newest that both sides know.
func dial(ctx, attempt context.Context, open func(*connection) (sdk.Transport, error), version string) (*connection, error) {
	c := &connection{check: newSignal()}
	c.ctx, c.fail = context.WithCancelCause(ctx)
	transport, err := open(c)
	if err != nil {
		c.fail(err)
		return nil, err
	}

	// Connect honours its context only in part; ending the transport is what surely stops it.
	defer context.AfterFunc(attempt, func() { c.fail(context.Cause(attempt)) })()
	c.session, err = newClient(c.check).Connect(c.ctx, transport, &sdk.ClientSessionOptions{ProtocolVersion: version})
	if err != nil {
		return nil, c.close(err)
	}
	go func() { c.fail(cmp.Or(c.session.Wait(), errClosed)) }()
	return c, nil
}

func newClient(toolsChanged signal) *sdk.Client {
	us := &sdk.Implementation{Name: "greenroom", Version: "unknown"}
	if build, ok := debug.ReadBuildInfo(); ok {
		us.Version = cmp.Or(build.Main.Version, us.Version)
	}
	client := sdk.NewClient(us, &sdk.ClientOptions{
		// We offer no roots: a server would take our empty list in place of the folders in its argv.
		Capabilities: &sdk.ClientCapabilities{},
		// The SDK would send a call again when the server asks for more input.
		MultiRoundTrip:         &sdk.MultiRoundTripOptions{Disabled: true},
		ToolListChangedHandler: func(context.Context, *sdk.ToolListChangedRequest) { toolsChanged.raise() },
	})
	// A listing is our proof that the server works, so none may come from the SDK's cache.
	client.AddSendingMiddleware(func(next sdk.MethodHandler) sdk.MethodHandler {
		return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
			result, err := next(ctx, method, request)
			if list, ok := result.(*sdk.ListToolsResult); ok && err == nil {
				list.TTLMs = 0
			}
			return result, err
		}
	})
	return client
}

// close ends the connection because of err, and returns the fullest explanation of why it ended.
func (c *connection) close(err error) error {
	c.fail(err)
	err = context.Cause(c.ctx)
	if c.session != nil {
		c.session.Close()
	}
	if detail := c.release(); detail != nil {
		return fmt.Errorf("%w; %w", err, detail)
	}
	return err
}

// bounded returns when exchange does or ctx ends. The SDK alone would wait for as long as a server
// leaves its input unread; such an exchange ends with its connection.
func bounded[T any](ctx context.Context, exchange func() (T, error)) (T, error) {
	type outcome struct {
		value T
		err   error
	}
	done := make(chan outcome, 1)
	go func() {
		value, err := exchange()
		done <- outcome{value, err}
	}()
	var o outcome
	select {
	case o = <-done:
	case <-ctx.Done():
		o.err = ctx.Err()
	}
	if o.err != nil && ctx.Err() != nil {
		o.err = context.Cause(ctx)
	}
	return o.value, o.err
}

// mergeCancel returns a child of ctx that also ends with other, and for the same cause.
func mergeCancel(ctx, other context.Context) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	stop := context.AfterFunc(other, func() { cancel(context.Cause(other)) })
	return ctx, func() {
		stop()
		cancel(nil)
	}
}
