package e2e

import (
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/greenroom/greenroom/adapters/adaptertest/fakemodel"
	"github.com/greenroom/greenroom/cmd/greenroom/internal/rig"
)

const consoleToken = "open-sesame-4f9d2c71e8b6"

var (
	consolePages  = []string{"/", "/workrooms", "/workrooms/abc", "/features/ai/workrooms"}
	consoleRoutes = []string{
		"/api/engagements", "/api/venues/room/messages", "/metrics", "/console/older?before=1",
		"/console/live/chat?after=0", "/console/live/workrooms", "/console/live/workrooms/abc", "/nowhere",
	}
)

// consoleAnswer is a response as it came, with no redirect followed.
type consoleAnswer struct {
	status  int
	header  http.Header
	cookies []*http.Cookie
	body    string
}

func askConsole(t *testing.T, g *rig.Gateway, method, path string, form url.Values, headers ...string) consoleAnswer {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, g.URL+path, strings.NewReader(form.Encode()))
	if err != nil {
		t.Fatal(err)
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	answer := consoleAnswer{status: response.StatusCode, header: response.Header, cookies: response.Cookies()}
	if response.Header.Get("Content-Type") != "text/event-stream" {
		body, _ := io.ReadAll(response.Body)
		answer.body = string(body)
	}
	return answer
}

func (a consoleAnswer) isError(status int) bool {
	return a.status == status && strings.HasPrefix(a.body, `{"error":`)
}

func TestConsoleOnLoopbackRefusesOtherSites(t *testing.T) {
	t.Parallel()
	g := rig.NewSite(t, rig.SandboxYAML(fakemodel.New(t, rig.Standard))).Serve()

	for _, path := range slices.Concat([]string{"/signin", "/console/assets/base.css"}, consolePages, consoleRoutes) {
		for _, header := range [][]string{
			{"Host", "elsewhere.example"},
			{"Host", "localhost.elsewhere.example"},
			{"Origin", "http://elsewhere.example"},
			{"Origin", "http://127.0.0.1:1"},
			{"Origin", "null"},
		} {
			if a := askConsole(t, g, http.MethodGet, path, nil, header...); !a.isError(http.StatusForbidden) {
				t.Errorf("%s with %q answered %d", path, header, a.status)
			}
		}
	}
	for _, header := range [][]string{nil, {"Origin", g.URL}, {"Host", "LocalHost:8787"}, {"Host", "[::1]:8787"}} {
		if a := askConsole(t, g, http.MethodGet, "/", nil, header...); a.status != http.StatusOK || strings.Contains(a.body, "Sign out") {
			t.Errorf("the chat with %q answered %d, or offers to sign out", header, a.status)
		}
	}
	for path, want := range map[string]string{"/signin?next=/workrooms": "/workrooms", "/features/ai/workrooms?state=frozen": "/workrooms?state=frozen"} {
		if got := askConsole(t, g, http.MethodGet, path, nil).header.Get("Location"); got != want {
			t.Errorf("%s leads to %q, want %q", path, got, want)
		}
	}
	for _, path := range []string{"/nowhere", "/workrooms/abc/def", "/console/assets/", "/console/assets/none.js"} {
		if a := askConsole(t, g, http.MethodGet, path, nil); !a.isError(http.StatusNotFound) {
			t.Errorf("%s answered %d %s", path, a.status, a.body)
		}
	}
}

func TestConsoleSignIn(t *testing.T) {
	t.Parallel()
	venues := rig.SandboxYAML(fakemodel.New(t, rig.Standard))
	site := rig.NewSite(t, venues+"http: {token: "+consoleToken+"}\n")
	g := site.Serve()

	for _, stranger := range [][]string{nil, {"Cookie", "greenroom_session=" + consoleToken}, {"Cookie", "greenroom_session=99999999999.x"}} {
		for _, path := range consolePages {
			if a := askConsole(t, g, http.MethodGet, path, nil, stranger...); a.header.Get("Location") != "/signin?next="+url.QueryEscape(path) {
				t.Errorf("%s with %q answered %d, leading to %q", path, stranger, a.status, a.header.Get("Location"))
			}
		}
		for _, path := range consoleRoutes {
			if a := askConsole(t, g, http.MethodGet, path, nil, stranger...); !a.isError(http.StatusUnauthorized) {
				t.Errorf("%s with %q answered %d", path, stranger, a.status)
			}
		}
	}
	for bearer, want := range map[string]int{consoleToken: http.StatusOK, "wrong": http.StatusUnauthorized} {
		if a := askConsole(t, g, http.MethodGet, "/", nil, "Authorization", "Bearer "+bearer, "Host", "team.example"); a.status != want {
			t.Errorf("the chat with the bearer %q answered %d, want %d", bearer, a.status, want)
		}
	}

	right := url.Values{"token": {consoleToken}, "next": {"/workrooms?state=frozen"}}
	for why, a := range map[string]consoleAnswer{
		"a wrong token":      askConsole(t, g, http.MethodPost, "/signin", url.Values{"token": {consoleToken + "x"}}),
		"a token in the URL": askConsole(t, g, http.MethodPost, "/signin?"+right.Encode(), nil),
		"another site":       askConsole(t, g, http.MethodPost, "/signin", right, "Origin", "http://elsewhere.example"),
	} {
		if a.status != http.StatusForbidden || len(a.cookies) > 0 || strings.Contains(a.body, consoleToken) {
			t.Errorf("signing in with %s answered %d %v", why, a.status, a.cookies)
		}
	}
	if a := askConsole(t, g, http.MethodPost, "/signin", right, "Host", "team.example", "Origin", "https://team.example"); len(a.cookies) != 1 || !a.cookies[0].Secure {
		t.Errorf("behind a proxy with TLS, the cookies are %v", a.cookies)
	}
	a := askConsole(t, g, http.MethodPost, "/signin", right, "Origin", g.URL)
	if len(a.cookies) != 1 || a.header.Get("Location") != right.Get("next") {
		t.Fatalf("signing in answered %d %v", a.status, a.header)
	}
	cookie := a.cookies[0]
	if !cookie.HttpOnly || cookie.SameSite != http.SameSiteLaxMode || cookie.Secure || strings.Contains(cookie.Value, consoleToken) {
		t.Errorf("the cookie is %v", cookie)
	}

	session := cookie.Name + "=" + cookie.Value
	for _, path := range []string{"/", "/workrooms", "/api/engagements", "/console/live/workrooms"} {
		if a := askConsole(t, g, http.MethodGet, path, nil, "Cookie", session); a.status != http.StatusOK {
			t.Errorf("signed in, %s answered %d", path, a.status)
		}
	}
	if a := askConsole(t, g, http.MethodPost, "/api/outbox/retry", nil, "Cookie", session, "Origin", "http://127.0.0.1:1"); !a.isError(http.StatusForbidden) {
		t.Errorf("another site used the cookie, and got %d", a.status)
	}
	if a := askConsole(t, g, http.MethodPost, "/signout", nil, "Cookie", session); len(a.cookies) != 1 || a.cookies[0].MaxAge >= 0 {
		t.Errorf("signing out left the cookies %v", a.cookies)
	}
	if g.Stop(); strings.Contains(g.Log(), consoleToken) {
		t.Error("the log holds the token")
	}

	site.Configure(venues + "http: {token: another-" + consoleToken + "}\n")
	if a := askConsole(t, site.Serve(), http.MethodGet, "/api/engagements", nil, "Cookie", session); !a.isError(http.StatusUnauthorized) {
		t.Errorf("under a new token, the old cookie got %d", a.status)
	}
}

func TestConsoleStreamsEndWhenTheGatewayDrains(t *testing.T) {
	t.Parallel()
	g := rig.NewSite(t, rig.SandboxYAML(fakemodel.New(t, rig.Standard))).Serve()
	id := g.AwaitIdle(g.Say("ann", "Plan a login page")).ID

	streams := map[string]io.Reader{}
	for _, path := range []string{"chat?after=0", "workrooms", "workrooms/" + id} {
		response, err := (&http.Client{Timeout: rig.Timeout}).Get(g.URL + "/console/live/" + path)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		streams[path] = response.Body
	}
	g.Stop()
	for path, stream := range streams {
		// A stream that was cut off, and not ended, would read as an unexpected EOF.
		if events, err := io.ReadAll(stream); err != nil || !strings.Contains(string(events), "Plan a login page") {
			t.Errorf("%s ended with %v after %q", path, err, events)
		}
	}
}

func TestSigningOutRevokesThatSignIn(t *testing.T) {
	t.Parallel()
	site := rig.NewSite(t, rig.SandboxYAML(fakemodel.New(t, rig.Standard))+"http: {token: "+consoleToken+"}\n")
	g := site.Serve()
	signIn := func() string {
		cookie := askConsole(t, g, http.MethodPost, "/signin", url.Values{"token": {consoleToken}}).cookies[0]
		return cookie.Name + "=" + cookie.Value
	}
	mine, another := signIn(), signIn()
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, g.URL+"/console/live/workrooms", nil)
	request.Header.Set("Cookie", mine)
	stream, err := (&http.Client{Timeout: rig.Timeout}).Do(request)
	if err != nil || stream.StatusCode != http.StatusOK {
		t.Fatal(stream, err)
	}
	defer stream.Body.Close()

	askConsole(t, g, http.MethodPost, "/signout", nil, "Cookie", mine)
	if _, err := io.ReadAll(stream.Body); err != nil {
		t.Errorf("the stream did not end: %v", err)
	}
	for _, when := range []string{"at once", "after a restart"} {
		for cookie, want := range map[string]int{mine: http.StatusUnauthorized, another: http.StatusOK} {
			if a := askConsole(t, g, http.MethodGet, "/api/engagements", nil, "Cookie", cookie); a.status != want {
				t.Errorf("%s, a cookie got %d, want %d", when, a.status, want)
			}
		}
		g.Kill()
		g = site.Serve()
	}
}
