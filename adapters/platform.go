package adapters

import (
	"log/slog"
	"maps"
	"regexp"
	"slices"
	"time"
)

// Platform describes a chat platform to the configuration, to greenroom init and to the gateway.
// The checks of greenroom doctor are its Chat's Diagnose method.
type Platform struct {
	// Name is the value of "platform" in the venues file. Title is the name in messages.
	Name, Title string
	// New returns one bot's adapter. It makes no request.
	New func(ChatOptions) (Chat, error)

	// Credentials are the endpoint keys that a bot takes: token, and perhaps appToken or apiUrl.
	Credentials []Setting
	// CheckCredentials returns a message for each key whose value is missing or wrong, without
	// quoting the value. It may normalize the values.
	CheckCredentials func(*ChatOptions) map[string]string
	// CheckPersonaName is nil if any name is allowed. Its error is shown after Title.
	CheckPersonaName func(name string) error
	// A sceneId that matches SceneName is refused. One that does not match SceneID gets a warning.
	// An id in an access list must match PersonID. A nil pattern turns its check off.
	SceneName, SceneID, PersonID *regexp.Regexp
	// SceneExample and PersonExample follow "such as" in those refusals.
	SceneExample, PersonExample string

	// MaxDownloadBytes is the largest file that a bot can download, if that is below the gateway's own limit.
	MaxDownloadBytes int64
	// KeepsState is set if a bot keeps files in its ChatOptions.StateDir.
	KeepsState bool

	// Lacks lists what the platform does not have. The conformance suite leaves out only that.
	Lacks []Feature
	// OpenToAnyone is set if anyone in the world can write to a bot. A venue for all direct chats then needs allow.
	OpenToAnyone bool
	// NoDirectThreads is set if direct chats have no threads.
	NoDirectThreads bool
	// PrivateThreads is set if a thread that starts from no message may have fewer readers than its scene.
	PrivateThreads bool
	// RepliesInThreads is set if writing in a message's thread is the only way to reply to it.
	RepliesInThreads bool
	// SceneRateLimit is set if a channel and all its threads share one rate limit.
	SceneRateLimit bool
	// RateLimits keep status messages and previews out of the way of other posts.
	RateLimits []RateLimit

	// Setup tells a newcomer how to create the bot, and Scene where to find a channel's id.
	Setup string
	Scene Setting
	// SetupFiles, by name, are written by greenroom init beside the venues file.
	SetupFiles map[string][]byte
}

// Feature is something that most platforms have.
type Feature string

// The features.
const (
	MessageThreads Feature = "threads that start from a message"
	Personas       Feature = "posts under another name"
	DeletionEvents Feature = "events for deleted messages"
	Cards          Feature = "cards from webhooks"
	WritingFirst   Feature = "direct chats that a bot begins"
	History        Feature = "a way to read earlier messages"
	SlashCommands  Feature = "slash commands"
)

// StartsThreads reports whether an answer can go into a new thread under its request.
func (p Platform) StartsThreads() bool { return !slices.Contains(p.Lacks, MessageThreads) }

// RateLimit is the most requests of some kinds that one bot may make in a period.
type RateLimit struct {
	Requests int
	Per      time.Duration
	Of       RequestKind
	In       Scope
}

// RequestKind is a set of kinds of request.
type RequestKind uint8

// The kinds of request. Edits include deletions.
const (
	Posts RequestKind = 1 << iota
	Edits
)

// Scope says which of a bot's requests are counted together.
type Scope uint8

// The scopes. A bot's personas share one count for all the threads of a scene.
const (
	Everywhere Scope = iota
	EachScene
	EachThread
)

// Setting is a key of the venues file, the environment variable that greenroom init fills it from,
// and where to find its value.
type Setting struct{ Key, Variable, Help string }

// ChatOptions are an endpoint's connection settings.
type ChatOptions struct {
	Token, AppToken, APIURL string
	// StateDir is a folder that may not exist yet, and that other bots may share.
	StateDir string
	Logger   *slog.Logger
}

var platforms = map[string]Platform{}

// RegisterPlatform makes a platform valid in the venues file. Call it only from an init function,
// so that every program which imports an adapter also gets its checks.
func RegisterPlatform(p Platform) { platforms[p.Name] = p }

// PlatformNamed returns a registered platform, or the zero Platform, as for the sandbox.
func PlatformNamed(name string) Platform { return platforms[name] }

// PlatformNames lists the registered platforms in alphabetical order.
func PlatformNames() []string { return slices.Sorted(maps.Keys(platforms)) }
