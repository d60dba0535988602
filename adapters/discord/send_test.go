package discord_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/adaptertest/chattest"
	"github.com/greenroom/greenroom/adapters/adaptertest/fakediscord"
)

var noPersona adapters.Persona

func (r *fixture) failPosts(failure chattest.Failure) {
	r.OnPost(func(chattest.Post) chattest.Failure { return failure })
}

// countRequests counts those that reach the server from now on, and lets handle answer them.
func (r *fixture) countRequests(handle func(http.ResponseWriter, *http.Request) bool) *atomic.Int32 {
	var n atomic.Int32
	r.Intercept(func(w http.ResponseWriter, req *http.Request) bool {
		n.Add(1)
		return handle != nil && handle(w, req)
	})
	return &n
}

func TestErrorPagesAreTransientAndNeverResent(t *testing.T) {
	r := newFixture(t)
	for _, status := range []int{http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusForbidden, http.StatusTemporaryRedirect} {
		requests := r.countRequests(func(w http.ResponseWriter, req *http.Request) bool {
			w.Header().Set("Location", req.URL.Path)
			http.Error(w, "<html>"+req.Header.Get("Authorization"), status)
			return true
		})
		r.wantTransient(r.try(r.part("hello", noPersona)), fmt.Sprint(status))
		equal(r, "requests", requests.Load(), 1)
	}
	r.Intercept(nil)
	r.post(r.part("hello", noPersona))
}

func TestARateLimitedPartGoesThroughAfterItsWait(t *testing.T) {
	r := newFixture(t)
	part := r.part("part 2", noPersona)
	r.failPosts(chattest.Failure{RetryAfter: 300 * time.Millisecond})
	wait := r.wantLimited(r.try(part))
	equal(r, "wait", wait, 300*time.Millisecond)
	r.OnPost(nil)
	time.Sleep(wait)
	r.post(part)
}

func TestAnEmptyBucketBlocksOnlyItsChannel(t *testing.T) {
	r := newFixture(t)
	r.Throttle(1, time.Hour)
	r.must(r.try(r.part("first", noPersona)))
	requests := r.countRequests(nil)
	equal(r, "wait", r.wantLimited(r.try(r.part("second", noPersona))).Round(time.Hour), time.Hour)
	equal(r, "requests", requests.Load(), 0)

	r.room.Scene = r.AddChannel("other")
	r.must(r.try(r.part("elsewhere", noPersona)))
}

func TestAGlobalLimitBlocksEveryChannel(t *testing.T) {
	for name, body := range map[string]string{
		"Discord's":    `{"message":"slow down","retry_after":3600,"global":true}`,
		"Cloudflare's": "<html>error code: 1015",
	} {
		t.Run(name, func(t *testing.T) {
			r := newFixture(t)
			requests := r.countRequests(func(w http.ResponseWriter, req *http.Request) bool {
				w.Header().Set("Retry-After", "3600")
				return respondWith(http.StatusTooManyRequests, body, "")(w, req)
			})
			for range 2 {
				r.room.Scene = r.AddChannel("room")
				equal(r, "wait", r.wantLimited(r.try(r.part("hello", noPersona))).Round(time.Hour), time.Hour)
			}
			equal(r, "requests", requests.Load(), 1)
		})
	}
}

func TestAHungRequestDoesNotBlockOtherChannels(t *testing.T) {
	r := newFixture(t)
	stuck, hung := r.part("stuck", persona), make(chan struct{})
	r.Intercept(func(_ http.ResponseWriter, req *http.Request) bool {
		if !strings.Contains(req.URL.Path, string(stuck.Location.Scene)) {
			return false
		}
		close(hung)
		<-req.Context().Done()
		return true
	})
	ctx, cancel := context.WithCancel(r.ctx)
	var wg sync.WaitGroup
	defer wg.Wait()
	defer cancel()
	wg.Go(func() { _, _ = r.chat.Send(ctx, stuck) })
	<-hung
	r.room.Scene = r.AddChannel("other")
	r.post(r.part("free", persona))
}

func TestANonceStopsARepeatUntilItExpires(t *testing.T) {
	r := newFixture(t)
	part := r.part("hello", noPersona)
	r.failPosts(chattest.Failure{LoseAnswer: true})
	r.wantTransient(r.try(part), "messages")
	r.OnPost(nil)
	r.must(r.try(part))
	equal(r, "posts", len(r.Posts()), 1)
	r.ExpireNonces()
	equal(r, "found", r.find(part, time.Now()).ID, r.Posts()[0].ID)
}

func TestThreadTitles(t *testing.T) {
	r := newFixture(t)
	for title, want := range map[string]string{
		"two\nlines":             "two lines",
		" ":                      "Thread",
		strings.Repeat("é", 101): strings.Repeat("é", 99) + "…",
	} {
		part := r.newThreadPart("hello", persona)
		part.ThreadTitle = title
		equal(r, "name", r.ThreadName(r.post(part).Location), want)
	}
}

// Discord's limit on starting threads lasts for minutes.
func TestAThreadThatExistsIsNotStartedAgain(t *testing.T) {
	r := newFixture(t)
	first := r.newThreadPart("first", noPersona)
	r.post(first)
	r.Intercept(func(w http.ResponseWriter, req *http.Request) bool {
		return strings.HasSuffix(req.URL.Path, "/threads") && respondWith(http.StatusTooManyRequests, `{"retry_after":280}`, "")(w, req)
	})
	for _, as := range []adapters.Persona{noPersona, persona} {
		next := r.part("more", as)
		next.Location, next.ThreadTitle = first.Location, first.ThreadTitle
		equal(r, "thread", r.post(next).Location, first.Location)
	}
	equal(r, "with no new thread", r.post(r.newThreadPart("hello", noPersona)).Location, r.room)
}

func TestAThreadThatAnotherStartsFirstIsUsed(t *testing.T) {
	r := newFixture(t)
	part := r.newThreadPart("hello", noPersona)
	r.Intercept(func(_ http.ResponseWriter, req *http.Request) bool {
		if strings.HasSuffix(req.URL.Path, "/threads") {
			r.StartThread(r.room.Scene, adapters.MessageID(part.Location.Thread))
		}
		return false
	})
	equal(r, "thread", r.post(part).Location, part.Location)
}

func TestWithoutPermissionToStartAThread(t *testing.T) {
	r := newFixture(t)
	r.Deny(r.bot, r.room.Scene, fakediscord.CreateThreads)
	for _, as := range []adapters.Persona{noPersona, persona} {
		equal(r, "thread", r.post(r.newThreadPart("hello", as)).Location, r.room)
	}
	part := r.newThreadPart("hello", noPersona)
	started := r.StartThread(r.room.Scene, adapters.MessageID(part.Location.Thread))
	equal(r, "a thread that a person started", r.post(part).Location, started)

	r.room.Scene = r.DirectChat(r.alice.ID, r.bot)
	equal(r, "a direct chat", r.post(r.newThreadPart("hello", noPersona)).Location, r.room)
}

func TestRejectedUploadsAreNamedInThePost(t *testing.T) {
	small := adapters.Upload{Name: "small.txt", Data: []byte("small")}
	huge := adapters.Upload{Name: "huge.bin", Data: make([]byte, 10<<20+1)}
	for name, c := range map[string]struct {
		prepare func(*fixture)
		as      adapters.Persona
		uploads []adapters.Upload
		text    string
		files   int
	}{
		"too large": {func(*fixture) {}, noPersona, []adapters.Upload{huge, small}, "here\nToo large for Discord: huge.bin", 1},
		"refused":   {func(r *fixture) { r.SetUploadLimit(1) }, persona, []adapters.Upload{small}, "here\nCould not attach: small.txt", 0},
		"forbidden": {
			func(r *fixture) { r.Deny(r.bot, r.room.Scene, fakediscord.AttachFiles) },
			noPersona,
			[]adapters.Upload{small, huge},
			"here\nCould not attach: small.txt, huge.bin", 0,
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newFixture(t)
			c.prepare(r)
			p := r.post(r.part("here", c.as, c.uploads...))
			equal(r, "text", p.Text, c.text)
			equal(r, "files", len(p.Files), c.files)
		})
	}
}

func TestAnUploadsNameAndTypeStayInTheirHeaders(t *testing.T) {
	r := newFixture(t)
	p := r.post(r.part("", noPersona, adapters.Upload{Name: "a\"b\r\n\r\nc.txt", MediaType: "text/plain\r\n\r\nx", Data: []byte("data")}))
	equal(r, "files", p.Files, []adapters.Upload{{Name: `a"b c.txt`, MediaType: "application/octet-stream", Data: []byte("data")}})
}

func TestTheLongestPartStillFits(t *testing.T) {
	r := newFixture(t)
	r.SetUploadLimit(0)
	r.room.Scene = r.DirectChat(r.alice.ID, r.bot)
	long := strings.Repeat("*", 300)
	part := r.part(r.chat.Render(strings.Repeat("é", 5000))[0], adapters.Persona{Name: long}, adapters.Upload{Name: "file" + long, Data: []byte("x")})
	part.Label, part.Ping = "_"+long, r.alice.ID
	if p := r.post(part); !strings.Contains(p.Text, "\n"+part.Text+"\nCould not attach: file") {
		t.Errorf("got %q, want the whole text and the file's name", p.Text)
	}
}

func TestALongFenceIsClosedAndReopenedInEveryPost(t *testing.T) {
	r := newFixture(t)
	var lines []string
	for i := range 300 {
		lines = append(lines, fmt.Sprintf("fmt.Println(%d, a < b && b > c)", i))
	}
	var posted []string
	for _, text := range r.chat.Render("```go\n" + strings.Join(lines, "\n") + "\n```") {
		part := r.part(text, noPersona)
		part.Label = "Builder"
		code, opened := strings.CutPrefix(r.post(part).Text, "**Builder**\n```go\n")
		code, closed := strings.CutSuffix(code, "\n```")
		equal(r, "fenced", opened && closed, true)
		posted = append(posted, strings.Split(code, "\n")...)
	}
	equal(r, "lines", posted, lines)
}

func TestTypingShowsInTheChannelUntilTheThreadExists(t *testing.T) {
	r := newFixture(t)
	ctx, cancel := context.WithCancel(r.ctx)
	var wg sync.WaitGroup
	defer wg.Wait()
	defer cancel()
	request := r.say("a request")
	wg.Go(func() {
		r.chat.ShowTyping(ctx, adapters.Location{Scene: r.room.Scene, Thread: adapters.ThreadID(request)}, request)
	})
	r.must(r.Await(r.ctx, func() bool { return r.Working(r.room) }))
}
