package discord

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"runtime"
	"strings"
	"sync/atomic"
	"time"

	"github.com/bwmarrin/discordgo"
	"github.com/gorilla/websocket"
)

// Gateway opcodes.
const (
	opDispatch       = 0
	opHeartbeat      = 1
	opIdentify       = 2
	opResume         = 6
	opReconnect      = 7
	opInvalidSession = 9
	opHello          = 10
	opHeartbeatAck   = 11
)

// queueSize is how many events may wait for the Listener. One more ends the connection,
// rather than block the reader or grow without bound; catching up finds the rest.
const queueSize = 4096

var (
	errQueueFull      = errors.New("discord: messages arrive faster than they are stored")
	errReconnect      = errors.New("discord: the gateway asked for a new connection")
	errInvalidSession = errors.New("discord: the gateway ended the session")
	errGatewayTimeout = errors.New("discord: the gateway stopped answering")
)

// frame is a payload from the gateway. Only a dispatch has a Type and a Sequence.
type frame struct {
	Op       *int            `json:"op"`
	Type     string          `json:"t"`
	Sequence int64           `json:"s"`
	Data     json.RawMessage `json:"d"`
}

// command is a payload to the gateway.
type command struct {
	Op   int `json:"op"`
	Data any `json:"d"`
}

// loginCommand returns a Resume if the session has an ID, or else an Identify.
func loginCommand(token string, s session) command {
	if s.ID != "" {
		return command{opResume, struct {
			Token     string `json:"token"`
			SessionID string `json:"session_id"`
			Sequence  int64  `json:"seq"`
		}{token, s.ID, s.handled}}
	}
	const intents = discordgo.IntentGuilds | discordgo.IntentGuildMessages | discordgo.IntentDirectMessages | discordgo.IntentMessageContent |
		discordgo.IntentGuildMessageReactions | discordgo.IntentDirectMessageReactions
	return command{opIdentify, struct {
		Token      string            `json:"token"`
		Intents    discordgo.Intent  `json:"intents"`
		Properties map[string]string `json:"properties"`
	}{token, intents, map[string]string{"os": runtime.GOOS, "browser": "Greenroom", "device": "Greenroom"}}}
}

// connection is one WebSocket to the gateway, with one goroutine that reads and one that writes.
type connection struct {
	socket *websocket.Conn
	close  context.CancelFunc
	// events holds the dispatches in Discord's order. Once it is closed, err says why.
	events chan *frame
	err    error

	// onInteraction gets those dispatches at once, since Discord waits only three seconds. It does not block.
	onInteraction func(data []byte)

	heartbeatRequested chan struct{}
	// sequence is that of the last dispatch received, which heartbeats report.
	sequence atomic.Int64

	// Only the reader sets these. heartbeatInterval is zero until Hello.
	heartbeatInterval time.Duration
	dispatched        bool
	readDeadline      time.Time
}

// connect dials the gateway, and logs in after its Hello. The caller closes the connection.
func (c *chat) connect(ctx context.Context, to session, onInteraction func([]byte)) (*connection, error) {
	socket, err := c.dial(ctx, to.URL)
	if err != nil {
		return nil, fmt.Errorf("discord: connecting to the gateway: %w", err)
	}
	connCtx, cancel := context.WithCancel(ctx)
	context.AfterFunc(connCtx, func() {
		// A normal closure shows the bot as offline at once; without one, the session can be resumed.
		if ctx.Err() != nil {
			_ = socket.WriteControl(websocket.CloseMessage, websocket.FormatCloseMessage(websocket.CloseNormalClosure, ""), time.Now().Add(time.Second))
		}
		socket.Close()
	})
	conn := &connection{
		socket:             socket,
		close:              cancel,
		onInteraction:      onInteraction,
		events:             make(chan *frame, queueSize),
		heartbeatRequested: make(chan struct{}, 1),
		readDeadline:       time.Now().Add(c.handshakeTimeout),
	}
	conn.sequence.Store(to.handled)
	go func() {
		defer close(conn.events)
		defer cancel()
		for conn.err == nil && conn.heartbeatInterval == 0 {
			conn.err = conn.readFrame()
		}
		if conn.err == nil {
			go conn.writeLoop(connCtx, loginCommand(c.token, to))
		}
		for conn.err == nil {
			conn.err = conn.readFrame()
		}
	}()
	return conn, nil
}

func (c *chat) dial(ctx context.Context, address string) (*websocket.Conn, error) {
	// The dialer watches ctx only until the TCP connection is made, so the handshake is cancelled here.
	release := func() bool { return true }
	defer func() { release() }()
	dialer := websocket.Dialer{
		Proxy:            http.ProxyFromEnvironment,
		HandshakeTimeout: c.handshakeTimeout,
		NetDialContext: func(dialCtx context.Context, network, host string) (net.Conn, error) {
			conn, err := new(net.Dialer).DialContext(dialCtx, network, host)
			if err == nil {
				release = context.AfterFunc(ctx, func() { conn.Close() })
			}
			return conn, err
		},
	}
	address = strings.TrimSuffix(address, "/") + "/?v=" + discordgo.APIVersion + "&encoding=json"
	socket, _, err := dialer.DialContext(ctx, address, nil) //nolint:bodyclose // The dialer's response holds no connection.
	return socket, err
}

// writeLoop sends the login, then heartbeats. It leaves a failed write for the reader to notice,
// since only the reader sees the close code.
func (conn *connection) writeLoop(ctx context.Context, next command) {
	timer := time.NewTimer(rand.N(conn.heartbeatInterval)) // Discord asks for jitter before the first heartbeat.
	defer timer.Stop()
	for conn.socket.WriteJSON(next) == nil {
		select {
		case <-timer.C:
			timer.Reset(conn.heartbeatInterval)
		case <-conn.heartbeatRequested:
		case <-ctx.Done():
			return
		}
		next = command{Op: opHeartbeat}
		if sequence := conn.sequence.Load(); sequence != 0 {
			next.Data = sequence
		}
	}
}

func (conn *connection) readFrame() error {
	_ = conn.socket.SetReadDeadline(conn.readDeadline) // If the socket is closed, the read says so.
	_, data, err := conn.socket.ReadMessage()
	if os.IsTimeout(err) {
		return errGatewayTimeout
	} else if err != nil {
		return closeError(err)
	}
	return conn.handleFrame(data)
}

// handleFrame never blocks. An error ends the connection.
func (conn *connection) handleFrame(data []byte) error {
	var f frame
	if json.Unmarshal(data, &f) != nil || f.Op == nil {
		return errors.New("discord: the gateway sent a frame with no opcode")
	}
	switch op := *f.Op; {
	case op == opReconnect, op == opInvalidSession && string(f.Data) == "true": // True means resumable.
		return errReconnect
	case op == opInvalidSession:
		return errInvalidSession
	case op == opHeartbeatAck:
		if conn.dispatched { // Until then, the handshake's deadline holds.
			conn.extendReadDeadline()
		}
	case conn.heartbeatInterval == 0:
		var hello struct {
			Interval int32 `json:"heartbeat_interval"`
		}
		if op != opHello {
			return fmt.Errorf("discord: expecting Op 10 (Hello) from the gateway, got Op %d", op)
		} else if json.Unmarshal(f.Data, &hello) != nil || hello.Interval <= 0 {
			return errors.New("discord: the gateway sent no heartbeat interval")
		}
		conn.heartbeatInterval = time.Duration(hello.Interval) * time.Millisecond
	case op == opHeartbeat:
		select {
		case conn.heartbeatRequested <- struct{}{}:
		default:
		}
	case op == opDispatch:
		if !conn.dispatched {
			conn.dispatched = true
			conn.extendReadDeadline()
		}
		conn.sequence.Store(max(conn.sequence.Load(), f.Sequence))
		if f.Type == "INTERACTION_CREATE" {
			conn.onInteraction(f.Data)
		}
		select {
		case conn.events <- &f:
		default:
			return errQueueFull
		}
	}
	return nil
}

// extendReadDeadline gives the next heartbeat until the one after it to be acknowledged.
func (conn *connection) extendReadDeadline() {
	conn.readDeadline = time.Now().Add(2 * conn.heartbeatInterval)
}
