package chattest

import (
	"context"
	"time"

	"github.com/greenroom/greenroom/adapters"
)

var accountChecks = append(
	everywhere("the working sign shows until its context ends", func(s *stage, in adapters.Location) {
		request := s.say(in, "a request")
		ctx, cancel := context.WithCancel(s.ctx)
		defer cancel()
		returned := make(chan struct{})
		go func() {
			defer close(returned)
			s.chat.ShowTyping(ctx, in, request)
		}()
		s.await("the sign shows", func() bool { return s.Working(in) })
		cancel()
		select {
		case <-returned:
		case <-s.ctx.Done():
			s.Fatal("ShowWork outlived its context")
		}
	}),
	check{"Identify names the bot", func(s *stage) {
		me, err := s.chat.Identify(s.ctx)
		s.must(err)
		equal(s, "id", me.ID, s.bot.ID)
		equal(s, "name", me.Name, s.bot.Name)
	}},
	check{"a wrong token is permanent for every call", func(s *stage) {
		after := s.say(s.room, "known")
		s.Revoke(s.bot)
		_, err := s.chat.Identify(s.ctx)
		s.wantError(err, permanent)
		s.wantError(Listen(s.T, s.chat, nil).Wait(), permanent)
		_, err = s.chat.Missed(s.ctx, adapters.Gap{Location: s.room, After: after, Limit: 1})
		s.wantError(err, permanent)
		_, err = s.chat.Send(s.ctx, s.part(s.room, "hello"))
		s.wantError(err, permanent)
		_, _, err = s.chat.Find(s.ctx, s.part(s.room, "hello"), adapters.Attempt{At: time.Now()})
		s.wantError(err, permanent)
	}},
)
