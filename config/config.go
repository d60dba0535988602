// Package config turns a venues file, and the agents that it names, into validated plain data.
//
// In a loaded Config every default is filled in, every enum value is in lower case, and every
// path is absolute.
package config

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/agents"
)

// Config is a venues file.
type Config struct {
	// Path is the file that was loaded.
	Path string `koanf:"-"`
	// Agents holds every member of a venue, every exposed agent, and every agent that one can reach.
	Agents map[agents.Name]*agents.Agent `koanf:"-"`
	// ForWorker is set by LoadWorker, which leaves most settings out.
	ForWorker bool `koanf:"-"`
	// Warnings list what is valid but probably a mistake, each with its file and line.
	Warnings []string `koanf:"-"`

	// Database is sqlite:PATH, postgres://… or mysql://….
	Database  string        `koanf:"database" secret:"url"`
	HTTP      HTTP          `koanf:"http"`
	Retention time.Duration `koanf:"retention"`
	// Workers is set if greenroom worker runs the working copies.
	Workers bool `koanf:"workers" empty:"omit"`
	// TimeZone is an IANA name.
	TimeZone string `koanf:"timeZone"`
	// Endpoints also holds the sandbox endpoints that venues use with no entry.
	Endpoints []Endpoint `koanf:"endpoints"`
	GitHub    GitHub     `koanf:"github"`
	AI        AI         `koanf:"ai"`
	A2A       A2A        `koanf:"a2a"`

	// envSecrets are the values of the variables in use whose names say that they are secret.
	envSecrets  []string
	readsGitHub bool
	workspaces  map[audience]WorkspaceUse
}

// HTTP is where the gateway serves its routes.
type HTTP struct {
	Listen string `koanf:"listen"`
	Token  string `koanf:"token" secret:"whole"`
}

// Platform is Sandbox, or the name of a registered adapters.Platform.
type Platform string

// The sandbox needs no adapter. The others are valid once their adapter is imported.
const (
	Sandbox Platform = "sandbox"
	Discord Platform = "discord"
	Slack   Platform = "slack"
)

// Describe returns the platform's rules. The sandbox has none.
func (p Platform) Describe() adapters.Platform { return adapters.PlatformNamed(string(p)) }

// EndpointName identifies an endpoint in its file.
type EndpointName string

// Endpoint is a bot, or a persona that posts through another endpoint's bot.
type Endpoint struct {
	Name EndpointName `koanf:"name"`
	// Platform is filled in for a persona too.
	Platform Platform `koanf:"platform"`
	// Token is normalized by the platform's adapter. No two endpoints share one.
	Token    string `koanf:"token" secret:"whole"`
	AppToken string `koanf:"appToken" secret:"whole"`
	APIURL   string `koanf:"apiUrl" secret:"url"`
	// StateDir is absolute, or empty on a platform whose bots keep no files.
	StateDir string `koanf:"stateDir"`
	// Via names an endpoint that has a token.
	Via     EndpointName `koanf:"via"`
	Persona Persona      `koanf:"persona"`
}

// Bot names the endpoint whose token sends this one's posts.
func (e Endpoint) Bot() EndpointName { return cmp.Or(e.Via, e.Name) }

// SlashCommandBot names the one bot that registers the slash command on a platform: that of the entry of
// its first venue there.
func (c *Config) SlashCommandBot(platform Platform) EndpointName {
	for _, v := range c.AI.Venues {
		if v.Conversation.Platform == platform {
			entry, _ := v.Member(v.Entry)
			endpoint, _ := c.Endpoint(entry.BotEndpoint)
			return endpoint.Bot()
		}
	}
	return ""
}

// Persona is the name and avatar of an endpoint's posts.
// With Via, the name defaults to the endpoint's own.
type Persona struct {
	Name      string `koanf:"name"`
	AvatarURL string `koanf:"avatarUrl"`
}

// GitHub is where engagements are recorded, and where work and messages come from and go.
type GitHub struct {
	// Repo is "owner/name", or empty if nothing is sent.
	Repo          string        `koanf:"repo"`
	Token         string        `koanf:"token" secret:"whole"`
	App           GitHubApp     `koanf:"app"`
	APIURL        string        `koanf:"apiUrl" secret:"url"`
	Record        RecordMode    `koanf:"record"`
	Content       RecordContent `koanf:"content"`
	AllowPublic   bool          `koanf:"allowPublic"`
	WriteInterval time.Duration `koanf:"writeInterval"`
	PollInterval  time.Duration `koanf:"pollInterval"`
	Inbox         Inbox         `koanf:"inbox"`
	// Peers are the other repositories that github_message may write to. With none, there is no such tool.
	Peers []string `koanf:"peers"`
	// Approval is github_message's.
	Approval Approval `koanf:"approval"`
}

// GitHubApp signs in as an app's installation, instead of a token.
type GitHubApp struct {
	// ID is the app's id or its client id, or empty if there is no app.
	ID             string `koanf:"id"`
	InstallationID int64  `koanf:"installationId"`
	PrivateKeyFile string `koanf:"privateKeyFile"`
}

// Inbox takes work from the repository's issues.
type Inbox struct {
	// Venue is empty if no work is taken.
	Venue VenueID `koanf:"venue"`
	// Project is the number of a project board of the repository's owner, or zero.
	Project int `koanf:"project"`
	// Trusted are logins that count as having write access, in every repository.
	Trusted []string `koanf:"trusted"`
}

// RecordMode says which engagements get an issue.
type RecordMode string

// The record modes.
const (
	RecordCollaborations RecordMode = "collaborations"
	RecordAll            RecordMode = "all"
	RecordOff            RecordMode = "off"
)

// RecordContent says how much of an engagement its issue holds.
type RecordContent string

// The kinds of content.
const (
	ContentFull      RecordContent = "full"
	ContentDecisions RecordContent = "decisions"
)

// DatabaseID tells databases apart, without showing a password.
func (c *Config) DatabaseID() string {
	masked, _ := splitURL(c.Database)
	return fmt.Sprintf("%x", sha256.Sum256([]byte(masked)))
}

// Endpoint returns the endpoint of that name.
func (c *Config) Endpoint(name EndpointName) (Endpoint, bool) {
	if i := slices.IndexFunc(c.Endpoints, func(e Endpoint) bool { return e.Name == name }); i >= 0 {
		return c.Endpoints[i], true
	}
	return Endpoint{}, false
}

// ExposedRepo returns the repository that records the exposed agents' engagements, or "" if none does.
func (c *Config) ExposedRepo() string {
	if len(c.A2A.Mailbox.Expose) == 0 || c.GitHub.Record == RecordOff {
		return ""
	}
	return c.GitHub.Repo
}

// Venue returns the venue with that id, or nil.
func (c *Config) Venue(id VenueID) *Venue {
	for i := range c.AI.Venues {
		if c.AI.Venues[i].ID == id {
			return &c.AI.Venues[i]
		}
	}
	return nil
}
