package e2e

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/greenroom/greenroom/adapters/adaptertest/fakemodel"
	"github.com/greenroom/greenroom/cmd/greenroom/internal/rig"
)

const (
	a2aToken      = "first-callers-token"
	a2aOtherToken = "second-callers-token"
	a2aExposures  = "    expose:\n      - {agent: builder, token: " + a2aToken + ", caller: shop}\n" +
		"      - {agent: builder, token: " + a2aOtherToken + ", caller: other}\n" +
		"      - {agent: planner, token: " + a2aToken + ", caller: shop}\n"
	a2aMailbox = "a2a:\n  mailbox:\n"
)

func a2aRemotes(agent, url string, settings ...string) string {
	return fmt.Sprintf("    remotes: [{agent: %s, url: %q, token: %s, %s}]\n", agent, url, a2aToken, strings.Join(settings, ", "))
}

// a2aClient is a reverse proxy, which keeps one address for a gateway that restarts.
type a2aClient struct {
	URL    string
	target atomic.Pointer[url.URL]
	// letters counts the messages that were sent through it, and subscribed hears of each stream.
	letters    atomic.Int64
	subscribed chan struct{}
}

func newA2AClient(t *testing.T) *a2aClient {
	d := &a2aClient{subscribed: make(chan struct{}, 1)}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		target := d.target.Load()
		body, err := io.ReadAll(r.Body)
		if target == nil || err != nil {
			w.WriteHeader(http.StatusBadGateway)
			return
		}
		r.Body = io.NopCloser(strings.NewReader(string(body)))
		if strings.Contains(string(body), `"SendMessage"`) {
			d.letters.Add(1)
		}
		if strings.Contains(string(body), `"SubscribeToTask"`) {
			select {
			case d.subscribed <- struct{}{}:
			default:
			}
		}
		(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(target) }, ErrorLog: log.New(io.Discard, "", 0)}).ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	d.URL = server.URL
	return d
}

func (d *a2aClient) leadTo(g *rig.Gateway) *rig.Gateway {
	d.target.Store(&url.URL{Scheme: "http", Host: strings.TrimPrefix(g.URL, "http://")})
	return g
}

// a2aStranger serves an agent that is no Greenroom and gives one answer to every call. It returns its address.
func a2aStranger(t *testing.T, answer http.HandlerFunc) string {
	mux := http.NewServeMux()
	mux.Handle("POST /", answer)
	mux.HandleFunc("GET /", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"name": "Stranger", "supportedInterfaces": [{"url": "/", "protocolBinding": "JSONRPC", "protocolVersion": "1.0"}]}`)
	})
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	return server.URL
}

// a2aPair is two sites: near has the room, and far has the builder.
type a2aPair struct {
	near, far *rig.Site
	door      *a2aClient
	model     *fakemodel.Server
}

// newA2APair takes further keys of ai for the far site.
func newA2APair(t *testing.T, play func(fakemodel.Call) fakemodel.Reply, farAI string) *a2aPair {
	p := &a2aPair{door: newA2AClient(t), model: fakemodel.New(t, play)}
	p.near = rig.NewSite(t, rig.SandboxYAML(p.model)+a2aMailbox+a2aRemotes("builder", p.door.URL+"/a2a/builder"))
	p.far = rig.NewSite(t, rig.ModelsYAML(p.model)+farAI+a2aMailbox+a2aExposures)
	return p
}

func (p *a2aPair) serve() (near, far *rig.Gateway) {
	far = p.door.leadTo(p.far.Serve())
	return p.near.Serve(), far
}

// a2aEngagements returns all of a gateway's engagements, newest first.
func a2aEngagements(g *rig.Gateway) []rig.Engagement {
	var list struct{ Engagements []struct{ ID string } }
	g.Get("/api/engagements", &list)
	all := make([]rig.Engagement, len(list.Engagements))
	for i, e := range list.Engagements {
		all[i] = g.Engagement(e.ID)
	}
	return all
}

// a2aBuilder plays an exposed agent that does what its mail says.
func a2aBuilder(call fakemodel.Call) fakemodel.Reply {
	switch mail, results := rig.MailOf(call), call.Results(); {
	case len(results) > 0:
		return fakemodel.Say(results[0].Text)
	case mail == "ask me":
		return fakemodel.Use(fakemodel.Tool("escalate", map[string]string{"reason": "Which colour?"}))
	case mail == "hold":
		<-call.Context.Done()
		return fakemodel.Reply{Drop: true}
	case mail == "tools":
		return fakemodel.Say(strings.Join(call.Tools, " "))
	case strings.HasPrefix(mail, "read "):
		return fakemodel.Use(fakemodel.Tool("read_file", map[string]string{"path": mail[len("read "):]}))
	case strings.HasPrefix(mail, "attach "):
		return fakemodel.Use(fakemodel.Tool("attach_file", map[string]string{"path": mail[len("attach "):]}))
	default:
		return fakemodel.Say("Heard: " + mail)
	}
}

// a2aRelay plays a planner that asks the builder just what it was asked, and repeats the result.
func a2aRelay(call fakemodel.Call) fakemodel.Reply {
	switch results := call.Results(); {
	case rig.AgentOf(call) == "builder":
		return a2aBuilder(call)
	case len(results) > 0:
		return fakemodel.Say(results[0].Text)
	default:
		return fakemodel.Use(rig.Ask("builder", rig.MailOf(call)))
	}
}

// a2aAnswer waits for an engagement to close, and returns the last post in the room.
func a2aAnswer(t *testing.T, g *rig.Gateway, id, outcome string) rig.Message {
	t.Helper()
	if e := g.AwaitIdle(id); e.Outcome != outcome {
		t.Fatalf("the engagement is %s as %q, want %s: %+v", e.State, e.Outcome, outcome, g.Posts(rig.Room, 0))
	}
	posts := g.Posts(rig.Room, 1)
	return posts[len(posts)-1]
}

func a2aSays(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%.800q does not say %q", text, part)
		}
	}
}

func a2aAwait[T any](t *testing.T, what string, signal <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-signal:
	case <-time.After(rig.Timeout):
		t.Fatal("gave up waiting for", what)
	}
	return value
}
