package fakediscord

import (
	"crypto/rand"
	"maps"
	"slices"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/adaptertest/chattest"
)

// Permission is a set of a bot's rights in a channel and its threads. A bot starts with all.
type Permission uint64

// The permissions, with Discord's bits.
const (
	ViewChannel    Permission = 1 << 10
	SendMessages   Permission = 1 << 11
	EmbedLinks     Permission = 1 << 14 // Reported, but not enforced.
	AttachFiles    Permission = 1 << 15
	ReadHistory    Permission = 1 << 16
	ManageWebhooks Permission = 1 << 29
	CreateThreads  Permission = 1 << 35
	SendInThreads  Permission = 1 << 38

	allPermissions = ViewChannel | SendMessages | EmbedLinks | AttachFiles | ReadHistory | ManageWebhooks | CreateThreads | SendInThreads
)

// Deny takes permissions away from a bot.
func (s *Server) Deny(bot chattest.Bot, scene adapters.SceneID, p Permission) {
	defer s.change()()
	s.scene(scene).denied[s.account(bot.ID)] |= p
}

// AddRole makes a role with some members, and returns its id.
func (s *Server) AddRole(name string, members ...adapters.UserID) string {
	defer s.change()()
	r := &role{id: s.newID(), name: name}
	s.roles = append(s.roles, r)
	for _, user := range members {
		a := s.account(user)
		a.roles = append(a.roles, r.id)
	}
	return r.id.String()
}

// ManagedRole is the id of the role that Discord made for a bot.
func (s *Server) ManagedRole(bot chattest.Bot) string {
	defer s.look()()
	return s.account(bot.ID).roles[0].String()
}

// MentionRole is the markup that mentions a role.
func (s *Server) MentionRole(role string) string { return "<@&" + role + ">" }

// SetNickname gives an account another name in the server.
func (s *Server) SetNickname(user adapters.UserID, nick string) {
	defer s.change()()
	s.account(user).nick = nick
}

// Leave takes a person out of the server. Their messages stay.
func (s *Server) Leave(person adapters.UserID) {
	defer s.change()()
	s.account(person).left = true
}

// AddForum makes a channel that holds only posts.
func (s *Server) AddForum(name string) adapters.SceneID {
	defer s.change()()
	return s.addChannel(&channel{kind: forumChannel, name: name}).thread().Scene
}

// StartForumPost makes a post in the forum input.Thread.Scene. Its first message has the thread's id.
func (s *Server) StartForumPost(title string, input chattest.Input) adapters.Location {
	defer s.change()()
	m := s.newMessage(input)
	m.channel = s.addChannel(&channel{id: m.id, kind: publicThread, name: title, parent: m.channel, owner: m.author})
	m.id = m.channel.id
	s.publish(m, input.Files)
	return m.channel.thread()
}

// StartPrivateThread starts a thread from no message. The fake lets every account read it.
func (s *Server) StartPrivateThread(scene adapters.SceneID) adapters.Location {
	defer s.change()()
	return s.addChannel(&channel{kind: privateThread, name: "private", parent: s.channelOf(adapters.Location{Scene: scene}), owner: &account{}}).thread()
}

// Archive archives a thread, until its next message.
func (s *Server) Archive(thread adapters.Location) {
	defer s.change()()
	s.channelOf(thread).archived = true
}

// ThreadName is the title of a thread.
func (s *Server) ThreadName(thread adapters.Location) string {
	defer s.look()()
	return s.channelOf(thread).name
}

// Edit changes a message's text.
func (s *Server) Edit(scene adapters.SceneID, message adapters.MessageID, text string) {
	defer s.change()()
	m := s.find(scene, message)
	m.content, m.editedAt = text, s.now()
	s.announce("MESSAGE_UPDATE", m)
}

// SayNotice stores the input as a join notice, which has the person for its author.
func (s *Server) SayNotice(input chattest.Input) adapters.MessageID {
	return s.sayAltered(input, func(m *message) { m.kind = joinNotice })
}

// SayWithUnknownComponent is Say for a message that discordgo cannot decode.
func (s *Server) SayWithUnknownComponent(input chattest.Input) adapters.MessageID {
	return s.sayAltered(input, func(m *message) { m.unknownComponent = true })
}

// Forward is Say for a message that carries a copy of another.
func (s *Server) Forward(input chattest.Input, from adapters.SceneID, original adapters.MessageID) adapters.MessageID {
	return s.sayAltered(input, func(m *message) { m.forward = s.find(from, original) })
}

// SayByWebhook posts under any name, by a new webhook that input.From makes.
func (s *Server) SayByWebhook(name string, input chattest.Input) adapters.MessageID {
	return s.sayAltered(input, func(m *message) {
		m.webhook = s.addWebhook(name, m.channel.scene(), m.author)
		m.author = m.webhook.as(name)
	})
}

// Alert implements chattest.Platform.
func (s *Server) Alert(in adapters.Location, a chattest.Alert) adapters.MessageID {
	defer s.change()()
	m := &message{channel: s.channelOf(in), embeds: []object{{
		"type": "rich", "title": a.Title, "description": a.Text, "fields": []object{{"name": a.Field, "value": a.Value, "inline": true}},
	}}}
	m.webhook = s.addWebhook(a.Bot, m.channel.scene(), &account{id: s.newID(), name: "operator"})
	m.author = m.webhook.as(a.Bot)
	return s.publish(m, nil)
}

func (s *Server) sayAltered(input chattest.Input, alter func(*message)) adapters.MessageID {
	defer s.change()()
	m := s.newMessage(input)
	alter(m)
	return s.publish(m, input.Files)
}

// WebhookTokenPrefix starts every webhook's token, so that a test can look for one in a log.
const WebhookTokenPrefix = "hook-secret."

// Webhooks returns the tokens of the webhooks that a bot has in a channel.
func (s *Server) Webhooks(bot chattest.Bot, scene adapters.SceneID) (tokens []string) {
	defer s.look()()
	for _, w := range s.webhooksIn(s.scene(scene)) {
		if w.creator == s.account(bot.ID) {
			tokens = append(tokens, w.token)
		}
	}
	return tokens
}

// DeleteWebhooks deletes those that a bot has in a channel, as a moderator might.
func (s *Server) DeleteWebhooks(bot chattest.Bot, scene adapters.SceneID) {
	defer s.change()()
	maps.DeleteFunc(s.webhooks, func(_ id, w *webhook) bool {
		return w.creator == s.account(bot.ID) && w.channel == s.scene(scene)
	})
}

func (s *Server) addWebhook(name string, in *channel, creator *account) *webhook {
	w := &webhook{id: s.newID(), name: name, token: WebhookTokenPrefix + rand.Text(), channel: in, creator: creator}
	s.webhooks[w.id] = w
	return w
}

func (s *Server) webhooksIn(c *channel) (found []*webhook) {
	for _, key := range slices.Sorted(maps.Keys(s.webhooks)) {
		if w := s.webhooks[key]; w.channel == c {
			found = append(found, w)
		}
	}
	return found
}

// as is the author that a webhook's message shows.
func (w *webhook) as(name string) *account { return &account{id: w.id, name: name, bot: true} }
