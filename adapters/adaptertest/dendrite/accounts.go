package dendrite

import (
	"crypto/rand"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"strings"
	"time"

	"maunium.net/go/mautrix"
	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/adaptertest/chattest"
)

// account is a person or a bot, with a client that does not go through the proxy.
type account struct {
	*mautrix.Client
	name   string
	isBot  bool
	device device

	// These are a bot's, under the Server's lock.
	revoked bool
	syncs   syncs
	// rested is when the rate limit will allow a whole burst again.
	rested time.Time
}

var notInLocalpart = regexp.MustCompile(`[^a-z0-9]+`)

// localpart makes a name unique on the homeserver.
func (s *Server) localpart(name string) string {
	return fmt.Sprint(notInLocalpart.ReplaceAllString(strings.ToLower(name), ""), "-", s.home.names.Add(1))
}

func (s *Server) register(name string, isBot bool) *account {
	s.tb.Helper()
	client, err := mautrix.NewClient(s.APIURL(), "", "")
	s.must(err)
	client.Client = &http.Client{Transport: s.home, Timeout: timeout}
	login, _, err := client.Register(s.ctx, &mautrix.ReqRegister[any]{
		Username: s.localpart(name), Password: rand.Text(), Auth: mautrix.BaseAuthData{Type: mautrix.AuthTypeDummy},
	})
	s.must(err)
	client.UserID, client.DeviceID, client.AccessToken = login.UserID, login.DeviceID, login.AccessToken
	profile := struct {
		Name string `json:"displayname"`
	}{name}
	_, err = client.MakeRequest(s.ctx, http.MethodPut, client.BuildClientURL("v3", "profile", login.UserID, "displayname"), profile, nil)
	s.must(err)
	a := &account{Client: client, name: name, isBot: isBot}
	defer s.lock()()
	s.accounts[a.UserID] = a
	return a
}

// addMember registers an account, and puts it in every channel.
func (s *Server) addMember(name string, isBot bool) *account {
	s.tb.Helper()
	s.setup.Lock()
	defer s.setup.Unlock()
	a := s.register(name, isBot)
	for _, r := range s.allRooms() {
		if r.peer == "" {
			s.admit(a, r)
		}
	}
	return a
}

// AddBot implements chattest.Platform.
func (s *Server) AddBot(name string) chattest.Bot {
	s.tb.Helper()
	a := s.addMember(name, true)
	return chattest.Bot{ID: adapters.UserID(a.UserID), Name: name, Token: a.AccessToken}
}

// AddPerson makes a person who is in every channel.
func (s *Server) AddPerson(name string) adapters.Person {
	s.tb.Helper()
	return adapters.Person{ID: adapters.UserID(s.addMember(name, false).UserID), Name: name}
}

func (s *Server) account(user adapters.UserID) *account {
	return read(s, func() *account { return s.accounts[id.UserID(user)] })
}

// Revoke logs the bot out.
func (s *Server) Revoke(b chattest.Bot) {
	s.tb.Helper()
	a := s.account(b.ID)
	_, err := a.Logout(s.ctx)
	s.ok(err)
	defer s.lock()()
	a.revoked = true
	a.syncs.cut()
}

// Mute lowers the bot's power level.
func (s *Server) Mute(b chattest.Bot, scene adapters.SceneID) {
	s.tb.Helper()
	s.changeLevels(scene, func(levels *event.PowerLevelsEventContent) { levels.SetUserLevel(id.UserID(b.ID), -1) })
}

// Unmute lets every bot post again.
func (s *Server) Unmute(scene adapters.SceneID) {
	s.tb.Helper()
	s.changeLevels(scene, func(levels *event.PowerLevelsEventContent) {
		maps.DeleteFunc(levels.Users, func(_ id.UserID, level int) bool { return level < 0 })
	})
}

func (s *Server) changeLevels(scene adapters.SceneID, change func(*event.PowerLevelsEventContent)) {
	s.tb.Helper()
	r := s.room(scene)
	var levels event.PowerLevelsEventContent
	s.ok(r.owner.StateEvent(s.ctx, r.id, event.StatePowerLevels, "", &levels))
	change(&levels)
	sent, err := r.owner.SendStateEvent(s.ctx, r.id, event.StatePowerLevels, "", &levels)
	s.settle(r, sent, err)
}
