package config

import (
	"cmp"

	"github.com/greenroom/greenroom/agents"
)

// VenueID identifies a venue in its file.
type VenueID string

// Venue binds a conversation to a team.
type Venue struct {
	ID VenueID `koanf:"id"`
	// Label is a name for people to read: one line of any text, or empty.
	Label        string       `koanf:"label"`
	Conversation Conversation `koanf:"conversation"`
	// Visibility is empty only where neither it nor the scene's type is given: then the
	// platform says whether the scene is private.
	Visibility    Visibility  `koanf:"visibility"`
	Entry         agents.Name `koanf:"entry"`
	Members       []Member    `koanf:"members"`
	Unaddressed   Unaddressed `koanf:"unaddressed"`
	HistoryTokens int         `koanf:"historyTokens"`
	ReplyIn       ReplyIn     `koanf:"replyIn"`
	TimeZone      string      `koanf:"timeZone"`
	Access        Access      `koanf:"access"`
	Limits        Limits      `koanf:"limits"`
	GitHub        VenueGitHub `koanf:"github"`
	Schedules     []Schedule  `koanf:"schedules"`
	// Live shows a status message, and answers while they are written.
	Live bool `koanf:"live"`
	// Workspace has the file-wide settings where the venue gives none, except for Root. See Config.WorkspaceOf.
	Workspace Workspace `koanf:"workspace"`
}

// DisplayName is the venue's label or, if it has none, its id.
func (v *Venue) DisplayName() string { return cmp.Or(v.Label, string(v.ID)) }

// Member returns the member that is that agent.
func (v *Venue) Member(agent agents.Name) (Member, bool) {
	for _, m := range v.Members {
		if m.Agent == agent {
			return m, true
		}
	}
	return Member{}, false
}

// AnyScene is the id of a private scene that takes every direct chat with the members' bots.
const AnyScene = "*"

// Conversation is a scene of a platform, or one thread of it.
type Conversation struct {
	Platform Platform `koanf:"platform"`
	// SceneType is empty if the platform is to say.
	SceneType SceneType `koanf:"sceneType"`
	SceneID   string    `koanf:"sceneId"`
	ThreadID  string    `koanf:"threadId"`
}

// SceneType tells direct chats from the rest.
type SceneType string

// The scene types.
const (
	Private SceneType = "private"
	Group   SceneType = "group"
	Channel SceneType = "channel"
)

// Visibility says how much of a collaboration the room sees.
type Visibility string

// The visibilities.
const (
	Visible   Visibility = "visible"
	Summary   Visibility = "summary"
	Backstage Visibility = "backstage"
)

// Member is an agent that people can address, and the endpoint that it posts through.
type Member struct {
	Agent       agents.Name  `koanf:"agent"`
	BotEndpoint EndpointName `koanf:"botEndpoint"`
	Aliases     []string     `koanf:"aliases"`
}

// Unaddressed says who gets a message that names nobody.
type Unaddressed string

// The choices for an unaddressed message.
const (
	ToEntry    Unaddressed = "entry"
	ToTriggers Unaddressed = "triggers"
	ToNobody   Unaddressed = "ignore"
)

// ReplyIn says where the answer to a top-level request goes.
type ReplyIn string

// The choices for where to answer.
const (
	InChannel ReplyIn = "channel"
	InThread  ReplyIn = "thread"
)

// GitHubPrefix and a login in lower case are the id of a person on GitHub.
const GitHubPrefix = "github:"

// Access says who may use a venue. Each entry is a user's id or, where the platform has roles, a role's.
type Access struct {
	// Allow is nil if everyone in the conversation may: a file must then leave it out. Admins need not be listed again.
	Allow []string `koanf:"allow" empty:"omit"`
	// Deny also takes people on GitHub.
	Deny   []string   `koanf:"deny"`
	Admins []string   `koanf:"admins"`
	Tools  ToolAccess `koanf:"tools"`
}

// ToolAccess lists the tools that a person's requests may use, as names or path.Match patterns.
// An admin has both lists.
type ToolAccess struct {
	Everyone []string `koanf:"everyone"`
	Admins   []string `koanf:"admins"`
}

// Limits cap a venue's use; zero is no limit. Days and months are UTC.
type Limits struct {
	// MessagesPerMinute is for each person.
	MessagesPerMinute     int     `koanf:"messagesPerMinute"`
	TokensPerPersonPerDay int64   `koanf:"tokensPerPersonPerDay"`
	TokensPerDay          int64   `koanf:"tokensPerDay"`
	USDPerPersonPerDay    float64 `koanf:"usdPerPersonPerDay" form:"US dollars as a plain number, such as 2.50"`
	USDPerDay             float64 `koanf:"usdPerDay" form:"US dollars as a plain number, such as 2.50"`
	USDPerMonth           float64 `koanf:"usdPerMonth" form:"US dollars as a plain number, such as 2.50"`
}

// VenueGitHub is a venue's record. Repo and Record are the file's where the venue gives none.
type VenueGitHub struct {
	Repo   string     `koanf:"repo"`
	Record RecordMode `koanf:"record"`
	// Content is empty unless the venue gives it: then a private scene gets ContentDecisions,
	// and any other the file's.
	Content RecordContent `koanf:"content"`
}
