package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/time/rate"
)

// closeTimeout bounds the request that tells a server that the session is over.
const closeTimeout = time.Second

// connectHTTP tries streamable HTTP, and then SSE if the server refuses the POST as an older server does.
// The protocol's specification gives this order, and these statuses.
func (s *Server) connectHTTP(ctx, attempt context.Context) (*connection, error) {
	var streamable *roundTripper
	c, err := dial(ctx, attempt, func(c *connection) (sdk.Transport, error) {
		streamable = s.newRoundTripper(c)
		return &sdk.StreamableClientTransport{Endpoint: s.opts.URL, HTTPClient: streamable.client(), MaxEventSize: sdkMessageBytes}, nil
	}, "")
	olderServer := []int32{http.StatusBadRequest, http.StatusNotFound, http.StatusMethodNotAllowed}
	if err == nil || attempt.Err() != nil || !slices.Contains(olderServer, streamable.postStatus.Load()) {
		return c, err
	}
	c, sseErr := dial(ctx, attempt, func(c *connection) (sdk.Transport, error) {
		return &sdk.SSEClientTransport{Endpoint: s.opts.URL, HTTPClient: s.newRoundTripper(c).client(), MaxEventSize: sdkMessageBytes}, nil
	}, lastHandshakeVersion)
	if sseErr != nil {
		return nil, fmt.Errorf("over streamable HTTP: %w; over SSE: %w", err, sseErr)
	}
	return c, nil
}

// newRoundTripper returns one whose requests last no longer than c.
func (s *Server) newRoundTripper(c *connection) *roundTripper {
	base := &http.Transport{Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true, IdleConnTimeout: 90 * time.Second}
	c.release = func() error {
		base.CloseIdleConnections()
		return nil
	}
	return &roundTripper{server: s, conn: c, base: base, lines: newLineLimit()}
}

func (t *roundTripper) client() *http.Client {
	return &http.Client{Transport: t, CheckRedirect: checkRedirect}
}

func checkRedirect(next *http.Request, via []*http.Request) error {
	if !sameOrigin(next.URL, via[0].URL) {
		return errors.New("the server redirects to another host; if you trust that one, put it in url")
	}
	if len(via) >= 10 {
		return errors.New("the server redirects in a loop")
	}
	return nil
}

// sameOrigin keeps the headers, the session's id and the arguments of calls with the server that they are for.
func sameOrigin(a, b *url.URL) bool {
	usualPort := "80"
	if a.Scheme == "https" {
		usualPort = "443"
	}
	return a.Scheme == b.Scheme && strings.EqualFold(a.Hostname(), b.Hostname()) && cmp.Or(a.Port(), usualPort) == cmp.Or(b.Port(), usualPort)
}

// roundTripper adds the configured headers, and ties requests and responses to their connection.
type roundTripper struct {
	server *Server
	conn   *connection
	base   http.RoundTripper
	lines  *rate.Limiter
	// postStatus is that of the last answer to a POST.
	postStatus atomic.Int32
}

func (t *roundTripper) RoundTrip(req *http.Request) (*http.Response, error) {
	// An SSE server names the address for messages, which no redirect check sees.
	if home, err := url.Parse(t.server.opts.URL); err != nil || !sameOrigin(req.URL, home) {
		if req.Body != nil {
			req.Body.Close()
		}
		return nil, errors.New("the server asks for messages at another host; if you trust that one, put it in url")
	}
	ctx, done := t.lifetime(req)
	req = req.Clone(ctx)
	for name, value := range t.server.opts.Headers {
		if req.Header.Get(name) == "" {
			req.Header.Set(name, value)
		}
	}
	resp, err := t.base.RoundTrip(req)
	if err != nil {
		done()
		return nil, err
	}
	if req.Method == http.MethodPost {
		t.postStatus.Store(int32(resp.StatusCode))
	}
	var lines *rate.Limiter
	if kind, _, _ := mime.ParseMediaType(resp.Header.Get("Content-Type")); kind == "text/event-stream" {
		lines = t.lines
	}
	resp.Body = &body{ReadCloser: newLimitedReader(t.conn, resp.Body, lines), done: done, broken: func() {
		if ctx.Err() != nil {
			return
		}
		if req.Header.Get("Mcp-Method") == "subscriptions/listen" {
			t.conn.unsubscribed.Store(true)
		}
		t.server.suspend(t.conn)
	}}
	return resp, nil
}

// lifetime ends with the connection, except for the DELETE that follows its end.
func (t *roundTripper) lifetime(req *http.Request) (context.Context, func()) {
	if req.Method == http.MethodDelete {
		return context.WithTimeout(req.Context(), closeTimeout)
	}
	return mergeCancel(req.Context(), t.conn.ctx)
}

// body reports a response that breaks off, which is the first sign that a server has died.
type body struct {
	io.ReadCloser
	broken, done func()
}

func (b *body) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		b.broken()
	}
	return n, err
}

func (b *body) Close() error {
	defer b.done()
	return b.ReadCloser.Close()
}
