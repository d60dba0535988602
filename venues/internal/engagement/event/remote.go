package event

import (
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement/ledger"
)

// RemoteAccepted says that an agent in another process has taken a call's message.
// After a restart its task is awaited, and the message is not sent again.
type RemoteAccepted struct {
	Agent   agents.Name `json:"agent"`
	Attempt AttemptID   `json:"attempt"`
	Task    string      `json:"task"`
	Context string      `json:"context,omitempty"`
}

// RemoteWork is what a remote agent's answer brings beside its text and tokens.
type RemoteWork struct {
	// Context is sent with later mail to the agent.
	Context string `json:"context,omitempty"`
	// Extra is the model calls beyond the one reserved, and the side effects, that it reported.
	Extra       ledger.Amount `json:"extra,omitzero"`
	Attachments []Attachment  `json:"attachments,omitempty"`
}

// Bounds narrow an engagement's authority, and continue the depth of the work that it is part of.
type Bounds struct {
	// Tools holds lists of patterns. A tool may be used only if it matches in every list.
	Tools [][]string `json:"tools,omitempty"`
	// Withheld names tools that may not be used.
	Withheld []string `json:"withheld,omitempty"`
	// Unattended withholds every tool that needs approval, since no person is there to give it.
	Unattended bool `json:"unattended,omitzero"`
	// Files is nil if it narrows nothing.
	Files []string `json:"files,omitzero"`
	Depth int      `json:"depth,omitzero"`
}
