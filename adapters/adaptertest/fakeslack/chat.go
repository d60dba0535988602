package fakeslack

import (
	"encoding/json"
	"regexp"
	"slices"
	"time"
	"unicode/utf8"

	"golang.org/x/time/rate"
)

const maxText = 4000

var (
	pingMarkup = regexp.MustCompile(`<(?:@|!subteam\^)(\w+)[|>]|<!(?:here|channel|everyone)[|>]`)
	barePing   = regexp.MustCompile(`@(here|channel|everyone)\b`)
	eventType  = regexp.MustCompile(`^[\w-]+$`)
)

// newPost starts a message from the app, in a channel where it may post.
func (s *Server) newPost(r request, channelID, mutedCode string) (*message, reply) {
	c, refusal := s.conversation(r.app, channelID, "")
	if c == nil {
		return nil, refusal
	}
	if c.muted[r.app] {
		return nil, reply{Error: mutedCode}
	}
	m := &message{in: c, by: r.app}
	m.User, m.ThreadTS = r.app.ID, r.Get("thread_ts")
	if r.app.has("chat:write.customize") { // Without the scope, these are ignored.
		m.Username, m.avatar = r.Get("username"), r.Get("icon_url")
	}
	return m, reply{}
}

func (s *Server) draftMessage(r request) (*message, reply) {
	m, refusal := s.newPost(r, r.Get("channel"), "restricted_action")
	if m == nil {
		return nil, refusal
	}
	if code := m.fill(r); code != "" {
		return nil, reply{Error: code}
	}
	m.BotID = r.app.botID
	if m.Username != "" {
		m.Subtype, m.User = "bot_message", ""
	}
	return m, reply{}
}

// fill sets a message's text and metadata, or returns why it cannot.
func (m *message) fill(r request) (code string) {
	text := r.Get("text")
	if text == "" {
		return "no_text"
	}
	buttons, blocksPing, valid := readBlocks(r.Get("blocks"))
	if !valid {
		return "invalid_blocks"
	}
	if r.Has("blocks") {
		m.buttons, m.Blocks = buttons, json.RawMessage(r.Get("blocks"))
	}
	if r.Has("metadata") {
		var meta metadata
		if json.Unmarshal([]byte(r.Get("metadata")), &meta) != nil || !eventType.MatchString(meta.Type) || meta.Payload == nil {
			return "invalid_metadata_format"
		}
		m.Metadata = &meta
	}
	m.Text, m.pings = text, nil
	for _, match := range pingMarkup.FindAllStringSubmatch(text, -1) {
		if match[1] == "" {
			match[1] = "everyone"
		}
		m.pings = append(m.pings, match[1])
	}
	if blocksPing || (r.flag("link_names") || r.Get("parse") == "full") && barePing.MatchString(text) {
		m.pings = append(m.pings, "everyone")
	}
	return ""
}

// postMessage cuts a long text into several messages, as Slack does.
func (s *Server) postMessage(r request) reply {
	m, refusal := s.draftMessage(r)
	if m == nil {
		return refusal
	}
	if s.limitPosts && !m.in.allowPost(r.app) {
		return reply{retryAfter: time.Second}
	}
	var last *message
	for text := range slices.Chunk([]rune(m.Text), maxText) {
		last = new(*m)
		last.Text = string(text)
		s.store(last, time.Time{})
	}
	return reply{Channel: m.in.id, TS: last.TS, Message: &last.wireMessage}
}

func (c *channel) allowPost(a *app) bool {
	if c.pace[a] == nil {
		c.pace[a] = rate.NewLimiter(1, 3)
	}
	return c.pace[a].Allow()
}

func (s *Server) updateMessage(r request) reply {
	if wait := s.limitEdits(&r.app.updates); wait > 0 {
		return reply{retryAfter: wait}
	}
	m, refusal := s.target(r, "ts")
	switch {
	case m == nil:
		return refusal
	case m.by != r.app:
		return reply{Error: "cant_update_message"}
	case utf8.RuneCountInString(r.Get("text")) > maxText:
		return reply{Error: "msg_too_long"}
	}
	if code := m.fill(r); code != "" {
		return reply{Error: code}
	}
	m.Edited = &edit{User: r.app.ID, TS: s.now()}
	s.announceChange(m)
	return reply{Channel: m.in.id, TS: m.TS, Message: &m.wireMessage}
}

func (s *Server) deleteMessage(r request) reply {
	if wait := s.limitEdits(&r.app.deletions); wait > 0 {
		return reply{retryAfter: wait}
	}
	m, refusal := s.target(r, "ts")
	switch {
	case m == nil:
		return refusal
	case m.by != r.app:
		return reply{Error: "cant_delete_message"}
	}
	s.remove(m)
	return reply{Channel: m.in.id, TS: m.TS}
}

// target finds the message whose timestamp is in the given field.
func (s *Server) target(r request, field string) (*message, reply) {
	c, refusal := s.conversation(r.app, r.Get("channel"), "")
	if c == nil {
		return nil, refusal
	}
	if m := c.message(r.Get(field)); m != nil {
		return m, reply{}
	}
	return nil, reply{Error: "message_not_found"}
}
