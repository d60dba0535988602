package dendrite

import (
	"maps"
	"slices"

	"maunium.net/go/mautrix"
	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/adaptertest/chattest"
)

// Room says how a room differs from a channel or a direct chat.
type Room struct {
	// Name is ignored for a direct chat.
	Name      string
	Encrypted bool
	// Invited leaves it to the bots to join.
	Invited bool
}

type room struct {
	Room
	id    id.RoomID
	alias id.RoomAlias
	// owner is the operator, or the person of a direct chat, and reads what the bots post.
	owner *account
	// peer is the bot of a direct chat.
	peer id.UserID
	// typed is under the Server's lock.
	typed bool
}

func (s *Server) room(scene adapters.SceneID) *room {
	return read(s, func() *room { return s.rooms[id.RoomID(scene)] })
}

func (s *Server) allRooms() []*room {
	return read(s, func() []*room { return slices.Collect(maps.Values(s.rooms)) })
}

// allAccounts leaves out the revoked.
func (s *Server) allAccounts() []*account {
	return read(s, func() []*account {
		return slices.DeleteFunc(slices.Collect(maps.Values(s.accounts)), func(a *account) bool { return a.revoked })
	})
}

// AddChannel implements chattest.Platform.
func (s *Server) AddChannel(name string) adapters.SceneID {
	s.tb.Helper()
	return s.AddRoom(Room{Name: name})
}

// AddRoom makes a room with an Alias, for every bot and person, present or future.
func (s *Server) AddRoom(options Room) adapters.SceneID {
	s.tb.Helper()
	s.setup.Lock()
	defer s.setup.Unlock()
	request := &mautrix.ReqCreateRoom{Name: options.Name, RoomAliasName: s.localpart(options.Name), Preset: "public_chat"}
	if options.Invited {
		request.Preset = "private_chat"
	}
	r := s.create(&room{Room: options, owner: s.operator, alias: id.NewRoomAlias(request.RoomAliasName, ServerName)}, request)
	for _, a := range s.allAccounts() {
		if a != s.operator {
			s.admit(a, r)
		}
	}
	return adapters.SceneID(r.id)
}

// Alias returns the alias of a room that is no direct chat.
func (s *Server) Alias(scene adapters.SceneID) adapters.SceneID {
	return adapters.SceneID(s.room(scene).alias)
}

var megolm = event.EncryptionEventContent{Algorithm: id.AlgorithmMegolmV1}

// Encrypt turns encryption on in a channel.
func (s *Server) Encrypt(scene adapters.SceneID) {
	s.tb.Helper()
	NeedsEncryption(s.tb)
	for _, a := range s.allAccounts() {
		if !a.isBot {
			s.must(a.device.publish(s.ctx, a.Client))
		}
	}
	r := s.room(scene)
	sent, err := r.owner.SendStateEvent(s.ctx, r.id, event.StateEncryption, "", megolm)
	s.settle(r, sent, err)
	defer s.lock()()
	encrypted := *r
	encrypted.Encrypted, s.rooms[r.id] = true, &encrypted
}

func (s *Server) create(r *room, request *mautrix.ReqCreateRoom) *room {
	s.tb.Helper()
	if r.Encrypted {
		NeedsEncryption(s.tb)
		s.must(r.owner.device.publish(s.ctx, r.owner.Client))
		request.InitialState = []*event.Event{{Type: event.StateEncryption, StateKey: new(""), Content: event.Content{Parsed: megolm}}}
	}
	created, err := r.owner.CreateRoom(s.ctx, request)
	s.must(err)
	r.id = created.RoomID
	defer s.lock()()
	s.rooms[r.id] = r
	return r
}

func (s *Server) admit(a *account, r *room) {
	s.tb.Helper()
	if r.Invited {
		_, err := r.owner.InviteUser(s.ctx, r.id, &mautrix.ReqInviteUser{UserID: a.UserID})
		s.ok(err)
	}
	if !r.Invited || !a.isBot {
		s.join(a, r)
	}
}

// join returns once the join is in the room's timeline.
func (s *Server) join(a *account, r *room) {
	s.tb.Helper()
	if r.Encrypted && !a.isBot {
		s.ok(a.device.publish(s.ctx, a.Client))
	}
	if _, err := a.JoinRoomByID(s.ctx, r.id); !s.ok(err) {
		return
	}
	s.ok(poll(s.ctx, func() bool {
		members, err := a.Members(s.ctx, r.id, mautrix.ReqMembers{Membership: event.MembershipJoin})
		return err == nil && slices.ContainsFunc(members.Chunk, func(e *event.Event) bool { return e.GetStateKey() == a.UserID.String() })
	}))
}

// Membership returns "invite", "join" or "leave", as the homeserver has it.
func (s *Server) Membership(b chattest.Bot, scene adapters.SceneID) string {
	s.tb.Helper()
	r := s.room(scene)
	var member event.MemberEventContent
	s.ok(r.owner.StateEvent(s.ctx, r.id, event.StateMember, string(b.ID), &member))
	return string(member.Membership)
}

// DirectChat returns the chat that either of the two has begun. If there is none, the person begins one, and the bot is joined to it.
func (s *Server) DirectChat(person adapters.UserID, b chattest.Bot) adapters.SceneID {
	s.tb.Helper()
	return s.AddDirectChat(person, b, Room{})
}

// AddDirectChat is DirectChat with options for a new chat.
func (s *Server) AddDirectChat(person adapters.UserID, b chattest.Bot, options Room) adapters.SceneID {
	s.tb.Helper()
	s.setup.Lock()
	defer s.setup.Unlock()
	owner, bot := s.account(person), s.account(b.ID)
	for _, r := range s.allRooms() {
		if r.owner == owner && r.peer == bot.UserID {
			return adapters.SceneID(r.id)
		}
	}
	r := s.create(&room{Room: options, owner: owner, peer: bot.UserID}, &mautrix.ReqCreateRoom{Preset: "trusted_private_chat", IsDirect: true, Invite: []id.UserID{bot.UserID}})
	if !options.Invited {
		direct := event.DirectChatsEventContent{}
		_ = bot.GetAccountData(s.ctx, event.AccountDataDirectChats.Type, &direct) // At first there is none.
		direct[owner.UserID] = append(direct[owner.UserID], r.id)
		s.ok(bot.SetAccountData(s.ctx, event.AccountDataDirectChats.Type, direct))
		s.join(bot, r)
	}
	return adapters.SceneID(r.id)
}

// accept has a person join the direct chat that a bot has made.
func (s *Server) accept(bot *account, request mautrix.ReqCreateRoom, created id.RoomID) {
	if !request.IsDirect || len(request.Invite) != 1 {
		s.tb.Errorf("dendrite: a bot has made a room that is no direct chat: %+v", request)
		return
	}
	r := &room{id: created, owner: s.account(adapters.UserID(request.Invite[0])), peer: bot.UserID}
	if r.owner == nil {
		return
	}
	r.Encrypted = slices.ContainsFunc(request.InitialState, func(e *event.Event) bool { return e.Type.Type == event.StateEncryption.Type })
	s.join(r.owner, r)
	defer s.lock()()
	s.rooms[r.id] = r
}

// settle returns an event's id once the room's timeline has it. Dendrite answers a little earlier.
func (s *Server) settle(r *room, sent *mautrix.RespSendEvent, err error) id.EventID {
	s.tb.Helper()
	if !s.ok(err) {
		return ""
	}
	s.ok(poll(s.ctx, func() bool {
		_, err := r.owner.GetEvent(s.ctx, r.id, sent.EventID)
		return err == nil
	}))
	s.changes.Announce()
	return sent.EventID
}
