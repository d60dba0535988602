package discord

import (
	"fmt"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/greenroom/greenroom/adapters"
)

func init() {
	adapters.RegisterPlatform(adapters.Platform{
		Name: "discord", Title: "Discord",
		New: func(o adapters.ChatOptions) (adapters.Chat, error) {
			return New(Options{Token: o.Token, APIURL: o.APIURL, Logger: o.Logger})
		},
		Credentials:      []adapters.Setting{{Key: "token", Variable: "DISCORD_TOKEN", Help: "that token"}},
		CheckCredentials: checkCredentials,
		CheckPersonaName: checkPersonaName,
		SceneName:        regexp.MustCompile(`^#`),
		SceneID:          regexp.MustCompile(`^\d+$`),
		SceneExample:     "123456789012345678",
		PersonExample:    "a user's or a role's 123456789012345678",
		PersonID:         regexp.MustCompile(`^[^@<#, ]+$`),
		NoDirectThreads:  true,
		PrivateThreads:   true,
		RateLimits: []adapters.RateLimit{
			{Requests: 50, Per: time.Second, Of: adapters.Posts | adapters.Edits},
			{Requests: 5, Per: 5 * time.Second, Of: adapters.Posts, In: adapters.EachThread},
			{Requests: 5, Per: 5 * time.Second, Of: adapters.Edits, In: adapters.EachThread},
		},
		Setup: "Create an application at https://discord.com/developers/applications.\n" +
			"On its Bot page, turn on Message Content Intent, and press Reset Token.\n" +
			"In step 3, doctor prints the link that invites the bot.",
		Scene: adapters.Setting{Key: "sceneId", Variable: "DISCORD_CHANNEL", Help: "the channel's id: in Developer Mode, right-click it, Copy Channel ID"},
	})
}

func checkCredentials(o *adapters.ChatOptions) map[string]string {
	if scheme, rest, found := strings.Cut(o.Token, " "); found && strings.EqualFold(scheme, "Bot") {
		o.Token = strings.TrimSpace(rest)
	}
	if o.Token == "" {
		return map[string]string{"token": "is required: give the bot's token, or share another endpoint's bot with via"}
	}
	return nil
}

// checkPersonaName applies Discord's rules for a webhook's name, since a persona posts through one.
func checkPersonaName(name string) error {
	if lower := strings.ToLower(name); utf8.RuneCountInString(lower) > 80 || strings.Contains(lower, "discord") || strings.Contains(lower, "clyde") {
		return fmt.Errorf(`refuses %q: give a name of at most 80 characters, without "discord" or "clyde"`, name)
	}
	return nil
}
