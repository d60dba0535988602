package faketelegram

import (
	"fmt"
	"html"
	"strings"

	"github.com/PaulSonOfLars/gotgbot/v2"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/adaptertest/chattest"
)

type bot struct {
	gotgbot.User
	token, webhook string
	privacy        bool
	// updates are those that are not confirmed.
	updates    []gotgbot.Update
	lastUpdate int64
	allowed    []string
	poll       *poll
	// ephemeral says of each registered command whether it is.
	ephemeral map[string]bool
}

// poll is a getUpdates that waits.
type poll struct{ ended *refusal }

func (b *bot) endPoll(why *refusal) {
	if b.poll != nil {
		b.poll.ended, b.poll = why, nil
	}
}

func (b *bot) push(u gotgbot.Update) {
	b.lastUpdate++
	u.UpdateId = b.lastUpdate
	b.updates = append(b.updates, u)
}

type chat struct {
	gotgbot.Chat
	// bot is set in a direct chat, and supergroup in a group that has become one.
	bot, supergroup int64
	messages        map[int64]*message
	muted           map[int64]bool
	windows         map[int64]chattest.Window
}

func (s *Server) addChat(scene adapters.SceneID, c gotgbot.Chat, bot int64) adapters.SceneID {
	if s.chats[scene] == nil {
		s.chats[scene] = &chat{Chat: c, bot: bot, messages: map[int64]*message{}, muted: map[int64]bool{}, windows: map[int64]chattest.Window{}}
	}
	return scene
}

func (s *Server) addGroup(c gotgbot.Chat) adapters.SceneID {
	if c.Id = -s.nextID(); c.Type == "supergroup" {
		c.Id -= 1e12
	}
	return s.addChat(adapters.SceneID(fmt.Sprint(c.Id)), c, 0)
}

// AddChannel makes a supergroup with topics.
func (s *Server) AddChannel(name string) adapters.SceneID {
	defer s.lock()()
	return s.addGroup(gotgbot.Chat{Type: "supergroup", Title: name, IsForum: true})
}

// AddBasicGroup makes a group that is no supergroup. Unlike Telegram's, its messages have one id for all bots.
func (s *Server) AddBasicGroup(name string) adapters.SceneID {
	defer s.lock()()
	return s.addGroup(gotgbot.Chat{Type: "group", Title: name})
}

// Upgrade makes a supergroup of a basic group. It has a new id, and numbers its messages from 1.
func (s *Server) Upgrade(group adapters.SceneID, by adapters.UserID) adapters.SceneID {
	defer s.lock()()
	old := s.chats[group]
	scene := s.addGroup(gotgbot.Chat{Type: "supergroup", Title: old.Title})
	old.supergroup = number(scene)
	last, first := s.add(chattest.Input{From: by, Location: adapters.Location{Scene: group}}, nil), s.add(chattest.Input{From: by, Location: adapters.Location{Scene: scene}}, nil)
	last.MigrateToChatId, first.MigrateFromChatId = old.supergroup, old.Id
	s.publish(old, last)
	s.publish(s.chats[scene], first)
	return scene
}

// DirectChat has the person start the bot.
func (s *Server) DirectChat(person adapters.UserID, b chattest.Bot) adapters.SceneID {
	defer s.lock()()
	return s.addChat(adapters.SceneID(person+"@"+b.ID), gotgbot.Chat{Id: number(person), Type: "private", FirstName: s.users[number(person)].FirstName}, number(b.ID))
}

// AddBot makes a bot whose privacy mode is off.
func (s *Server) AddBot(name string) chattest.Bot {
	defer s.lock()()
	u := gotgbot.User{Id: s.nextID(), IsBot: true, FirstName: name, Username: strings.ToLower(name) + "_bot"}
	b := &bot{User: u, token: fmt.Sprintf("%d:AAsecret-of-%[1]d", u.Id), lastUpdate: 5000, ephemeral: map[string]bool{}}
	s.users[u.Id], s.bots[u.Id] = u, b
	return chattest.Bot{ID: adapters.UserID(fmt.Sprint(u.Id)), Name: name, Token: b.token}
}

// AddPerson makes a person who has no username.
func (s *Server) AddPerson(name string) adapters.Person {
	defer s.lock()()
	first, last, _ := strings.Cut(name, " ")
	u := gotgbot.User{Id: s.nextID(), FirstName: first, LastName: last}
	s.users[u.Id] = u
	return adapters.Person{ID: adapters.UserID(fmt.Sprint(u.Id)), Name: name}
}

// Mention returns HTML, which is also the markup of an Input.
func (s *Server) Mention(user adapters.UserID) string {
	u := read(s, func() gotgbot.User { return s.users[number(user)] })
	if u.Username != "" {
		return "@" + u.Username
	}
	return fmt.Sprintf(`<a href="tg://user?id=%d">%s</a>`, u.Id, html.EscapeString(u.FirstName))
}

func (s *Server) change(b chattest.Bot, change func(*bot)) {
	defer s.lock()()
	change(s.bots[number(b.ID)])
}

// Connected reports whether a poll of the bot's waits.
func (s *Server) Connected(b chattest.Bot) bool {
	return read(s, func() bool { return s.bots[number(b.ID)].poll != nil })
}

// Unconfirmed counts the updates that are still kept for a bot.
func (s *Server) Unconfirmed(b chattest.Bot) int {
	return read(s, func() int { return len(s.bots[number(b.ID)].updates) })
}

// HasCommand reports whether a bot has registered an ephemeral command.
func (s *Server) HasCommand(b chattest.Bot, name string) bool {
	return read(s, func() bool { return s.bots[number(b.ID)].ephemeral[name] })
}

// Disconnect implements chattest.Platform.
func (s *Server) Disconnect(b chattest.Bot) { s.change(b, func(b *bot) { b.endPoll(&refusal{}) }) }

// Revoke implements chattest.Platform.
func (s *Server) Revoke(b chattest.Bot) {
	s.change(b, func(b *bot) {
		b.token += "-new"
		b.endPoll(&refusal{})
	})
}

// Mute implements chattest.Platform.
func (s *Server) Mute(b chattest.Bot, scene adapters.SceneID) {
	s.change(b, func(b *bot) { s.chats[scene].muted[b.Id] = true })
}

// SetPrivacy has getMe say that privacy mode is on. The bot still gets every message.
func (s *Server) SetPrivacy(b chattest.Bot) { s.change(b, func(b *bot) { b.privacy = true }) }

// SetWebhook gives a bot a webhook, which is never called.
func (s *Server) SetWebhook(b chattest.Bot) {
	s.change(b, func(b *bot) { b.webhook = "https://example.com/hook" })
}

// LowerUpdateIDs does what a quiet week may: the bot's next update has a lower id than its last.
func (s *Server) LowerUpdateIDs(b chattest.Bot) { s.change(b, func(b *bot) { b.lastUpdate = 0 }) }
