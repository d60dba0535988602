package e2e

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/adaptertest/chattest"
	"github.com/greenroom/greenroom/adapters/adaptertest/fakemodel"
	"github.com/greenroom/greenroom/cmd/greenroom/internal/rig"
)

// chatRoom is a gateway that serves a community.
type chatRoom struct {
	*rig.Community
	t       *testing.T
	model   *fakemodel.Server
	site    *rig.Site
	gateway *rig.Gateway
	// seen counts the posts that the test has accounted for.
	seen int
}

func newChatRoom(t *testing.T, c *rig.Community, play func(fakemodel.Call) fakemodel.Reply, settings ...string) *chatRoom {
	t.Helper()
	model := fakemodel.New(t, play)
	return &chatRoom{Community: c, t: t, model: model, site: rig.NewSite(t, c.YAML(model, settings...))}
}

// withVenue adds a venue beside the channel's.
func (r *chatRoom) withVenue(scene adapters.SceneID, settings ...string) *chatRoom {
	r.site.Configure(r.YAML(r.model) + r.VenueYAML("second", scene, settings...))
	return r
}

func (r *chatRoom) serve() *chatRoom {
	r.t.Helper()
	r.gateway = r.site.Serve()
	return r
}

var chatTopic = regexp.MustCompile(`topic\w+`)

// nameTheTopic has an agent answer with its name and the "topic…" words of its mail.
func nameTheTopic(call fakemodel.Call) fakemodel.Reply {
	_, mail, _ := strings.Cut(call.Last().Text, "<mail ")
	return fakemodel.Say(rig.AgentOf(call) + " on " + strings.Join(chatTopic.FindAllString(mail, -1), " "))
}

// next returns the next post, once there is one.
func (r *chatRoom) next() chattest.Post {
	r.t.Helper()
	r.seen++
	return r.AwaitPosts(r.seen)[r.seen-1]
}

// expect checks that the next post is in a thread, and begins as "Name: text" says, bold aside.
func (r *chatRoom) expect(in adapters.Location, want string) chattest.Post {
	r.t.Helper()
	post := r.next()
	if got := chatLine(post); !strings.HasPrefix(got, want) || post.Location != in {
		r.t.Fatalf("post %d is %q in %v, want %q in %v", r.seen, got, post.Location, want, in)
	}
	return post
}

// expectEach is expect for one post in each of several threads, in any order.
func (r *chatRoom) expectEach(want map[adapters.Location]string) {
	r.t.Helper()
	for range len(want) {
		post := r.next()
		if chatLine(post) != want[post.Location] {
			r.t.Fatalf("got %q in %v, want one of %q", chatLine(post), post.Location, want)
		}
		delete(want, post.Location)
	}
}

func chatLine(p chattest.Post) string { return p.Name + ": " + strings.ReplaceAll(p.Text, "*", "") }

// exchange has Ann write, and expects the answer in the same thread.
func (r *chatRoom) exchange(in adapters.Location, text, answer string) chattest.Post {
	r.t.Helper()
	r.Write(in, text)
	return r.expect(in, answer)
}

// replyTo replies to a post, which on Slack is done in the thread under it, and returns where.
func (r *chatRoom) replyTo(post chattest.Post, from adapters.Person, text string) adapters.Location {
	awaitOutbox(r.t, r.site, emptyOutbox) // Nobody types faster than the gateway notes what it has posted.
	speech := chattest.Input{From: from.ID, Location: post.Location, ReplyTo: post.ID, Text: text}
	if r.Slack != nil {
		speech.Location = r.StartThread(post.Location.Scene, post.ID)
	}
	r.Say(speech)
	return speech.Location
}

// newThread starts a thread under a message that addresses nobody, and so needs "unaddressed: ignore".
func (r *chatRoom) newThread() adapters.Location {
	return r.StartThread(r.Channel.Scene, r.Write(r.Channel, "by the way"))
}

// finish drains the gateway, and checks that it did nothing but what the test has seen.
func (r *chatRoom) finish(modelCalls int) {
	r.t.Helper()
	r.gateway.Stop()
	if extra := r.Posts()[r.seen:]; len(extra) > 0 {
		r.t.Errorf("further posts: %+v", extra)
	}
	if got := r.model.Count(); got != modelCalls {
		r.t.Errorf("%d model calls, want %d", got, modelCalls)
	}
}

// promptOn returns all the text of the first call whose mail holds a topic.
func (r *chatRoom) promptOn(topic string) (prompt string) {
	r.t.Helper()
	calls := r.model.Calls()
	i := slices.IndexFunc(calls, func(c fakemodel.Call) bool { return strings.Contains(nameTheTopic(c).Text, topic) })
	if i < 0 {
		r.t.Fatalf("no call is on %s", topic)
	}
	for _, m := range calls[i].Messages {
		prompt += m.Text + "\n"
	}
	return prompt
}

func (r *chatRoom) wantIn(text string, parts ...string) {
	r.t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			r.t.Errorf("%q is missing from %q", part, text)
		}
	}
}

func (r *chatRoom) wantNotIn(text string, parts ...string) {
	r.t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			r.t.Errorf("%q shows in %.2000q", part, text)
		}
	}
}
