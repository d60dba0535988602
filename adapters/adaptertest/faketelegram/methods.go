package faketelegram

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/PaulSonOfLars/gotgbot/v2"

	"github.com/greenroom/greenroom/adapters"
)

var methods = map[string]struct {
	required, optional string
	run                func(*Server, call) (any, *refusal)
}{
	"getMe":               {"", "", (*Server).getMe},
	"getUpdates":          {"", "offset timeout allowed_updates", (*Server).getUpdates},
	"getWebhookInfo":      {"", "", (*Server).getWebhookInfo},
	"getChat":             {"chat_id", "", (*Server).getChat},
	"getChatMember":       {"chat_id user_id", "", (*Server).getChatMember},
	"getFile":             {"file_id", "", (*Server).getFile},
	"setMyCommands":       {"commands", "scope", (*Server).setMyCommands},
	"sendChatAction":      {"chat_id action", "message_thread_id", (*Server).sendChatAction},
	"answerCallbackQuery": {"callback_query_id", "text show_alert", (*Server).answerCallbackQuery},
	"sendDocument":        {"chat_id document", "message_thread_id", (*Server).send},
	"editMessageText":     {"chat_id message_id text", "parse_mode link_preview_options reply_markup", (*Server).editMessageText},
	"deleteMessage":       {"chat_id message_id", "", (*Server).deleteMessage},
	"sendMessage": {
		"chat_id text", "message_thread_id parse_mode link_preview_options reply_markup reply_parameters ephemeral_message_parameters", (*Server).send,
	},
}

func (s *Server) getMe(c call) (any, *refusal) {
	me := c.bot.User
	me.CanReadAllGroupMessages = !c.bot.privacy
	return me, nil
}

func (s *Server) getWebhookInfo(c call) (any, *refusal) {
	return gotgbot.WebhookInfo{Url: c.bot.webhook, PendingUpdateCount: int64(len(c.bot.updates))}, nil
}

// getUpdates confirms what is below the offset, and ends the bot's earlier poll.
func (s *Server) getUpdates(c call) (any, *refusal) {
	b := c.bot
	if b.webhook != "" {
		return nil, refuse(http.StatusConflict, "can't use getUpdates method while webhook is active")
	}
	_ = json.Unmarshal([]byte(c.params["allowed_updates"]), &b.allowed) // Without it, the last setting stays.
	confirm := func() {
		b.updates = slices.DeleteFunc(b.updates, func(u gotgbot.Update) bool { return u.UpdateId < c.number("offset") })
	}
	confirm()
	b.endPoll(refuse(http.StatusConflict, "terminated by other getUpdates request"))
	mine := &poll{}
	b.poll = mine
	ctx, cancel := context.WithTimeout(c.ctx, time.Duration(c.number("timeout"))*time.Second)
	defer cancel()
	if len(b.updates) == 0 && ctx.Err() == nil {
		s.mu.Unlock()
		s.Announce()
		_ = s.Await(ctx, func() bool { return read(s, func() bool { return len(b.updates) > 0 || mine.ended != nil }) })
		s.mu.Lock()
	}
	if b.poll == mine {
		b.poll = nil
	}
	updates := []wireUpdate{}
	for _, u := range b.updates[:min(len(b.updates), 100)] {
		w := wireUpdate{Update: u}
		if r := u.MessageReaction; r != nil {
			w.Reaction = &wireReaction{*r, r.OldReaction, r.NewReaction}
		}
		updates = append(updates, w)
	}
	return updates, mine.ended
}

// wireUpdate has the empty lists that the specification requires, and the library's types leave out.
type wireUpdate struct {
	gotgbot.Update
	Reaction *wireReaction `json:"message_reaction,omitempty"`
}

type wireReaction struct {
	gotgbot.MessageReactionUpdated
	Old []gotgbot.ReactionType `json:"old_reaction"`
	New []gotgbot.ReactionType `json:"new_reaction"`
}

// chatOf returns the chat and the topic that a request names.
func (s *Server) chatOf(c call, writes bool) (*chat, adapters.Location, *refusal) {
	in := adapters.Location{Scene: adapters.SceneID(c.params["chat_id"]), Thread: adapters.ThreadID(c.params["message_thread_id"])}
	if c.number("chat_id") > 0 {
		in.Scene += adapters.SceneID(fmt.Sprint("@", c.bot.Id))
	}
	switch ch := s.chats[in.Scene]; {
	case ch == nil:
		return nil, in, refuse(http.StatusBadRequest, "chat not found")
	case writes && ch.supergroup != 0:
		r := refuse(http.StatusBadRequest, "group chat was upgraded to a supergroup chat")
		r.Parameters = &gotgbot.ResponseParameters{MigrateToChatId: ch.supergroup}
		return nil, in, r
	case writes && ch.muted[c.bot.Id]:
		return nil, in, refuse(http.StatusBadRequest, "not enough rights to send text messages to the chat")
	case in.Thread != "" && (ch.messages[number(in.Thread)] == nil || ch.messages[number(in.Thread)].ForumTopicCreated == nil):
		return nil, in, refuse(http.StatusBadRequest, "message thread not found")
	default:
		return ch, in, nil
	}
}

func (s *Server) getChat(c call) (any, *refusal) {
	ch, _, refused := s.chatOf(c, false)
	if refused != nil {
		return nil, refused
	}
	return gotgbot.ChatFullInfo{Id: ch.Id, Type: ch.Type, Title: ch.Title, IsForum: ch.IsForum}, nil
}

func (s *Server) getChatMember(c call) (any, *refusal) {
	ch, _, refused := s.chatOf(c, false)
	switch user, known := s.users[c.number("user_id")]; {
	case refused != nil:
		return nil, refused
	case !known:
		return nil, refuse(http.StatusBadRequest, "user not found")
	case ch.muted[user.Id]:
		return gotgbot.ChatMemberRestricted{User: user, IsMember: true}, nil
	default:
		return gotgbot.ChatMemberMember{User: user}, nil
	}
}

func (s *Server) getFile(c call) (any, *refusal) {
	id := c.params["file_id"]
	if f, ok := s.files[id]; !ok || len(f.Data) > 20<<20 {
		return nil, refuse(http.StatusBadRequest, "file is too big or unknown")
	}
	return gotgbot.File{FileId: id, FileUniqueId: id, FilePath: "documents/" + id}, nil
}

var commandName = regexp.MustCompile(`^[a-z0-9_]{1,32}$`)

func (s *Server) setMyCommands(c call) (any, *refusal) {
	var commands []gotgbot.BotCommand
	_ = json.Unmarshal([]byte(c.params["commands"]), &commands)
	for _, command := range commands {
		if !commandName.MatchString(command.Command) || command.Description == "" || len(command.Description) > 256 {
			return nil, s.reject("invalid command %+v", command)
		}
		c.bot.ephemeral[command.Command] = c.bot.ephemeral[command.Command] || command.IsEphemeral
	}
	return true, nil
}

func (s *Server) sendChatAction(c call) (any, *refusal) {
	_, in, refused := s.chatOf(c, true)
	s.typing[in] = refused == nil && c.params["action"] == "typing"
	return true, refused
}

func (s *Server) answerCallbackQuery(c call) (any, *refusal) {
	r, text := s.responses[c.params["callback_query_id"]], c.params["text"]
	if r == nil || r.Acknowledged {
		return nil, refuse(http.StatusBadRequest, "query is too old and response timeout expired or query ID is invalid")
	} else if utf8.RuneCountInString(text) > 200 {
		return nil, s.reject("the answer to a click is too long")
	}
	if r.Acknowledged = true; text != "" {
		r.Replies = append(r.Replies, text)
	}
	return true, nil
}
