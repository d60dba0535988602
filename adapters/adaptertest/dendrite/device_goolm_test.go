//go:build goolm

package dendrite

import (
	"strings"
	"testing"

	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/adaptertest/chattest"
)

func TestPeopleAndABotReadEachOtherInAnEncryptedRoom(t *testing.T) {
	t.Parallel()
	s := New(t)
	bot, ann, scene := s.AddBot("Planner"), s.AddPerson("Ann"), s.AddRoom(Room{Name: "secret", Encrypted: true})
	client, room, keys := clientOf(s, bot), id.RoomID(scene), new(device)
	question := chattest.Input{From: ann.ID, Location: adapters.Location{Scene: scene}, Text: "ping"}
	s.Say(question) // Her next message must notice the bot's new device.
	s.must(keys.publish(t.Context(), client))
	e, err := client.GetEvent(t.Context(), room, id.EventID(s.Say(question)))
	s.must(err)
	_, content, err := keys.decrypt(t.Context(), room, e.Sender, e.Content.VeryRaw)
	s.must(err)
	encrypted, err := keys.encrypt(t.Context(), room, &event.MessageEventContent{MsgType: event.MsgNotice, Body: string(content)})
	s.must(err)
	_, err = client.SendMessageEvent(t.Context(), room, event.EventEncrypted, encrypted)
	s.must(err)
	for _, posts := range [][]chattest.Post{s.Posts(), s.Stored(scene)} {
		if len(posts) != 1 || !strings.Contains(posts[0].Text, `"body":"ping"`) {
			t.Errorf("the posts are %+v", posts)
		}
	}
}
