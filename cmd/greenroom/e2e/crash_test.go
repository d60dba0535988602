package e2e

import (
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
	crashKills = flag.Int("crash.kills", 16, "how many times TestCrashes kills the gateway")
	crashSeed  = flag.Uint64("crash.seed", 1, "the seed of TestCrashes")
)

// TestCrashes shares the kills out among trials, each with a database and fakes of its own.
// The seed fixes the plan of kills and the odds' draws, but not how the processes are scheduled.
func TestCrashes(t *testing.T) {
	t.Parallel()
	const mostPerTrial, trialsAtOnce = 25, 4
	tally := &crashTally{counts: map[string]int{}}
	var trials errgroup.Group
	trials.SetLimit(trialsAtOnce) // They mostly wait, so -parallel would be too few.
	perTrial := min(mostPerTrial, (*crashKills+1)/2)
	for n := 0; n*perTrial < *crashKills; n++ {
		trials.Go(func() error {
			t.Run(fmt.Sprint("trial", n), func(t *testing.T) {
				c := newCrashTrial(t, n, tally)
				c.runBroken(min(perTrial, *crashKills-n*perTrial))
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
)

type crashTrial struct {
	t     *testing.T
	tally *crashTally
	// plan is drawn from by the test's goroutine alone, and luck by the fakes'.
	plan, luck *crashRandom
	site       *rig.Site
	hub        *rig.GitHub
	team       *crashTeam
	people     *crashPeople

	lives int
	life  atomic.Pointer[crashRun]
	// calm ends all failures.
	calm atomic.Bool
}

// crashRun is one process. It is killed when its fuse has burnt down by one for each request of its aim.
type crashRun struct {
	*rig.Gateway
	aim                crashAim
	fuse, gitHubWrites atomic.Int64
}

func newCrashTrial(t *testing.T, n int, tally *crashTally) *crashTrial {
	c := &crashTrial{t: t, tally: tally, plan: newCrashRandom(2 * n), luck: newCrashRandom(2*n + 1), hub: rig.NewGitHub(t)}
	c.team = &crashTeam{failure: c.modelFailure}
	c.people = newCrashPeople(t, c.plan, n)
	c.hub.SetFailures(c.gitHubFailure)
	for _, community := range c.people.communities {
		community.OnPost(c.postFailure)
	}
	models := strings.Replace(rig.ModelsYAML(fakemodel.New(t, c.team.play, fakemodel.Unrecorded)), "model: fake", `model: "${LIFE}"`, 1)
	endpoints, venues := c.people.yaml()
	c.site = rig.NewSite(t, rig.GitHubYAML(c.hub.URL)+endpoints+models+venues)
	const ample = `"budget": {"modelCalls": 1000, "tokens": 10000000}` // Each call that is cut off is charged.
	c.site.Agent("planner", `{"collaboration": {"contacts": ["builder", "reviewer"], `+ample+`}}`)
	c.site.Agent("builder", `{"collaboration": {`+ample+`}}`)
	c.site.Agent("reviewer", `{"collaboration": {`+ample+`}}`)
	return c
}

func (c *crashTrial) start(aim crashAim) *crashRun {
	c.lives++
	c.site.Env = []string{fmt.Sprint("LIFE=", c.lives)}
	life := &crashRun{Gateway: c.site.Start(), aim: aim}
	life.fuse.Store(1 + c.plan.below(6))
	c.life.Store(life)
	c.team.wantsPreview.Store(aim == inPreview)
	return life
}

func (c *crashTrial) serve() *crashRun {
	life := c.start("")
	life.AwaitServing()
	life.AwaitStatus("/readyz", http.StatusOK)
	return life
}

// runBroken starts and kills the gateway so many times, while people talk.
func (c *crashTrial) runBroken(kills int) {
	c.serve().Stop() // What is said before a first start is, by design, not caught up on.
	var deck []crashAim
	for range kills {
		if len(deck) == 0 {
			deck = []crashAim{whileStarting, whileWorking, whileWorking, whileReconciling, inPost, inPost, inPreview, inGitHubWrite, inModelCall}
		}
		i := int(c.plan.below(int64(len(deck))))
		aim := deck[i]
		deck = slices.Delete(deck, i, i+1)
		c.live(c.start(aim))
		c.tally.add("kills", 1)
		c.people.whileDown()
	}
}

// live lets people talk to a gateway until it has been killed.
func (c *crashTrial) live(life *crashRun) {
	span := 3 * time.Second // The request that it is aimed at may never come.
	switch life.aim {
	case whileStarting:
		defer time.AfterFunc(c.plan.upTo(150*time.Millisecond), life.Kill).Stop()
	case whileWorking:
		span = c.plan.upTo(500 * time.Millisecond)
	case inPreview:
		life.fuse.Store(1)
		span = 10 * time.Second
		for range 2 { // One may be in the sandbox, where no preview is posted.
			c.people.request()
		}
	case whileReconciling:
		span = 2*time.Second + c.plan.upTo(500*time.Millisecond)
	default:
	}
	tick := time.Tick(10 * time.Millisecond)
	for !life.HasServed() && !life.HasExited() {
		<-tick
	}
	defer time.AfterFunc(span, life.Kill).Stop()
	for c.people.request(); !life.HasExited(); <-tick {
		c.people.react(life.Gateway)
		if c.luck.oneIn(40) {
			c.people.disturb(c.luck, c.tally)
		}
		if c.luck.oneIn(30) {
			c.people.change(c.luck, c.tally)
		}
	}
	if exit := life.AwaitExit(); exit != -1 {
		c.t.Fatalf("the gateway exited by itself, with %d", exit)
	}
}

// passing kills the gateway if this is the request that it was waiting for. The fake then serves it all the same.
func (c *crashTrial) passing(aim crashAim) {
	if life := c.life.Load(); life != nil && life.aim == aim && life.fuse.Add(-1) == 0 {
		life.Kill()
		c.tally.add("kills "+string(aim), 1)
	}
}

// crashDelay stays far below the two seconds for which the gateway lets a doubtful write land.
const crashDelay = 100 * time.Millisecond

func (c *crashTrial) postFailure(post chattest.Post) (failure chattest.Failure) {
	if c.calm.Load() {
		return failure
	}
	if c.passing(inPost); strings.HasSuffix(post.Text, "…") {
		c.passing(inPreview)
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
func (c *crashTrial) modelFailure(isRetry bool) (failure fakemodel.Reply, failed bool) {
	if c.calm.Load() {
		return failure, false
	}
	c.passing(inModelCall)
	time.Sleep(c.luck.upTo(crashDelay / 2))
	if isRetry || !c.luck.oneIn(10) {
		return failure, false
	}
	return fakemodel.Reply{Drop: c.luck.oneIn(2), Status: http.StatusServiceUnavailable, RetryAfter: "0"}, true
}

// settle lets the work end without failures, and returns a gateway that has nothing left to do.
func (c *crashTrial) settle() *rig.Gateway {
	c.calm.Store(true)
	db := dbtest.Connect(c.t, c.site.Database())
	count := func(rows string) (n int) {
		if err := db.QueryRow("SELECT COUNT(*) FROM " + rows).Scan(&n); err != nil {
			c.t.Fatal(err)
		}
		return n
	}
	var life *crashRun
	until := func(what string, done func() bool) {
		for deadline, tick := time.Now().Add(rig.Timeout), time.Tick(50*time.Millisecond); !done() && !c.t.Failed(); <-tick {
			c.people.react(life.Gateway)
			if time.Now().After(deadline) {
				c.t.Errorf("%s did not settle:\n%s", what, c.site.Run("outbox", "list").Stdout)
			}
		}
	}

	// One process must finish the chat: another start could make up for what it missed.
	life = c.serve()
	until("the chat", func() bool {
		return count("engagements WHERE state = 'closed'") >= len(c.people.requests) && count("outbox WHERE destination = 'chat'") == 0
	})
	// A process makes only 80 writes to GitHub a minute, so further ones finish the record.
	for again := true; again; again = count("outbox") > 0 && !c.t.Failed() {
		life.Stop()
		life = c.serve()
		until("the record", func() bool { return count("outbox") == 0 || life.gitHubWrites.Load() >= 80 })
	}
	c.people.react(life.Gateway)
	return life.Gateway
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
		fmt.Fprintf(&table, "\n%7d %s", t.counts[what], what)
	}
	return table.String()
}
