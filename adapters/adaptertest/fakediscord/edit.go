package fakediscord

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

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
	content := strings.TrimSpace(body.Content)
	if content == "" && len(m.files) == 0 {
		return emptyMessage
	}
	m.content = content
	if i := slices.IndexFunc(s.posts, m.isPost); i >= 0 {
		s.posts[i].Text, s.posts[i].Pings = content, body.pings()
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
	return response{status: http.StatusNoContent}
}

func (m *message) isPost(p chattest.Post) bool { return parse(p.ID) == m.id }
