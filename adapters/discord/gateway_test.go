package discord

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/gorilla/websocket"
)

func TestOnlyAnAckKeepsALiveConnectionOpen(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		conn := connection{events: make(chan *frame, 2), readDeadline: time.Now().Add(30 * time.Second)}
		for _, step := range []struct {
			frame string
			left  time.Duration
		}{
			{`{"op":10,"d":{"heartbeat_interval":40000}}`, 29 * time.Second},
			{`{"op":11}`, 28 * time.Second},
			{`{"op":0,"t":"READY"}`, 80 * time.Second},
			{`{"op":0,"t":"MESSAGE_CREATE"}`, 79 * time.Second},
			{`{"op":11}`, 80 * time.Second},
		} {
			time.Sleep(time.Second)
			if err := conn.handleFrame([]byte(step.frame)); err != nil || time.Until(conn.readDeadline) != step.left {
				t.Errorf("after %s: %v is left (%v), want %v", step.frame, time.Until(conn.readDeadline), err, step.left)
			}
		}
	})
}

// runScript connects to a gateway that sends the frames marked ">" and expects those marked "<".
func runScript(t *testing.T, s session, script ...string) *connection {
	t.Helper()
	accepted := make(chan *websocket.Conn, 1)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		socket, _ := new(websocket.Upgrader).Upgrade(w, r, nil) // A failure shows in connect.
		accepted <- socket
	}))
	t.Cleanup(server.Close)
	s.URL = "ws" + strings.TrimPrefix(server.URL, "http")
	conn, err := (&chat{token: "secret", handshakeTimeout: time.Minute}).connect(t.Context(), s, nil)
	if err != nil {
		t.Fatal(err)
	}
	socket := <-accepted
	t.Cleanup(func() { socket.Close() })
	_ = socket.SetReadDeadline(time.Now().Add(time.Minute))
	for _, line := range script {
		if line[0] == '>' {
			if err := socket.WriteMessage(websocket.TextMessage, []byte(line[1:])); err != nil {
				t.Fatal(err)
			}
		} else if _, got, err := socket.ReadMessage(); err != nil || strings.TrimSpace(string(got)) != line[1:] {
			t.Fatalf("got %s (%v), want %s", got, err, line[1:])
		}
	}
	return conn
}

const (
	// The interval is so long that only requested heartbeats are sent.
	sendHello    = `>{"op":10,"d":{"heartbeat_interval":2000000000}}`
	wantIdentify = `<{"op":2,"d":{"token":"secret","intents":46593,"properties":{"browser":"Greenroom","device":"Greenroom","os":"` + runtime.GOOS + `"}}}`
)

func TestRequestedHeartbeatReportsTheLastSequenceReceived(t *testing.T) {
	runScript(t, session{}, sendHello, wantIdentify,
		`>{"op":1}`, `<{"op":1,"d":null}`,
		`>{"op":0,"t":"READY","s":1}`, `>{"op":0,"t":"GUILD_CREATE","s":2}`, `>{"op":11,"s":null,"t":null}`,
		`>{"op":1}`, `<{"op":1,"d":2}`)
}

func TestResumeContinuesTheSequenceAndHeartbeatsRepeat(t *testing.T) {
	runScript(t, session{ID: "abc", handled: 7}, `>{"op":10,"d":{"heartbeat_interval":1}}`,
		`<{"op":6,"d":{"token":"secret","session_id":"abc","seq":7}}`, `<{"op":1,"d":7}`, `<{"op":1,"d":7}`, `<{"op":1,"d":7}`)
}

func TestWhichErrorsInvalidateTheSession(t *testing.T) {
	for data, want := range map[string]error{"true": errReconnect, "false": errInvalidSession} {
		conn := runScript(t, session{}, sendHello, wantIdentify, `>{"op":9,"d":`+data+`}`)
		if _, open := <-conn.events; open || !errors.Is(conn.err, want) {
			t.Errorf("op 9 with %s: got %v, want %v", data, conn.err, want)
		}
	}
	for code, want := range map[int]bool{4000: false, 4007: true, 4008: false, 4009: true} {
		if err := closeError(&websocket.CloseError{Code: code}); errors.Is(err, errInvalidSession) != want {
			t.Errorf("close code %d: got %v", code, err)
		}
	}
}
