package fakediscord

import (
	"crypto/rand"
	"encoding/json"
	"slices"
	"strings"
)

// Opcodes.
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

// Close codes.
const (
	closeUnknownOpcode        = 4001
	closeDecodeError          = 4002
	closeAuthenticationFailed = 4004
	closeAlreadyAuthenticated = 4005
	closeInvalidSequence      = 4007
	closeInvalidVersion       = 4012
	closeDisallowedIntent     = 4014
)

// Intents.
const (
	intentGuilds          = 1 << 0
	intentMembers         = 1 << 1
	intentPresences       = 1 << 8
	intentGuildMessages   = 1 << 9
	intentGuildReactions  = 1 << 10
	intentDirectMessages  = 1 << 12
	intentDirectReactions = 1 << 13
	intentMessageContent  = 1 << 15
)

// replayable is how many of its latest events a session keeps for a resume.
const replayable = 256

// session outlives its socket until it is resumed, or its bot identifies again.
type session struct {
	id       string
	bot      *account
	intents  int
	socket   *socket
	sequence int
	recent   [][]byte
}

func (se *session) dispatch(kind string, data object) {
	se.sequence++
	frame := encode(object{"op": opDispatch, "s": se.sequence, "t": kind, "d": data})
	se.recent = append(se.recent[max(0, len(se.recent)+1-replayable):], frame)
	if se.socket != nil {
		se.socket.sendRaw(frame)
	}
}

func (se *session) attach(so *socket) { se.socket, so.session = so, se }

func (se *session) detach() { se.socket.session, se.socket = nil, nil }

// endSessions forgets the bot's sessions, and calls end on each socket that had one.
func (a *account) endSessions(end func(*socket)) {
	for _, se := range a.sessions {
		if se.socket != nil {
			end(se.socket)
			se.detach()
		}
	}
	a.sessions = nil
}

// broadcast sends an event to each session that has the intent, and may see the channel.
func (s *Server) broadcast(kind string, in *channel, intent int, data func(*session) object) {
	for _, bot := range s.tokens {
		for _, se := range bot.sessions {
			if se.intents&intent != 0 && in.allows(bot, ViewChannel) {
				se.dispatch(kind, data(se))
			}
		}
	}
}

func (s *Server) announce(kind string, m *message) {
	intent := intentGuildMessages
	if m.channel.kind == directChannel {
		intent = intentDirectMessages
	}
	s.broadcast(kind, m.channel, intent, func(se *session) object {
		return s.liveJSON(m, se.bot, se.intents&intentMessageContent != 0)
	})
}

func (s *Server) announceChannel(c *channel) {
	kind := "CHANNEL_CREATE"
	if c.parent != nil {
		kind = "THREAD_CREATE"
	}
	if c.kind != directChannel {
		s.broadcast(kind, c, intentGuilds, func(*session) object { return s.channelJSON(c) })
	}
}

func (s *Server) greet(so *socket, versionKnown bool) {
	defer s.change()()
	if !versionKnown {
		so.closeWith(closeInvalidVersion)
		return
	}
	frames := []string{Hello}
	if s.greeting != nil {
		frames, s.greeting = s.greeting, nil
	}
	for _, frame := range frames {
		if frame == Hello {
			so.send(object{"op": opHello, "d": object{"heartbeat_interval": s.heartbeat.Milliseconds()}})
		} else {
			so.sendRaw([]byte(frame))
		}
	}
}

// part notes that a socket has closed. Only a closedCleanly ends its session.
func (s *Server) part(so *socket, closedCleanly bool) {
	defer s.change()()
	se := so.session
	if se == nil {
		return
	}
	se.detach()
	if closedCleanly {
		se.bot.sessions = slices.DeleteFunc(se.bot.sessions, func(other *session) bool { return other == se })
	}
}

// login is the data of an Identify or a Resume.
type login struct {
	Token     string `json:"token"`
	Intents   int    `json:"intents"`
	SessionID string `json:"session_id"`
	Sequence  int    `json:"seq"`
}

func (s *Server) receive(so *socket, op int, data []byte) {
	defer s.change()()
	var l login
	switch {
	case op == opHeartbeat:
		if !s.ignoreHeartbeats {
			so.send(object{"op": opHeartbeatAck})
		}
	case op != opIdentify && op != opResume:
		so.closeWith(closeUnknownOpcode)
	case json.Unmarshal(data, &l) != nil:
		so.closeWith(closeDecodeError)
	case so.session != nil:
		so.closeWith(closeAlreadyAuthenticated)
	case op == opIdentify:
		s.identify(so, l)
	default:
		s.resume(so, l)
	}
}

func (s *Server) identify(so *socket, l login) {
	token := strings.TrimPrefix(l.Token, "Bot ")
	for _, a := range s.accounts {
		if a.bot && a.token == token {
			a.identifies++
			if a.loginsLeft == 0 {
				delete(s.tokens, token)
			}
			a.loginsLeft = max(0, a.loginsLeft-1)
		}
	}
	bot := s.tokens[token]
	if bot == nil {
		so.closeWith(closeAuthenticationFailed)
		return
	}
	if l.Intents&(intentMembers|intentPresences) != 0 || bot.lacksIntent && l.Intents&intentMessageContent != 0 {
		so.closeWith(closeDisallowedIntent)
		return
	}
	se := &session{id: rand.Text(), bot: bot, intents: l.Intents}
	se.attach(so)
	bot.sessions = append(slices.DeleteFunc(bot.sessions, func(old *session) bool { return old.socket == nil }), se)
	se.dispatch("READY", object{
		"v": 9, "user": userJSON(bot), "application": object{"id": bot.id, "flags": 0}, "session_id": se.id,
		"resume_gateway_url": s.socketURL("/resume"), "guilds": []object{{"id": s.guild, "unavailable": true}},
	})
	if l.Intents&intentGuilds != 0 {
		se.dispatch("GUILD_CREATE", s.guildJSON())
	}
}

func (s *Server) resume(so *socket, l login) {
	bot := s.tokens[strings.TrimPrefix(l.Token, "Bot ")]
	if bot == nil {
		so.closeWith(closeAuthenticationFailed)
		return
	}
	i := slices.IndexFunc(bot.sessions, func(se *session) bool { return se.id == l.SessionID })
	if i < 0 || !so.resuming || bot.sessions[i].sequence-l.Sequence > len(bot.sessions[i].recent) {
		so.invalidate()
		return
	}
	se := bot.sessions[i]
	if l.Sequence > se.sequence {
		so.closeWith(closeInvalidSequence)
		return
	}
	if se.socket != nil {
		se.socket.cut()
		se.detach()
	}
	se.attach(so)
	for _, frame := range se.recent[len(se.recent)-(se.sequence-l.Sequence):] {
		so.sendRaw(frame)
	}
	se.dispatch("RESUMED", object{})
}
