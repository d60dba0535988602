package matrix

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"maunium.net/go/mautrix/crypto/canonicaljson"
	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"

	"github.com/greenroom/greenroom/adapters"
)

var general = room{name: "general", members: map[id.UserID]member{
	"@planner:x.org": {Name: "Planner", Membership: event.MembershipJoin}, "@ann:x.org": {Name: "Ann <3", Membership: event.MembershipJoin},
}}

func TestWhatAgentsRead(t *testing.T) {
	const (
		pill   = `<a href='https://matrix.to/#/%40planner%3Ax.org'>old name</a>`
		listed = `"m.mentions": {"user_ids": ["@planner:x.org"]}`
		reply  = `"m.relates_to": {"m.in_reply_to": {"event_id": "$1"}}`
	)
	html := func(body string) string {
		return `"format": "org.matrix.custom.html", "formatted_body": "` + body + `"`
	}
	// Mentions are in brackets.
	for _, c := range [][2]string{
		{html(pill+": look") + "," + listed, "[@Planner]: look"},
		{html(`<a href='matrix:u/planner:x.org'>P</a> look`), "[@Planner] look"},
		{html(pill+" forwarded") + `, "m.mentions": {}`, "@Planner forwarded"},
		{html("<blockquote><p>" + pill + " said<br>so</p></blockquote><p>why?</p>"), "> @Planner said\n> so\n\nwhy?"},
		{`"body": "ask @planner:x.org, not @other:x.org."`, "ask [@Planner], not @other:x.org."},
		{`"body": "Planner: look",` + listed, "[@Planner]: look"},
		{`"body": "look",` + listed, "[@Planner] look"},
		{`"body": "thanks",` + listed + "," + reply, "thanks"},
		{`"body": "> <@planner:x.org> one\n> two\n\nthanks",` + reply, "thanks"},
		{`"body": "> my own quote\n\nthanks",` + reply, "> my own quote\n\nthanks"},
		{html("<mx-reply><blockquote>"+pill+" one</blockquote></mx-reply>thanks") + "," + reply, "thanks"},
		{`"body": "hidden from people",` + html("<b>a</b> &lt; <code>@planner:x.org</code> <a href='https://x.org'>here</a>"), "**a** < `@planner:x.org` here (https://x.org)"},
		{html(`<p>Run:</p>\n<pre><code class='language-go'>if a {\n\n\tb()\n}\n</code></pre>\n<p>ok</p>`), "Run:\n```go\nif a {\n\n\tb()\n}\n```\n\nok"},
		{html(`<h2>Plan</h2>\n<ol start='3'>\n<li>a<ul><li>b</li></ul></li>\n<li><p>c</p></li></ol>done`), "## Plan\n\n3. a\n   - b\n4. c\n\ndone"},
		{html("</ul></pre><li><a href='https://x.org'>unclosed"), "```\nunclosed (https://x.org)"},
		{`"msgtype": "m.image", "body": "a.png", "url": "https://x.org/a.png"`, ""},
		{`"msgtype": "m.image", "body": "look", "filename": "a.png", "url": "mxc://x.org/a"`, "look"},
	} {
		var e event.Event
		must(t, json.Unmarshal([]byte(`{"type": "m.room.message", "content": {`+c[0]+`}}`), &e))
		adapter, err := New(adapters.ChatOptions{Token: "t", APIURL: "http://127.0.0.1:1"})
		must(t, err)
		m, _ := adapter.(*chat).messageOf(general, version{original: &e, content: read[content](&e.Content)})
		for _, at := range m.Mentions {
			m.Text = m.Text[:at.Start] + "[" + m.Text[at.Start:at.End] + "]" + m.Text[at.End:]
		}
		equal(t, m.Text, c[1])
	}
}

func TestWhatPeopleRead(t *testing.T) {
	text := new(chat).Render("# Plan\n\n- a <b>\n  - [Ann](https://matrix.to/#/@ann:x.org)\n\n```go\nx := 1\n// @Room\n```\n\n> [so](https://x.org/?a&b)")
	m := compose(general, adapters.Part{Text: text[0], Persona: adapters.Persona{Name: "Builder"}, Ping: "@ann:x.org", Buttons: approval})
	equal(t, m.FormattedBody, `<b>Builder:</b> <a href="https://matrix.to/#/@ann:x.org">Ann &lt;3</a><br><b>Plan</b><br><br>• a &lt;b&gt;<br>`+
		"\u00a0\u00a0\u00a0\u00a0◦ Ann (https://matrix.to/#/@ann:x.org)<pre><code class=\"language-go\">x := 1\n// @Room</code></pre>"+
		`<blockquote><a href="https://x.org/?a&amp;b">so</a></blockquote>React with ✅ Approve · ❌ Deny`)
	equal(t, m.Body, "Builder: Ann <3\nPlan\n\n• a <b>\n    ◦ Ann (https://matrix.to/#/@ann:x.org)\n```go\nx := 1\n// @\u200bRoom\n```\n"+
		"> so (https://x.org/?a&b)\n\nReact with ✅ Approve · ❌ Deny")
	equal(t, fmt.Sprint(m.MsgType, *m.Mentions), "m.text{[@ann:x.org] false}")
}

// largestParts are as large as Render and the contract allow, for each kind of text that grows on its way.
func largestParts() (parts []adapters.Part) {
	name := strings.Repeat("&", 200)
	for _, unit := range []string{"a", "𝒜", `"`, "\x01", "&", "@room", "a\n", "> a\n\nb\n\n", "```\na\n```\n> b\n", "- a\n  - b\n    - c\n", "**a** ", "http://a.b "} {
		part := adapters.Part{Key: strings.Repeat("k", 25), Persona: adapters.Persona{Name: name}, Label: name}
		part.Text = new(chat).Render(strings.Repeat(unit, 2*textLimit/len(unit)))[0] + "\n<i>Allowed for this task by " + name + ".</i>"
		for i := range adapters.MaxAlsoPing + 1 {
			part.AlsoPing = append(part.AlsoPing, adapters.Pinged{ID: adapters.UserID(fmt.Sprint("@", i, strings.Repeat("a", 240), ":x.org"))})
			part.Buttons = append(part.Buttons, adapters.Button{Label: strings.Repeat("𝒜", adapters.MaxButtonLabel), Value: strings.Repeat("v", 64)})
		}
		parts = append(parts, part)
	}
	return parts
}

func TestEveryTextFitsAnEncryptedEdit(t *testing.T) {
	const eventLimit, envelope = 65536, 2500 // The envelope is the rest of the event: ids, hashes and signatures.
	for _, part := range largestParts() {
		data, err := canonicaljson.Marshal(editOf(general, id.EventID("$"+strings.Repeat("e", 43)), part))
		must(t, err)
		if size := len(data)*4/3 + envelope; size > eventLimit {
			t.Errorf("%.20q takes %d bytes", part.Text, size)
		}
	}
}

func TestTheTokenGoesNowhereElse(t *testing.T) {
	const token = "syt_secret"
	elsewhere := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, "got ", r.Header.Get("Authorization")) }))
	defer elsewhere.Close()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.URL.Path, "/download/") {
			http.Redirect(w, r, elsewhere.URL, http.StatusTemporaryRedirect)
		} else {
			http.Error(w, fmt.Sprintf(`{"errcode": "M_UNKNOWN_TOKEN", "error": %q}`, r.Header.Get("Authorization")), http.StatusUnauthorized)
		}
	}))
	defer server.Close()
	c, err := New(adapters.ChatOptions{Token: token, APIURL: server.URL + "/_matrix/client/"})
	must(t, err)
	_, err = c.Identify(t.Context())
	equal(t, err.Error(), "Matrix: M_UNKNOWN_TOKEN (HTTP 401): Bearer …: "+fixToken)
	data, err := c.(*chat).download(t.Context(), id.ContentURI{Homeserver: "x.org", FileID: "a"}, 100)
	must(t, err)
	equal(t, string(data), "got ")
}
