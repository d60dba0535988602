package matrix

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"maunium.net/go/mautrix"
	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"

	"github.com/greenroom/greenroom/adapters"
)

// joinRetry is the wait after a join has failed for a reason that may pass.
const joinRetry = 10 * time.Second

// servedRoom reports false for a room that is neither a venue's nor a direct chat, or that the bot is no longer in.
// A Listener that does not say what it serves gets every room.
func (s *session) servedRoom(ctx context.Context, roomID id.RoomID) (_ room, served bool, _ error) {
	r, err := s.room(ctx, roomID)
	if isRefused(err) || adapters.IsPermanent(err) {
		return r, false, nil
	}
	l, says := s.to.(adapters.ServingListener)
	if err != nil || !says {
		return r, err == nil, err
	}
	for _, scene := range slices.Sorted(maps.Keys(l.Served().Bots)) {
		if resolved, _ := s.aliases.Load(scene); id.RoomID(scene) == roomID || resolved == roomID {
			r.scene = scene
			return r, true, nil
		}
	}
	return r, r.isDirect(), nil
}

// checkReadable logs, once for each room, that it is encrypted and that the bot has no keys.
func (s *session) checkReadable(r room) {
	if cause := s.noKeys.Load(); cause != nil && r.encryption != nil {
		if _, told := s.unreadable.LoadOrStore(r.id, true); !told {
			s.log.Error("a room is encrypted, so the bot neither reads nor posts there", "sceneId", r.scene, "error", cause)
		}
	}
}

// joiner joins the rooms of the bot's venues, and the direct chats of people who have a use for one.
// Other invitations stay open, for doctor to list and for a later configuration.
type joiner struct {
	*session
	invited map[id.RoomID]*mautrix.SyncInvitedRoom
	// outdated and retry say when joinAll is due again.
	outdated <-chan struct{}
	retry    <-chan time.Time
	// refused holds the scenes whose refusal the log has mentioned.
	refused []adapters.SceneID
}

func (j *joiner) run(ctx context.Context) {
	for {
		select {
		case more := <-j.invitations:
			if j.invited == nil {
				j.invited = map[id.RoomID]*mautrix.SyncInvitedRoom{}
			}
			maps.Copy(j.invited, more)
		case <-j.outdated:
		case <-j.retry:
		case <-ctx.Done():
			return
		}
		j.joinAll(ctx)
	}
}

func (j *joiner) joinAll(ctx context.Context) {
	l, says := j.to.(adapters.ServingListener)
	if !says {
		return
	}
	served := l.Served()
	j.outdated, j.retry = served.Outdated, nil
	joined, err := j.client.JoinedRooms(ctx)
	if err != nil {
		j.failed(ctx, "", err)
		return
	}
	scenes := map[id.RoomID]adapters.SceneID{}
	for _, scene := range slices.Sorted(maps.Keys(served.Bots)) {
		roomID, err := j.resolve(ctx, scene)
		if other, taken := scenes[roomID]; err == nil && taken {
			err = &adapters.PermanentError{Cause: "it is the same room as " + string(other), Fix: "give both venues one sceneId"}
		} else if scenes[roomID] = scene; err == nil && !slices.Contains(joined.JoinedRooms, roomID) {
			err = j.join(ctx, scene)
		}
		if err == nil {
			var r room
			r, err = j.roomOf(ctx, scene)
			j.checkReadable(r)
			delete(j.invited, roomID)
		}
		j.failed(ctx, scene, err)
	}
	for roomID, invited := range j.invited {
		if by, direct := invitation(invited, j.client.UserID); !direct || !served.TakesDirectChat(adapters.UserID(by)) {
			if len(j.invited) > cacheSize { // Anyone can invite the bot.
				delete(j.invited, roomID)
			}
		} else if err := j.join(ctx, adapters.SceneID(roomID)); err == nil || isRefused(err) {
			delete(j.invited, roomID)
		} else {
			j.failed(ctx, adapters.SceneID(roomID), err)
		}
	}
}

func (j *joiner) join(ctx context.Context, scene adapters.SceneID) error {
	request := &mautrix.ReqJoinRoom{}
	if _, server, named := strings.Cut(string(scene), ":"); named {
		request.Via = []string{server}
	}
	joined, err := j.client.JoinRoom(ctx, string(scene), request)
	if err == nil {
		j.rooms.forget(joined.RoomID)
		j.log.Info("the bot has joined a room", "sceneId", scene)
	}
	return err
}

func (j *joiner) failed(ctx context.Context, scene adapters.SceneID, err error) {
	if err = j.translated(ctx, err); err == nil || ctx.Err() != nil {
		return
	}
	if !adapters.IsPermanent(err) {
		j.retry = time.After(joinRetry)
	}
	if !slices.Contains(j.refused, scene) {
		j.refused = append(j.refused, scene)
		j.log.Warn("the bot cannot join a room yet", "sceneId", scene, "error", err)
	}
}

// invitation returns who has invited the bot, and whether to a direct chat.
func invitation(to *mautrix.SyncInvitedRoom, me id.UserID) (by id.UserID, direct bool) {
	for _, e := range to.State.Events {
		if m := read[member](&e.Content); e.Type.Type == event.StateMember.Type && e.GetStateKey() == string(me) && m.Membership == event.MembershipInvite {
			by, direct = e.Sender, m.IsDirect // The homeserver puts the event that it has checked last.
		}
	}
	return by, direct
}
