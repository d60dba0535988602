package rig

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/adaptertest/chattest"
	"github.com/greenroom/greenroom/adapters/adaptertest/dendrite"
	"github.com/greenroom/greenroom/adapters/adaptertest/fakediscord"
	"github.com/greenroom/greenroom/adapters/adaptertest/fakemodel"
	"github.com/greenroom/greenroom/adapters/adaptertest/fakeslack"
	"github.com/greenroom/greenroom/adapters/adaptertest/faketelegram"
)

// Setup is a way to put the team on a chat platform.
type Setup struct {
	// Platform is "discord", "matrix", "slack" or "telegram".
	Platform string
	// Personas puts the builder and the reviewer on the planner's token.
	Personas bool
	// Encrypted encrypts the channel on Matrix. OwnServer gives it a homeserver that the test may restart.
	Encrypted, OwnServer bool
}

// The setups.
var (
	DiscordBots     = Setup{Platform: "discord"}
	DiscordPersonas = Setup{Platform: "discord", Personas: true}
	SlackBots       = Setup{Platform: "slack"}
	SlackPersonas   = Setup{Platform: "slack", Personas: true}

	MatrixBots     = Setup{Platform: "matrix"}
	MatrixPersonas = Setup{Platform: "matrix", Personas: true}

	// SeparateBots are on fakes, which a test can look into.
	SeparateBots           = []Setup{DiscordBots, SlackBots}
	SeparateBotsWithMatrix = []Setup{DiscordBots, SlackBots, MatrixBots}
	OneBot                 = []Setup{DiscordPersonas, SlackPersonas, MatrixPersonas}
	AllSetups              = slices.Concat(SeparateBotsWithMatrix, OneBot)

	// The tests of AllSetups need history and threads under messages, which Telegram lacks.
	TelegramBots          = Setup{Platform: "telegram"}
	TelegramPersonas      = Setup{Platform: "telegram", Personas: true}
	TelegramSetups        = []Setup{TelegramBots, TelegramPersonas}
	AllSetupsWithTelegram = slices.Concat(AllSetups, TelegramSetups)
)

func (s Setup) String() string {
	name := s.Platform + " bots"
	if s.Personas {
		name = s.Platform + " personas"
	}
	if s.Encrypted {
		name += " encrypted"
	}
	return name
}

// Community is a local platform with a channel, a person, and a Site's team. In every setup, the
// endpoints are planner-bot, builder-bot and reviewer-bot, and posts appear under the names
// Planner, Builder and Reviewer.
type Community struct {
	chattest.Platform
	Setup Setup
	// One of these is the Platform, and the others are nil.
	Discord  *fakediscord.Server
	Matrix   *dendrite.Server
	Slack    *fakeslack.Server
	Telegram *faketelegram.Server
	// Bots holds the bot that carries each agent's posts.
	Bots    map[string]chattest.Bot
	Channel adapters.Location
	Ann     adapters.Person

	tb testing.TB
}

var team = []struct{ agent, name string }{{"planner", "Planner"}, {"builder", "Builder"}, {"reviewer", "Reviewer"}}

// NewCommunity starts a platform that lasts as long as the test.
func NewCommunity(tb testing.TB, setup Setup) *Community {
	tb.Helper()
	c := &Community{Setup: setup, Bots: map[string]chattest.Bot{}, tb: tb}
	switch setup.Platform {
	case "discord":
		c.Discord = fakediscord.New(tb)
		c.Platform = c.Discord
	case "matrix":
		start := dendrite.New
		if setup.OwnServer {
			start = dendrite.NewOwn
		}
		c.Matrix = start(tb)
		c.Platform = c.Matrix
	case "telegram":
		c.Telegram = faketelegram.New(tb)
		c.Platform = c.Telegram
	default:
		c.Slack = fakeslack.New(tb)
		c.Platform = c.Slack
	}
	for i, m := range team {
		if setup.Personas && i > 0 {
			c.Bots[m.agent] = c.Bots["planner"]
		} else {
			c.Bots[m.agent] = c.AddBot(m.name)
		}
	}
	if setup.Encrypted {
		c.Channel.Scene = c.Matrix.AddRoom(dendrite.Room{Name: "general", Encrypted: true})
	} else {
		c.Channel.Scene = c.AddChannel("general")
	}
	c.Ann = c.AddPerson("Ann")
	return c
}

// InCommunities runs a test in each setup, in parallel.
func InCommunities(t *testing.T, setups []Setup, test func(*testing.T, *Community)) {
	t.Helper()
	for _, setup := range setups {
		t.Run(setup.String(), func(t *testing.T) {
			t.Parallel()
			test(t, NewCommunity(t, setup))
		})
	}
}

// YAML is a venues file with the team in the venue Room, which is bound to Channel. Settings are as
// in SandboxYAML. Further venues, then keys of ai, then keys of the file can be appended.
func (c *Community) YAML(model *fakemodel.Server, settings ...string) string {
	return c.EndpointsYAML() + ModelsYAML(model) + "  venues:\n" + c.VenueYAML(Room, c.Channel.Scene, settings...)
}

// EndpointsYAML is the "endpoints:" part of a venues file.
func (c *Community) EndpointsYAML() string {
	var yaml strings.Builder
	for i, m := range team {
		if c.Setup.Personas && i > 0 {
			fmt.Fprintf(&yaml, "  - {name: %s-bot, via: planner-bot, persona: {name: %s, avatarUrl: %q}}\n", m.agent, m.name, AvatarOf(m.name))
		} else {
			yaml.WriteString(c.EndpointYAML(m.agent+"-bot", c.Bots[m.agent]))
		}
	}
	return "endpoints:\n" + yaml.String()
}

// AvatarOf is the avatar of the persona with a name.
func AvatarOf(name string) string { return "https://example.com/" + name + ".png" }

// EndpointYAML is an item of "endpoints:".
func (c *Community) EndpointYAML(name string, bot chattest.Bot) string {
	tokens := fmt.Sprintf("token: %q", bot.Token)
	if bot.AppToken != "" {
		tokens += fmt.Sprintf(", appToken: %q", bot.AppToken)
	}
	return fmt.Sprintf("  - {name: %s, platform: %s, apiUrl: %q, %s}\n", name, c.Setup.Platform, c.APIURL(), tokens)
}

// Live is the setting for a venue with status messages and previews.
const Live = "live: true"

// VenueYAML is an item of "venues:" with the whole team. The scene "*" takes every direct chat.
// It is live only if a setting says so, since the posts would otherwise depend on how fast the test runs.
func (c *Community) VenueYAML(id string, scene adapters.SceneID, settings ...string) string {
	if !slices.Contains(settings, Live) {
		settings = append(slices.Clone(settings), "live: false")
	}
	sceneType := ""
	if scene == "*" {
		sceneType = ", sceneType: private"
	}
	return fmt.Sprintf(`    - id: %s
      conversation: {platform: %s, sceneId: %q%s}
      members:
        - {agent: planner, botEndpoint: planner-bot, aliases: [pm]}
        - {agent: builder, botEndpoint: builder-bot, aliases: [dev]}
        - {agent: reviewer, botEndpoint: reviewer-bot}
      %s
`, id, c.Setup.Platform, scene, sceneType, strings.Join(settings, "\n      "))
}

// Allow is the setting, if any, without which a venue for every direct chat would be refused.
func (c *Community) Allow(people ...adapters.Person) []string {
	if c.Matrix == nil && c.Telegram == nil {
		return nil
	}
	var ids []string
	for _, p := range people {
		ids = append(ids, strconv.Quote(string(p.ID)))
	}
	return []string{"access: {allow: [" + strings.Join(ids, ", ") + "]}"}
}

// Address is how a person addresses an agent: by mentioning its bot, or by typing a persona's name.
func (c *Community) Address(agent string) string {
	if c.Setup.Personas && agent != "planner" {
		return "@" + agent
	}
	return c.Mention(c.Bots[agent].ID)
}

// ShowsPersonas reports whether the platform can post under another name and avatar.
func (c *Community) ShowsPersonas() bool { return c.Discord != nil || c.Slack != nil }

// Posts gives a persona's post its Name also where the platform can only open the text with it.
func (c *Community) Posts() []chattest.Post {
	posts := c.Platform.Posts()
	if !c.Setup.Personas || c.ShowsPersonas() {
		return posts
	}
	for i, p := range posts {
		if opening := personaOpening.FindStringSubmatch(p.Text); opening != nil {
			posts[i].Name, posts[i].Text = opening[1], p.Text[len(opening[0]):]
		}
	}
	return posts
}

var personaOpening = regexp.MustCompile(`^\**(Builder|Reviewer)\**:\**\s+`)

// Write has Ann write in a thread.
func (c *Community) Write(in adapters.Location, text string) adapters.MessageID {
	return c.Say(chattest.Input{From: c.Ann.ID, Location: in, Text: text})
}

// Until waits until done is true, which it asks after every change on the platform.
func (c *Community) Until(what string, done func() bool) {
	c.tb.Helper()
	ctx, cancel := context.WithTimeout(c.tb.Context(), Timeout)
	defer cancel()
	if c.Await(ctx, done) != nil {
		c.tb.Fatalf("gave up waiting for %s; the posts are %+v", what, c.Posts())
	}
}

// AwaitPosts returns all posts, once there are at least so many.
func (c *Community) AwaitPosts(atLeast int) []chattest.Post {
	c.tb.Helper()
	c.Until(fmt.Sprint(atLeast, " posts"), func() bool { return len(c.Posts()) >= atLeast })
	return c.Posts()
}

// AwaitPost returns the first post that holds a text, once there is one.
func (c *Community) AwaitPost(text string) chattest.Post {
	c.tb.Helper()
	index := func() int {
		return slices.IndexFunc(c.Posts(), func(p chattest.Post) bool { return strings.Contains(p.Text, text) })
	}
	c.Until(fmt.Sprintf("a post with %q", text), func() bool { return index() >= 0 })
	return c.Posts()[index()]
}
