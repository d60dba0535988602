package fakediscord

import (
	"crypto/rand"
	"slices"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/adaptertest/chattest"
)

const dailyLogins = 1000

// AddBot implements chattest.Platform. The bot gets a managed role of its name.
func (s *Server) AddBot(name string) chattest.Bot {
	defer s.change()()
	bot := &account{id: s.newID(), name: name, bot: true, token: "bot." + rand.Text(), loginsLeft: dailyLogins, commands: map[string]command{}}
	managed := &role{id: s.newID(), name: name, bot: bot.id}
	bot.roles = []id{managed.id}
	s.roles = append(s.roles, managed)
	s.accounts[bot.id], s.tokens[bot.token] = bot, bot
	return chattest.Bot{ID: adapters.UserID(bot.id.String()), Name: name, Token: bot.token}
}

// AddPerson implements chattest.Platform.
func (s *Server) AddPerson(name string) adapters.Person {
	defer s.change()()
	person := &account{id: s.newID(), name: name}
	s.accounts[person.id] = person
	return adapters.Person{ID: adapters.UserID(person.id.String()), Name: name}
}

// AddChannel implements chattest.Platform.
func (s *Server) AddChannel(name string) adapters.SceneID {
	defer s.change()()
	return s.addChannel(&channel{kind: textChannel, name: name}).thread().Scene
}

// DirectChat implements chattest.Platform.
func (s *Server) DirectChat(person adapters.UserID, bot chattest.Bot) adapters.SceneID {
	defer s.look()()
	return s.directChat(s.account(person), s.account(bot.ID)).thread().Scene
}

func (s *Server) directChat(person, bot *account) *channel {
	pair := [2]*account{person, bot}
	for _, c := range s.channels {
		if c.pair == pair {
			return c
		}
	}
	return s.addChannel(&channel{kind: directChannel, pair: pair})
}

// RefuseDirectMessages makes a person take none from bots. As on Discord, the chat still opens.
func (s *Server) RefuseDirectMessages(person adapters.UserID) {
	defer s.change()()
	s.account(person).refusesDirect = true
}

// StartThread implements chattest.Platform.
func (s *Server) StartThread(scene adapters.SceneID, under adapters.MessageID) adapters.Location {
	defer s.change()()
	root := s.find(scene, under)
	if thread := root.thread; thread != nil {
		return thread.thread()
	}
	return s.startThread(root, "thread", root.author).thread()
}

// Mention implements chattest.Platform.
func (s *Server) Mention(user adapters.UserID) string { return "<@" + string(user) + ">" }

// Say implements chattest.Platform. From may be a bot too; Posts does not list what it says this way.
func (s *Server) Say(input chattest.Input) adapters.MessageID {
	defer s.change()()
	return s.publish(s.newMessage(input), input.Files)
}

func (s *Server) newMessage(input chattest.Input) *message {
	m := &message{channel: s.channelOf(input.Location), author: s.account(input.From), content: input.Text}
	if !input.At.IsZero() {
		m.id = s.backdatedID(input.At)
	}
	if input.ReplyTo != "" {
		m.kind, m.replyTo = replyMessage, s.find(input.Location.Scene, input.ReplyTo)
	}
	return m
}

// Repeat implements chattest.Platform.
func (s *Server) Repeat(scene adapters.SceneID, message adapters.MessageID) {
	defer s.change()()
	s.announce("MESSAGE_CREATE", s.find(scene, message))
}

// Posts implements chattest.Platform.
func (s *Server) Posts() []chattest.Post {
	defer s.look()()
	return slices.Clone(s.posts)
}

// Connected implements chattest.Platform.
func (s *Server) Connected(bot chattest.Bot) bool {
	defer s.look()()
	return slices.ContainsFunc(s.account(bot.ID).sessions, func(se *session) bool { return se.socket != nil })
}

// Working implements chattest.Platform.
func (s *Server) Working(thread adapters.Location) bool {
	defer s.look()()
	c := s.channels[parse(thread.Scene)]
	if thread.Thread != "" {
		c = s.channels[parse(thread.Thread)]
	}
	return c != nil && c.typed
}

// OnPost implements chattest.Platform. The Post that decide is given has no ID yet.
func (s *Server) OnPost(decide func(chattest.Post) chattest.Failure) {
	defer s.change()()
	s.decide = decide
}

// Disconnect implements chattest.Platform. The sessions are lost too, so only catching up finds
// what is said meanwhile; see Reconnect for an outage that can be resumed.
func (s *Server) Disconnect(bot chattest.Bot) {
	defer s.change()()
	s.account(bot.ID).endSessions((*socket).cut)
}

// Revoke implements chattest.Platform. The bot's webhooks stop working too.
func (s *Server) Revoke(bot chattest.Bot) {
	defer s.change()()
	a := s.account(bot.ID)
	delete(s.tokens, a.token)
	for _, w := range s.webhooks {
		if w.creator == a {
			w.token = rand.Text()
		}
	}
	a.endSessions(func(so *socket) { so.closeWith(closeAuthenticationFailed) })
}

// Mute implements chattest.Platform. A webhook posts whatever its creator may do, so the bot also
// loses its webhooks there, and the right to make more.
func (s *Server) Mute(bot chattest.Bot, scene adapters.SceneID) {
	s.Deny(bot, scene, SendMessages|SendInThreads|CreateThreads|ManageWebhooks)
	s.DeleteWebhooks(bot, scene)
}
