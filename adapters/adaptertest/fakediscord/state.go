package fakediscord

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/greenroom/greenroom/adapters"
)

// id is a snowflake: milliseconds since 2015, then 22 bits that make it unique.
type id uint64

const epoch = 1420070400000

func idAt(t time.Time) id { return id(t.UnixMilli()-epoch) << 22 }

func (i id) time() time.Time { return time.UnixMilli(int64(i>>22) + epoch).UTC() }

func (i id) String() string { return strconv.FormatUint(uint64(i), 10) }

func (i id) MarshalText() ([]byte, error) { return []byte(i.String()), nil }

// parse returns zero for what is no id.
func parse[T ~string](text T) id {
	n, _ := strconv.ParseUint(string(text), 10, 64)
	return id(n)
}

func (s *Server) now() time.Time { return time.Now().Add(s.skew) }

func (s *Server) newID() id {
	s.lastID = max(s.lastID+1, idAt(s.now()))
	return s.lastID
}

// backdatedID keeps clear of newID's, which count up from the start of their millisecond.
func (s *Server) backdatedID(t time.Time) id {
	s.serial++
	return idAt(t) | 1<<21 | s.serial
}

type account struct {
	id         id
	name, nick string
	roles      []id
	// left is set once the account is no member of the server.
	left          bool
	refusesDirect bool

	bot         bool
	token       string
	lacksIntent bool
	identifies  int
	loginsLeft  int
	sessions    []*session
	commands    map[string]command
}

type role struct {
	id   id
	name string
	// bot is set for a managed role.
	bot id
}

// Channel types.
const (
	textChannel   = 0
	directChannel = 1
	publicThread  = 11
	privateThread = 12
	forumChannel  = 15
)

type channel struct {
	id   id
	kind int
	name string
	// parent and owner are set for a thread.
	parent *channel
	owner  *account
	// pair is a direct chat's person and bot.
	pair   [2]*account
	denied map[*account]Permission
	// messages are in the order of their ids.
	messages []*message
	typed    bool
	archived bool
}

// scene is the channel whose permissions and webhooks apply.
func (c *channel) scene() *channel { return cmp.Or(c.parent, c) }

func (c *channel) thread() adapters.Location {
	t := adapters.Location{Scene: adapters.SceneID(c.scene().id.String())}
	if c.parent != nil {
		t.Thread = adapters.ThreadID(c.id.String())
	}
	return t
}

func (c *channel) allows(bot *account, p Permission) bool {
	if c.kind == directChannel {
		return c.pair[1] == bot
	}
	return c.scene().denied[bot]&(p|ViewChannel) == 0
}

// search returns the index of the first message that is not before m.
func (c *channel) search(m id) (int, bool) {
	return slices.BinarySearchFunc(c.messages, m, func(m *message, want id) int { return cmp.Compare(m.id, want) })
}

func (c *channel) message(m id) *message {
	if i, found := c.search(m); found {
		return c.messages[i]
	}
	return nil
}

// Message types.
const (
	joinNotice    = 7
	replyMessage  = 19
	threadStarter = 21
)

type message struct {
	id       id
	kind     int
	channel  *channel
	author   *account
	webhook  *webhook
	content  string
	files    []*file
	replyTo  *message
	forward  *message
	embeds   []object
	editedAt time.Time
	// thread is the one that was started from it.
	thread *channel
	// unknownComponent gives it a component of a type that no library knows.
	unknownComponent bool
}

type file struct {
	id id
	adapters.Upload
}

type webhook struct {
	id      id
	name    string
	token   string
	channel *channel
	creator *account
}

var (
	userMarkup = regexp.MustCompile(`<@!?(\d+)>`)
	roleMarkup = regexp.MustCompile(`<@&(\d+)>`)
)

func marked(markup *regexp.Regexp, content string) (ids []id) {
	for _, match := range markup.FindAllStringSubmatch(content, -1) {
		if found := parse(match[1]); !slices.Contains(ids, found) {
			ids = append(ids, found)
		}
	}
	return ids
}

// mentioned includes the author of the message replied to, as when a reply's ping is left on.
func (s *Server) mentioned(m *message) (accounts []*account) {
	for _, user := range marked(userMarkup, m.content) {
		if a := s.accounts[user]; a != nil {
			accounts = append(accounts, a)
		}
	}
	if to := m.replyTo; to != nil && to.webhook == nil && !slices.Contains(accounts, to.author) {
		accounts = append(accounts, to.author)
	}
	return accounts
}

// publish stores a message, and tells the bots that can see it.
func (s *Server) publish(m *message, uploads []adapters.Upload) adapters.MessageID {
	if m.id == 0 {
		m.id = s.newID()
	}
	for _, u := range uploads {
		f := &file{id: s.newID(), Upload: u}
		s.files[f.id] = f
		m.files = append(m.files, f)
	}
	m.channel.archived = false
	at, _ := m.channel.search(m.id)
	m.channel.messages = slices.Insert(m.channel.messages, at, m)
	s.announce("MESSAGE_CREATE", m)
	return adapters.MessageID(m.id.String())
}

func (s *Server) addChannel(c *channel) *channel {
	if c.id == 0 {
		c.id = s.newID()
	}
	c.denied = map[*account]Permission{}
	s.channels[c.id] = c
	s.announceChannel(c)
	return c
}

func (s *Server) startThread(under *message, name string, by *account) *channel {
	thread := &channel{id: under.id, kind: publicThread, name: name, parent: under.channel, owner: by}
	if s.separateThreadIDs {
		thread.id = s.newID()
	}
	under.thread = s.addChannel(thread)
	s.publish(&message{kind: threadStarter, channel: thread, author: by}, nil)
	return thread
}

func must[T any, ID ~string](found *T, kind string, key ID) *T {
	if found == nil {
		panic(fmt.Sprintf("fakediscord: there is no %s %q", kind, key))
	}
	return found
}

func (s *Server) account(user adapters.UserID) *account {
	return must(s.accounts[parse(user)], "account", user)
}

func (s *Server) scene(scene adapters.SceneID) *channel {
	return must(s.channels[parse(scene)], "channel", scene)
}

func (s *Server) channelOf(t adapters.Location) *channel {
	return s.scene(cmp.Or(adapters.SceneID(t.Thread), t.Scene))
}

// find looks in a scene and in its threads.
func (s *Server) find(scene adapters.SceneID, key adapters.MessageID) *message {
	var found *message
	for _, c := range s.channels {
		if c.scene().id == parse(scene) {
			found = cmp.Or(found, c.message(parse(key)))
		}
	}
	return must(found, "message", key)
}
