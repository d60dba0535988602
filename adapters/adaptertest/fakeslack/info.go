package fakeslack

import (
	"strings"

	"github.com/greenroom/greenroom/adapters"
)

type wireUser struct {
	ID            adapters.UserID `json:"id"`
	Name          string          `json:"name"`
	IsBot         bool            `json:"is_bot"`
	IsWorkflowBot bool            `json:"is_workflow_bot"`
	Profile       struct {
		DisplayName string `json:"display_name"`
		RealName    string `json:"real_name"`
		AppID       string `json:"api_app_id,omitempty"`
	} `json:"profile"`
}

type wireChannel struct {
	ID        adapters.SceneID `json:"id"`
	Name      string           `json:"name,omitempty"`
	IsPrivate bool             `json:"is_private"`
	IsIM      bool             `json:"is_im"`
	IsMPIM    bool             `json:"is_mpim"`
}

func handle(name string) string { return strings.ReplaceAll(strings.ToLower(name), " ", ".") }

func (s *Server) authTest(r request) reply {
	return reply{URL: "http://" + s.host + "/", TeamID: teamID, User: handle(r.app.Name), UserID: r.app.ID, BotID: r.app.botID}
}

func (s *Server) usersInfo(r request) reply {
	id := adapters.UserID(r.Get("user"))
	u := s.users[id]
	if u == nil {
		return reply{Error: "user_not_found"}
	}
	info := wireUser{ID: id, Name: handle(u.name), IsBot: u.app != nil, IsWorkflowBot: u.workflow}
	if info.IsBot { // A bot has no display name.
		info.Profile.RealName, info.Profile.AppID = u.name, u.app.id
	} else {
		info.Profile.RealName, info.Profile.DisplayName = u.name+" in Full", u.name
	}
	return reply{User: info}
}

func (s *Server) conversationsInfo(r request) reply {
	c, refusal := s.conversation(r.app, r.Get("channel"), "read")
	if c == nil {
		return refusal
	}
	return reply{Channel: wireChannel{ID: c.id, Name: c.name, IsPrivate: c.kind == private, IsIM: c.kind == direct, IsMPIM: c.kind == groupChat}}
}

func (s *Server) conversationsOpen(r request) reply {
	person := adapters.UserID(r.Get("users"))
	if s.users[person] == nil {
		return reply{Error: "user_not_found"}
	}
	return reply{Channel: wireChannel{ID: s.directChat(person, r.app.ID), IsIM: true}}
}

// conversation finds a channel that the app is in. A right, "read" or "history", is the second
// word of a scope that it must also have.
func (s *Server) conversation(a *app, id, right string) (*channel, reply) {
	c := s.channels[adapters.SceneID(id)]
	switch {
	case c == nil || !c.admits(a):
		return nil, reply{Error: "channel_not_found"}
	case right != "" && !a.has(c.scope+":"+right):
		return nil, missingScope(c.scope + ":" + right)
	}
	return c, reply{}
}
