//go:build goolm

package matrix

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"maunium.net/go/mautrix"
	"maunium.net/go/mautrix/crypto/signatures"
	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/adaptertest/chattest"
	"github.com/greenroom/greenroom/adapters/adaptertest/dendrite"
)

func (w *world) encryptedRoom() adapters.SceneID {
	scene := w.AddRoom(dendrite.Room{Name: "secret", Encrypted: true})
	w.serve(scene)
	return scene
}

func TestAnEncryptedRoomOverARestart(t *testing.T) {
	w := newWorld(t)
	in, c := adapters.Location{Scene: w.encryptedRoom()}, w.adapter()
	notes := []adapters.Upload{{Name: "notes.txt", MediaType: "text/plain", Data: []byte("first line")}}
	stop := w.listen(c)
	m := w.message(w.Say(chattest.Input{From: w.alice.ID, Location: in, Text: "look", Files: notes}))
	data, err := m.Files[0].Fetch(w.ctx, 10)
	must(t, err)
	equal(t, []any{m.Text, m.GroupChat, string(data)}, []any{"look", true, "first line"})

	part := adapters.Part{Key: "key", Location: w.StartThread(in.Scene, m.ID), Text: "here", Uploads: notes}
	posted, err := c.Send(w.ctx, part)
	must(t, err)
	equal(t, []any{w.Posts()[0].Text, w.Posts()[0].Location, w.Posts()[1].Files}, []any{"here", part.Location, notes})
	stop()

	w.Edit(in.Scene, m.ID, "look again")
	c = w.adapter()
	found, _, err := c.Find(w.ctx, part, adapters.Attempt{At: time.Now()})
	must(t, err)
	equal(t, found, posted)
	w.listen(c)
	w.hear("edited look again")
	for _, part := range largestParts() {
		must(t, c.Edit(w.ctx, posted, part))
	}
	must(t, c.Edit(w.ctx, posted, adapters.Part{Text: "Shall I?", Buttons: approval}))
	w.Click(w.alice.ID, w.Posts()[0], "Deny")
	w.hear("click no")

	direct, err := c.OpenDirectChat(w.ctx, w.alice.ID)
	must(t, err)
	opened, err := c.roomOf(w.ctx, direct)
	must(t, err)
	equal(t, opened.encryption != nil, true)
	info, err := os.Stat(c.keysPath())
	must(t, err)
	equal(t, info.Mode().Perm(), 0o600)
}

func TestAKeyThatComesLateAndAfterARestart(t *testing.T) {
	w := newWorld(t)
	scene := w.encryptedRoom()
	type toDevice struct {
		Messages map[adapters.UserID]json.RawMessage `json:"messages"`
	}
	held := make(chan json.RawMessage, 1)
	sender := w.through(w.AddBot("sender"), func(_ http.ResponseWriter, r *http.Request) bool {
		var body toDevice
		if strings.Contains(r.URL.Path, "/sendToDevice/m.room.encrypted/") && json.NewDecoder(r.Body).Decode(&body) == nil {
			held <- body.Messages[w.bot.ID]
			delete(body.Messages, w.bot.ID)
			rest, _ := json.Marshal(body)
			r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(rest)), int64(len(rest))
		}
		return false
	})
	stop := w.listen(w.adapter())
	early := w.send(sender, scene, adapters.Part{Text: "early"})
	w.await("the position to pass it", func() bool { return len(w.saves) > 1 })
	w.say(scene, "others go on")
	equal(t, w.hear("others go on"), []string{"others go on"})
	stop()

	c := w.adapter()
	_, _, err := c.FetchMessage(w.ctx, early.Location, early.ID)
	equal(t, err, error(errUnreadable))
	w.listen(c)
	late := toDevice{Messages: map[adapters.UserID]json.RawMessage{w.bot.ID: <-held}}
	_, err = sender.client.MakeRequest(w.ctx, http.MethodPut, w.APIURL()+"/_matrix/client/v3/sendToDevice/m.room.encrypted/late", late, nil)
	must(t, err)
	w.hear("bot_posted early")
}

func TestSomeoneWhoHasLeftGetsNoKey(t *testing.T) {
	w := newWorld(t)
	scene, c := w.encryptedRoom(), w.adapter()
	leaver := connect(t, w.Server, w.AddBot("leaver")).(*chat)
	w.listen(c)
	session := func() id.SessionID {
		posted := w.send(c, scene, adapters.Part{Text: "hello"})
		w.message(w.say(scene, "the homeserver has caught up"))
		e, err := c.client.GetEvent(w.ctx, id.RoomID(scene), id.EventID(posted.ID))
		must(t, err)
		return read[event.EncryptedEventContent](&e.Content).SessionID
	}
	w.message(w.say(scene, "all devices are known"))
	first := session()
	must(t, leaver.signIn(w.ctx))
	_, err := leaver.client.LeaveRoom(w.ctx, id.RoomID(scene), &mautrix.ReqLeave{})
	must(t, err)
	w.message(w.say(scene, "one has left"))
	if session() == first {
		t.Error("the key is the same as before")
	}
}

func TestLostKeysAreNotReplaced(t *testing.T) {
	w := newWorld(t)
	scene, open, c := w.encryptedRoom(), w.AddChannel("open"), w.adapter()
	w.serve(scene, open)
	contains(t, w.diagnose(c, scene), "encryption: the first start creates the keys", "may post; it is encrypted")
	w.listen(c)()
	contains(t, w.diagnose(c), "encryption: the keys are in "+c.keysPath())
	must(t, os.RemoveAll(c.stateDir))

	c = w.adapter()
	contains(t, w.diagnose(c, scene), "WRONG: it is encrypted, but the token's device has encryption keys that are not in", fixToken)
	w.listen(c)
	_, err := c.Send(w.ctx, adapters.Part{Key: "key", Location: adapters.Location{Scene: scene}, Text: "secret"})
	equal(t, err, errOtherKeys(c.keysPath()))
	w.message(w.say(open, "other rooms still work"))
}

func TestEachNewDeviceIsCrossSigned(t *testing.T) {
	w := newWorld(t)
	client, err := mautrix.NewClient(w.APIURL(), "", "")
	must(t, err)
	login := mautrix.ReqLogin{
		Type: mautrix.AuthTypePassword, Password: rand.Text(),
		Identifier: mautrix.UserIdentifier{Type: mautrix.IdentifierTypeUser, User: strings.ToLower(rand.Text())},
	}
	_, _, err = client.Register(w.ctx, &mautrix.ReqRegister[any]{
		Username: login.Identifier.User, Password: login.Password, Auth: mautrix.BaseAuthData{Type: mautrix.AuthTypeDummy},
	})
	must(t, err)
	stateDir := t.TempDir()
	for range 2 {
		device, err := client.Login(w.ctx, &login)
		must(t, err)
		// Dendrite wants the password even for an account's first identity. Since version 1.11, the specification does not.
		c := w.through(chattest.Bot{Token: device.AccessToken}, func(_ http.ResponseWriter, r *http.Request) bool {
			var body map[string]any
			if strings.HasSuffix(r.URL.Path, "/device_signing/upload") && json.NewDecoder(r.Body).Decode(&body) == nil {
				body["auth"] = login
				data, _ := json.Marshal(body)
				r.Body, r.ContentLength = io.NopCloser(bytes.NewReader(data)), int64(len(data))
			}
			return false
		})
		c.stateDir = stateDir
		w.listen(c)()
		keys, err := c.client.QueryKeys(w.ctx, &mautrix.ReqQueryKeys{DeviceKeys: mautrix.DeviceKeysRequest{device.UserID: {}}})
		must(t, err)
		signer := keys.SelfSigningKeys[device.UserID]
		signed, err := signatures.VerifySignatureJSON(keys.DeviceKeys[device.UserID][device.DeviceID], device.UserID, signer.FirstKey().String(), signer.FirstKey())
		must(t, err)
		equal(t, signed, true)
	}
}
