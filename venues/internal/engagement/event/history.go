package event

import "github.com/greenroom/greenroom/agents"

// HistoryLine is one thing that an agent is shown of the chat. It refers to a stored message, which is read
// for each prompt, so that edits and deletions show. With no Message, Text is a note or the thread's title.
type HistoryLine struct {
	// Message is the Seq of a row of the messages table. If File is set, the line shows only that file of it.
	Message int64  `json:"message,omitzero"`
	File    BlobID `json:"file,omitempty"`
	// From is the byte of the message's text from which it is shown.
	From int `json:"from,omitzero"`
	// KeptNote, in place of Message, is the id of a row of the notes table.
	KeptNote int64 `json:"keptNote,omitzero"`
	// Tokens estimates what is shown of it, and limits that.
	Tokens int64 `json:"tokens,omitzero"`
	Part   Part  `json:"part,omitempty"`
	// Carried counts the follow-ups that have taken over its File.
	Carried int `json:"carried,omitzero"`
	// Note is set if Text is the gateway's own, and says what is missing.
	Note bool `json:"note,omitzero"`

	// Journals of format v1 hold each message's speaker and text instead.
	Agent  agents.Name `json:"agent,omitempty"`
	Person string      `json:"person,omitempty"`
	Text   string      `json:"text,omitempty"`
}

// Part says how a line relates to the request. The zero value is an earlier message in the same place.
type Part string

// The parts.
const (
	// InChannel is a message of the channel, from before the request's thread began.
	InChannel Part = "channel"
	// Root is the message that the thread starts from.
	Root Part = "root"
	// RepliedTo is the message that a person's message replies to.
	RepliedTo Part = "reply"
	// RecentFile is a file that was sent just before the request, or came with the one that it continues.
	RecentFile Part = "file"
	// Found is a line of a recall tool's result, from any thread.
	Found Part = "found"
	// Remembered is a note that was kept for later requests.
	Remembered Part = "remembered"
)
