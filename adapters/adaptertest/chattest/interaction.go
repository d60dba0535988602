package chattest

import (
	"slices"
	"strings"
	"time"

	"github.com/greenroom/greenroom/adapters"
)

// AckWithin is how long a platform waits for an interaction to be acknowledged.
const AckWithin = 3 * time.Second

// Response is what a person has seen of their click or slash command so far.
type Response struct {
	// Acknowledged is never set after AckWithin.
	Acknowledged bool
	// Replies are the texts that only they were shown.
	Replies []string
}

// Button returns the post's button with a label.
func (p Post) Button(label string) (adapters.Button, bool) {
	i := slices.IndexFunc(p.Buttons, func(b adapters.Button) bool { return b.Label == label })
	if i < 0 {
		return adapters.Button{}, false
	}
	return p.Buttons[i], true
}

// Window counts requests against a limit. The zero Window has counted none.
type Window []time.Time

// Take counts a request or, if it is over the limit, returns how long it is too early.
func (w *Window) Take(limit int, per time.Duration) time.Duration {
	now := time.Now()
	if *w = slices.DeleteFunc(*w, func(at time.Time) bool { return now.Sub(at) >= per }); len(*w) >= limit {
		return (*w)[0].Add(per).Sub(now)
	}
	*w = append(*w, now)
	return 0
}

var yesOrNo = []adapters.Button{{Label: "Yes <@&1> *", Value: "yes:1", Style: adapters.Primary}, {Label: "No", Value: "no:1", Style: adapters.Danger}}

var interactionChecks = slices.Concat(
	everywhere("a click is acknowledged, passed on and answered in private", func(s *fixture, in adapters.Location) {
		heard := Listen(s.T, s.chat, nil)
		for n, as := range []adapters.Persona{{}, persona} {
			part := s.part(in, "Shall I?")
			part.Persona, part.Buttons = as, yesOrNo
			post := s.post(part)
			equal(s, "buttons", post.Buttons, yesOrNo)

			response := s.Click(s.alice.ID, post, "No")
			s.await("the acknowledgement and the reply", func() bool { return response().Acknowledged && len(response().Replies) > 0 })
			equal(s, "response", response(), Response{true, []string{"got no:1"}})
			got := heard.Interactions()[n]
			equal(s, "interaction", got, adapters.Interaction{ID: got.ID, Location: in, Private: in == s.directChat(), Author: s.alice, Button: "no:1"})

			for _, part.Buttons = range [][]adapters.Button{yesOrNo[:1], nil} {
				s.must(capability[adapters.Editor](s, s.chat).Edit(s.ctx, adapters.Receipt{ID: post.ID, Location: in}, part))
				equal(s, "buttons after an edit", s.Posts()[n].Buttons, part.Buttons)
			}
		}
		equal(s, "posts", len(s.Posts()), 2)
	}),
	[]check{
		{"a click does not wait for a message to be stored", func(s *fixture) {
			storing, stored := make(chan struct{}), make(chan struct{})
			defer close(stored)
			Listen(s.T, s.chat, func(adapters.Message) error {
				close(storing)
				<-stored
				return nil
			})
			part := s.part(s.room, "Shall I?")
			part.Buttons = yesOrNo
			post := s.post(part)
			s.say(s.room, "slow")
			<-storing
			response := s.Click(s.alice.ID, post, "No")
			s.await("the reply", func() bool { return response().Acknowledged && len(response().Replies) > 0 })
		}},
		{"the longest text takes buttons, a heading and one more line", func(s *fixture) {
			text := s.chat.Render(strings.Repeat("@here word ", 1000))[0] + "\nContinued by Alice."
			post := s.post(adapters.Part{Key: s.key(), Location: s.room, Label: "Builder", Ping: s.alice.ID, Text: text, Buttons: yesOrNo})
			equal(s, "pings", post.Pings, []string{string(s.alice.ID)})
		}},
		{"a slash command is answered in private", func(s *fixture) {
			s.needs(adapters.SlashCommands)
			if registrar, must := s.chat.(adapters.CommandRegistrar); must {
				for range 2 {
					s.must(registrar.RegisterCommand(s.ctx, []adapters.Subcommand{{Name: "status", Description: "what is going on"}}))
				}
			}
			heard := Listen(s.T, s.chat, nil)
			response := s.Command(s.alice.ID, s.bot, s.room, "status")
			s.await("the reply", func() bool { return len(response().Replies) > 0 })
			equal(s, "response", response(), Response{true, []string{"got status"}})
			equal(s, "location", heard.Interactions()[0].Location, s.room)
			equal(s, "posts", s.Posts(), nil)
		}},
		{"edits have a rate limit", func(s *fixture) {
			if lenient, ok := s.Platform.(interface{ EnforceRateLimit() }); ok {
				lenient.EnforceRateLimit()
			}
			part := s.part(s.room, "first")
			posted, err := s.send(s.chat, part), error(nil)
			for n := 0; err == nil && n < 100; n++ {
				err = capability[adapters.Editor](s, s.chat).Edit(s.ctx, posted, part)
			}
			s.wantError(err, limited)
			equal(s, "refused edits", s.EditsRefused(), 1)
		}},
	},
)
