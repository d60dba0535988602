package dendrite

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"regexp"
	"strings"
	"time"

	"maunium.net/go/mautrix"
	"maunium.net/go/mautrix/id"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/adaptertest/chattest"
)

// answer is what a bot is sent. Without one, its connection is dropped.
type answer struct {
	status int
	header http.Header
	body   []byte
}

func refusal(status int, body string) *answer {
	return &answer{status, http.Header{"Content-Type": {"application/json"}}, []byte(body)}
}

func tooMany(wait time.Duration) *answer {
	a := refusal(http.StatusTooManyRequests, fmt.Sprintf(`{"errcode": "M_LIMIT_EXCEEDED", "error": "Too Many Requests", "retry_after_ms": %d}`, wait.Milliseconds()+1))
	a.header.Set("Retry-After", fmt.Sprint(int64((wait+time.Second-1)/time.Second)))
	return a
}

const syncRoute = "/_matrix/client/v3/sync"

var roomRoute = regexp.MustCompile(`^/_matrix/client/v3/rooms/([^/]+)/(send|redact|typing)/([^/]+)`)

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	r.Header.Del("Accept-Encoding")
	if r.URL.Query().Has("access_token") {
		s.tb.Errorf("dendrite: a token is in the URL of %s", r.URL.Path)
	}
	a := s.route(r, body)
	s.changes.Announce()
	if a == nil {
		if r.URL.Path == syncRoute { // Go's client would ask again by itself, had it read nothing.
			_ = http.NewResponseController(w).Flush()
		}
		panic(http.ErrAbortHandler)
	}
	maps.Copy(w.Header(), a.header)
	w.WriteHeader(a.status)
	_, _ = w.Write(a.body) // The bot may have gone.
}

func (s *Server) route(r *http.Request, body []byte) *answer {
	bot := s.botWith(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
	var in *room
	route := roomRoute.FindStringSubmatch(r.URL.Path)
	if route != nil {
		in = s.room(adapters.SceneID(route[1]))
	}
	switch {
	case bot == nil:
	case r.URL.Path == syncRoute:
		return s.sync(r, bot)
	case r.URL.Path == "/_matrix/client/v3/createRoom":
		return s.createRoom(r, bot, body)
	case in == nil:
	case route[2] == "send":
		return s.post(r, bot, in, route[3], body)
	case route[2] == "redact":
		return s.store(r, bot, in, true, func(id.EventID) { s.timeline.redact(id.EventID(route[3])) })
	default:
		a := s.pass(r)
		var request mautrix.ReqTyping
		if a.decode(new(struct{})) && json.Unmarshal(body, &request) == nil && request.Typing {
			defer s.lock()()
			in.typed = true
		}
		return a
	}
	return s.pass(r)
}

func (s *Server) botWith(token string) *account {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, a := range s.accounts {
		if a.isBot && !a.revoked && a.AccessToken == token {
			return a
		}
	}
	return nil
}

func (s *Server) pass(r *http.Request) *answer {
	response, body, err := s.home.forward(r) //nolint:bodyclose // forward has read and closed it.
	if err != nil {
		return nil
	}
	return &answer{response.StatusCode, response.Header, body}
}

// passWhole is pass for a request whose result must be noted: neither the bot's end nor a restart cuts it short.
func (s *Server) passWhole(r *http.Request) *answer {
	if !s.home.up.TryRLock() {
		return nil
	}
	defer s.home.up.RUnlock()
	return s.pass(r.WithContext(s.ctx))
}

// decode reads an answer, and reports whether it is a success.
func (a *answer) decode(into any) bool {
	return a != nil && a.status == http.StatusOK && json.Unmarshal(a.body, into) == nil
}

func (s *Server) createRoom(r *http.Request, bot *account, body []byte) *answer {
	var request mautrix.ReqCreateRoom
	var created mautrix.RespCreateRoom
	a := s.passWhole(r)
	if a.decode(&created) && s.ok(json.Unmarshal(body, &request)) {
		s.accept(bot, request, created.RoomID)
	}
	return a
}

func (s *Server) post(r *http.Request, bot *account, in *room, kind string, body []byte) *answer {
	p, err := s.readPost(in, bot, kind, body)
	if !s.ok(err) || p == nil {
		return s.store(r, bot, in, false, func(id.EventID) {})
	}
	var failure chattest.Failure
	if decide := read(s, func() func(chattest.Post) chattest.Failure { return s.onPost }); decide != nil && p.replaces == "" && p.answers == "" {
		failure = decide(p.Post)
		select {
		case <-time.After(failure.Delay):
		case <-r.Context().Done():
		}
	}
	if failure.RetryAfter > 0 {
		return tooMany(failure.RetryAfter)
	} else if failure.Unavailable {
		return refusal(http.StatusServiceUnavailable, `{"errcode": "M_UNKNOWN", "error": "Service Unavailable"}`)
	}
	a := s.store(r, bot, in, p.replaces != "", func(stored id.EventID) { s.timeline.add(stored, p) })
	if failure.LoseAnswer {
		return nil
	}
	return a
}

// store passes on a request that makes an event. If it does, note is called under the Server's lock.
func (s *Server) store(r *http.Request, bot *account, in *room, isEdit bool, note func(id.EventID)) *answer {
	if wait := s.take(bot, isEdit); wait > 0 {
		return tooMany(wait)
	}
	a := s.passWhole(r)
	var sent mautrix.RespSendEvent
	if a.decode(&sent) {
		unlock := s.lock()
		note(sent.EventID)
		unlock()
		s.settle(in, &sent, nil)
	}
	return a
}

// Synapse's default limit on an account's events.
const (
	burst    = 10
	interval = 5 * time.Second
)

// EnforceRateLimit holds each bot to Synapse's default, from now on.
func (s *Server) EnforceRateLimit() {
	defer s.lock()()
	s.limited = true
}

// take counts an event or, if it is over the limit, returns how long it is too early.
func (s *Server) take(bot *account, isEdit bool) time.Duration {
	defer s.lock()()
	if !s.limited {
		return 0
	}
	owed := max(time.Until(bot.rested), 0) + interval
	if owed <= burst*interval {
		bot.rested = time.Now().Add(owed)
	} else if isEdit {
		s.editsRefused++
	}
	return owed - burst*interval
}

// EditsRefused implements chattest.Platform.
func (s *Server) EditsRefused() int { return read(s, func() int { return s.editsRefused }) }

// Working reports on the whole room, since typing has no thread.
func (s *Server) Working(in adapters.Location) bool {
	r := s.room(in.Scene)
	return read(s, func() bool { return r.typed })
}

// OnPost is asked about messages, but not about edits, reactions or replies to clicks.
func (s *Server) OnPost(decide func(chattest.Post) chattest.Failure) {
	defer s.lock()()
	s.onPost = decide
}
