package engine

import (
	"fmt"
	"slices"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/chat/buttons"
	"github.com/greenroom/greenroom/venues/internal/chat/delivery"
	"github.com/greenroom/greenroom/venues/internal/chat/projection"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/github/recorder"
	"github.com/greenroom/greenroom/venues/internal/spend"
	"github.com/greenroom/greenroom/venues/internal/store"
	"github.com/greenroom/greenroom/venues/internal/turn"
	"github.com/greenroom/greenroom/venues/internal/wording"
)

// titleRunes is how much of the request names an engagement in lists, and a thread that we start.
const titleRunes = 80

// step is what a change does to one locked engagement.
type step struct {
	instance      *instance
	runner        *turn.Runner
	before, after *engagement.State
	// slot is a queue slot that the step was given, until a call takes it.
	slot *job

	planned, published bool
	payer              spend.Payer
	forGuest           bool
	admins             []adapters.UserID
	nearlyReached      []spend.Limit
	policy             engagement.Policy
	at                 time.Time
	calls              []call
	waiting            []waitingJob
	posts              delivery.Batch
	records            []store.OutboxItem
}

func (st *step) events() []event.Record { return st.after.Journal[len(st.before.Journal):] }

func (st *step) changed() bool { return len(st.events()) > 0 }

// plan decides a command, and the calls and outbox items that follow from it. It does no I/O.
// With no command, it only starts pending work.
func (c *Change) plan(st *step, command engagement.Command) error {
	return CatchPanic(func() error {
		st.planned, st.at, st.policy, st.runner = true, c.at, c.policy, c.settings.runner
		opened := st.after.Opened
		if open, isOpen := command.(engagement.Open); isOpen {
			opened = open.Opened
		} else {
			st.at = later(c.at, st.after.Journal[len(st.after.Journal)-1].At)
		}
		st.payer = payerOf(opened)
		v, use := c.settings.ByID[opened.Venue], c.settings.WorkspaceOf(config.VenueID(opened.Venue), opened.IsDirect())
		named := use.Repo != "" && v != nil && !opened.External && v.NamesAll(append(st.after.Contributors(), opened.Principal))
		st.policy.Tools = c.settings.runner.SpecsIn(use, named, c.policy.Tools)
		if opened.External || opened.Schedule != nil {
			st.policy.Tools = slices.DeleteFunc(slices.Clone(st.policy.Tools), makesSchedules)
		}
		if v != nil {
			st.policy.Allowed = v.ToolsFor(opened.Principal, opened.External || opened.IsFileSchedule())
			if !v.MayApprove(opened.Principal, opened) {
				st.policy.AdminsApprove, st.policy.NobodyApproves = len(v.Access.Admins) > 0, len(v.Access.Admins) == 0
			}
			st.policy.Admins, st.admins = adminsToAsk(v, opened), adminsPresent(v, opened)
			if !opened.External && !opened.IsFileSchedule() {
				st.policy.IsAdmin, st.policy.IsNamed = v.IsAdmin(opened.Principal), v.NamesAll(append(st.after.Contributors(), opened.Principal))
			}
			st.forGuest = opened.Private && v.IsGuest(opened.Principal)
		}
		if command != nil {
			c.decide(st, st.at, command)
		}
		if recovery, ok := command.(engagement.Recover); ok {
			c.resumeJobs(st, recovery.OnWorkers)
		}
		c.reserveCalls(st)
		return st.pack(c.engine.Outbox, c.adminPosts(st))
	})
}

// makesSchedules tells the built-in tool from a command of the same name.
func makesSchedules(t agents.ToolSpec) bool {
	return t.Name == config.ScheduleTool && t.ApprovalArgument != ""
}

// reserveCalls reserves all pending work that has a free slot, so that it shares the step's commit.
func (c *Change) reserveCalls(st *step) {
	defer st.releaseSlot()
	for !c.engine.Draining() {
		pending := st.after.Pending()
		i := slices.IndexFunc(pending, func(w engagement.Work) bool {
			return st.instance.queued[w] == nil && !slices.ContainsFunc(st.waiting, func(j waitingJob) bool { return j.work == w })
		})
		if i < 0 {
			return
		}
		j := job{pending[i], c.settings.runner.QueueFor(st.after, st.policy, pending[i])}
		onWorker := st.runner.OnWorker(st.after, st.policy, j.work)
		if onWorker {
			if arrived := c.engine.Workers.AwaitWorker(); arrived != nil { // So the wait costs it no time.
				st.waiting = append(st.waiting, waitingJob{j, arrived})
				continue
			}
		}
		if st.slot != nil && *st.slot == j {
			st.slot = nil
		} else if !j.queue.TryEnter() {
			st.waiting = append(st.waiting, waitingJob{job: j})
			continue
		}
		if !c.engine.calls.add() { // Added before the commit, so that Drain waits for the call.
			j.queue.Leave()
			return
		}
		c.reserve(st, call{job: j, group: &c.engine.calls, onWorker: onWorker})
	}
}

// reserve adds a call to the journal, unless it cannot be paid for. If only other calls' reservations
// are in its way, it waits for those.
func (c *Change) reserve(st *step, next call) {
	settled := c.engine.meter.Settled.Changed(st.payer.Venue)
	st.calls = append(st.calls, next) // Added first, so that it is released after a panic.
	last, known := len(st.calls)-1, len(st.after.Journal)
	// The call's clock starts now, though the command may have waited for the database.
	c.decide(st, later(st.at, time.Now()), engagement.Start(next.work))
	for _, r := range st.after.Journal[known:] {
		switch r.Event.(type) {
		case event.ModelCalled, event.OutsideStarted, event.ToolStarted, event.PreviewStarted:
			st.calls[last].started = r.Event
			return
		}
	}
	next.release()
	st.calls = st.calls[:last]
	if len(st.after.Journal) == known {
		st.waiting = append(st.waiting, waitingJob{next.job, settled})
	}
}

func (st *step) releaseSlot() {
	if st.slot != nil {
		st.slot.queue.Leave()
		st.slot = nil
	}
}

// discard releases the slots of the calls that were not launched, and undoes charges that were not committed.
func (c *Change) discard(st *step) {
	if !st.published {
		c.engine.addCharges(st.payer, negated(st.after.ChargedSince(st.before)))
	}
	st.releaseSlot()
	for _, unmade := range st.calls {
		unmade.release()
	}
	st.calls = nil
}

// pack turns the step's events into outbox items for the chat and for GitHub.
func (st *step) pack(outbox *delivery.Outbox, notices []delivery.Post) (err error) {
	if !st.changed() {
		return nil
	}
	s, known := st.after, len(st.before.Journal)
	posts := slices.Concat(decisionEdits(st.before, s), postsOf(s, known, st.admins), statusEdits(st.before, s, st.at), notices)
	if st.posts, err = outbox.Pack(st.at, posts...); err != nil {
		return err
	}
	st.records, err = recorder.Items(s, known, st.at)
	return err
}

// postsOf returns the posts for the events that follow the Seq known.
func postsOf(s *engagement.State, known int, admins []adapters.UserID) (posts []delivery.Post) {
	for _, p := range projection.Posts(s, known) {
		post := delivery.Post{
			Cause: fmt.Sprint(s.ID, "/", p.Seq), Route: routeOf(s), EndAt: p.EndAt, LinksIssue: p.LinksIssue, File: delivery.File(p.File),
			Content: store.Content{
				Text: p.Text, Attachments: p.Attachments, Agent: p.Agent, Endpoint: s.Endpoints[p.Agent], Engagement: s.ID, Question: p.Question,
			},
		}
		if p.Preview != 0 {
			post.Cause, post.Edit = previewCause(s, p.Preview), true
		}
		if _, last := s.Journal[p.Seq-1].Event.(event.Closed); last {
			post.Buttons = buttons.ForEnding(s, false)
		} else if p.Question != "" {
			post.Buttons, post.Decision = buttons.ForQuestion(s, p.Question)
		}
		if p.Question != "" && !s.External && !s.IsFileSchedule() && !s.Asked(p.Question).ForAdmins {
			post.Ping = s.Principal.ID
		}
		if p.Question != "" && s.Asked(p.Question).ForAdmins {
			posts = append(posts, pingAdmins(post, admins)...)
		} else {
			posts = append(posts, post)
		}
	}
	if s.Schedule != nil && !s.Schedule.FromFile && s.Ending != nil && len(posts) > 0 { // A reminder must reach its person.
		posts[len(posts)-1].Ping = s.Principal.ID
	}
	return posts
}

func routeOf(s *engagement.State) delivery.Route {
	route := delivery.Route{Venue: s.Venue, Location: s.Origin.Location, Bot: s.Origin.Bot, Entry: s.Entry, EntryEndpoint: s.Endpoints[s.Entry]}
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
