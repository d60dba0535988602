package matrix

import (
	"context"
	"slices"

	"maunium.net/go/mautrix"
	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"

	"github.com/greenroom/greenroom/adapters"
)

// OpenDirectChat returns an encrypted chat if any of the bot's rooms is, since what it writes there may come from that.
func (c *chat) OpenDirectChat(ctx context.Context, with adapters.UserID) (_ adapters.SceneID, err error) {
	defer c.translate(ctx, &err)
	if !personID.MatchString(string(with)) {
		return "", &adapters.PermanentError{Cause: string(with) + " is no person's id on Matrix", Fix: "write it as @name:example.org"}
	}
	if err := c.signIn(ctx); err != nil {
		return "", err
	}
	c.opening.Lock()
	defer c.opening.Unlock()
	rooms, err := c.joinedRooms(ctx)
	if err != nil {
		return "", err
	}
	encrypted := slices.ContainsFunc(rooms, func(r room) bool { return r.encryption != nil })
	if encrypted {
		keys, err := c.openKeys(ctx)
		if encrypted = err == nil; encrypted {
			keys.release()
		} else if !adapters.IsPermanent(err) {
			return "", err
		}
	}
	var left room
	for _, r := range rooms {
		if r.partner != id.UserID(with) || encrypted != (r.encryption != nil) {
			continue
		} else if r.has(r.partner) {
			return r.scene, nil
		}
		left = r
	}
	if left.isDirect() { // Otherwise someone who keeps leaving would have the bot make room after room.
		defer c.rooms.forget(left.id)
		_, err := c.client.InviteUser(ctx, left.id, &mautrix.ReqInviteUser{UserID: left.partner})
		return left.scene, err
	}
	request := &mautrix.ReqCreateRoom{Preset: "trusted_private_chat", IsDirect: true, Invite: []id.UserID{id.UserID(with)}}
	if encrypted {
		settings := event.Content{Parsed: event.EncryptionEventContent{Algorithm: id.AlgorithmMegolmV1}}
		request.InitialState = []*event.Event{{Type: event.StateEncryption, StateKey: new(""), Content: settings}}
	}
	created, err := c.client.CreateRoom(ctx, request)
	if err != nil {
		return "", err
	}
	return adapters.SceneID(created.RoomID), nil
}

// joinedRooms returns them in the order of their ids.
func (c *chat) joinedRooms(ctx context.Context) (rooms []room, _ error) {
	joined, err := c.client.JoinedRooms(ctx)
	if err != nil {
		return nil, err
	}
	for _, roomID := range slices.Sorted(slices.Values(joined.JoinedRooms)) {
		r, err := c.room(ctx, roomID)
		if err != nil {
			return nil, err
		}
		rooms = append(rooms, r)
	}
	return rooms, nil
}
