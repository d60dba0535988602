package config

import (
	"time"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/config/catalog"
)

// AI holds the agents' models, tools, guard and venues.
type AI struct {
	AgentsDir string `koanf:"agentsDir"`
	// Models has an entry for the model of every agent in Config.Agents.
	// Where the file has none, "default" is the script model.
	Models map[string]Model `koanf:"models"`
	Guard  Guard            `koanf:"guard"`
	Tools  Tools            `koanf:"tools"`
	Venues []Venue          `koanf:"venues"`
}

// API is a way to talk to models.
type API string

// The APIs.
const (
	// OpenAI is Responses at OpenAI's own address, and chat completions at any other.
	OpenAI          API = "openai"
	OpenAIResponses API = "openai-responses"
	Anthropic       API = "anthropic"
	Ollama          API = "ollama"
	// ACP runs a coding agent's program instead of a model.
	ACP API = "acp"
	// Script runs each agent's script.yaml instead of a model.
	Script API = "script"
)

// Model is an entry of ai.models.
type Model struct {
	API       API               `koanf:"api"`
	BaseURL   string            `koanf:"baseUrl" secret:"url"`
	APIKey    string            `koanf:"apiKey" secret:"whole"`
	Headers   map[string]string `koanf:"headers" secret:"maybe"`
	Model     string            `koanf:"model"`
	Reasoning agents.Reasoning  `koanf:"reasoning"`
	// Concurrency is the most calls in flight at once.
	Concurrency int `koanf:"concurrency"`
	// Timeout bounds one attempt at a call, and IdleTimeout the time in it when the server sends nothing.
	Timeout         time.Duration `koanf:"timeout"`
	IdleTimeout     time.Duration `koanf:"idleTimeout"`
	MaxOutputTokens int64         `koanf:"maxOutputTokens"`
	// ContextTokens is the most that a prompt and its answer may have together. Zero is unknown.
	ContextTokens int64 `koanf:"contextTokens"`
	// MaxTools is the most tools that a call may offer. Zero is no limit.
	MaxTools int `koanf:"maxTools"`
	// Price is nil if it is unknown.
	Price *catalog.Price `koanf:"price" form:"US dollars per million tokens, as in price: {input: 2, output: 8}"`
	// Fallback names the entry to try when this one is unavailable. Fallbacks form no cycle.
	Fallback string `koanf:"fallback" form:"the name of one other entry of ai.models, as in fallback: backup"`

	// The rest is a coding agent's. For one, Concurrency counts processes, and IdleTimeout is the program's silence.

	Argv []string          `koanf:"argv" text:"verbatim"`
	Env  map[string]string `koanf:"env" text:"verbatim" secret:"maybe"`
	// Via names the entry that its model calls go to. Metered is set if there is one.
	Via     string `koanf:"via"`
	Metered bool   `koanf:"metered"`
	// WaitTimeout is how long its process is kept while it waits for a person.
	WaitTimeout time.Duration `koanf:"waitTimeout"`

	Confinement `koanf:",squash"`
}

// Guard holds the limits of the loop rules.
type Guard struct {
	MaxDepth          int `koanf:"maxDepth"`
	MaxFanout         int `koanf:"maxFanout"`
	MaxPairRoundTrips int `koanf:"maxPairRoundTrips"`
	MaxDuplicates     int `koanf:"maxDuplicates"`
}

// Tools declares what agents can do besides talking.
type Tools struct {
	Workspace Workspace            `koanf:"workspace"`
	Commands  map[string]Command   `koanf:"commands"`
	Image     Image                `koanf:"image"`
	MCP       map[string]MCPServer `koanf:"mcp"`
}

// Approval says whether a side effect waits for a person.
type Approval string

// The approval settings.
const (
	ApprovalAlways Approval = "always"
	ApprovalNever  Approval = "never"
)

// Command is a tool that runs a fixed program, with no shell.
type Command struct {
	Argv        []string `koanf:"argv" text:"verbatim"`
	Description string   `koanf:"description"`
	// Evidence is L1, L2 or L3.
	Evidence string        `koanf:"evidence"`
	Timeout  time.Duration `koanf:"timeout"`
	// Env is added to the few harmless variables that the command inherits.
	Env      map[string]string `koanf:"env" text:"verbatim" secret:"maybe"`
	Approval Approval          `koanf:"approval"`
	// Fingerprint stands for Argv as the file has it. It is empty without workers.
	Fingerprint string `koanf:"-"`

	Confinement `koanf:",squash"`
}

// Confinement says what a command, an MCP program or a coding agent may reach.
type Confinement struct {
	Confine bool `koanf:"confine"`
	// Network is also set for a program that is not confined or has a Wrapper, since it may have network.
	Network bool     `koanf:"network"`
	Read    []string `koanf:"read"`
	Write   []string `koanf:"write"`
	// Wrapper goes before the program's argv, and does the confining in the gateway's place.
	Wrapper []string `koanf:"wrapper" text:"verbatim"`
}

// Image declares generate_image.
type Image struct {
	// Model names an openai entry of ai.models, or is empty if there is no such tool.
	Model string `koanf:"model"`
}

// MCPServer is a Model Context Protocol server: a program (Argv) or an address (URL).
type MCPServer struct {
	Argv    []string          `koanf:"argv" text:"verbatim"`
	Env     map[string]string `koanf:"env" text:"verbatim" secret:"maybe"`
	URL     string            `koanf:"url" secret:"url"`
	Headers map[string]string `koanf:"headers" secret:"maybe"`
	// Timeout bounds one call of a tool.
	Timeout  time.Duration `koanf:"timeout"`
	Approval Approval      `koanf:"approval"`

	// Confinement is zero with a URL.
	Confinement `koanf:",squash"`
}
