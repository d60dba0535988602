package fakeslack

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/adaptertest/chattest"
)

// wireMessage is a message as events and history show it.
type wireMessage struct {
	Type        string           `json:"type"`
	Subtype     string           `json:"subtype,omitempty"`
	TS          string           `json:"ts"`
	ThreadTS    string           `json:"thread_ts,omitempty"`
	LatestReply string           `json:"latest_reply,omitempty"`
	User        adapters.UserID  `json:"user,omitempty"`
	BotID       string           `json:"bot_id,omitempty"`
	Username    string           `json:"username,omitempty"`
	Text        string           `json:"text,omitempty"`
	Files       []wireFile       `json:"files,omitempty"`
	Metadata    *metadata        `json:"metadata,omitempty"`
	Edited      *edit            `json:"edited,omitempty"`
	Blocks      json.RawMessage  `json:"blocks,omitempty"`
	Attachments json.RawMessage  `json:"attachments,omitempty"`
	Channel     adapters.SceneID `json:"channel,omitempty"`
	ChannelType string           `json:"channel_type,omitempty"`
	EventTS     string           `json:"event_ts,omitempty"`
	Hidden      bool             `json:"hidden,omitempty"`
	DeletedTS   string           `json:"deleted_ts,omitempty"`
	Message     *wireMessage     `json:"message,omitempty"`
}

type metadata struct {
	Type    string                     `json:"event_type"`
	Payload map[string]json.RawMessage `json:"event_payload,omitempty"`
}

type edit struct {
	User adapters.UserID `json:"user"`
	TS   string          `json:"ts"`
}

type message struct {
	wireMessage
	in        *channel
	by        *app // Nil for a person's.
	avatar    string
	pings     []string
	buttons   []adapters.Button
	files     []*file
	reactions []reaction
}

func (m *message) isReply() bool { return m.ThreadTS != "" && m.ThreadTS != m.TS }

func (m *message) thread() adapters.Location {
	if m.isReply() {
		return adapters.Location{Scene: m.in.id, Thread: adapters.ThreadID(m.ThreadTS)}
	}
	return adapters.Location{Scene: m.in.id}
}

func (m *message) post() chattest.Post {
	p := chattest.Post{
		ID: adapters.MessageID(m.TS), Location: m.thread(), Bot: m.by.ID,
		Name: cmp.Or(m.Username, m.by.Name), AvatarURL: m.avatar, Text: m.Text, Pings: m.pings, Buttons: m.buttons,
	}
	for _, f := range m.files {
		p.Files = append(p.Files, f.Upload)
	}
	return p
}

func (c *channel) search(ts string) (int, bool) {
	return slices.BinarySearchFunc(c.messages, ts, func(m *message, ts string) int { return cmp.Compare(m.TS, ts) })
}

func (c *channel) message(ts string) *message {
	if i, ok := c.search(ts); ok {
		return c.messages[i]
	}
	return nil
}

func formatTS(micros int64) string { return fmt.Sprintf("%010d.%06d", micros/1e6, micros%1e6) }

func (s *Server) now() string {
	s.clock = max(s.clock+1, time.Now().UnixMicro())
	return formatTS(s.clock)
}

// store gives m its timestamp, and announces it. A reply to no message lands at the top level.
func (s *Server) store(m *message, at time.Time) adapters.MessageID {
	m.Type, m.TS = "message", s.now()
	for micros := at.UnixMicro(); !at.IsZero(); micros++ {
		if m.TS = formatTS(micros); m.in.message(m.TS) == nil {
			break
		}
	}
	if root := m.in.message(m.ThreadTS); root != nil {
		root.ThreadTS = cmp.Or(root.ThreadTS, root.TS)
		m.ThreadTS = root.ThreadTS
		root = m.in.message(m.ThreadTS)
		root.LatestReply = max(root.LatestReply, m.TS)
	} else {
		m.ThreadTS = ""
	}
	for _, f := range m.files {
		f.shown = m
		m.Subtype, m.Files = "file_share", append(m.Files, s.describe(f))
	}
	i, _ := m.in.search(m.TS)
	m.in.messages = slices.Insert(m.in.messages, i, m)
	if m.by != nil {
		s.posts = append(s.posts, m)
	}
	s.announce(m)
	return adapters.MessageID(m.TS)
}

// Posts implements chattest.Platform. Files are a post of their own.
func (s *Server) Posts() []chattest.Post {
	defer s.read()()
	posts := make([]chattest.Post, len(s.posts))
	for i, m := range s.posts {
		posts[i] = m.post()
	}
	return posts
}
