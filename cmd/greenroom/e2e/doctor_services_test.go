package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"testing"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/adaptertest/chattest"
	"github.com/greenroom/greenroom/adapters/adaptertest/fakediscord"
	"github.com/greenroom/greenroom/adapters/adaptertest/fakegithub"
	"github.com/greenroom/greenroom/adapters/adaptertest/fakemodel"
	"github.com/greenroom/greenroom/adapters/adaptertest/fakeslack"
	"github.com/greenroom/greenroom/cmd/greenroom/internal/rig"
)

// botSetup is a bot in one venue, which has a persona and replies in threads unless it is plain.
type botSetup struct {
	bot   chattest.Bot
	room  adapters.SceneID
	more  string // Further keys of the conversation.
	plain bool
}

func (p *botSetup) runDoctor(t *testing.T, platform, apiURL string) rig.Result {
	t.Helper()
	extras, replyIn := "", "channel"
	if platform == "slack" {
		extras = ", appToken: " + p.bot.AppToken
	}
	if !p.plain {
		extras, replyIn = extras+", persona: {name: Planner}", "thread"
	}
	site := rig.NewSite(t, fmt.Sprintf("endpoints: [{name: team, platform: %s, apiUrl: %q, token: %q%s}]\n", platform, apiURL, p.bot.Token, extras)+
		rig.ModelsYAML(fakemodel.New(t, callsPing))+fmt.Sprintf(`  venues:
    - id: room
      conversation: {platform: %s, sceneId: %q%s}
      members: [{agent: planner, botEndpoint: team}]
      replyIn: %s
`, platform, p.room, p.more, replyIn))
	return runDoctorOn(t, site, p.bot.Token, p.bot.AppToken)
}

func (p *botSetup) threadOn(platform chattest.Platform) adapters.ThreadID {
	root := platform.Say(chattest.Input{From: platform.AddPerson("Ann").ID, Location: adapters.Location{Scene: p.room}, Text: "hello"})
	return platform.StartThread(p.room, root).Thread
}

func TestDoctorOnDiscord(t *testing.T) {
	t.Parallel()
	type setup struct {
		*fakediscord.Server
		botSetup
	}
	const withWebhooks, without = "&scope=bot&permissions=309774633984\n", "&scope=bot&permissions=309237763072\n"
	deny := func(p fakediscord.Permission) func(*setup) { return func(s *setup) { s.Deny(s.bot, s.room, p) } }
	const topLevel = fakediscord.SendMessages | fakediscord.CreateThreads
	for name, a := range map[string]misconfiguration[*setup]{
		"healthy":     {func(*setup) {}, 0, []string{"ok    token: signs in as Greenroom", "ok    Message Content Intent", "ok    #general", " 0 warned"}},
		"token":       {func(s *setup) { s.Revoke(s.bot) }, 1, []string{"FAIL  token", "Reset Token"}},
		"intent":      {func(s *setup) { s.WithholdIntent(s.bot) }, 1, []string{"FAIL  Message Content Intent: off", "/developers/applications/"}},
		"not invited": {deny(fakediscord.ViewChannel), 1, []string{"cannot see it", withWebhooks}},
		"wrong id":    {func(s *setup) { s.room, s.plain = "123", true }, 1, []string{"FAIL  channel 123", without}},
		"history":     {deny(fakediscord.ReadHistory), 1, []string{"lacks Read Message History\n", withWebhooks}},
		"posting":     {deny(topLevel | fakediscord.SendInThreads), 1, []string{"lacks Send Messages, Send Messages in Threads, Create Public Threads\n"}},
		"webhooks":    {deny(fakediscord.ManageWebhooks), 1, []string{"lacks Manage Webhooks\n"}},
		"extras":      {deny(fakediscord.AttachFiles | fakediscord.EmbedLinks), 0, []string{"warn  #general: the bot lacks Attach Files, Embed Links\n"}},
		"not needed":  {func(s *setup) { s.plain = true; deny(fakediscord.ManageWebhooks | fakediscord.CreateThreads)(s) }, 0, []string{" 0 warned"}},
		"forum":       {func(s *setup) { s.room = s.AddForum("ideas"); deny(topLevel)(s) }, 0, []string{"ok    #ideas"}},
		"thread":      {func(s *setup) { s.more = ", threadId: " + string(s.threadOn(s)); deny(topLevel)(s) }, 0, []string{"ok    #general, thread "}},
		"no thread":   {func(s *setup) { s.more = ", threadId: " + string(s.AddChannel("other")) }, 1, []string{"check threadId"}},
		"a thread id": {func(s *setup) { s.room = adapters.SceneID(s.threadOn(s)) }, 1, []string{"it is a thread", "set sceneId to "}},
		"direct":      {func(s *setup) { s.room, s.more, s.plain = "*", ", sceneType: private", true }, 0, []string{"ok    direct chats", without}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := &setup{Server: fakediscord.New(t)}
			s.bot, s.room = s.AddBot("Greenroom"), s.AddChannel("general")
			s.Observe(func(e fakediscord.Exchange) {
				if e.Method != http.MethodGet {
					t.Errorf("doctor sent %s %s", e.Method, e.Route)
				}
			})
			a.cause(s)
			wantRun(t, s.runDoctor(t, "discord", s.APIURL()), a.exit, a.says...)
			if s.Identifies(s.bot) > 0 {
				t.Error("doctor spent a login")
			}
		})
	}
}

func TestDoctorOnSlack(t *testing.T) {
	t.Parallel()
	type setup struct {
		*fakeslack.Server
		botSetup
		failures map[string]fakeslack.Failure
	}
	lack := func(scopes ...string) func(*setup) {
		return func(s *setup) {
			s.bot = s.AddApp("Greenroom", slices.DeleteFunc(fakeslack.Scopes(), func(scope string) bool { return slices.Contains(scopes, scope) })...)
		}
	}
	answer := func(method string, f fakeslack.Failure) func(*setup) {
		return func(s *setup) { s.failures[method] = f }
	}
	const archived = `{"ok": true, "channel": {"name": "general", "is_archived": true}}`
	for name, a := range map[string]misconfiguration[*setup]{
		"healthy":     {func(*setup) {}, 0, []string{"ok    token: signs in as @greenroom", "ok    appToken", "ok    scopes", "ok    #general", " 0 warned"}},
		"token":       {func(s *setup) { s.bot.Token = "xoxb-mistyped" }, 1, []string{"FAIL  token", "Bot User OAuth Token", "ok    appToken"}},
		"app token":   {func(s *setup) { s.bot.AppToken = "xapp-mistyped" }, 1, []string{"FAIL  appToken", "connections:write", "ok    #general"}},
		"two apps":    {func(s *setup) { s.bot.AppToken = s.RenewAppToken(s.AddBot("Other")).AppToken }, 1, []string{"take both from the same app"}},
		"swapped":     {func(s *setup) { s.bot.Token, s.bot.AppToken = s.bot.AppToken, s.bot.Token }, 1, []string{"xoxb-"}},
		"asked often": {answer("apps.connections.open", fakeslack.Failure{Failure: chattest.Failure{RetryAfter: time.Minute}}), 0, []string{"warn  appToken: not checked"}},
		"posting":     {lack("chat:write", "chat:write.customize"), 1, []string{"lacks chat:write, chat:write.customize\n", "reinstall"}},
		"not needed":  {func(s *setup) { s.plain = true; lack("chat:write.customize", "groups:history", "im:history")(s) }, 0, []string{" 0 warned"}},
		"private":     {func(s *setup) { s.room = s.AddPrivateChannel("board"); lack("groups:history")(s) }, 1, []string{"FAIL  #board", "add the scope groups:history"}},
		"direct":      {func(s *setup) { s.room, s.more = "*", ", sceneType: private"; lack("im:history")(s) }, 1, []string{"lacks im:history\n"}},
		"extras":      {lack("channels:read", "files:write"), 0, []string{"lacks channels:read, files:write\n", "ok    channel C", " 1 warned"}},
		"not invited": {answer("conversations.history", fakeslack.Failure{Code: "not_in_channel"}), 1, []string{"FAIL  #general", "/invite"}},
		"wrong id":    {func(s *setup) { s.room = "C404" }, 1, []string{"FAIL  channel C404", "sceneId"}},
		"archived":    {answer("conversations.info", fakeslack.Failure{Status: http.StatusOK, Body: archived}), 1, []string{"→ unarchive"}},
		"thread":      {func(s *setup) { s.more = ", threadId: " + string(s.threadOn(s)) }, 0, []string{"ok    #general, thread "}},
		"no thread":   {func(s *setup) { s.more = ", threadId: 1712345678.000200" }, 1, []string{"no such thread"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := &setup{Server: fakeslack.New(t), failures: map[string]fakeslack.Failure{}}
			s.bot, s.room = s.RenewAppToken(s.AddBot("Greenroom")), s.AddChannel("general")
			a.cause(s)
			s.OnCall(func(call fakeslack.Call) fakeslack.Failure {
				reads := []string{"auth.test", "apps.connections.open", "users.info", "conversations.info", "conversations.history", "conversations.replies"}
				if !slices.Contains(reads, call.Method) {
					t.Errorf("doctor called %s", call.Method)
				}
				return s.failures[call.Method]
			})
			dialled := make(chan error)
			go func() { dialled <- s.Await(t.Context(), func() bool { return s.Connected(s.bot) }) }()
			t.Cleanup(func() {
				if <-dialled == nil {
					t.Error("doctor opened a socket")
				}
			})
			wantRun(t, s.runDoctor(t, "slack", s.APIURL()), a.exit, a.says...)
		})
	}
}

// doctorRepo is a repository, and what GitHub says of it that the fake does not.
type doctorRepo struct {
	fakegithub.Repo
	token, settings string
	described       map[string]any
	scopes          []string
}

func (p *doctorRepo) front(t *testing.T, github *fakegithub.Server) string {
	t.Helper()
	target, err := url.Parse(github.URL)
	if err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		answer := httptest.NewRecorder()
		httputil.NewSingleHostReverseProxy(target).ServeHTTP(answer, r)
		var body any
		if err := json.Unmarshal(answer.Body.Bytes(), &body); err != nil {
			t.Error(err)
		}
		if repo, ok := body.(map[string]any); ok {
			maps.Copy(repo, p.described)
		}
		w.Header()["X-Oauth-Scopes"] = p.scopes
		w.WriteHeader(answer.Code)
		_ = json.NewEncoder(w).Encode(body)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestDoctorOnGitHub(t *testing.T) {
	t.Parallel()
	role := func(pull, push bool) func(*doctorRepo) {
		return func(p *doctorRepo) {
			p.described["permissions"] = map[string]bool{"admin": false, "pull": pull, "push": push}
		}
	}
	for name, a := range map[string]misconfiguration[*doctorRepo]{
		"healthy":      {func(*doctorRepo) {}, 0, []string{"ok    acme/log: private", "ok    acme/log issues", "ok    acme/log access", " 0 warned"}},
		"token":        {func(p *doctorRepo) { p.token = "ghp_mistyped" }, 1, []string{"401", "→ replace the token"}},
		"absent":       {func(p *doctorRepo) { p.Name = "acme/other" }, 1, []string{"404", "→ check the repository's name"}},
		"issues":       {func(p *doctorRepo) { p.IssuesDisabled = true }, 1, []string{"→ turn on Issues"}},
		"archived":     {func(p *doctorRepo) { p.described["archived"] = true }, 1, []string{"→ unarchive"}},
		"reader":       {role(true, false), 1, []string{"drops its labels", "write access"}},
		"installation": {role(false, false), 0, []string{"warn  acme/log access"}},
		"classic":      {func(p *doctorRepo) { p.scopes = []string{"gist, repo"} }, 0, []string{" 0 warned"}},
		"no scopes":    {func(p *doctorRepo) { p.scopes = []string{""} }, 1, []string{"→ give it the scope repo"}},
		"public":       {func(p *doctorRepo) { p.Public = true }, 1, []string{"gets only decisions", "allowPublic"}},
		"allowed":      {func(p *doctorRepo) { p.Public, p.settings = true, ", allowPublic: true" }, 0, []string{"ok    acme/log: public"}},
		"decisions":    {func(p *doctorRepo) { p.Public, p.settings = true, ", content: decisions" }, 0, []string{"ok    acme/log: public"}},
		"unused":       {func(p *doctorRepo) { p.token, p.settings = "ghp_mistyped", ", record: off" }, 0, []string{"\n2 ok"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p := &doctorRepo{Repo: fakegithub.Repo{Name: "acme/log", Writers: []string{"ann"}}, token: "ghp_0123456789", described: map[string]any{}}
			github := fakegithub.New(t)
			github.AddUser(fakegithub.User{Login: "ann", Token: p.token})
			role(true, true)(p)
			a.cause(p)
			github.AddRepo(p.Repo)
			site := rig.NewSite(t, fmt.Sprintf("github: {repo: acme/log, token: %s, apiUrl: %q%s}\n", p.token, p.front(t, github), p.settings)+
				rig.SandboxYAML(fakemodel.New(t, callsPing)))
			wantRun(t, runDoctorOn(t, site, p.token), a.exit, a.says...)
			if slices.ContainsFunc(github.Requests(), fakegithub.Request.IsWrite) {
				t.Error("doctor wrote to GitHub")
			}
		})
	}
}

func TestCheckReadsTheAppsKey(t *testing.T) {
	t.Parallel()
	site := rig.NewSite(t, "github: {repo: acme/log, apiUrl: 'http://127.0.0.1:1', app: {id: 7, installationId: 8, privateKeyFile: app.pem}}\nai:\n"+plainRoom)
	wantRun(t, site.Run("check"), 1, "github.app.privateKeyFile", "app.pem")
}
