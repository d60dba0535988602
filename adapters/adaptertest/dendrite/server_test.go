package dendrite

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"maunium.net/go/mautrix"
	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/adaptertest/chattest"
)

func TestMain(m *testing.M) {
	defer StopShared()
	m.Run()
}

func clientOf(s *Server, bot chattest.Bot) *mautrix.Client {
	client, err := mautrix.NewClient(s.APIURL(), id.UserID(bot.ID), bot.Token)
	s.must(err)
	client.DeviceID = s.account(bot.ID).DeviceID
	return client
}

// The tests of "nothing is repeated" mean little unless a repeat shows.
func TestARepeatShowsOnceARestartHasLostTheTransaction(t *testing.T) {
	t.Parallel()
	s := NewOwn(t)
	bot, ann, scene := s.AddBot("Planner"), s.AddPerson("Ann"), s.AddChannel("general")
	client := clientOf(s, bot)
	send := func() error {
		_, err := client.SendMessageEvent(t.Context(), id.RoomID(scene), event.EventMessage,
			event.MessageEventContent{MsgType: event.MsgText, Body: "hello, ann"}, mautrix.ReqSendEvent{TransactionID: "one"})
		return err
	}
	s.OnPost(func(chattest.Post) chattest.Failure { return chattest.Failure{LoseAnswer: true} })
	if send() == nil {
		t.Error("the answer was not lost")
	}
	s.OnPost(nil)
	s.must(send())
	if posts := s.Posts(); len(posts) != 1 || !slices.Equal(posts[0].Pings, []string{string(ann.ID)}) {
		t.Errorf("got %+v, want one post that pings Ann by her name", posts)
	}
	s.Restart(func() {
		if send() == nil {
			t.Error("a stopped homeserver took a post")
		}
	})
	s.must(send())
	if posts, stored := s.Posts(), s.Stored(scene); len(posts) != 2 || fmt.Sprint(posts) != fmt.Sprint(stored) {
		t.Errorf("the proxy saw %+v, and the homeserver has %+v; want two posts in both", posts, stored)
	}
}

func TestABotSeesWhatPeopleDo(t *testing.T) {
	t.Parallel()
	s := New(t)
	bot, ann := s.AddBot("Planner"), s.AddPerson("Ann")
	in, at := adapters.Location{Scene: s.DirectChat(ann.ID, bot)}, time.Now().Add(-time.Hour)
	said := s.Say(chattest.Input{From: ann.ID, Location: in, Text: s.Mention(bot.ID) + " a < b", At: at, Files: []adapters.Upload{{Name: "a.txt", Data: []byte("a")}}})
	e, err := clientOf(s, bot).GetEvent(t.Context(), id.RoomID(in.Scene), id.EventID(said))
	s.must(err)
	s.must(e.Content.ParseRaw(event.EventMessage))
	if c := e.Content.AsMessage(); c.Body != "Planner a < b" || !c.Mentions.Has(id.UserID(bot.ID)) || c.FileName != "a.txt" || e.Timestamp != at.UnixMilli() {
		t.Errorf("the message is %s at %d", e.Content.VeryRaw, e.Timestamp)
	}
	s.Edit(in.Scene, said, "b")
	s.Delete(in.Scene, said)
}

func TestRequestsThatABotAbandonsLeaveTheHomeserverWorking(t *testing.T) {
	t.Parallel()
	s := New(t)
	bot, ann, scene := s.AddBot("Planner"), s.AddPerson("Ann"), s.AddChannel("general")
	client := clientOf(s, bot)
	for range 15 {
		var abandoned sync.WaitGroup
		for i := range 4 {
			abandoned.Go(func() {
				ctx, cancel := context.WithTimeout(t.Context(), time.Duration(i+1)*3*time.Millisecond)
				defer cancel()
				_, _ = client.SyncRequest(ctx, 0, "", "", false, "")
				_, _ = client.Messages(ctx, id.RoomID(scene), "", "", mautrix.DirectionBackward, nil, 50)
			})
		}
		s.Say(chattest.Input{From: ann.ID, Location: adapters.Location{Scene: scene}, Text: "hello"}) // An error fails the test.
		abandoned.Wait()
	}
}
