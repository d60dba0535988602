package adapters

import "context"

// SlashCommand is the name of the slash command, without its "/".
const SlashCommand = "greenroom"

// Limits on a Part's buttons, which every platform can show.
const (
	MaxButtons     = 5
	MaxButtonLabel = 75 // characters
)

// DetailsLabel is that of the button which only shows more.
const DetailsLabel = "Details"

// Button is a button below a post. It is a stored format.
type Button struct {
	// Label is plain text.
	Label string `json:"label"`
	// Value comes back with a click. It is unique in the post, and has at most 64 bytes.
	Value string      `json:"value"`
	Style ButtonStyle `json:"style,omitempty"`
}

// ButtonStyle is empty for a plain button.
type ButtonStyle string

// The styles.
const (
	Primary ButtonStyle = "primary"
	Danger  ButtonStyle = "danger"
)

// Interaction is a click on a button, or a slash command.
type Interaction struct {
	// ID is the same if the platform sends it again, and is no message's.
	ID       MessageID
	Location Location
	// Private is set in a direct chat between the person and this bot.
	Private bool
	Author  Person
	// Button is the Value of the button. It is empty for a slash command.
	Button string
	// Command is what follows the slash command's name. It may be empty.
	Command string
}

// InteractionListener is a Listener that also takes interactions.
type InteractionListener interface {
	// Interact returns Markdown that only the person sees. For a click, that may be empty.
	// The adapter acknowledges the interaction, whatever the reply. Most platforms keep none to catch up on.
	// It is called concurrently with every method, and never after Listen has returned.
	Interact(ctx context.Context, i Interaction) (reply string)
}

// CommandRegistrar is a Chat whose platform must be told of the slash command.
type CommandRegistrar interface {
	// RegisterCommand is safe to repeat. Like Send, it neither retries nor waits.
	RegisterCommand(ctx context.Context, subcommands []Subcommand) error
}

// Subcommand is a word that may follow the slash command's name.
type Subcommand struct{ Name, Description string }
