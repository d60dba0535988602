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
	ErrWithheld  = errors.New("the model's provider declined to answer")
	ErrTooLarge  = errors.New("the model's answer is over the limit of 4 MiB")
)

// CutOff is the fault of a stream that ended before its last event.
func CutOff() *Fault { return &Fault{Message: "the connection closed before the answer was complete"} }

// StreamError turns the error of a stream's decoder into one of ours.
func StreamError(err error) error {
	if fault, ok := errors.AsType[*Fault](err); ok {
		return fault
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

// silenceWatch cancels a request whose server has sent nothing for too long.
type silenceWatch struct {
	ctx    context.Context
	cancel context.CancelCauseFunc
	limit  time.Duration
	timer  *time.Timer
}

var errSilent = errors.New("the server is silent")

func watchSilence(ctx context.Context, limit time.Duration) (context.Context, *silenceWatch) {
	w := &silenceWatch{limit: cmp.Or(limit, math.MaxInt64)}
	w.ctx, w.cancel = context.WithCancelCause(ctx)
	w.timer = time.AfterFunc(w.limit, func() { w.cancel(errSilent) })
	return w.ctx, w
}

func (w *silenceWatch) stop() {
	w.timer.Stop()
	w.cancel(nil)
}

func (w *silenceWatch) fault(err error) *Fault {
	if errors.Is(context.Cause(w.ctx), errSilent) {
		return &Fault{Message: "its server sent nothing for " + w.limit.String(), timedOut: true}
	}
	return connectionFault(err)
}

// body is a response's body, bounded in size and in silence. Its errors are ours.
type body struct {
	source io.ReadCloser
	watch  *silenceWatch
	size   int64
}

func newBody(source io.ReadCloser, watch *silenceWatch) *body {
	watch.timer.Reset(watch.limit)
	return &body{source: source, watch: watch}
}

func (b *body) Read(p []byte) (int, error) {
	n, err := b.source.Read(p)
	if n > 0 {
		b.watch.timer.Reset(b.watch.limit)
	}
	switch b.size += int64(n); {
	case b.size > maxStreamBytes:
		return 0, ErrTooLarge
	case err != nil && err != io.EOF:
		return n, b.watch.fault(err)
	}
	return n, err
}

// Close first reads what follows a stream's last event, or net/http would not reuse the connection.
func (b *body) Close() error {
	defer b.watch.stop()
	b.watch.timer.Reset(drainTimeout)
	_, _ = io.CopyN(io.Discard, b.source, 4<<10) // At worst, the connection is closed.
	return b.source.Close()
}
