package router

import (
	"fmt"
	"slices"
	"time"

	"github.com/greenroom/greenroom/venues/internal/chat/delivery"
	"github.com/greenroom/greenroom/venues/internal/chat/projection"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/github/recorder"
	"github.com/greenroom/greenroom/venues/internal/store"
	"github.com/greenroom/greenroom/venues/internal/turn"
	"github.com/greenroom/greenroom/venues/internal/wording"
)

// titleRunes of the request name an engagement in lists, and name a thread that we start.
const titleRunes = 80

// step is one command's way from a committed state to the next. Its engagement is locked throughout.
type step struct {
	live *live
	// held is a place in a queue that the step has been given, until work takes it.
	held *ticket

	runner        *turn.Runner
	policy        engagement.Policy
	before, after *engagement.State
	at            time.Time
	calls         []call
	waiting       []ticket
	posts         delivery.Batch
	records       []store.OutboxItem
}

// plan decides a command, and all that it obliges us to start and send. An error is a fault of ours.
func (r *Router) plan(st *step, at time.Time, c engagement.Command) error {
	err := unlessPanic(func() error {
		st.before = st.live.state.Load()
		opened := st.before.Opened
		if open, isOpen := c.(engagement.Open); isOpen {
			opened = open.Opened
		} else {
			at = later(at, st.before.Journal[len(st.before.Journal)-1].At)
		}
		roster := r.roster.Load()
		st.at, st.after, st.runner, st.policy = at, st.before, roster.runner, roster.policy(opened)
		if c != nil {
			st.after = engagement.Decide(st.before, st.policy, at, c)
		}
		r.startWork(st)
		return r.pack(st)
	})
	if err != nil {
		st.abandon()
	}
	return err
}

// startWork starts all pending work that need not queue, so that it shares the step's commit.
func (r *Router) startWork(st *step) {
	defer st.leaveHeld()
	for r.starting.Err() == nil {
		pending := st.after.Pending()
		i := slices.IndexFunc(pending, func(w engagement.Work) bool {
			return st.live.queued[w] == nil && !slices.ContainsFunc(st.waiting, func(t ticket) bool { return t.work == w })
		})
		if i < 0 {
			return
		}
		t := ticket{pending[i], st.runner.QueueFor(st.policy, pending[i])}
		if st.held != nil && *st.held == t {
			st.held = nil
		} else if !t.queue.TryEnter() {
			st.waiting = append(st.waiting, t)
			continue
		}
		if !st.start(t, &r.calls) {
			return
		}
	}
}

// start begins work that holds its place, unless the gateway is draining. The core may yet find it
// unaffordable. The call joins its crew before the commit, so that draining waits for it.
func (st *step) start(t ticket, calls *crew) bool {
	if !calls.join() {
		t.queue.Leave()
		return false
	}
	st.calls = append(st.calls, call{ticket: t, crew: calls}) // From here on, abandon undoes both.
	last := &st.calls[len(st.calls)-1]
	known := len(st.after.Journal)
	// The clock starts now, though the command may have waited for the database.
	st.after = engagement.Decide(st.after, st.policy, later(st.at, time.Now()), engagement.Start(t.work))
	for _, r := range st.after.Journal[known:] {
		switch r.Event.(type) {
		case event.ModelCalled, event.ToolStarted:
			last.started = r.Event
			return true
		}
	}
	last.drop()
	st.calls = st.calls[:len(st.calls)-1]
	return true
}

func (st *step) leaveHeld() {
	if st.held != nil {
		st.held.queue.Leave()
		st.held = nil
	}
}

// abandon gives back the places of a step that will not be committed.
func (st *step) abandon() {
	st.leaveHeld()
	for _, c := range st.calls {
		c.drop()
	}
	st.calls = nil
}

// pack works out what the step's events show in the room and on GitHub.
func (r *Router) pack(st *step) (err error) {
	s, known := st.after, len(st.before.Journal)
	if len(s.Journal) == known {
		return nil
	}
	var issueURL string
	if s.Ending != nil && s.Visibility == event.Summary && s.Recording.Repo != "" {
		indexed, _ := r.Store.Engagement(r.ctx, s.ID) // The summary never waits for its link.
		issueURL = indexed.Issue.URL
	}
	var posts []delivery.Post
	for _, p := range projection.Posts(s, known, issueURL) {
		post := delivery.Post{
			Cause: fmt.Sprint(s.ID, "/", p.Seq), Route: routeOf(s),
			Content: store.Content{
				Text: p.Text, Attachments: p.Attachments, Agent: p.Agent, Endpoint: s.Endpoints[p.Agent], Engagement: s.ID, Question: p.Question,
			},
		}
		if p.Question != "" && !s.External && !s.Asked(p.Question).ForAdmins {
			post.Ping = s.Principal.ID
		}
		posts = append(posts, post)
	}
	if st.posts, err = r.Outbox.Pack(st.at, posts...); err != nil {
		return err
	}
	st.records, err = recorder.Items(s, known, st.at)
	return err
}

func routeOf(s *engagement.State) delivery.Route {
	route := delivery.Route{
		Venue: s.Venue, Location: s.Origin.Location, Bot: s.Origin.Bot,
		Entry: s.Entry, EntryEndpoint: s.Endpoints[s.Entry],
	}
	if s.Origin.NewThread {
		route.ThreadTitle = titleOf(s)
	}
	return route
}

func titleOf(s *engagement.State) string {
	if title := wording.Excerpt(s.Root().Text, titleRunes); title != "" {
		return title
	}
	return "A request to " + string(s.Lead)
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
