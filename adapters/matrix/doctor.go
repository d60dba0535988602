package matrix

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"maunium.net/go/mautrix"
	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"

	"github.com/greenroom/greenroom/adapters"
)

// maxListed bounds the rooms of each kind that doctor lists, since anyone can invite a bot.
const maxListed = 20

// diagnosis is one call of Diagnose.
type diagnosis struct {
	*chat
	mautrix.RespSyncRooms
	// keysErr is why the bot has no encryption.
	keysErr error
	// used holds the rooms that venues name.
	used []id.RoomID
}

// Diagnose syncs from no position, which takes nothing from a running gateway.
func (c *chat) Diagnose(ctx context.Context, required adapters.Requirements) []adapters.Finding {
	if err := c.signIn(ctx); err != nil {
		return []adapters.Finding{{Subject: "token", Err: c.signInProblem(ctx, err)}}
	}
	findings := []adapters.Finding{{Subject: "token", Detail: fmt.Sprintf("signs in as %s, on the device %s", c.client.UserID, c.client.DeviceID)}}
	whole, err := c.syncRequest(ctx, "", 0)
	if err != nil {
		return append(findings, adapters.Finding{Subject: "rooms", Err: c.translated(ctx, err)})
	}
	detail, err := c.checkKeys(ctx)
	d := &diagnosis{chat: c, RespSyncRooms: whole.Rooms, keysErr: c.translated(ctx, err)}
	findings = append(findings, adapters.Finding{Subject: "encryption", Detail: detail, Err: d.keysErr, Minor: err != nil})
	for _, need := range required.Scenes {
		if scene := need.Location.Scene; scene != "" {
			f := adapters.Finding{Subject: "room " + string(scene)}
			f.Detail, err = d.checkRoom(ctx, need.Location)
			f.Err = c.translated(ctx, err)
			findings = append(findings, f)
		}
	}
	return append(findings, d.otherRooms(ctx)...)
}

// signInProblem names the homeserver's address, if apiUrl is only that of its domain.
func (c *chat) signInProblem(ctx context.Context, err error) error {
	if statusOf(err) != 0 && homeserverSays(err) == 0 {
		var known mautrix.ClientWellKnown
		_, _ = c.client.MakeRequest(ctx, http.MethodGet, c.client.BuildURL(mautrix.BaseURLPath{".well-known", "matrix", "client"}), nil, &known)
		if address := known.Homeserver.BaseURL; address != "" {
			return &adapters.PermanentError{Cause: "no homeserver answers at apiUrl", Fix: fmt.Sprintf("set apiUrl to %q, which it points to", address)}
		}
	}
	return c.translated(ctx, err)
}

func (d *diagnosis) checkRoom(ctx context.Context, at adapters.Location) (detail string, _ error) {
	wrong := func(cause, fix string) (string, error) { return "", &adapters.PermanentError{Cause: cause, Fix: fix} }
	roomID, err := d.resolve(ctx, at.Scene)
	if err != nil {
		return "", err
	}
	d.used = append(d.used, roomID)
	if invited := d.Invite[roomID]; invited != nil {
		if newRoom(roomID, d.client.UserID, invited.State.Events).encryption != nil && d.keysErr != nil {
			return "", d.encryptedRoomError()
		}
		return "the bot is invited, and joins when the gateway starts", nil
	} else if d.Join[roomID] == nil {
		return wrong("the bot is neither in it nor invited", "invite "+string(d.client.UserID)+" unless the room is public, or set sceneId to a room that doctor lists")
	}
	r, err := d.room(ctx, roomID)
	if err != nil {
		return "", err
	}
	levels, err := d.powerLevels(ctx, roomID)
	if err != nil {
		return "", err
	}
	kind := event.EventMessage
	if detail = "the bot is in it, and may post"; r.encryption != nil {
		kind, detail = event.EventEncrypted, detail+"; it is encrypted"
	}
	switch {
	case r.successor != "":
		return wrong("it has been upgraded", "invite the bot to the new room, and set sceneId to "+string(r.successor))
	case r.encryption != nil && d.keysErr != nil:
		return "", d.encryptedRoomError()
	case levels != nil && levels.GetUserLevel(d.client.UserID) < levels.GetEventLevel(kind):
		return wrong("the bot may not post", fmt.Sprintf("give it the power level %d", levels.GetEventLevel(kind)))
	case at.Thread == "":
		return detail, nil
	}
	root, err := d.event(ctx, r, id.EventID(at.Thread))
	if root == nil && err == nil {
		return wrong("it has no message "+string(at.Thread), "set threadId to the id of the thread's first message, which starts with $")
	}
	return detail, err
}

func (d *diagnosis) encryptedRoomError() error {
	if refusal, ok := errors.AsType[*adapters.PermanentError](d.keysErr); ok {
		return &adapters.PermanentError{Cause: "it is encrypted, but " + refusal.Cause, Fix: refusal.Fix}
	}
	return d.keysErr
}

// powerLevels returns nil for a room that has none.
func (c *chat) powerLevels(ctx context.Context, roomID id.RoomID) (*event.PowerLevelsEventContent, error) {
	state, err := c.client.State(ctx, roomID) // It also notes the room's creators, who have every power.
	if e := state[event.StatePowerLevels][""]; e != nil {
		return e.Content.AsPowerLevels(), nil
	}
	return nil, err
}

// otherRooms gives the ids of the rooms that no venue names.
func (d *diagnosis) otherRooms(ctx context.Context) (findings []adapters.Finding) {
	unused := func(rooms []id.RoomID) []id.RoomID {
		rooms = slices.DeleteFunc(rooms, func(roomID id.RoomID) bool { return slices.Contains(d.used, roomID) })
		return rooms[:min(len(rooms), maxListed)]
	}
	add := func(r room, how string) {
		findings = append(findings, adapters.Finding{
			Subject: fmt.Sprintf("seen %q", cmp.Or(r.name, string(r.partner), "a room with no name")), Detail: fmt.Sprintf("%s, sceneId %q", how, r.id),
		})
	}
	for _, roomID := range unused(slices.Sorted(maps.Keys(d.Invite))) {
		by, _ := invitation(d.Invite[roomID], d.client.UserID)
		r := newRoom(roomID, d.client.UserID, d.Invite[roomID].State.Events)
		add(r, fmt.Sprintf("an invitation from %q", by))
	}
	for _, roomID := range unused(slices.Sorted(maps.Keys(d.Join))) {
		if r, err := d.room(ctx, roomID); err == nil {
			add(r, "the bot is in it")
		}
	}
	return findings
}
