package console

import (
	"errors"
	"fmt"
	"testing"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/scenario"
	"github.com/greenroom/greenroom/venues/internal/store"
)

// BenchmarkPages renders each page from SQLite, with 100,000 engagements and as many messages in one venue.
// The oldest hundred are open, so a filter by state has the farthest to look.
func BenchmarkPages(b *testing.B) {
	const stored = 100_000
	const answer = "**To planner:** A draft, in three steps:\n\n1. Write down who it is for.\n2. Make the `smallest` version.\n3. Try it with a real user."
	s := newSite(b)
	s.fill(stored, func(tx *store.Tx, i int) error {
		line, post := listed(i, exampleRoom, engagement.Closed), said(fmt.Sprint("m", i), "", answer)
		if i < 100 {
			line.State = string(engagement.Frozen)
		}
		if i%10 >= 5 {
			post.Location.Thread = adapters.ThreadID(fmt.Sprint("m", i/10*10))
		}
		post.From, post.Agent, post.Engagement = nil, "builder", line.ID
		return errors.Join(tx.AddMessage(post), tx.AddEngagement(line, nil))
	})
	p := scenario.New(b)
	p.Open("Plan a login page")
	for _, asked := range []agents.Name{scenario.Builder, scenario.Reviewer} {
		p.Calls(scenario.Planner, scenario.Ask(asked, answer))
		p.Replies(asked, answer)
	}
	p.Replies(scenario.Planner, answer)
	s.keep(p.State)

	measure := func(name, path string) {
		b.Run(name, func(b *testing.B) {
			s := site{s.Console, b, s.mux}
			for b.Loop() {
				s.get(path)
			}
		})
	}
	measure("chat", "/")
	measure("thread", "/?thread=m50000")
	measure("older", "/console/older?before=50000")
	measure("workrooms", "/workrooms")
	measure("workrooms-deep", "/workrooms?before=500")
	measure("workrooms-state", "/workrooms?state=frozen")
	measure("workrooms-venue-state", "/workrooms?state=frozen&venue="+exampleRoom)
	measure("workrooms-quiet-venue", "/workrooms?state=closed&venue=quiet")
	measure("engagement", "/workrooms/"+p.ID.Short())
	s.Engine.Settings().AI.Venues[0].ReplyIn = config.InThread
	measure("chat-in-threads", "/")
}
