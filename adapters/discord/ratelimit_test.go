package discord_test

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/adaptertest/fakediscord"
)

// count429s counts those that the server gives from now on.
func (r *fixture) count429s() *atomic.Int32 {
	var n atomic.Int32
	r.Observe(func(e fakediscord.Exchange) {
		if e.Status == http.StatusTooManyRequests {
			n.Add(1)
		}
	})
	return &n
}

func TestALongLimitOnNewThreadsSendsAnswersToTheTopLevel(t *testing.T) {
	r := newFixture(t)
	r.LimitNewThreads(240 * time.Second)
	limited := r.count429s()
	for _, as := range []adapters.Persona{noPersona, persona, noPersona} {
		equal(r, "thread", r.post(r.newThreadPart("hello", as)).Location, r.room)
	}
	equal(r, "429s", limited.Load(), 1)

	r.LimitNewThreads(0)
	r.room.Scene = r.AddChannel("other")
	part := r.newThreadPart("hello", noPersona)
	equal(r, "in another channel", r.post(part).Location, part.Location)
}

func TestAShortLimitOnNewThreadsIsWaitedOut(t *testing.T) {
	r := newFixture(t)
	r.LimitNewThreads(2 * time.Second)
	equal(r, "wait", r.wantLimited(r.try(r.newThreadPart("hello", noPersona))), 2*time.Second)
	equal(r, "posts", len(r.Posts()), 0)
}

func TestAnEmptyBucketAppliesToEveryMessageOfItsChannel(t *testing.T) {
	r := newFixture(t)
	r.Throttle(1, time.Hour)
	limited := r.count429s()
	r.must(r.try(r.newThreadPart("first", noPersona)))
	r.must(r.try(r.newThreadPart("second", noPersona)))
	equal(r, "the second's thread", r.Posts()[1].Location, r.room)
	equal(r, "429s", limited.Load(), 0)
}

func TestRoutesThatShareABucket(t *testing.T) {
	for name, c := range map[string]struct {
		remaining string
		closed    bool
	}{"it is empty": {"0", true}, "its state is not given": {"", true}, "one route has a stricter limit": {"4", false}} {
		t.Run(name, func(t *testing.T) {
			r := newFixture(t)
			r.Intercept(func(w http.ResponseWriter, req *http.Request) bool {
				if req.Method == http.MethodPost {
					w.Header().Set("X-RateLimit-Bucket", "abcd")
				}
				if strings.HasSuffix(req.URL.Path, "/threads") && c.remaining != "" {
					w.Header().Set("X-RateLimit-Remaining", c.remaining)
					w.Header().Set("X-RateLimit-Reset-After", "3600")
				}
				return respondWith(http.StatusTooManyRequests, `{"retry_after":3600}`, "/threads")(w, req)
			})
			r.post(r.part("first", noPersona))
			if err := r.try(r.newThreadPart("second", noPersona)); c.closed {
				equal(r, "wait", r.wantLimited(err).Round(time.Hour), time.Hour)
			} else {
				r.must(err)
			}
			r.room.Scene = r.AddChannel("other")
			r.post(r.part("elsewhere", noPersona))
		})
	}
}

func TestALongLimitOnWebhooksDoesNotDelayPosts(t *testing.T) {
	r := newFixture(t)
	r.Intercept(respondWith(http.StatusTooManyRequests, `{"retry_after":240}`, "/webhooks"))
	equal(r, "text", r.post(r.part("hello", persona)).Text, "**Reviewer**\nhello")
}
