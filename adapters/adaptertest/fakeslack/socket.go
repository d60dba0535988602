package fakeslack

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/coder/websocket"

	"github.com/greenroom/greenroom/adapters/adaptertest/chattest"
)

const (
	pingEvery = 10 * time.Second
	maxLinks  = 10
)

// link is one Socket Mode connection. The Server's lock guards it.
type link struct {
	cut    context.CancelFunc
	wake   chan struct{}
	queue  [][]byte
	silent bool
}

func (l *link) send(frame []byte) {
	if l.silent {
		return
	}
	l.queue = append(l.queue, frame)
	select {
	case l.wake <- struct{}{}:
	default:
	}
}

// nextLink takes the app's connections in turn.
func (a *app) nextLink() *link {
	if len(a.links) == 0 {
		return nil
	}
	a.turn++
	return a.links[a.turn%len(a.links)]
}

func (a *app) cut() {
	for _, l := range a.links {
		l.cut()
	}
	a.links = nil
}

// Connected implements chattest.Platform.
func (s *Server) Connected(bot chattest.Bot) bool { return s.Connections(bot) > 0 }

// Connections counts the bot's connections that get live traffic.
func (s *Server) Connections(bot chattest.Bot) (n int) {
	defer s.read()()
	for _, l := range s.app(bot).links {
		if !l.silent {
			n++
		}
	}
	return n
}

// Disconnect implements chattest.Platform.
func (s *Server) Disconnect(bot chattest.Bot) {
	defer s.write()()
	s.app(bot).cut()
}

// Silence leaves the bot's present connections open, but lets no ping or frame through them.
func (s *Server) Silence(bot chattest.Bot) {
	defer s.write()()
	for _, l := range s.app(bot).links {
		l.silent = true
	}
}

// SendDisconnect sends the bot's connections a disconnect frame, with a reason such as "warning",
// "refresh_requested" or "link_disabled". They go on getting traffic until hangUp is called.
func (s *Server) SendDisconnect(bot chattest.Bot, reason string) (hangUp func()) {
	defer s.write()()
	links := slices.Clone(s.app(bot).links)
	for _, l := range links {
		l.send(fmt.Appendf(nil, `{"type":"disconnect","reason":%q}`, reason))
	}
	return func() {
		for _, l := range links {
			l.cut()
		}
	}
}

// SendFrame sends the bot's connections any text.
func (s *Server) SendFrame(bot chattest.Bot, frame string) {
	defer s.write()()
	for _, l := range s.app(bot).links {
		l.send([]byte(frame))
	}
}

func (s *Server) connectionsOpen(r request) reply {
	ticket := rand.Text()
	s.tickets[ticket] = r.app
	return reply{URL: "ws://" + s.host + "/link?ticket=" + ticket}
}

func (s *Server) serveSocket(w http.ResponseWriter, r *http.Request) {
	ctx, cut := context.WithCancel(s.ctx)
	defer cut()
	l := &link{cut: cut, wake: make(chan struct{}, 1)}
	a := s.attach(r.URL.Query().Get("ticket"), l)
	if a == nil {
		http.Error(w, "the ticket is unknown or used, or the app has too many connections", http.StatusForbidden)
		return
	}
	defer s.detach(a, l)
	conn, err := websocket.Accept(w, r, &websocket.AcceptOptions{OriginPatterns: []string{"api.slack.com"}})
	if err != nil {
		return
	}
	var wg sync.WaitGroup
	for _, work := range []func(){
		func() { s.writeFrames(ctx, conn, l) },
		func() { s.readAcks(ctx, conn, a, l) },
		func() { s.ping(ctx, conn, l) },
	} {
		wg.Go(func() {
			defer cut()
			work()
		})
	}
	wg.Wait()
	_ = conn.CloseNow()
}

// attach redeems a ticket, and greets the new connection.
func (s *Server) attach(ticket string, l *link) *app {
	defer s.write()()
	a := s.tickets[ticket]
	delete(s.tickets, ticket)
	if a == nil || a.revoked || len(a.links) == maxLinks {
		return nil
	}
	a.links = append(a.links, l)
	l.send(fmt.Appendf(nil, `{"type":"hello","num_connections":%d,"connection_info":{"app_id":%q}}`, len(a.links), a.id))
	s.retry(a)
	return a
}

func (s *Server) detach(a *app, l *link) {
	defer s.write()()
	a.links = slices.DeleteFunc(a.links, func(other *link) bool { return other == l })
	s.retry(a)
}

func (s *Server) writeFrames(ctx context.Context, conn *websocket.Conn, l *link) {
	for {
		select {
		case <-l.wake:
		case <-ctx.Done():
			return
		}
		s.mu.Lock()
		frames := l.queue
		l.queue = nil
		s.mu.Unlock()
		for _, frame := range frames {
			if conn.Write(ctx, websocket.MessageText, frame) != nil {
				return
			}
		}
	}
}

// readAcks honours an ack only on the connection that carried its envelope.
func (s *Server) readAcks(ctx context.Context, conn *websocket.Conn, a *app, l *link) {
	for {
		var ack envelope
		_, data, err := conn.Read(ctx)
		if err != nil || json.Unmarshal(data, &ack) != nil {
			return
		}
		unlock := s.write()
		s.acknowledge(ack.ID, l)
		a.unacked = slices.DeleteFunc(a.unacked, func(e *envelope) bool { return e.ID == ack.ID && e.sentOn == l })
		unlock()
	}
}

func (s *Server) ping(ctx context.Context, conn *websocket.Conn, l *link) {
	for pause(ctx, pingEvery) {
		s.mu.Lock()
		silent := l.silent
		s.mu.Unlock()
		if silent {
			continue
		}
		pong, cancel := context.WithTimeout(ctx, 3*pingEvery)
		err := conn.Ping(pong)
		cancel()
		if err != nil {
			return
		}
	}
}
