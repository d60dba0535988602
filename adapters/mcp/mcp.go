// Package mcp offers agents the tools of a Model Context Protocol server, over stdio, streamable HTTP
// or the older HTTP with server-sent events (SSE).
package mcp

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/greenroom/greenroom/adapters/confine"
	"github.com/greenroom/greenroom/agents"
)

const (
	// connectTimeout allows for a launcher that downloads its server first.
	connectTimeout = 30 * time.Second
	// reconnectWait is the longest that a call waits for a server that is down.
	reconnectWait = 5 * time.Second
	// checkEvery finds a server that has hung, or has changed its tools without telling us.
	checkEvery = time.Minute
	// checkGap keeps a server that always announces changes from keeping us busy.
	checkGap = 100 * time.Millisecond
	// maxBackoff is the longest pause between attempts, before jitter.
	// A connection that lasted as long starts the backoff afresh.
	maxBackoff = 30 * time.Second
)

// Options declares a server: a program (Argv) or an address (URL).
type Options struct {
	// Name begins the name of each tool.
	Name string
	// Argv begins with a name on the gateway's PATH, or a path, which may be relative to Dir.
	Argv []string
	Dir  string
	// Env is added to the few harmless variables that the program inherits.
	Env map[string]string
	// Confinement says what the program may reach. It serves every venue, so it has no workspace.
	Confinement confine.Policy
	URL         string
	// Headers go with every request. A redirect to another scheme, host or port is refused.
	Headers map[string]string
	// Timeout bounds one call; by default, a minute. A server that takes longer to list its tools is treated as down.
	Timeout      time.Duration
	SkipApproval bool
	// Logger logs connections made and lost. It may be nil.
	Logger *slog.Logger
}

// Server is an agents.Toolbox whose tools work while Run runs.
type Server struct {
	opts   Options
	log    *slog.Logger
	redact func(string) string
	ready  chan struct{}
	// wanted cuts a backoff short when a call is waiting.
	wanted signal

	mu    sync.Mutex
	tools []agents.Tool
	// live is the connection that takes calls: nil while the server is down or being checked.
	live *connection
	// reconnected is closed, and replaced, whenever live is set.
	reconnected chan struct{}
}

// New returns a server that is not yet connected.
func New(o Options) *Server {
	o.Timeout = cmp.Or(o.Timeout, time.Minute)
	return &Server{
		opts:        o,
		log:         cmp.Or(o.Logger, slog.New(slog.DiscardHandler)).With("mcp", o.Name),
		redact:      redactor(o),
		ready:       make(chan struct{}),
		wanted:      newSignal(),
		reconnected: make(chan struct{}),
	}
}

// Tools returns the tools that the server last listed, by name, even while it is down.
func (s *Server) Tools() []agents.Tool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.tools)
}

// Ready is closed once Run's first attempt to connect has ended, either way. That takes about 30 seconds at most.
func (s *Server) Ready() <-chan struct{} { return s.ready }

// Run keeps the server connected until ctx ends, and returns when its processes have been ended. Call it once.
func (s *Server) Run(ctx context.Context) {
	markReady := sync.OnceFunc(func() { close(s.ready) })
	defer markReady()
	pauses := backoff.NewExponentialBackOff()
	pauses.InitialInterval, pauses.Multiplier, pauses.MaxInterval = 250*time.Millisecond, 2, maxBackoff
	for {
		c, err := s.connect(ctx)
		if err == nil {
			markReady()
			s.log.Info("MCP server connected", "tools", len(s.Tools()))
			since := time.Now()
			err = s.watch(c)
			if time.Since(since) > maxBackoff {
				pauses.Reset()
			}
		}
		if ctx.Err() != nil {
			return
		}
		pause := pauses.NextBackOff()
		s.log.Warn("MCP server is down", "error", s.redact(err.Error()), "retry", pause.Round(time.Millisecond))
		markReady()
		select {
		case <-ctx.Done():
			return
		case <-s.wanted:
		case <-time.After(pause):
		}
	}
}

// watch keeps the tools up to date until the connection fails, then closes it and returns why.
func (s *Server) watch(c *connection) error {
	var err error
	for err == nil {
		select {
		case <-c.ctx.Done():
		case <-c.check:
			time.Sleep(checkGap)
		case <-time.After(checkEvery):
		}
		if c.unsubscribed.Load() && c.busy.Load() == 0 {
			err = errUnsubscribed
			break
		}
		ctx, cancel := context.WithTimeoutCause(c.ctx, s.opts.Timeout, errNoAnswer)
		err = s.refresh(ctx, c)
		cancel()
	}
	s.suspend(c)
	c.calls.Wait() // A failed listing is no reason to cut off calls that may yet be answered.
	return c.close(err)
}

// refresh lists the server's tools and, now that it has answered, lets calls through.
func (s *Server) refresh(ctx context.Context, c *connection) error {
	tools, err := bounded(ctx, func() ([]agents.Tool, error) { return s.listTools(ctx, c) })
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.tools, s.live = tools, c
	close(s.reconnected)
	s.reconnected = make(chan struct{})
	return nil
}

// suspend holds calls back from c until a check has shown that it still works.
func (s *Server) suspend(c *connection) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.live == c {
		s.live = nil
	}
	c.check.raise()
}

// acquire waits briefly for a working connection. The caller must call its endCall.
func (s *Server) acquire(ctx context.Context) (*connection, error) {
	timeout := time.After(reconnectWait)
	for {
		s.mu.Lock()
		c, reconnected := s.live, s.reconnected
		if c != nil && c.ctx.Err() == nil {
			c.beginCall()
			s.mu.Unlock()
			return c, nil
		}
		s.mu.Unlock()
		s.wanted.raise()
		select {
		case <-reconnected:
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-timeout:
			return nil, errors.New("the tool's server is down, so the call was not made; try again later, or go on without it")
		}
	}
}

// signal is a flag that one goroutine waits on. Raising it never blocks.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}
