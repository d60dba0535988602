package provider

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"net/http"
	"strings"
	"time"
)

const (
	// MaxResponseBytes is the size of a model's largest answer.
	MaxResponseBytes = 4 << 20
	// maxStreamBytes allows for the few hundred bytes that a stream spends on each token.
	maxStreamBytes = 128 << 20
	// drainTimeout is how long a finished answer's connection may take to become reusable.
	drainTimeout = 100 * time.Millisecond
)

// Errors of reading an answer.
var (
	ErrMalformed = errors.New("the model's server sent something that is not an answer")
	ErrWithheld  = errors.New("the provider's content filter stopped the answer")
	ErrTooLarge  = errors.New("the model's answer is over the limit of 4 MiB")
)

// CutOff is the failure of a stream that ended before its last event.
func CutOff() *Failure {
	return &Failure{Message: "the connection closed before the answer was complete"}
}

// StreamError turns the error of a stream's decoder into one of ours.
func StreamError(err error) error {
	if failure, ok := errors.AsType[*Failure](err); ok {
		return failure
	}
	switch {
	case err == nil, errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		return CutOff()
	case errors.Is(err, ErrTooLarge), errors.Is(err, bufio.ErrTooLong):
		return ErrTooLarge
	}
	return ErrMalformed
}

// ReadAll reads an answer that is not streamed.
func ReadAll(r io.Reader, limit int64) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, limit+1))
	if int64(len(data)) > limit {
		return nil, ErrTooLarge
	}
	return data, err
}

// IsEventStream tells server-sent events from a plain answer, which a server may give though it
// was asked to stream.
func IsEventStream(resp *http.Response) bool {
	return strings.HasPrefix(strings.ToLower(resp.Header.Get("Content-Type")), "text/event-stream")
}

// idleTimer cancels a request whose server has sent nothing for too long.
type idleTimer struct {
	ctx    context.Context
	cancel context.CancelCauseFunc
	limit  time.Duration
	timer  *time.Timer
}

var errIdle = errors.New("the server is silent")

func startIdleTimer(ctx context.Context, limit time.Duration) (context.Context, *idleTimer) {
	w := &idleTimer{limit: cmp.Or(limit, math.MaxInt64)}
	w.ctx, w.cancel = context.WithCancelCause(ctx)
	w.timer = time.AfterFunc(w.limit, func() { w.cancel(errIdle) })
	return w.ctx, w
}

func (w *idleTimer) stop() {
	w.timer.Stop()
	w.cancel(nil)
}

func (w *idleTimer) failure(err error) *Failure {
	if errors.Is(context.Cause(w.ctx), errIdle) {
		return &Failure{Message: "its server sent nothing for " + w.limit.String(), timedOut: true}
	}
	return connectionFailure(err)
}

// body is a response's body, bounded in size and in silence. Its errors are ours.
type body struct {
	source io.ReadCloser
	idle   *idleTimer
	size   int64
}

func newBody(source io.ReadCloser, idle *idleTimer) *body {
	idle.timer.Reset(idle.limit)
	return &body{source: source, idle: idle}
}

func (b *body) Read(p []byte) (int, error) {
	n, err := b.source.Read(p)
	if n > 0 {
		b.idle.timer.Reset(b.idle.limit)
	}
	switch b.size += int64(n); {
	case b.size > maxStreamBytes:
		return 0, ErrTooLarge
	case err != nil && err != io.EOF:
		return n, b.idle.failure(err)
	}
	return n, err
}

// Close first reads what follows a stream's last event, or net/http would not reuse the connection.
func (b *body) Close() error {
	defer b.idle.stop()
	b.idle.timer.Reset(drainTimeout)
	_, _ = io.CopyN(io.Discard, b.source, 4<<10) // At worst, the connection is closed.
	return b.source.Close()
}
