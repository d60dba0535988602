package slack

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/gorilla/websocket"
	"github.com/slack-go/slack/socketmode"
)

const (
	// readTimeout is how long a socket may go without a ping or a frame.
	readTimeout  = 30 * time.Second
	writeTimeout = 10 * time.Second
	maxFrame     = 4 << 20
)

// socket is one Socket Mode connection. socketmode.Client is not used: it does not report
// reconnects, disconnects before it redials when Slack asks for a refresh, and drops its queued acks.
type socket struct {
	// writing is needed because a message with files is acknowledged from another goroutine.
	writing sync.Mutex
	conn    *websocket.Conn
	hello   socketmode.Request
	// disconnect closes the connection, as does the end of the context that it was opened with.
	disconnect context.CancelFunc
}

// openSocket returns once Slack has said hello.
func (c *chat) openSocket(ctx context.Context) (_ *socket, err error) {
	_, address, err := c.api.StartSocketModeContext(ctx)
	if err != nil {
		return nil, c.translateError(connectionsOpen, err)
	}
	dialer := websocket.Dialer{Proxy: c.transport.Proxy, NetDialContext: c.transport.DialContext, HandshakeTimeout: callTimeout}
	conn, _, err := dialer.DialContext(ctx, address, http.Header{"Origin": {"https://api.slack.com"}}) //nolint:bodyclose // Dial's body needs no closing.
	if err != nil {
		return nil, c.translateError("socket", err)
	}
	ctx, disconnect := context.WithCancel(ctx)
	context.AfterFunc(ctx, func() { conn.Close() })
	s := &socket{conn: conn, disconnect: disconnect}
	conn.SetReadLimit(maxFrame)
	pong := conn.PingHandler()
	conn.SetPingHandler(func(data string) error { return errors.Join(s.extendReadDeadline(), pong(data)) })

	for s.hello.Type != socketmode.RequestTypeHello {
		if s.hello, err = s.next(); err == nil && s.hello.Type == socketmode.RequestTypeDisconnect {
			err = disconnectError(s.hello.Reason)
		}
		if err != nil {
			disconnect()
			return nil, err
		}
	}
	return s, nil
}

func (s *socket) extendReadDeadline() error {
	return s.conn.SetReadDeadline(time.Now().Add(readTimeout))
}

// next waits for a frame. Of a malformed one it returns what can be read, so that it can be acknowledged.
func (s *socket) next() (r socketmode.Request, err error) {
	var data []byte
	if err = s.extendReadDeadline(); err == nil {
		_, data, err = s.conn.ReadMessage()
	}
	if err != nil {
		return r, fmt.Errorf("lost the connection to Slack: %w", err)
	}
	_ = json.Unmarshal(data, &r)
	return r, nil
}

// ack disconnects if it cannot write, so that the reader reports the loss. Slack sends the envelope again.
func (s *socket) ack(envelopeID string) {
	s.writing.Lock()
	defer s.writing.Unlock()
	_ = s.conn.SetWriteDeadline(time.Now().Add(writeTimeout))
	if s.conn.WriteJSON(socketmode.Response{EnvelopeID: envelopeID}) != nil {
		s.disconnect()
	}
}
