package jobs

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/greenroom/greenroom/agents"
)

// A coding agent on a worker reaches its agents.Supervisor over HTTP/2, on its job's stream.

const (
	// refusedHeader marks the answer to a call that the supervisor refused.
	refusedHeader = "Greenroom-Refused"
	// maxModelCallBytes has room for the largest request to a model, in base64. maxCallBytes is a program's longest line.
	maxModelCallBytes, maxCallBytes = 48 << 20, 10 << 20

	maxCallsAtOnce  = 32
	maxSessionBytes = 256
)

var errRefused = errors.New("the gateway has ended the run")

type beginCall struct {
	Session string
	Loaded  bool
}

type toolCall struct{ Name, Arguments string }

// answer is the part of an agents.Message that a coding agent reads.
type answer struct {
	Text    string
	Images  []agents.Attachment
	IsError bool
}

func answerOf(m agents.Message, err error) (answer, error) {
	return answer{m.Text, m.Images, m.IsError}, err
}

func onlyHTTP2() *http.Protocols {
	var p http.Protocols
	p.SetUnencryptedHTTP2(true)
	return &p
}

// Supervise serves a job's coding agent, until the function that it returns is called. That waits for the agent's
// calls, which end with run. The worker is held to what the agent's own process could ask.
func (q *Queue) Supervise(run context.Context, id ID, tools []agents.ToolSpec, agent agents.RelayedAgent, s agents.Supervisor) (stop func()) {
	var begun atomic.Bool
	routes := http.NewServeMux()
	routes.Handle("POST /begin", answering(func(ctx context.Context, c beginCall) (answer, error) {
		if len(c.Session) > maxSessionBytes || begun.Swap(true) {
			return answer{}, errRefused
		}
		return answerOf(s.Begin(ctx, c.Session, c.Loaded))
	}))
	routes.Handle("POST /tool", answering(func(ctx context.Context, c toolCall) (answer, error) {
		if !slices.ContainsFunc(tools, func(t agents.ToolSpec) bool { return t.Name == c.Name }) {
			return answer{}, errRefused
		}
		return answerOf(s.CallTool(ctx, c.Name, c.Arguments))
	}))
	routes.Handle("POST /permit", answering(s.Permit))
	routes.Handle("POST /report", answering(func(_ context.Context, p agents.Progress) (bool, error) { s.Report(p); return true, nil }))
	routes.Handle("POST /model", taking(maxModelCallBytes, func(ctx context.Context, c agents.ModelCall, w http.ResponseWriter) error {
		return agent.CallModel(ctx, s, c, w)
	}))

	conn, closeStream := q.stream(context.WithoutCancel(run), id, true)
	run, endCalls := context.WithCancel(run)
	var calls sync.RWMutex // Each call holds it for reading.
	server := &http.Server{
		Protocols: onlyHTTP2(), HTTP2: &http.HTTP2Config{MaxConcurrentStreams: maxCallsAtOnce},
		ErrorLog: slog.NewLogLogger(q.log.Handler(), slog.LevelDebug), BaseContext: func(net.Listener) context.Context { return run },
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			calls.RLock()
			defer calls.RUnlock()
			if run.Err() != nil || !begun.Load() && r.URL.Path != "/begin" {
				w.Header().Set(refusedHeader, "1")
				return
			}
			routes.ServeHTTP(w, r)
		}),
	}
	_ = server.Serve(&oneConn{conn: conn}) // It returns at once, and the connection is served on.
	return func() {
		endCalls()
		closeStream()
		calls.Lock()
		defer calls.Unlock()
		server.Close()
	}
}

func taking[Call any](maxBytes int64, do func(context.Context, Call, http.ResponseWriter) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var call Call
		if json.NewDecoder(io.LimitReader(r.Body, maxBytes)).Decode(&call) != nil || do(r.Context(), call, w) != nil {
			w.Header().Set(refusedHeader, "1")
		}
	}
}

func answering[Call, Answer any](do func(context.Context, Call) (Answer, error)) http.HandlerFunc {
	return taking(maxCallBytes, func(ctx context.Context, call Call, w http.ResponseWriter) error {
		a, err := do(ctx, call)
		if err == nil {
			_ = json.NewEncoder(w).Encode(a) // The worker may be gone.
		}
		return err
	})
}

// oneConn is a listener that accepts one connection.
type oneConn struct {
	conn     net.Conn
	accepted bool
}

func (l *oneConn) Accept() (net.Conn, error) {
	if l.accepted {
		return nil, net.ErrClosed
	}
	l.accepted = true
	return l.conn, nil
}

func (*oneConn) Close() error     { return nil }
func (l *oneConn) Addr() net.Addr { return l.conn.LocalAddr() }

// Gateway is a coding agent's supervisor, as its worker reaches it. After an error, the run is over.
type Gateway struct {
	conn        *http.ClientConn
	closeStream func()
}

// Gateway connects to the one that supervises the job.
func (c *Claim) Gateway(ctx context.Context) (*Gateway, error) {
	conn, closeStream := c.member.stream(ctx, c.ID, false)
	transport := &http.Transport{
		Protocols: onlyHTTP2(), DisableCompression: true, DialContext: func(context.Context, string, string) (net.Conn, error) { return conn, nil },
	}
	client, err := transport.NewClientConn(ctx, "http", "gateway:80")
	if err != nil {
		closeStream()
		return nil, err
	}
	return &Gateway{client, closeStream}, nil
}

// Close ends the calls in flight.
func (g *Gateway) Close() {
	g.closeStream()
	g.conn.Close()
}

func (g *Gateway) post(ctx context.Context, path string, call any) (*http.Response, error) {
	body, _ := json.Marshal(call) // It is plain data.
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://gateway"+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	response, err := g.conn.RoundTrip(request)
	if err == nil && response.Header.Get(refusedHeader) != "" {
		response.Body.Close()
		return nil, errRefused
	}
	return response, err
}

func ask[Answer any](ctx context.Context, g *Gateway, path string, call any) (a Answer, err error) {
	response, err := g.post(ctx, path, call)
	if err != nil {
		return a, err
	}
	defer response.Body.Close()
	err = json.NewDecoder(response.Body).Decode(&a)
	return a, err
}

func messageOf(a answer, err error) (agents.Message, error) {
	return agents.Message{Text: a.Text, Images: a.Images, IsError: a.IsError}, err
}

// Begin is that of agents.Supervisor.
func (g *Gateway) Begin(ctx context.Context, session string, loaded bool) (agents.Message, error) {
	return messageOf(ask[answer](ctx, g, "/begin", beginCall{session, loaded}))
}

// CallTool is that of agents.Supervisor.
func (g *Gateway) CallTool(ctx context.Context, name, arguments string) (agents.Message, error) {
	return messageOf(ask[answer](ctx, g, "/tool", toolCall{name, arguments}))
}

// Permit is that of agents.Supervisor.
func (g *Gateway) Permit(ctx context.Context, p agents.Permission) (bool, error) {
	return ask[bool](ctx, g, "/permit", p)
}

// Report is that of agents.Supervisor, but it waits.
func (g *Gateway) Report(ctx context.Context, p agents.Progress) error {
	_, err := ask[bool](ctx, g, "/report", p)
	return err
}

// CallModel is that of agents.RelayedAgent. It passes the answer on while it comes.
func (g *Gateway) CallModel(ctx context.Context, call agents.ModelCall, w http.ResponseWriter) error {
	response, err := g.post(ctx, "/model", call)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	for _, name := range []string{"Content-Type", "Retry-After"} {
		w.Header()[name] = response.Header[name]
	}
	w.WriteHeader(response.StatusCode)
	_, _ = io.Copy(flushing{w}, response.Body) // The program sees that its answer was cut off.
	return nil
}

type flushing struct{ to http.ResponseWriter }

func (f flushing) Write(data []byte) (int, error) {
	n, err := f.to.Write(data)
	return n, errors.Join(err, http.NewResponseController(f.to).Flush())
}
