package event

import (
	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/agents"
)

// Corrected is a person's message to work that is under way. Every agent reads it in its next model call.
type Corrected struct {
	By Person `json:"by"`
	// To is the member that it addressed.
	To          agents.Name        `json:"to"`
	Message     adapters.MessageID `json:"message"`
	Text        string             `json:"text"`
	Attachments []Attachment       `json:"attachments,omitempty"`
	// Refs are the message that it replies to, and that one's files.
	Refs []HistoryLine `json:"refs,omitempty"`

	ByAdmin bool `json:"byAdmin,omitzero"`
	// Unaddressed is set if it joined only because its sender had work open, and so may be meant for others.
	Unaddressed bool `json:"unaddressed,omitzero"`
	// Edited is set if it is the new wording of a message that the work already had.
	Edited bool `json:"edited,omitzero"`
	// Withdrawn is set once its message has been deleted.
	Withdrawn bool `json:"withdrawn,omitzero"`
}

// Follows ties a follow-up to the engagement that it continues.
type Follows struct {
	Previous EngagementID `json:"previous"`
	// First began the chain of follow-ups.
	First EngagementID `json:"first"`
	// IssueURL is that of the latest record in the chain, if one was known.
	IssueURL string `json:"issueUrl,omitempty"`
	// Resumed is set if the request is that of Previous again, which was stopped or ran out.
	Resumed bool `json:"resumed,omitzero"`
	// Memory holds each agent's earlier steps, oldest first. It has no words from the chat.
	Memory map[agents.Name][]string `json:"memory,omitempty"`
	// Files holds, by path, the version that each agent last saw of the files that its Memory names.
	Files map[agents.Name]map[string]string `json:"files,omitempty"`
}
