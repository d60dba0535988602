package slack

import (
	_ "embed"
	"regexp"
	"strings"
	"time"

	"github.com/greenroom/greenroom/adapters"
)

//go:embed manifest.yaml
var appManifest []byte

func init() {
	adapters.RegisterPlatform(adapters.Platform{
		Name: "slack", Title: "Slack",
		New: func(o adapters.ChatOptions) (adapters.Chat, error) {
			return New(Options{Token: o.Token, AppToken: o.AppToken, APIURL: o.APIURL, Logger: o.Logger})
		},
		Credentials: []adapters.Setting{
			{Key: "token", Variable: "SLACK_BOT_TOKEN", Help: "xoxb-…, under Install App"},
			{Key: "appToken", Variable: "SLACK_APP_TOKEN", Help: "xapp-…, with connections:write, under Basic Information, App-Level Tokens"},
		},
		CheckCredentials: checkCredentials,
		SceneName:        regexp.MustCompile(`^#`),
		SceneID:          regexp.MustCompile(`^[CDG][A-Z0-9]+$`),
		SceneExample:     "C0123456789",
		PersonExample:    "U0123456789",
		PersonID:         regexp.MustCompile(`^[^@<#, ]+$`),
		RepliesInThreads: true,
		SceneRateLimit:   true,
		RateLimits: []adapters.RateLimit{
			{Requests: 50, Per: time.Minute, Of: adapters.Edits},
			{Requests: 3, Per: 3 * time.Second, Of: adapters.Posts, In: adapters.EachScene},
		},
		Setup:      "At https://api.slack.com/apps, create an app from slack-manifest.yaml, and install it.\nIn the channel, type /invite @Greenroom.",
		Scene:      adapters.Setting{Key: "sceneId", Variable: "SLACK_CHANNEL", Help: "the channel's id: click its name, and look at the bottom of About"},
		SetupFiles: map[string][]byte{"slack-manifest.yaml": appManifest},
	})
}

func checkCredentials(o *adapters.ChatOptions) map[string]string {
	appForBot, botForApp := strings.HasPrefix(o.Token, "xapp-"), strings.HasPrefix(o.AppToken, "xox")
	if appForBot && botForApp {
		return map[string]string{"token": "token and appToken are swapped: token starts with xoxb-, and appToken with xapp-"}
	}
	wrong := map[string]string{}
	if o.Token == "" || appForBot {
		wrong["token"] = "must be the bot token, which starts with xoxb-"
	}
	if o.AppToken == "" || botForApp {
		wrong["appToken"] = "must be the app-level token for Socket Mode, which starts with xapp-"
	}
	return wrong
}
