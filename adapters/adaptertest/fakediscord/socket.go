package fakediscord

import (
	"context"
	"encoding/json"
	"net/http"

	"github.com/coder/websocket"
)

// maxPayload is the most that the gateway takes in one frame.
const maxPayload = 4096

// socket is one connection to the gateway. Its fields are under the server's lock.
type socket struct {
	// drop ends the connection without a close frame.
	drop context.CancelFunc
	// resuming is set if it came to resume_gateway_url.
	resuming bool
	session  *session

	// outbox has no bound, so that a client that has stopped reading holds up nothing else.
	outbox    [][]byte
	closeCode int
	wake      chan struct{}
}

func (so *socket) cut() { so.drop() }

func (so *socket) send(frame object) { so.sendRaw(encode(frame)) }

func (so *socket) sendRaw(frame []byte) {
	so.outbox = append(so.outbox, frame)
	so.wakeWriter()
}

// closeWith closes the connection once what is queued has been written.
func (so *socket) closeWith(code int) {
	so.closeCode = code
	so.wakeWriter()
}

func (so *socket) invalidate() { so.send(object{"op": opInvalidSession, "d": false}) }

func (so *socket) wakeWriter() {
	select {
	case so.wake <- struct{}{}:
	default:
	}
}

func (s *Server) serveGateway(w http.ResponseWriter, r *http.Request) {
	s.sockets.Add(1)
	defer s.sockets.Done()
	conn, err := websocket.Accept(w, r, nil)
	if err != nil {
		return
	}
	conn.SetReadLimit(maxPayload)
	ctx, drop := context.WithCancel(s.ctx)
	so := &socket{drop: drop, resuming: r.URL.Path == "/resume/", wake: make(chan struct{}, 1)}
	s.sockets.Go(func() { s.write(ctx, conn, so) })
	defer func() { _ = conn.CloseNow() }() // It may be closed already.
	defer drop()

	s.greet(so, r.URL.Query().Get("v") == "9" && r.URL.Query().Get("encoding") == "json")
	for {
		_, data, err := conn.Read(ctx)
		if err != nil {
			status := websocket.CloseStatus(err)
			s.part(so, status == websocket.StatusNormalClosure || status == websocket.StatusGoingAway)
			return
		}
		var frame struct {
			Op   int             `json:"op"`
			Data json.RawMessage `json:"d"`
		}
		if json.Unmarshal(data, &frame) != nil {
			frame.Op = -1
		}
		s.receive(so, frame.Op, frame.Data)
	}
}

func (s *Server) write(ctx context.Context, conn *websocket.Conn, so *socket) {
	defer so.cut()
	for {
		select {
		case <-so.wake:
		case <-ctx.Done():
			return
		}
		s.mu.Lock()
		frames, code := so.outbox, so.closeCode
		so.outbox = nil
		s.mu.Unlock()
		for _, frame := range frames {
			if conn.Write(ctx, websocket.MessageText, frame) != nil {
				return
			}
		}
		if code != 0 {
			_ = conn.Close(websocket.StatusCode(code), "") // The client may be gone.
			return
		}
	}
}
