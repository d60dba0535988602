package e2e

import (
	"cmp"
	"database/sql"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/greenroom/greenroom/adapters/adaptertest/chattest"
	"github.com/greenroom/greenroom/adapters/adaptertest/fakegithub"
	"github.com/greenroom/greenroom/adapters/adaptertest/fakemodel"
	"github.com/greenroom/greenroom/cmd/greenroom/internal/rig"
	"github.com/greenroom/greenroom/migrations/testdata/dbtest"
)

var (
	crashKills  = flag.Int("crash.kills", 0, "how many times a crash test kills the gateway; 0 is a few")
	crashSeed   = flag.Uint64("crash.seed", 1, "the seed of the crash tests")
	crashAtOnce = flag.Int("crash.parallel", 4, "how many trials of a crash test run at once; each takes up to 14 connections to a database server, or 40 with workers")
)

func TestCrashes(t *testing.T) {
	t.Parallel()
	runCrashTrials(t, cmp.Or(*crashKills, 16))
}

const crashKillsPerTrial = 50

// runCrashTrials shares the kills out among trials, each with a database and fakes of its own. They take turns with any setups.
// The seed fixes the plan of kills and the odds' draws, but not how the processes are scheduled.
func runCrashTrials(t *testing.T, kills int, setups ...rig.Setup) {
	tally := &crashTally{counts: map[string]int{}}
	var trials errgroup.Group
	trials.SetLimit(max(*crashAtOnce, 1)) // They mostly wait, so -parallel would be too few.
	perTrial := min(crashKillsPerTrial, (kills+1)/2)
	for n := 0; n*perTrial < kills; n++ {
		trials.Go(func() error {
			t.Run(fmt.Sprint("trial", n), func(t *testing.T) {
				c := newCrashTrial(t, n, tally, setups)
				c.runBroken(min(perTrial, kills-n*perTrial))
				c.audit(c.settle())
			})
			return nil
		})
	}
	_ = trials.Wait() // They report through t.
	t.Logf("seed %d:%s", *crashSeed, tally)
}

// crashAim says when a gateway is killed.
type crashAim string

const (
	whileStarting    crashAim = "as it starts"
	whileWorking     crashAim = "at a random instant"
	whileReconciling crashAim = "as it looks for what is in doubt"
	inPost           crashAim = "with a post unanswered"
	inGitHubWrite    crashAim = "with a GitHub write unanswered"
	inPreview        crashAim = "with a preview unanswered"
	inModelCall      crashAim = "with a model call unanswered"
	inSideEffect     crashAim = "with a side effect unanswered"
	afterClick       crashAim = "just after a click"
	afterCorrection  crashAim = "just after a correction"
	asRunFallsDue    crashAim = "as a scheduled run falls due"
)

// crashAims are dealt out to the gateways. The others come seldom, so any gateway may be killed at one.
var crashAims = []crashAim{whileStarting, whileWorking, whileWorking, whileWorking, whileReconciling, inPost, inPost, inPost, inPreview, inGitHubWrite, inGitHubWrite, inModelCall, inModelCall}

const (
	// crashTick is how often people look at the chat.
	crashTick = 25 * time.Millisecond
	// crashCommit is about the time in which a gateway takes something in, and commits it.
	crashCommit = 15 * time.Millisecond
)

type crashTrial struct {
	t     *testing.T
	tally *crashTally
	diary *crashDiary
	// plan is drawn from by the test's goroutine alone, and luck by the fakes'.
	plan, luck *crashRandom
	site       *rig.Site
	db         *sql.DB
	hub        *rig.GitHub
	model      *fakemodel.Server
	shop       *crashShop
	team       *crashTeam
	people     *crashPeople
	doubts     crashDoubts
	// workers is nil in most trials.
	workers *crashWorkers

	lives []*crashRun
	life  atomic.Pointer[crashRun]
	// calm ends all failures.
	calm atomic.Bool
	// Each minute after reportsFrom, up to reportsUntil, must have its reports.
	reportsFrom, reportsUntil time.Time
}

// crashRun is one process. It is killed when its fuse has burnt down by one for each event of its aim.
type crashRun struct {
	*rig.Gateway
	aim                crashAim
	fuse, gitHubWrites atomic.Int64
	// hit is the aim at which it was killed, if any.
	hit atomic.Pointer[crashAim]
}

func (life *crashRun) killAt(aim crashAim) {
	if !life.HasExited() {
		life.hit.CompareAndSwap(nil, &aim)
	}
	life.Kill()
}

func newCrashTrial(t *testing.T, n int, tally *crashTally, setups []rig.Setup) *crashTrial {
	c := &crashTrial{t: t, tally: tally, plan: newCrashRandom(3 * n), luck: newCrashRandom(3*n + 1), hub: rig.NewGitHub(t)}
	if len(setups) > 0 {
		setups = setups[n%len(setups):][:1]
	}
	c.people = newCrashPeople(t, newCrashRandom(3*n+2), n, setups...)
	c.people.tally, c.people.reporting = tally, true
	c.people.acted = func(aim crashAim) {
		c.mayKill(aim, map[crashAim]int64{afterClick: 10, afterCorrection: 3}[aim], c.luck.upTo(crashCommit))
	}
	c.team, c.diary = c.people.team, c.people.diary
	c.team.arriving = c.modelFailure
	c.model = fakemodel.New(t, c.team.play, fakemodel.Unrecorded)
	c.shop = newCrashShop(t, func(mark crashMark) {
		c.diary.note("%s is deployed", mark)
		c.mayKill(inSideEffect, 2, 0)
	})
	c.hub.SetFailures(c.gitHubFailure)
	for _, community := range c.people.communities {
		community.OnPost(func(post chattest.Post) chattest.Failure {
			life, failure := c.life.Load(), c.postFailure(post)
			c.diary.note("%v gets %.60q, with %+v", post.Location, post.Text, failure)
			if community.Telegram != nil {
				c.doubts.attempt(community, crashQueueOf(post), life, failure)
			}
			return failure
		})
	}

	c.workers = c.newCrashWorkers(n)
	c.people.inRepo = c.workers != nil
	c.site = rig.NewSite(t, c.yaml())
	const ample = `"budget": {"modelCalls": 1000, "tokens": 10000000, "wallMs": 3600000}` // Each call that is cut off is charged.
	c.site.Agent("planner", `{"collaboration": {"contacts": ["builder", "reviewer"], `+ample+`}}`)
	c.site.Agent("builder", `{"tools": ["*"], "collaboration": {`+ample+`}}`)
	c.site.Agent("reviewer", `{"collaboration": {`+ample+`}}`)
	c.db = dbtest.Connect(c.t, c.site.Database())
	c.db.SetMaxOpenConns(1)
	c.db.SetMaxIdleConns(0) // An open connection would spare SQLite its recovery.
	t.Cleanup(c.keepEvidence)
	return c
}

func (c *crashTrial) yaml() string {
	models := strings.Replace(rig.ModelsYAML(c.model), "model: fake", `model: "${LIFE}"`, 1)
	endpoints, venues := c.people.yaml()
	tools := "  tools: {" + c.shop.yaml + "}\n"
	if c.workers != nil {
		tools = fmt.Sprintf("  tools: {workspace: {repo: %q}}\nworkers: true\n", c.workers.origin.Dir)
	}
	return rig.GitHubYAML(c.hub.URL) + endpoints + models + venues + tools
}

func (c *crashTrial) start(aim crashAim) *crashRun {
	c.diary.note("gateway %d starts, to be killed %s", len(c.lives)+1, cmp.Or(aim, "never"))
	c.site.Env = []string{fmt.Sprint("LIFE=", len(c.lives)+1)}
	life := &crashRun{Gateway: c.site.Start(), aim: aim}
	life.fuse.Store(1)
	if aim == inPost || aim == inGitHubWrite || aim == inModelCall {
		life.fuse.Add(c.plan.below(6))
	}
	c.lives = append(c.lives, life)
	c.life.Store(life)
	c.team.wantsPreview.Store(aim == inPreview)
	return life
}

func (c *crashTrial) serve() *crashRun {
	life := c.start("")
	life.AwaitServing()
	life.AwaitStatus("/readyz", http.StatusOK)
	go c.people.sandbox.follow(life.Gateway)
	return life
}

// runBroken starts and kills the gateway again and again, while people talk.
func (c *crashTrial) runBroken(kills int) {
	first := c.serve() // What is said before a first start is, by design, not caught up on.
	reporting := len(slices.DeleteFunc(slices.Clone(c.people.rooms), func(room crashRoom) bool { return !room.reports }))
	c.until("the schedules of the file", first, func() bool { return c.count("schedules") == reporting })
	c.reportsFrom = time.Now()
	first.Stop()
	if c.workers != nil {
		c.addWorker()
		c.addWorker()
	}
	var deck []crashAim
	for range kills {
		life := c.start(deal(c.plan, &deck, crashAims))
		c.live(life)
		c.diary.note("gateway %d is dead", len(c.lives))
		if community := c.people.communities[0]; community.Telegram != nil { // Its last post must not pass for the next gateway's.
			community.Telegram.AcceptWaiting()
			community.Until("the dead gateway's requests", func() bool { return community.Telegram.Connections() == 0 })
		}
		if c.tally.add("kills", 1); life.hit.Load() != nil {
			c.tally.add("kills "+string(*life.hit.Load()), 1)
		}
		c.tally.add("requests unfinished at a kill", c.people.unfinished())
		c.people.whileDown()
	}
}

// live lets people talk to a gateway until it has been killed.
func (c *crashTrial) live(life *crashRun) {
	span := 3 * time.Second // What it is aimed at may never come.
	switch life.aim {
	case whileStarting:
		defer time.AfterFunc(c.plan.upTo(150*time.Millisecond), life.Kill).Stop()
	case whileWorking:
		span = c.plan.upTo(500 * time.Millisecond)
	case whileReconciling:
		span = 2*time.Second + c.plan.upTo(500*time.Millisecond)
	case inPreview:
		span = 4 * time.Second
	default:
	}
	nextReport := time.Until(time.Now().Truncate(time.Minute).Add(time.Minute))
	defer time.AfterFunc(nextReport+c.plan.upTo(crashCommit), func() { life.killAt(asRunFallsDue) }).Stop()

	tick := time.Tick(crashTick)
	for !life.HasServed() && !life.HasExited() {
		<-tick
	}
	defer time.AfterFunc(span, life.Kill).Stop()
	go c.people.sandbox.follow(life.Gateway)
	for c.people.keepBusy(); !life.HasExited(); <-tick {
		c.people.react(life.Gateway)
		c.disturbWorkers()
		if c.luck.oneIn(16) {
			c.people.disturb(c.luck)
		}
		if c.luck.oneIn(20) {
			c.people.change(c.luck)
		}
	}
	if exit := life.AwaitExit(); exit != -1 {
		c.t.Fatalf("the gateway exited by itself, with %d", exit)
	}
}

// passing kills the gateway if this is the request that it was waiting for. The fake then serves it all the same.
func (c *crashTrial) passing(aim crashAim) {
	if life := c.life.Load(); life != nil && life.aim == aim && life.fuse.Add(-1) == 0 {
		life.killAt(aim)
	}
}

// mayKill kills the gateway after a wait, once in so many times.
func (c *crashTrial) mayKill(aim crashAim, oneIn int64, wait time.Duration) {
	life := c.life.Load()
	switch {
	case life.aim == "" || !c.luck.oneIn(oneIn):
	case wait == 0:
		life.killAt(aim)
	default:
		time.AfterFunc(wait, func() { life.killAt(aim) })
	}
}

// crashDelay stays far below the two seconds for which the gateway lets a doubtful write land.
const crashDelay = 100 * time.Millisecond

func (c *crashTrial) postFailure(post chattest.Post) (failure chattest.Failure) {
	if c.calm.Load() {
		return failure
	}
	if c.passing(inPost); isPreview(post) {
		c.passing(inPreview)
		c.mayKill(inPreview, 3, 0)
	}
	switch c.luck.below(20) {
	case 0:
		failure.LoseAnswer = true
		c.tally.add("posts whose answer was lost", 1)
	case 1:
		failure.Unavailable = true
	case 2:
		failure.RetryAfter = crashDelay
	case 3, 4, 5, 6:
		failure.Delay = c.luck.upTo(crashDelay)
	}
	return failure
}

func (c *crashTrial) gitHubFailure(r fakegithub.Request) (failure fakegithub.Failure) {
	if r.IsWrite() {
		c.life.Load().gitHubWrites.Add(1)
	}
	if c.calm.Load() {
		return failure
	}
	if r.IsWrite() {
		c.passing(inGitHubWrite)
	}
	switch n := c.luck.below(60); {
	case n == 0:
		failure.Limit, failure.RetryAfter = fakegithub.Secondary, time.Second
	case n <= 3:
		failure.Status = http.StatusBadGateway
	case n <= 6 && r.IsWrite():
		failure.LoseAnswer = true
		c.tally.add("GitHub writes whose answer was lost", 1)
	case n <= 12:
		failure.Delay = c.luck.upTo(crashDelay)
	}
	return failure
}

// modelFailure spares a retry, since a model that stays down ends the engagement.
func (c *crashTrial) modelFailure(call *crashCall, isRetry bool) (failure fakemodel.Reply, failed bool) {
	c.diary.note("the model gets %+v", call.crashStep)
	story := c.team.storyOf(call)
	if story.corrected && call.corrections == 0 && call.followsAnswer() && (call.hasResult || c.luck.oneIn(3)) {
		c.people.correct(call.request)
		time.Sleep(c.luck.upTo(4 * crashTick)) // So it arrives before the response, or after it.
	}
	if c.calm.Load() {
		return failure, false
	}
	if story.reminds && call.agent == "builder" && call.stage == 1+2*countIf(story.inRepo) { // Its reminder has just been stored.
		c.mayKill(asRunFallsDue, 2, crashReminderWait-crashCommit+c.luck.upTo(2*crashCommit))
	}
	c.passing(inModelCall)
	time.Sleep(c.luck.upTo(crashDelay / 2))
	if story.inRepo && call.agent == "builder" {
		c.workers.editing.Store(true)
	}
	if isRetry || !c.luck.oneIn(10) {
		return failure, false
	}
	return fakemodel.Reply{Drop: c.luck.oneIn(2), Status: http.StatusServiceUnavailable, RetryAfter: "0"}, true
}

// count adds up the rows of some tables, as they are at one instant.
func (c *crashTrial) count(rows ...string) (n int) {
	if err := c.db.QueryRow("SELECT (SELECT COUNT(*) FROM " + strings.Join(rows, ") + (SELECT COUNT(*) FROM ") + ")").Scan(&n); err != nil {
		c.t.Fatal(err)
	}
	return n
}

// until lets people talk to a gateway until done is true. No gateway may be killed meanwhile.
func (c *crashTrial) until(what string, life *crashRun, done func() bool) {
	c.db.SetMaxIdleConns(1)
	defer c.db.SetMaxIdleConns(0)
	for deadline, tick := time.Now().Add(4*rig.Timeout), time.Tick(4*crashTick); !done() && !c.t.Failed(); <-tick {
		c.people.react(life.Gateway)
		if time.Now().After(deadline) {
			c.t.Errorf("%s did not settle:\n%s", what, c.site.Run("outbox", "list").Stdout)
		}
	}
}

// settle lets the work end without failures, and returns a gateway that has nothing left to do.
func (c *crashTrial) settle() *rig.Gateway {
	const open = "engagements WHERE state <> 'closed'"
	c.calm.Store(true)
	c.reportsUntil = time.Now()
	due := fmt.Sprint("schedules WHERE user_id <> '' OR due_at <= ", c.reportsUntil.UnixMilli())

	// One process must finish the chat: another start could make up for what it missed.
	life := c.serve()
	c.until("the chat", life, func() bool {
		return c.people.allHeard() && c.count(open, due, "outbox WHERE destination = 'chat'") == 0
	})
	// A process makes only 80 writes to GitHub a minute, so further ones finish the record.
	c.people.reporting = false
	c.site.Configure(c.yaml())
	for again := true; again; again = c.count(open, "schedules", "outbox") > 0 && !c.t.Failed() {
		life.Stop()
		life = c.serve()
		c.until("the record", life, func() bool { return c.count(open, "schedules", "outbox") == 0 || life.gitHubWrites.Load() >= 80 })
	}
	c.people.react(life.Gateway)
	for n := 1; n > 0; {
		n, _ = c.people.sandbox.read(life.Gateway, "0s")
	}
	return life.Gateway
}

// deal takes a random card from a deck, which it fills when it is empty.
func deal[Card any](dice *crashRandom, deck *[]Card, full []Card) Card {
	if len(*deck) == 0 {
		*deck = slices.Clone(full)
	}
	i := int(dice.below(int64(len(*deck))))
	card := (*deck)[i]
	*deck = slices.Delete(*deck, i, i+1)
	return card
}

// crashRandom is a seeded source that is safe for concurrent use.
type crashRandom struct {
	mu     sync.Mutex
	source *rand.Rand
}

func newCrashRandom(stream int) *crashRandom {
	return &crashRandom{source: rand.New(rand.NewPCG(*crashSeed, uint64(stream)))}
}

func (d *crashRandom) below(n int64) int64 {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.source.Int64N(n)
}

func (d *crashRandom) oneIn(n int64) bool { return d.below(n) == 0 }

func (d *crashRandom) upTo(most time.Duration) time.Duration {
	return time.Duration(d.below(int64(most)))
}

// crashTally counts what all trials went through.
type crashTally struct {
	mu     sync.Mutex
	counts map[string]int
}

func (t *crashTally) add(what string, n int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.counts[what] += n
}

func (t *crashTally) String() string {
	var table strings.Builder
	for _, what := range slices.Sorted(maps.Keys(t.counts)) {
		if t.counts[what] > 0 {
			fmt.Fprintf(&table, "\n%7d %s", t.counts[what], what)
		}
	}
	return table.String()
}
