package discord_test

import (
	"fmt"
	"net/http"
	"regexp"
	"sync/atomic"
	"testing"

	"github.com/greenroom/greenroom/adapters"
)

// withoutRoute runs a test for each response that a proxy may give to the requests that match a pattern.
func withoutRoute(t *testing.T, pattern string, test func(*fixture)) {
	route := regexp.MustCompile(pattern)
	for _, c := range []struct {
		status int
		body   string
	}{{404, ""}, {404, "404 page not found"}, {404, "{}"}, {405, ""}, {501, "<html>"}} {
		t.Run(fmt.Sprint(pattern, c), func(t *testing.T) {
			r := newFixture(t)
			var matched atomic.Bool
			r.Intercept(func(w http.ResponseWriter, req *http.Request) bool {
				if !route.MatchString(req.Method + " " + req.URL.Path) {
					return false
				}
				matched.Store(true)
				return respondWith(c.status, c.body, "")(w, req)
			})
			test(r)
			equal(r, "the route was asked for", matched.Load(), true)
		})
	}
}

func TestWithoutWebhooksThePersonaBecomesANamePrefix(t *testing.T) {
	for _, pattern := range []string{`GET .*/webhooks$`, `POST .*/webhooks$`, `POST .*/webhooks/`} {
		withoutRoute(t, pattern, func(r *fixture) {
			equal(r, "text", r.post(r.part("hello", persona)).Text, "**Reviewer**\nhello")
		})
	}
}

func TestWithoutNewThreadsTheAnswerGoesToTheTopLevel(t *testing.T) {
	withoutRoute(t, `/threads$`, func(r *fixture) { equal(r, "thread", r.post(r.newThreadPart("hello", noPersona)).Location, r.room) })
}

func TestWithoutALookupAChannelIsStillCaughtUp(t *testing.T) {
	for _, pattern := range []string{`/archived/`, `/active$`, `/members/`, `/roles$`, `/channels$`} {
		withoutRoute(t, pattern, func(r *fixture) {
			before := r.say("before")
			missed := r.say(r.MentionRole(r.AddRole("staff")) + " see <#" + string(r.AddChannel("other")) + ">")
			equal(r, "missed", ids(r.missed(r.room, before)), []adapters.MessageID{missed})
		})
	}
}

func TestAMissingMessagesRouteIsTransient(t *testing.T) {
	withoutRoute(t, `/messages$`, func(r *fixture) {
		r.wantTransient(r.try(r.part("hello", noPersona)), "messages")
		_, err := r.chat.Missed(r.ctx, adapters.Gap{Location: r.room, After: r.say("before"), Limit: 10})
		r.wantTransient(err, "messages")
	})
}
