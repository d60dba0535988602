package faketelegram

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/PaulSonOfLars/gotgbot/v2"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/adaptertest/chattest"
)

// content reads a request's text and buttons. A post's Text is as people see it.
func (s *Server) content(c call) (p chattest.Post, _ *refusal) {
	var entities []gotgbot.MessageEntity
	var err error
	if p.Text = c.params["text"]; c.params["parse_mode"] == "HTML" {
		if p.Text, entities, err = s.parseHTML(p.Text); err != nil {
			return p, s.reject("can't parse entities: %v in %q", err, c.params["text"])
		}
	}
	if c.file.Name == "" && (strings.TrimSpace(p.Text) == "" || units(p.Text) > 4096) {
		return p, s.reject("a text has %d characters", units(p.Text))
	}
	for _, e := range entities {
		switch e.Type {
		case "text_mention":
			p.Pings = append(p.Pings, fmt.Sprint(e.User.Id))
		case "mention":
			p.Pings = append(p.Pings, "a username")
		}
	}
	if markup := c.params["reply_markup"]; markup != "" {
		var k gotgbot.InlineKeyboardMarkup
		if json.Unmarshal([]byte(markup), &k) != nil || k.InlineKeyboard == nil {
			return p, s.reject("invalid keyboard %s", markup)
		}
		for _, b := range slices.Concat(k.InlineKeyboard...) {
			if b.Text == "" || b.CallbackData == "" || len(b.CallbackData) > 64 || !slices.Contains([]string{"", "primary", "danger", "success"}, b.Style) {
				return p, s.reject("invalid button %+v", b)
			}
			p.Buttons = append(p.Buttons, adapters.Button{Label: b.Text, Value: b.CallbackData, Style: adapters.ButtonStyle(b.Style)})
		}
	}
	return p, nil
}

func tooMany(wait time.Duration) *refusal {
	r := refuse(http.StatusTooManyRequests, "retry later")
	r.Parameters = &gotgbot.ResponseParameters{RetryAfter: int64((wait + time.Second - 1) / time.Second)}
	return r
}

// take counts a post or an edit against a group's 20 a minute.
func (ch *chat) take(b *bot) *refusal {
	w := ch.windows[b.Id]
	wait := w.Take(20, time.Minute)
	if ch.windows[b.Id] = w; wait > 0 && ch.Id < 0 {
		return tooMany(wait)
	}
	return nil
}

func (s *Server) send(c call) (any, *refusal) {
	ch, in, refused := s.chatOf(c, true)
	post, invalid := s.content(c)
	if refused = cmp.Or(refused, invalid); refused != nil {
		return nil, refused
	}
	if c.params["ephemeral_message_parameters"] != "" {
		return s.sendEphemeral(c, ch, post.Text)
	}
	post.Location, post.Bot, post.Name = in, adapters.UserID(fmt.Sprint(c.bot.Id)), c.bot.FirstName
	if c.file.Name != "" {
		if post.Files = []adapters.Upload{c.file}; len(c.file.Data) == 0 {
			return nil, refuse(http.StatusBadRequest, "file must be non-empty")
		}
	}
	var failure chattest.Failure
	if decide := s.onPost; decide != nil {
		s.mu.Unlock()
		failure = decide(post)
		select {
		case <-time.After(failure.Delay):
		case <-c.ctx.Done():
		}
		s.mu.Lock()
	}
	if failure.RetryAfter > 0 {
		return nil, tooMany(failure.RetryAfter)
	} else if failure.Unavailable {
		return nil, refuse(http.StatusServiceUnavailable, "")
	} else if refused = ch.take(c.bot); refused != nil {
		return nil, refused
	}
	m := s.add(chattest.Input{From: post.Bot, Location: in}, post.Files)
	post.ID, m.Text = m.id(), post.Text
	m.post, s.posts = post, append(s.posts, m)
	if s.publish(ch, m); failure.LoseAnswer {
		return nil, &refusal{}
	}
	return m.Message, nil
}

// sendEphemeral takes only a reply to the receiver's own click or ephemeral command.
func (s *Server) sendEphemeral(c call, ch *chat, text string) (any, *refusal) {
	var to gotgbot.EphemeralMessageParameters
	var parent gotgbot.ReplyParameters
	_ = json.Unmarshal([]byte(c.params["ephemeral_message_parameters"]), &to)
	_ = json.Unmarshal([]byte(c.params["reply_parameters"]), &parent)
	r := s.responses[cmp.Or(to.CallbackQueryId, fmt.Sprint(parent.EphemeralMessageId))]
	if r == nil || r.person != to.ReceiverUserId {
		return nil, s.reject("an ephemeral message answers nothing of its receiver's")
	}
	r.Replies = append(r.Replies, text)
	return gotgbot.Message{EphemeralMessageId: s.nextID(), Chat: ch.Chat, From: &c.bot.User, Date: time.Now().Unix(), Text: text}, nil
}

// ownMessage returns the message that a bot wants to edit or delete.
func (s *Server) ownMessage(c call, verb, participle string) (*chat, *message, *refusal) {
	ch, _, refused := s.chatOf(c, true)
	if refused != nil {
		return nil, nil, refused
	}
	m := ch.messages[c.number("message_id")]
	if m == nil || m.deleted {
		return nil, nil, refuse(http.StatusBadRequest, "message to "+verb+" not found")
	} else if m.From.Id != c.bot.Id {
		return nil, nil, refuse(http.StatusBadRequest, "message can't be "+participle)
	}
	return ch, m, nil
}

func (s *Server) editMessageText(c call) (any, *refusal) {
	ch, m, refused := s.ownMessage(c, "edit", "edited")
	now, invalid := s.content(c)
	if refused = cmp.Or(refused, invalid); refused != nil {
		return nil, refused
	} else if refused = ch.take(c.bot); refused != nil {
		s.editsRefused++
		return nil, refused
	} else if m.Document != nil {
		return nil, s.reject("there is no text in the message to edit")
	} else if now.Text == m.post.Text && slices.Equal(now.Buttons, m.post.Buttons) {
		return nil, refuse(http.StatusBadRequest, "message is not modified")
	}
	m.Text, m.EditDate = now.Text, time.Now().Unix()
	m.post.Text, m.post.Buttons, m.post.Pings = now.Text, now.Buttons, now.Pings
	return m.Message, nil
}

func (s *Server) deleteMessage(c call) (any, *refusal) {
	_, m, refused := s.ownMessage(c, "delete", "deleted")
	if refused == nil {
		m.deleted = true
	}
	return true, refused
}

// Posts implements chattest.Platform.
func (s *Server) Posts() (posts []chattest.Post) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, m := range s.posts {
		if !m.deleted {
			posts = append(posts, m.post)
		}
	}
	return posts
}

// EditsRefused implements chattest.Platform.
func (s *Server) EditsRefused() int { return read(s, func() int { return s.editsRefused }) }

// Working implements chattest.Platform.
func (s *Server) Working(in adapters.Location) bool {
	return read(s, func() bool { return s.typing[in] })
}

// OnPost implements chattest.Platform.
func (s *Server) OnPost(decide func(chattest.Post) chattest.Failure) {
	defer s.lock()()
	s.onPost = decide
}
