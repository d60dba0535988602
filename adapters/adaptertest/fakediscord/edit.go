package fakediscord

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/adaptertest/chattest"
)

// messageHandler edits or deletes a message, once its author has been checked.
type messageHandler func(*call, *message) response

// asBot lets a bot change its own messages. It has no Manage Messages.
func asBot(handle messageHandler) channelHandler {
	return func(c *call, in *channel) response {
		switch m := in.message(c.id("message_id")); {
		case m == nil:
			return unknownMessage
		case m.author == c.bot:
			return handle(c, m)
		case c.Method == http.MethodDelete:
			return missingPermissions
		default:
			return refuse(http.StatusForbidden, 50005, "Cannot edit a message authored by another user")
		}
	}
}

// asWebhook lets a webhook change its own messages. One in a thread is found only with thread_id.
func (s *Server) asWebhook(handle messageHandler) func(*call) response {
	return s.inWebhook(func(c *call, hook *webhook, in *channel) response {
		if m := in.message(c.id("message_id")); m != nil && m.webhook == hook {
			return handle(c, m)
		}
		return unknownMessage
	})
}

func (s *Server) editMessage(c *call, m *message) response {
	var body postBody
	if json.Unmarshal(c.payload, &body) != nil || utf8.RuneCountInString(body.Content) > 2000 {
		return invalidBody
	}
	buttons, valid := body.buttons()
	if !valid {
		return invalidBody
	}
	if wait := s.limitEdits(m); wait > 0 {
		return rateLimited(wait)
	}
	content := strings.TrimSpace(body.Content)
	if content == "" && len(m.files) == 0 {
		return emptyMessage
	}
	m.content = content
	if i := slices.IndexFunc(s.posts, m.isPost); i >= 0 {
		s.posts[i].Text, s.posts[i].Pings = content, body.pings()
		if body.Components != nil { // Without the field, they stay.
			s.posts[i].Buttons = buttons
		}
	}
	s.announce("MESSAGE_UPDATE", m)
	reader := c.bot
	if m.webhook != nil {
		reader = m.webhook.creator
	}
	return ok(s.messageJSON(m, reader, true))
}

func (s *Server) deleteMessage(_ *call, m *message) response {
	m.channel.messages = slices.DeleteFunc(m.channel.messages, func(other *message) bool { return other == m })
	s.posts = slices.DeleteFunc(s.posts, m.isPost)
	deleted, intent := object{"id": m.id, "channel_id": m.channel.id}, intentDirectMessages
	if m.channel.kind != directChannel {
		deleted["guild_id"], intent = s.guild, intentGuildMessages
	}
	s.broadcast("MESSAGE_DELETE", m.channel, intent, func(*session) object { return deleted })
	return response{status: http.StatusNoContent}
}

// Delete implements chattest.Platform.
func (s *Server) Delete(scene adapters.SceneID, message adapters.MessageID) {
	defer s.change()()
	s.deleteMessage(nil, s.find(scene, message))
}

// Purge deletes messages of one channel together, as a moderator's bot does.
func (s *Server) Purge(in adapters.Location, messages ...adapters.MessageID) {
	defer s.change()()
	c := s.channelOf(in)
	c.messages = slices.DeleteFunc(c.messages, func(m *message) bool { return slices.Contains(messages, adapters.MessageID(m.id.String())) })
	s.broadcast("MESSAGE_DELETE_BULK", c, intentGuildMessages, func(*session) object { return object{"ids": messages, "channel_id": c.id, "guild_id": s.guild} })
}

// renameThread lets a bot rename a thread that it started. It has no Manage Threads.
func (s *Server) renameThread(c *call, in *channel) response {
	name := c.name(100)
	switch {
	case in.owner != c.bot:
		return missingPermissions
	case name == "":
		return invalidBody
	}
	in.name, in.archived = name, false
	s.broadcast("THREAD_UPDATE", in, intentGuilds, func(*session) object { return s.channelJSON(in) })
	return ok(s.channelJSON(in))
}

func (m *message) isPost(p chattest.Post) bool { return parse(p.ID) == m.id }

// React implements chattest.Platform.
func (s *Server) React(person adapters.UserID, scene adapters.SceneID, id adapters.MessageID, emoji string, add bool) {
	defer s.change()()
	m, kind, intent := s.find(scene, id), "MESSAGE_REACTION_REMOVE", intentDirectReactions
	if emoji != "🎉" {
		emoji += "🏽"
	}
	data := object{"user_id": person, "channel_id": m.channel.id, "message_id": m.id, "emoji": object{"id": nil, "name": emoji}, "burst": false, "type": 0}
	if add {
		kind = "MESSAGE_REACTION_ADD"
	}
	if m.channel.kind != directChannel {
		if data["guild_id"], intent = s.guild, intentGuildReactions; add {
			data["member"] = object{"user": object{"id": person}, "roles": []string{}}
		}
	}
	s.broadcast(kind, m.channel, intent, func(*session) object { return data })
}
