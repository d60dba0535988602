package chattest

import (
	"slices"
	"strings"

	"github.com/greenroom/greenroom/adapters"
)

var editChecks = slices.Concat(
	everywhere("an edit changes only the text, and a deletion only its message", func(s *fixture, in adapters.Location) {
		for _, as := range []adapters.Persona{{}, persona} {
			part := s.part(in, "first")
			part.Persona, part.Label = as, "Builder"
			want := s.post(part)
			posted := adapters.Receipt{ID: want.ID, Location: want.Location}
			other := s.post(s.part(in, "other"))
			restarted := capability[adapters.Editor](s, s.newChat(s.T, s.Platform, s.bot))

			part.Text, want.Text = "second", strings.Replace(want.Text, "first", "second", 1)
			for range 2 {
				s.must(restarted.Edit(s.ctx, posted, part))
				equal(s, "posts", s.Posts(), []Post{want, other})
			}
			for range 2 {
				s.must(restarted.Delete(s.ctx, posted, part))
				s.must(restarted.Edit(s.ctx, posted, part))
				equal(s, "posts", s.Posts(), []Post{other})
			}
			s.must(restarted.Delete(s.ctx, adapters.Receipt{ID: other.ID, Location: other.Location}, adapters.Part{}))
		}
	}),
	[]check{
		{"an edit pings nobody", func(s *fixture) {
			mentions := "@everyone @here <!channel> " + s.Mention(s.alice.ID)
			for i, as := range []adapters.Persona{{}, persona} {
				part := s.part(s.room, "hello")
				part.Persona = as
				posted := s.send(s.chat, part)
				part.Text, part.Label = s.part(s.room, mentions).Text, mentions
				s.must(capability[adapters.Editor](s, s.chat).Edit(s.ctx, posted, part))
				equal(s, "pings", s.Posts()[i].Pings, nil)
			}
		}},
		{"files stay when the text is removed", func(s *fixture) {
			part := s.part(s.room, "here it is")
			part.Uploads = []adapters.Upload{notes}
			posted := s.send(s.chat, part)
			s.must(capability[adapters.Editor](s, s.chat).Edit(s.ctx, posted, adapters.Part{}))
			equal(s, "the text shows", strings.Contains(s.Posts()[0].Text, "here it is"), false)
			equal(s, "the file shows", slices.ContainsFunc(s.Posts(), func(p Post) bool { return len(p.Files) == 1 }), true)
		}},
		{"another bot's message is refused", func(s *fixture) {
			posted := s.send(s.otherBot(), s.part(s.room, "theirs"))
			editor := capability[adapters.Editor](s, s.chat)
			s.wantError(editor.Edit(s.ctx, posted, s.part(s.room, "ours")), permanent)
			s.wantError(editor.Delete(s.ctx, posted, adapters.Part{}), permanent)
			equal(s, "text", s.Posts()[0].Text, "theirs")
		}},
	},
)
