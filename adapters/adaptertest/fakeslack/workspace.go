package fakeslack

import (
	"crypto/rand"
	"slices"

	"golang.org/x/time/rate"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/adaptertest/chattest"
)

// Scopes lists the scopes that the Server knows, all of which AddBot grants. An app is subscribed
// to every event that its scopes allow.
func Scopes() []string {
	return []string{
		"app_mentions:read", "channels:history", "channels:read", "chat:write", "chat:write.customize", "commands", "files:read",
		"files:write", "groups:history", "groups:read", "im:history", "im:read", "im:write", "mpim:history", "mpim:read",
		"reactions:read", "reactions:write", "users:read",
	}
}

// Slack's own accounts, which every workspace has. Neither users.info nor their messages mark them as bots.
const (
	Slackbot adapters.UserID = "USLACKBOT"
	System   adapters.UserID = "USLACK"
)

type user struct {
	name     string
	app      *app // Nil for a person.
	workflow bool
}

type app struct {
	chattest.Bot
	id, botID string
	scopes    []string
	revoked   bool

	links   []*link
	turn    int
	unacked []*envelope

	updates, deletions chattest.Window
}

func (a *app) has(scope string) bool { return slices.Contains(a.scopes, scope) }

// kind is a sort of conversation: its channel_type, and the first word of its scopes.
type kind struct{ channelType, scope string }

var (
	public    = kind{"channel", "channels"}
	private   = kind{"group", "groups"}
	direct    = kind{"im", "im"}
	groupChat = kind{"mpim", "mpim"}
)

type channel struct {
	kind
	id   adapters.SceneID
	name string
	// pair is the person and the bot of a direct chat.
	pair     [2]adapters.UserID
	muted    map[*app]bool
	pace     map[*app]*rate.Limiter
	messages []*message // Oldest first, replies included.
}

func (c *channel) admits(a *app) bool { return c.kind != direct || c.pair[1] == a.ID }

// AddBot implements chattest.Platform.
func (s *Server) AddBot(name string) chattest.Bot { return s.AddApp(name, Scopes()...) }

// AddApp is AddBot with only some scopes.
func (s *Server) AddApp(name string, scopes ...string) chattest.Bot {
	defer s.write()()
	a := &app{id: s.newID("A"), botID: s.newID("B"), scopes: scopes}
	a.Bot = chattest.Bot{ID: adapters.UserID(s.newID("U")), Name: name, Token: "xoxb-" + rand.Text(), AppToken: "xapp-1-" + rand.Text()}
	s.apps = append(s.apps, a)
	s.users[a.ID] = &user{name: name, app: a}
	return a.Bot
}

// AddPerson implements chattest.Platform.
func (s *Server) AddPerson(name string) adapters.Person {
	defer s.write()()
	id := adapters.UserID(s.newID("U"))
	s.users[id] = &user{name: name}
	return adapters.Person{ID: id, Name: name}
}

// AddWorkflow makes an account that only is_workflow_bot tells from a person's.
func (s *Server) AddWorkflow(name string) adapters.UserID {
	defer s.write()()
	id := adapters.UserID(s.newID("U"))
	s.users[id] = &user{name: name, workflow: true}
	return id
}

// Rename changes an account's name.
func (s *Server) Rename(id adapters.UserID, name string) {
	defer s.write()()
	s.users[id].name = name
}

// AddChannel implements chattest.Platform.
func (s *Server) AddChannel(name string) adapters.SceneID {
	defer s.write()()
	return s.addChannel("C", &channel{kind: public, name: name})
}

// AddPrivateChannel is AddChannel for a channel that needs the groups scopes.
func (s *Server) AddPrivateChannel(name string) adapters.SceneID {
	defer s.write()()
	return s.addChannel("C", &channel{kind: private, name: name})
}

// AddGroupChat makes a direct chat among several people, which every bot is in. Its id looks like a channel's.
func (s *Server) AddGroupChat() adapters.SceneID {
	defer s.write()()
	return s.addChannel("C", &channel{kind: groupChat, name: "mpdm-group-1"})
}

// DirectChat implements chattest.Platform.
func (s *Server) DirectChat(person adapters.UserID, bot chattest.Bot) adapters.SceneID {
	defer s.write()()
	return s.directChat(person, bot.ID)
}

func (s *Server) directChat(person, bot adapters.UserID) adapters.SceneID {
	pair := [2]adapters.UserID{person, bot}
	for _, c := range s.channels {
		if c.pair == pair {
			return c.id
		}
	}
	return s.addChannel("D", &channel{kind: direct, pair: pair})
}

func (s *Server) addChannel(prefix string, c *channel) adapters.SceneID {
	c.id, c.muted, c.pace = adapters.SceneID(s.newID(prefix)), map[*app]bool{}, map[*app]*rate.Limiter{}
	s.channels[c.id] = c
	return c.id
}

// StartThread implements chattest.Platform. On Slack, a thread begins with its first reply.
func (s *Server) StartThread(scene adapters.SceneID, under adapters.MessageID) adapters.Location {
	return adapters.Location{Scene: scene, Thread: adapters.ThreadID(under)}
}

// Mention implements chattest.Platform.
func (s *Server) Mention(id adapters.UserID) string { return "<@" + string(id) + ">" }

// Revoke implements chattest.Platform.
func (s *Server) Revoke(bot chattest.Bot) {
	defer s.write()()
	a := s.app(bot)
	a.revoked = true
	a.cut()
}

// Mute implements chattest.Platform.
func (s *Server) Mute(bot chattest.Bot, scene adapters.SceneID) {
	defer s.write()()
	s.channels[scene].muted[s.app(bot)] = true
}

func (s *Server) app(bot chattest.Bot) *app { return s.users[bot.ID].app }
