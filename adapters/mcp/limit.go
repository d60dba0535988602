package mcp

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"time"

	"golang.org/x/time/rate"
)

const (
	// maxMessageBytes holds the largest attachment in base64.
	maxMessageBytes = 36 << 20
	// sdkMessageBytes is for messages of many lines. It is higher, so that for others ours is the error seen.
	sdkMessageBytes = maxMessageBytes + 1<<20
)

var (
	errTooLarge = fmt.Errorf("the server sent a message of over %d MiB", maxMessageBytes>>20)
	errFlood    = errors.New("the server sent a flood of messages")
)

// newLineLimit is far above what a working server sends. The SDK queues messages without bound.
func newLineLimit() *rate.Limiter { return rate.NewLimiter(2_000, 20_000) }

// limitedReader ends a connection whose server sends too much.
type limitedReader struct {
	io.ReadCloser
	conn *connection
	// lines is nil if the whole stream is one message.
	lines *rate.Limiter
	// size is that of the message so far.
	size int
}

func newLimitedReader(c *connection, r io.ReadCloser, lines *rate.Limiter) io.ReadCloser {
	return &limitedReader{ReadCloser: r, conn: c, lines: lines}
}

func (r *limitedReader) Read(p []byte) (int, error) {
	n, err := r.ReadCloser.Read(p)
	if excess := r.count(p[:n]); excess != nil {
		r.conn.fail(excess)
		return 0, excess
	}
	return n, err
}

func (r *limitedReader) count(read []byte) error {
	r.size += len(read)
	if last := bytes.LastIndexByte(read, '\n'); last >= 0 && r.lines != nil {
		r.size = len(read) - last - 1
		if !r.lines.AllowN(time.Now(), bytes.Count(read, []byte{'\n'})) {
			return errFlood
		}
	}
	if r.size > maxMessageBytes {
		return errTooLarge
	}
	return nil
}
