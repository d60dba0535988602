package matrix

import (
	"regexp"
	"strings"
	"time"

	"github.com/greenroom/greenroom/adapters"
)

var personID = regexp.MustCompile(`^@[^\s:]+:\S+$`)

func init() {
	adapters.RegisterPlatform(adapters.Platform{
		Name: "matrix", Title: "Matrix", New: New,
		Credentials: []adapters.Setting{
			{Key: "apiUrl", Variable: "MATRIX_HOMESERVER", Help: "the homeserver's address, such as https://matrix.example.org"},
			{Key: "token", Variable: "MATRIX_TOKEN", Help: "the access_token from that login"},
		},
		CheckCredentials: checkCredentials,
		// A name is what starts like neither an id nor an alias, or an alias without its server.
		SceneName:     regexp.MustCompile(`^[^!#]|^#[^:]*$`),
		SceneID:       regexp.MustCompile(`^(![\w-]{43}|[!#][^\s:]+:\S+)$`),
		PersonID:      personID,
		SceneExample:  `"!AbCdEf:example.org" or the whole alias "#room:example.org"`,
		PersonExample: `"@ann:example.org"`,
		KeepsState:    true,
		Lacks:         []adapters.Feature{adapters.Personas, adapters.Cards, adapters.SlashCommands},
		OpenToAnyone:  true,
		// By default, Synapse gives an account a burst of ten events, and one more every five seconds.
		RateLimits: []adapters.RateLimit{{Requests: 10, Per: 50 * time.Second, Of: adapters.Posts | adapters.Edits}},
		Setup: "Register an account for the bot, and invite it to your room. Log in once for it alone:\n" +
			`curl "$MATRIX_HOMESERVER/_matrix/client/v3/login" -d '{"type": "m.login.password",` + "\n" +
			`  "identifier": {"type": "m.id.user", "user": "NAME"}, "password": "PASSWORD"}'`,
		Scene: adapters.Setting{Key: "sceneId", Variable: "MATRIX_ROOM", Help: "the room's alias or id: set '!' at first, and doctor lists the bot's rooms"},
	})
}

func checkCredentials(o *adapters.ChatOptions) map[string]string {
	wrong := map[string]string{}
	if o.Token = strings.TrimPrefix(strings.TrimSpace(o.Token), "Bearer "); o.Token == "" {
		wrong["token"] = "is required: the access token of the bot's account"
	}
	if o.APIURL == "" {
		wrong["apiUrl"] = "is required: the homeserver's address, such as https://matrix.example.org"
	}
	return wrong
}
