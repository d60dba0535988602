package fakeslack

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/greenroom/greenroom/adapters/adaptertest/chattest"
)

const maxRetries = 3

// envelope is an event on its way to one app.
type envelope struct {
	ID      string          `json:"envelope_id"`
	Type    string          `json:"type"`
	Payload json.RawMessage `json:"payload"`
	Attempt int             `json:"retry_attempt"`
	Reason  string          `json:"retry_reason"`

	sentOn *link
}

// MentionFirst chooses whether app_mention comes before message. At first it comes after.
func (s *Server) MentionFirst(first bool) {
	defer s.write()()
	s.mentionFirst = first
}

// SendEvent sends an app any event, given as JSON.
func (s *Server) SendEvent(bot chattest.Bot, event string) {
	defer s.write()()
	s.dispatch(s.app(bot), json.RawMessage(event))
}

// SendEnvelope sends an app an envelope of any type, with a payload given as JSON.
func (s *Server) SendEnvelope(bot chattest.Bot, envelopeType, payload string) {
	defer s.write()()
	s.sendEnvelope(s.app(bot), envelopeType, json.RawMessage(payload))
}

// Unacked counts the envelopes that an app was sent, and has yet to acknowledge. Each is sent
// again, up to three times, when its connection has ended and the app has another.
func (s *Server) Unacked(bot chattest.Bot) int {
	defer s.read()()
	return len(s.app(bot).unacked)
}

func (s *Server) announce(m *message) {
	if s.mentionFirst {
		s.announceMentions(m)
	}
	s.broadcast(m.in, m.wireMessage)
	if !s.mentionFirst {
		s.announceMentions(m)
	}
}

func (s *Server) announceChange(m *message) {
	s.broadcast(m.in, wireMessage{Type: "message", Subtype: "message_changed", Hidden: true, TS: s.now(), Message: &m.wireMessage})
}

func (s *Server) announceMentions(m *message) {
	event := m.wireMessage
	event.Type, event.Channel, event.EventTS, event.Metadata = "app_mention", m.in.id, m.TS, nil
	for _, a := range s.apps {
		if m.in.kind != direct && a.has("app_mentions:read") && strings.Contains(m.Text, s.Mention(a.ID)) {
			s.dispatch(a, marshal(event))
		}
	}
}

func (s *Server) broadcast(c *channel, event wireMessage) {
	event.Channel, event.ChannelType, event.EventTS = c.id, c.channelType, event.TS
	data := marshal(event)
	for _, a := range s.apps {
		if c.admits(a) && a.has(c.scope+":history") {
			s.dispatch(a, data)
		}
	}
}

func (s *Server) dispatch(a *app, event json.RawMessage) {
	s.sendEnvelope(a, "events_api", marshal(struct {
		Type  string          `json:"type"`
		Team  string          `json:"team_id"`
		App   string          `json:"api_app_id"`
		ID    string          `json:"event_id"`
		Time  int64           `json:"event_time"`
		Event json.RawMessage `json:"event"`
	}{"event_callback", teamID, a.id, s.newID("Ev"), time.Now().Unix(), event}))
}

// sendEnvelope sends a payload on one of the app's connections. With none, only history will have it.
func (s *Server) sendEnvelope(a *app, envelopeType string, payload json.RawMessage) {
	if l := a.nextLink(); l != nil {
		e := &envelope{ID: s.newID("envelope-"), Type: envelopeType, Payload: payload, sentOn: l}
		a.unacked = append(a.unacked, e)
		l.send(marshal(e))
	}
}

// retry sends again what was left unacknowledged on connections that have ended.
func (s *Server) retry(a *app) {
	orphaned := func(e *envelope) bool { return !slices.Contains(a.links, e.sentOn) }
	a.unacked = slices.DeleteFunc(a.unacked, func(e *envelope) bool { return orphaned(e) && e.Attempt == maxRetries })
	for _, e := range a.unacked {
		if !orphaned(e) {
			continue
		}
		if l := a.nextLink(); l != nil {
			e.ID, e.Attempt, e.Reason, e.sentOn = s.newID("envelope-"), e.Attempt+1, "timeout", l
			l.send(marshal(e))
		}
	}
}

// marshal panics on what a test gave as JSON and is none.
func marshal(v any) []byte {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return data
}
