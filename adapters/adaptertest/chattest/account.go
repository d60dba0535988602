package chattest

import (
	"context"
	"time"

	"github.com/greenroom/greenroom/adapters"
)

var accountChecks = append(
	everywhere("the typing indicator shows until its context ends", func(s *fixture, in adapters.Location) {
		typer := capability[adapters.Typer](s, s.chat)
		request := s.say(in, "a request")
		ctx, cancel := context.WithCancel(s.ctx)
		defer cancel()
		returned := make(chan struct{})
		go func() {
			defer close(returned)
			typer.ShowTyping(ctx, in, request)
		}()
		s.await("the indicator shows", func() bool { return s.Working(in) })
		cancel()
		select {
		case <-returned:
		case <-s.ctx.Done():
			s.Fatal("ShowTyping outlived its context")
		}
	}),
	check{"Identify names the bot", func(s *fixture) {
		me, err := s.chat.Identify(s.ctx)
		s.must(err)
		equal(s, "id", me.ID, s.bot.ID)
		equal(s, "name", me.Name, s.bot.Name)
	}},
	check{"a wrong token is permanent for every call", func(s *fixture) {
		after := s.say(s.room, "known")
		s.Revoke(s.bot)
		_, err := s.chat.Identify(s.ctx)
		s.wantError(err, permanent)
		s.wantError(Listen(s.T, s.chat, nil).Wait(), permanent)
		part := s.part(s.room, "hello")
		_, err = s.chat.Send(s.ctx, part)
		s.wantError(err, permanent)
		if history, ok := s.chat.(adapters.HistoryReader); ok {
			_, err = history.Missed(s.ctx, adapters.Gap{Location: s.room, After: after, Limit: 1})
			s.wantError(err, permanent)
		}
		if finder, ok := s.chat.(adapters.Finder); ok {
			_, _, err = finder.Find(s.ctx, part, adapters.Attempt{At: time.Now()})
			s.wantError(err, permanent)
		}
		if editor, ok := s.chat.(adapters.Editor); ok {
			posted := adapters.Receipt{ID: after, Location: s.room}
			s.wantError(editor.Edit(s.ctx, posted, part), permanent)
			s.wantError(editor.Delete(s.ctx, posted, part), permanent)
		}
	}},
)
