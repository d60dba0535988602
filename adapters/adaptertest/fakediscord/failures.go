package fakediscord

import (
	"net/http"
	"time"

	"github.com/greenroom/greenroom/adapters/adaptertest/chattest"
)

// WithholdIntent turns off the bot's Message Content Intent in the developer portal.
func (s *Server) WithholdIntent(bot chattest.Bot) {
	defer s.change()()
	s.account(bot.ID).lacksIntent = true
}

// Identifies counts the bot's attempts to start a session with its token, even a revoked one.
func (s *Server) Identifies(bot chattest.Bot) int {
	defer s.look()()
	return s.account(bot.ID).identifies
}

// SetLoginsLeft sets how many more sessions the bot may start. One more resets its token.
func (s *Server) SetLoginsLeft(bot chattest.Bot, n int) {
	defer s.change()()
	s.account(bot.ID).loginsLeft = n
}

// Reconnect sends op 7, and then nothing until the session is resumed.
func (s *Server) Reconnect(bot chattest.Bot) {
	defer s.change()()
	for _, se := range s.account(bot.ID).sessions {
		if se.socket != nil {
			se.socket.send(object{"op": opReconnect, "d": nil})
			se.detach()
		}
	}
}

// InvalidateSession sends op 9, and forgets the bot's sessions.
func (s *Server) InvalidateSession(bot chattest.Bot) {
	defer s.change()()
	s.account(bot.ID).endSessions((*socket).invalidate)
}

// CloseWith closes the bot's connections with a code, and forgets its sessions.
func (s *Server) CloseWith(bot chattest.Bot, code int) {
	defer s.change()()
	s.account(bot.ID).endSessions(func(so *socket) { so.closeWith(code) })
}

// SetHeartbeat sets the interval that new connections are given.
func (s *Server) SetHeartbeat(interval time.Duration) {
	defer s.change()()
	s.heartbeat = interval
}

// IgnoreHeartbeats leaves heartbeats unanswered, or answers them again.
func (s *Server) IgnoreHeartbeats(ignore bool) {
	defer s.change()()
	s.ignoreHeartbeats = ignore
}

// Hello stands for the usual op 10 among Greet's frames.
const Hello = "hello"

// Greet has the next connection open with these frames in place of Hello. With none, it stays silent.
func (s *Server) Greet(frames ...string) {
	defer s.change()()
	s.greeting = append([]string{}, frames...)
}

// ExpireNonces lets the few minutes pass in which a nonce stops a repeat.
func (s *Server) ExpireNonces() {
	defer s.change()()
	clear(s.nonces)
}

// ExpireLinks ends the attachment links given out so far.
func (s *Server) ExpireLinks() {
	defer s.change()()
	s.linkEpoch++
}

// SetClock puts the platform's clock ahead of the machine's, or behind it. Ids follow the clock,
// so set it back only before anything is said.
func (s *Server) SetClock(ahead time.Duration) {
	defer s.change()()
	s.lastID = idAt(s.lastID.time().Add(ahead - s.skew + time.Millisecond))
	s.skew = ahead
}

// SetUploadLimit sets the largest file, in bytes, that a post may carry.
func (s *Server) SetUploadLimit(size int) {
	defer s.change()()
	s.uploadLimit = size
}

// Throttle allows each token n requests a window in each bucket. By default there is no limit.
func (s *Server) Throttle(n int, window time.Duration) {
	defer s.change()()
	s.throttle = throttle{limit: n, window: window, buckets: map[string]bucket{}}
}

// LimitNewThreads answers each request to start a thread with a 429 that asks for this wait. Zero ends that.
func (s *Server) LimitNewThreads(wait time.Duration) {
	defer s.change()()
	s.threadWait = wait
}

// SeparateThreadIDs gives each new thread an id of its own, where Discord reuses its first message's.
func (s *Server) SeparateThreadIDs() {
	defer s.change()()
	s.separateThreadIDs = true
}

// Intercept shows each REST request to handle first. If that returns true, it has answered, as
// something in front of Discord might. With nil, nothing is intercepted.
func (s *Server) Intercept(handle func(http.ResponseWriter, *http.Request) bool) {
	defer s.change()()
	s.intercept = handle
}

// Exchange is a REST request that was answered.
type Exchange struct {
	Method string
	// Route is the path as Discord's OpenAPI file spells it.
	Route  string
	Query  map[string][]string
	Status int
	// Request and Response are JSON, or empty. Of a multipart request, only payload_json is kept.
	Request, Response []byte
}

// Observe tells see of each exchange, before the client gets its answer.
func (s *Server) Observe(see func(Exchange)) {
	defer s.change()()
	s.observe = see
}
