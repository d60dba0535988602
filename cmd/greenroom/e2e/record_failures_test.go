package e2e

import (
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/greenroom/greenroom/adapters/adaptertest/fakegithub"
	"github.com/greenroom/greenroom/adapters/envelope"
	"github.com/greenroom/greenroom/cmd/greenroom/internal/rig"
)

const recordGivenUp = "gave up writing to GitHub"

func gitHubIsDown(fakegithub.Request) fakegithub.Failure {
	return fakegithub.Failure{Status: http.StatusServiceUnavailable}
}

// awaitOutbox runs outbox list until it shows every text.
func awaitOutbox(t *testing.T, site *rig.Site, texts ...string) {
	t.Helper()
	for deadline, tick := time.Now().Add(rig.Timeout), time.Tick(100*time.Millisecond); ; <-tick {
		list := site.Run("outbox", "list")
		if !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(list.Stdout, text) }) {
			return
		}
		if time.Now().After(deadline) {
			t.Fatalf("outbox list never showed %q: %+v", texts, list)
		}
	}
}

const emptyOutbox = "Nothing is waiting"

func TestGitHubBeingDownDelaysOnlyTheRecord(t *testing.T) {
	t.Parallel()
	site, hub := recordingSite(t, rig.Standard, "visibility: summary")
	hub.SetFailures(gitHubIsDown)
	g := site.Serve()
	g.Say("ann", recordedRequest)
	if summary := g.Posts(rig.Room, 1)[0].Text; !strings.Contains(summary, "Cost:") || strings.Contains(summary, "Record:") {
		t.Errorf("the room saw %q", summary)
	}
	awaitOutbox(t, site, "github", "503")
	g.AwaitStatus("/readyz", http.StatusOK)

	hub.SetFailures(nil)
	wantRecord(t, hub.AwaitClosed(1), envelope.LabelDone, standardRecord...)
	awaitOutbox(t, site, emptyOutbox)
}

func TestTheRecordWaitsOutARateLimit(t *testing.T) {
	t.Parallel()
	const wait = time.Second
	site, hub := recordingSite(t, rig.Standard)
	limits := map[int64]fakegithub.Failure{
		1: {Limit: fakegithub.Secondary, Status: http.StatusForbidden, RetryAfter: wait},
		3: {Limit: fakegithub.Primary, Status: http.StatusTooManyRequests, RetryAfter: 2 * wait}, // GitHub's clock shows whole seconds.
	}
	var writes, limitEnds atomic.Int64
	hub.SetFailures(func(r fakegithub.Request) (failure fakegithub.Failure) {
		if early := time.Unix(0, limitEnds.Load()).Sub(r.At); early > 0 {
			t.Errorf("%s %s came %v before the limit's end", r.Method, r.Path, early)
		}
		if r.IsWrite() {
			if failure = limits[writes.Add(1)]; failure.Limit != 0 {
				limitEnds.Store(r.At.Add(wait).UnixNano())
			}
		}
		return failure
	})
	site.Serve().Say("ann", recordedRequest)
	wantRecord(t, hub.AwaitClosed(1), envelope.LabelDone, standardRecord...)
}

func TestALostAnswerRepeatsNothingInTheRecord(t *testing.T) {
	t.Parallel()
	site, hub := recordingSite(t, rig.Standard)
	var seen sync.Map
	hub.SetFailures(func(r fakegithub.Request) fakegithub.Failure {
		_, again := seen.LoadOrStore(r.Method+r.Path, true)
		return fakegithub.Failure{LoseAnswer: r.IsWrite() && !again}
	})
	site.Serve().Say("ann", recordedRequest)
	wantRecord(t, hub.AwaitClosed(1), envelope.LabelDone, standardRecord...)
	awaitOutbox(t, site, emptyOutbox)
	if issues := hub.Issues(rig.Repo); len(issues) != 1 {
		t.Errorf("there are %d issues", len(issues))
	}
}

// halfRecorded returns a site whose first issue has three comments, until release lets the work go on.
func halfRecorded(t *testing.T) (site *rig.Site, g *rig.Gateway, hub *rig.GitHub, release func()) {
	t.Helper()
	play, release := holdBack("reviewer")
	site, hub = recordingSite(t, play)
	g = site.Serve()
	g.Say("ann", recordedRequest)
	hub.AwaitIssue(1, func(issue fakegithub.Issue) bool { return len(issue.Comments) == 3 })
	return site, g, hub, release
}

func TestTheRecordFollowsARenamedRepository(t *testing.T) {
	t.Parallel()
	_, g, hub, release := halfRecorded(t)
	hub.Rename(rig.Repo, "acme/store")
	release()
	wantRecord(t, hub.AwaitClosed(1), envelope.LabelDone, standardRecord...)
	g.Say("bob", recordedRequest)
	wantRecord(t, hub.AwaitClosed(2), envelope.LabelDone, standardRecord...)
}

func TestADeletedIssueHoldsUpNoOtherRecord(t *testing.T) {
	t.Parallel()
	site, g, hub, release := halfRecorded(t)
	hub.Delete(rig.Repo, 1)
	release()
	awaitOutbox(t, site, "given_up", "deleted")
	g.Say("bob", recordedRequest)
	wantRecord(t, hub.AwaitClosed(2), envelope.LabelDone, standardRecord...)
}

func letWrite(hub *rig.GitHub, may bool) {
	repo := fakegithub.Repo{Name: rig.Repo, Readers: []string{rig.GitHubLogin}}
	if may {
		repo.Writers = repo.Readers
	}
	hub.AddRepo(repo)
}

func TestRetryFinishesALockedRecordWithNoGatewayRunning(t *testing.T) {
	t.Parallel()
	site, g, hub, release := halfRecorded(t)
	hub.Lock(rig.Repo, 1)
	letWrite(hub, false)
	release()
	g.Posts(rig.Room, 5)
	awaitOutbox(t, site, "given_up", "locked")
	g.Stop()

	letWrite(hub, true)
	site.Configure(site.Read("venues.yaml") + "http: {listen: 127.0.0.1:0}\n") // Whatever has the default port is not ours to call.
	if retry := site.Run("outbox", "retry"); retry.Exit != 0 || !strings.Contains(retry.Stdout, "the next gateway") {
		t.Fatalf("outbox retry ended as %+v", retry)
	}
	site.Serve()
	wantRecord(t, hub.AwaitClosed(1), envelope.LabelDone, standardRecord...)
}

func TestRetrySetsDroppedLabelsThroughTheRunningGateway(t *testing.T) {
	t.Parallel()
	site, hub := recordingSite(t, rig.Standard)
	letWrite(hub, false)
	g := site.Serve()
	g.Say("ann", recordedRequest)
	wantRecord(t, hub.AwaitClosed(1), "", standardRecord...)
	g.AwaitLog(recordGivenUp, 1)
	awaitOutbox(t, site, "given_up", envelope.LabelDone)

	letWrite(hub, true)
	site.Configure(site.Read("venues.yaml") + "http: {listen: " + strings.TrimPrefix(g.URL, "http://") + "}\n")
	if retry := site.Run("outbox", "retry"); retry.Exit != 0 || !strings.Contains(retry.Stdout, "1 taken up again, to be sent by the running gateway") {
		t.Fatalf("outbox retry ended as %+v", retry)
	}
	wantRecord(t, hub.AwaitIssue(1, labelledOnly(envelope.LabelDone)), envelope.LabelDone, standardRecord...)
}
