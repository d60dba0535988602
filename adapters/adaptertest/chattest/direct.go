package chattest

import "github.com/greenroom/greenroom/adapters"

var directChecks = []check{
	{"a person who has never written gets a post in their own chat", func(s *fixture) {
		opener := capability[adapters.DirectChatOpener](s, s.chat)
		if !s.has(adapters.WritingFirst) {
			s.directChat() // The person has to begin it.
		}
		scene, err := opener.OpenDirectChat(s.ctx, s.alice.ID)
		s.must(err)
		equal(s, "location", s.post(s.part(adapters.Location{Scene: scene}, "hello")).Location, s.directChat())
		again, err := opener.OpenDirectChat(s.ctx, s.alice.ID)
		s.must(err)
		equal(s, "the scene, opened again", again, scene)
	}},
	{"an id that is no person's is refused", func(s *fixture) {
		_, err := capability[adapters.DirectChatOpener](s, s.chat).OpenDirectChat(s.ctx, adapters.UserID(s.room.Scene))
		s.wantError(err, permanent)
	}},
}
