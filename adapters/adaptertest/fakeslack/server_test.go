package fakeslack_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
	"go.uber.org/goleak"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/adaptertest/chattest"
	"github.com/greenroom/greenroom/adapters/adaptertest/fakeslack"
	"github.com/greenroom/greenroom/adapters/adaptertest/spectest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

type object = map[string]any

// client speaks to the Server with no Slack library between.
type client struct {
	*fakeslack.Server
	t     *testing.T
	ctx   context.Context
	bot   chattest.Bot
	alice adapters.UserID
	room  adapters.Location
}

func newClient(t *testing.T) *client {
	s := fakeslack.New(t)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	return &client{s, t, ctx, s.AddBot("planner"), s.AddPerson("Alice").ID, adapters.Location{Scene: s.AddChannel("general")}}
}

func (c *client) must(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

// call takes its form as a query, in which the channel is given.
func (c *client) call(token, method, query string) (answer object) {
	c.t.Helper()
	form, err := url.ParseQuery(fmt.Sprintf("token=%s&channel=%s&%s", token, c.room.Scene, query))
	c.must(err)
	resp, err := http.PostForm(c.APIURL()+method, form)
	c.must(err)
	defer resp.Body.Close()
	c.must(json.NewDecoder(resp.Body).Decode(&answer))
	return answer
}

func (c *client) dial() *websocket.Conn {
	c.t.Helper()
	conn, _, err := websocket.Dial(c.ctx, c.call(c.bot.AppToken, "apps.connections.open", "")["url"].(string), nil) //nolint:bodyclose // Dial closes it.
	c.must(err)
	c.t.Cleanup(func() { _ = conn.CloseNow() })
	if hello := c.next(conn); hello["type"] != "hello" {
		c.t.Fatalf("the first frame is %v", hello)
	}
	return conn
}

func (c *client) next(conn *websocket.Conn) (frame object) {
	c.t.Helper()
	c.must(wsjson.Read(c.ctx, conn, &frame))
	return frame
}

func (c *client) say(text string, files ...adapters.Upload) adapters.MessageID {
	return c.Say(chattest.Input{From: c.alice, Location: c.room, Text: text, Files: files})
}

// fits checks that each field of got is in Slack's shape, with the same type.
func (c *client) fits(shapeName string, got any) {
	c.t.Helper()
	data, err := os.ReadFile(spectest.Path(c.t, "slack/shapes/"+shapeName+".json"))
	c.must(err)
	var shape any
	c.must(json.Unmarshal(data, &shape))
	var walk func(path string, got, shape any)
	walk = func(path string, got, shape any) {
		if fmt.Sprintf("%T", got) != fmt.Sprintf("%T", shape) {
			c.t.Errorf("%s is %T, and on Slack %T", path, got, shape)
			return
		}
		switch got := got.(type) {
		case object:
			for name, value := range got {
				walk(path+"."+name, value, shape.(object)[name])
			}
		case []any:
			for _, value := range got {
				walk(path+"[]", value, shape.([]any)[0])
			}
		}
	}
	walk(shapeName, got, shape)
}

func TestAnswersHaveSlacksShapes(t *testing.T) {
	c := newClient(t)
	call := func(token, method, query string) object {
		answer := c.call(token, method, query)
		if answer["ok"] != true {
			t.Fatalf("%s answered %v", method, answer)
		}
		c.fits(method, answer)
		return answer
	}
	call(c.bot.AppToken, "apps.connections.open", "")
	call(c.bot.Token, "auth.test", "")
	call(c.bot.Token, "users.info", "user="+string(c.bot.ID))
	call(c.bot.Token, "conversations.info", "")
	slot := call(c.bot.Token, "files.getUploadURLExternal", "filename=a.txt&length=2")
	resp, err := http.Post(slot["upload_url"].(string), "text/plain", strings.NewReader("hi"))
	c.must(err)
	resp.Body.Close()
	call(c.bot.Token, "files.completeUploadExternal", fmt.Sprintf(`channel_id=%s&files=[{"id":%q}]`, c.room.Scene, slot["file_id"]))
}

func TestEventsHaveSlacksShapes(t *testing.T) {
	c := newClient(t)
	conn := c.dial()
	expect := func(shapes ...string) {
		for _, shape := range shapes {
			c.fits(shape+"Payload", c.next(conn)["payload"])
		}
	}
	id := c.say(c.Mention(c.bot.ID))
	expect("Message", "AppMention")
	c.SayAs("thread_broadcast", chattest.Input{From: c.alice, Location: c.StartThread(c.room.Scene, id), Text: "all"})
	expect("MessageThreadBroadcast")
	c.Edit(c.room.Scene, id, "better")
	expect("MessageChanged")
	c.Delete(c.room.Scene, c.say("look", adapters.Upload{Name: "a.txt", Data: []byte("hi")}))
	expect("MessageFileShare", "MessageDeleted")
	c.Join(c.alice, c.room.Scene)
	expect("MessageChannelJoin")
	c.Webhook(c.room.Scene, "beep", "")
	expect("MessageBot")
}

func TestRefusals(t *testing.T) {
	c := newClient(t)
	for _, tc := range []struct{ token, method, query, want string }{
		{"", "auth.test", "", "not_authed"},
		{"xoxb-wrong", "auth.test", "", "invalid_auth"},
		{c.bot.AppToken, "auth.test", "", "not_allowed_token_type"},
		{c.bot.Token, "apps.connections.open", "", "not_allowed_token_type"},
		{c.bot.Token, "files.upload", "", "unknown_method"},
		{c.AddApp("bare").Token, "chat.postMessage", "text=hi", "missing_scope"},
		{c.bot.Token, "chat.postMessage", "", "no_text"},
		{c.bot.Token, "chat.postMessage", "text=hi&metadata={}", "invalid_metadata_format"},
		{c.bot.Token, "conversations.history", "oldest=1.7e9", "invalid_ts_oldest"},
		{c.bot.Token, "conversations.history", "cursor=x", "invalid_cursor"},
		{c.bot.Token, "files.getUploadURLExternal", "filename=a&length=0", "invalid_arguments"},
	} {
		if got := c.call(tc.token, tc.method, tc.query); got["error"] != tc.want {
			t.Errorf("%s?%s answered %v, want %s", tc.method, tc.query, got, tc.want)
		}
	}
}

func TestLongTextIsCutAndMarkupPings(t *testing.T) {
	c := newClient(t)
	c.call(c.bot.Token, "chat.postMessage", "text=<!here> <@U1> <!subteam^S1|ops>"+strings.Repeat("x", 4000))
	if posts := c.Posts(); len(posts) != 2 || fmt.Sprint(posts[0].Pings) != "[everyone U1 S1]" {
		t.Errorf("got %d posts, which ping %v", len(posts), posts[0].Pings)
	}
}

func TestAPayloadGoesToOneConnectionAndMovesIfThatVanishes(t *testing.T) {
	c := newClient(t)
	conns := []*websocket.Conn{c.dial(), c.dial()}
	c.say("one")
	c.say("two")
	lost, kept := c.next(conns[0]), c.next(conns[1])
	if fmt.Sprint(lost["payload"]) == fmt.Sprint(kept["payload"]) {
		t.Errorf("both connections got %v", lost)
	}
	c.must(wsjson.Write(c.ctx, conns[1], object{"envelope_id": kept["envelope_id"]}))
	c.must(conns[0].CloseNow())
	retry := c.next(conns[1])
	if fmt.Sprint(retry["payload"]) != fmt.Sprint(lost["payload"]) || retry["retry_attempt"] != 1.0 {
		t.Errorf("got %v, want a retry of %v", retry, lost)
	}
	c.must(wsjson.Write(c.ctx, conns[1], object{"envelope_id": retry["envelope_id"]}))
	c.must(c.Await(c.ctx, func() bool { return c.Unacked(c.bot) == 0 }))
}

func TestHalfARequestPostsNothing(t *testing.T) {
	c := newClient(t)
	api, err := url.Parse(c.APIURL())
	c.must(err)
	conn, err := net.Dial("tcp", api.Host)
	c.must(err)
	defer conn.Close()
	fmt.Fprintf(conn, "POST /api/chat.postMessage HTTP/1.1\r\nHost: slack\r\nContent-Type: application/x-www-form-urlencoded\r\n"+
		"Content-Length: 999\r\n\r\ntoken=%s&channel=%s&text=hel", c.bot.Token, c.room.Scene)
	c.must(conn.(*net.TCPConn).CloseWrite())
	_, err = io.ReadAll(conn)
	c.must(err)
	if posts := c.Posts(); len(posts) > 0 {
		t.Errorf("got %v", posts)
	}
}
