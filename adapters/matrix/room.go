package matrix

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync"

	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"

	"github.com/greenroom/greenroom/adapters"
)

// room is a room's state at one time. It never changes.
type room struct {
	id    id.RoomID
	scene adapters.SceneID
	// name is empty in a direct chat.
	name string
	// members includes those who have left.
	members map[id.UserID]member
	// partner is the other member of a direct chat. That is a room which has never had a third,
	// and which was begun as one or has no name.
	partner id.UserID
	// encryption is nil in a room that has none.
	encryption *event.EncryptionEventContent
	history    event.HistoryVisibility
	// successor is the room that an upgrade has replaced it with.
	successor id.RoomID
}

type member struct {
	Name       string           `json:"displayname"`
	Membership event.Membership `json:"membership"`
	IsDirect   bool             `json:"is_direct"`
}

// stateTypes are the events that a room is made from.
var stateTypes = []string{
	event.StateMember.Type, event.StateRoomName.Type, event.StateCanonicalAlias.Type,
	event.StateEncryption.Type, event.StateHistoryVisibility.Type, event.StateTombstone.Type,
}

// read decodes content as far as it can: anyone may send any.
func read[T any](content *event.Content) (value T) {
	if content != nil {
		_ = json.Unmarshal(content.VeryRaw, &value)
	}
	return value
}

func newRoom(roomID id.RoomID, me id.UserID, state []*event.Event) room {
	r := room{id: roomID, scene: adapters.SceneID(roomID), members: map[id.UserID]member{}}
	var alias string
	var other id.UserID
	var begunDirect bool
	for _, e := range state {
		switch key := e.GetStateKey(); {
		case e.Type.Type == event.StateMember.Type:
			m := read[member](&e.Content)
			m.Name = cleanName(m.Name)
			r.members[id.UserID(key)] = m
			begunDirect = begunDirect || m.IsDirect || read[member](e.Unsigned.PrevContent).IsDirect
			if id.UserID(key) != me {
				other = id.UserID(key)
			}
		case key != "":
		case e.Type.Type == event.StateRoomName.Type:
			r.name = read[event.RoomNameEventContent](&e.Content).Name
		case e.Type.Type == event.StateCanonicalAlias.Type:
			alias = string(read[event.CanonicalAliasEventContent](&e.Content).Alias)
		case e.Type.Type == event.StateEncryption.Type:
			r.encryption = new(read[event.EncryptionEventContent](&e.Content))
		case e.Type.Type == event.StateHistoryVisibility.Type:
			r.history = read[event.HistoryVisibilityEventContent](&e.Content).HistoryVisibility
		case e.Type.Type == event.StateTombstone.Type:
			r.successor = read[event.TombstoneEventContent](&e.Content).ReplacementRoom
		}
	}
	r.name = cleanName(cmp.Or(r.name, strings.TrimPrefix(alias, "#")))
	if len(r.members) == 2 && (begunDirect || r.name == "") {
		r.partner, r.name = other, ""
	}
	return r
}

func (r room) isDirect() bool { return r.partner != "" }

func (r room) person(user id.UserID) adapters.Person { return personOf(user, r.members[user].Name) }

// has reports whether someone has joined, or is invited.
func (r room) has(user id.UserID) bool { return r.members[user].Membership.IsInviteOrJoin() }

// roomCache holds rooms only while a sync says when they change.
type roomCache struct {
	mu sync.Mutex
	// rooms is nil while there is no sync. An entry is nil while it is being read.
	rooms map[id.RoomID]**room
}

// reset forgets every room, and says whether a sync runs from now on.
func (c *roomCache) reset(syncing bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.rooms = nil; syncing {
		c.rooms = map[id.RoomID]**room{}
	}
}

func (c *roomCache) forget(roomID id.RoomID) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.rooms, roomID)
}

// get does not keep a room that was forgotten while load ran.
func (c *roomCache) get(roomID id.RoomID, load func() (room, error)) (room, error) {
	c.mu.Lock()
	entry := cmp.Or(c.rooms[roomID], new(*room))
	known := *entry
	if c.rooms != nil {
		c.rooms[roomID] = entry
	}
	c.mu.Unlock()
	if known != nil {
		return *known, nil
	}
	r, err := load()
	if err == nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		*entry = &r
	}
	return r, err
}

func changesRoom(e *event.Event) bool {
	return e.StateKey != nil && slices.Contains(stateTypes, e.Type.Type)
}

func (c *chat) room(ctx context.Context, roomID id.RoomID) (room, error) {
	return c.rooms.get(roomID, func() (room, error) {
		state, err := c.client.StateAsArray(ctx, roomID)
		if err == nil && len(state) == 0 { // Dendrite answers so for a room that the account may not read.
			err = &adapters.PermanentError{Cause: "the bot is not in the room " + string(roomID), Fix: fixRoom}
		}
		return newRoom(roomID, c.client.UserID, state), err
	})
}

// roomOf signs in, and returns a scene's room.
func (c *chat) roomOf(ctx context.Context, scene adapters.SceneID) (room, error) {
	roomID, err := c.roomID(ctx, scene)
	if err != nil {
		return room{}, err
	}
	r, err := c.room(ctx, roomID)
	r.scene = scene
	return r, err
}

// roomID signs in, and resolves an alias unless that has been done.
func (c *chat) roomID(ctx context.Context, scene adapters.SceneID) (id.RoomID, error) {
	if err := c.signIn(ctx); err != nil {
		return "", err
	}
	if known, ok := c.aliases.Load(scene); ok {
		return known.(id.RoomID), nil
	}
	return c.resolve(ctx, scene)
}

func (c *chat) resolve(ctx context.Context, scene adapters.SceneID) (id.RoomID, error) {
	if !strings.HasPrefix(string(scene), "#") {
		return id.RoomID(scene), nil
	}
	resolved, err := c.client.ResolveAlias(ctx, id.RoomAlias(scene))
	if isRefused(err) {
		return "", &adapters.PermanentError{Cause: "no room has the alias " + string(scene), Fix: "copy the room's address or id from its settings into sceneId"}
	} else if err != nil {
		return "", err
	}
	c.aliases.Store(scene, resolved.RoomID)
	return resolved.RoomID, nil
}

// roomToPostIn asks whether a room has become encrypted, which the sync may not have said yet.
func (c *chat) roomToPostIn(ctx context.Context, scene adapters.SceneID) (room, error) {
	r, err := c.roomOf(ctx, scene)
	if err != nil || r.encryption != nil {
		return r, err
	}
	var settings event.EncryptionEventContent
	if err := c.client.StateEvent(ctx, r.id, event.StateEncryption, "", &settings); isRefused(err) {
		return r, nil
	} else if err != nil {
		return r, err
	}
	c.rooms.forget(r.id)
	r, err = c.roomOf(ctx, scene)
	r.encryption = &settings
	return r, err
}

func (r room) isGroupChat() bool { return r.encryption != nil || r.name == "" && !r.isDirect() }

func (c *chat) IsGroupChat(ctx context.Context, scene adapters.SceneID) bool {
	r, err := c.roomOf(ctx, scene)
	return err != nil || r.isGroupChat()
}
