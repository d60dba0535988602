package telegram

import (
	"regexp"
	"strings"
	"time"

	"github.com/greenroom/greenroom/adapters"
)

func init() {
	adapters.RegisterPlatform(adapters.Platform{
		Name: "telegram", Title: "Telegram", New: New,
		Credentials:      []adapters.Setting{{Key: "token", Variable: "TELEGRAM_TOKEN", Help: "the token that @BotFather gave you"}},
		CheckCredentials: checkCredentials,
		SceneName:        regexp.MustCompile(`^[@#]|t\.me/`),
		SceneID:          regexp.MustCompile(`^(-\d+|\d+@\d+)$`),
		PersonID:         regexp.MustCompile(`^-?\d+$`),
		Lacks:            []adapters.Feature{adapters.MessageThreads, adapters.Personas, adapters.DeletionEvents, adapters.Cards, adapters.WritingFirst, adapters.History},
		SceneExample:     "-1001234567890",
		PersonExample:    "111222333",
		MaxDownloadBytes: 20 << 20,
		OpenToAnyone:     true,
		SceneRateLimit:   true,
		RateLimits: []adapters.RateLimit{
			{Requests: perMinuteInGroup, Per: time.Minute, Of: adapters.Posts | adapters.Edits, In: adapters.EachScene},
			{Requests: 30, Per: time.Second, Of: adapters.Posts | adapters.Edits},
		},
		Setup: "In Telegram, send /newbot to @BotFather. Then send it /setprivacy, and choose Disable.\nAdd the bot to your group, and write something there.",
		Scene: adapters.Setting{Key: "sceneId", Variable: "TELEGRAM_CHAT", Help: "the group's id: set 0 at first, and doctor lists the bot's chats"},
	})
}

func checkCredentials(o *adapters.ChatOptions) map[string]string {
	if o.Token = strings.TrimPrefix(strings.TrimSpace(o.Token), "bot"); !tokenShape.MatchString(o.Token) {
		return map[string]string{"token": wantToken}
	}
	return nil
}
