//go:build !goolm

package matrix

import (
	"log/slog"
	"strings"
	"testing"

	"maunium.net/go/mautrix"
	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"

	"github.com/greenroom/greenroom/adapters"
)

func TestWithoutEncryptionNothingIsPostedInAnEncryptedRoom(t *testing.T) {
	w := newWorld(t)
	var log strings.Builder
	c := w.adapter()
	c.log = slog.New(slog.NewTextHandler(&log, nil))
	must(t, c.signIn(w.ctx))
	created, err := c.client.CreateRoom(w.ctx, &mautrix.ReqCreateRoom{IsDirect: true, Invite: []id.UserID{id.UserID(w.alice.ID)}})
	must(t, err)
	scene := adapters.SceneID(created.RoomID)
	c.rooms.reset(true) // As with a sync that has yet to tell of the change.
	posted := w.send(c, scene, adapters.Part{Text: "in the open"})
	_, err = c.client.SendStateEvent(w.ctx, created.RoomID, event.StateEncryption, "", event.EncryptionEventContent{Algorithm: id.AlgorithmMegolmV1})
	must(t, err)

	part := adapters.Part{Key: "key", Location: posted.Location, Text: "secret"}
	_, err = c.Send(w.ctx, part)
	equal(t, err, error(errNoEncryption))
	equal(t, c.Edit(w.ctx, posted, part), error(errNoEncryption))

	w.serve(scene)
	w.listen(c)()
	contains(t, log.String(), `level=ERROR msg="a room is encrypted`, "-tags goolm")
	contains(t, w.diagnose(c, scene), "WRONG: it is encrypted, but this program was built without encryption", "-tags goolm")
}
