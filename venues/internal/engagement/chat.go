package engagement

import (
	"slices"

	"github.com/greenroom/greenroom/venues/internal/engagement/event"
)

// ToolReadChat is the one built-in tool that does I/O. It runs as a declared tool does, and needs no authority.
const ToolReadChat = "read_chat"

// ReadChatArguments are those of ToolReadChat.
type ReadChatArguments struct {
	File string `json:"file,omitempty"`
}

func (d *decision) readChat(c toolCall, _ ReadChatArguments) error {
	d.emit(event.ToolCleared{Agent: c.by, Call: c.ID})
	return nil
}

// ReadChatArgumentsOf returns the arguments of a call that was cleared.
func ReadChatArgumentsOf(call event.ToolCall) ReadChatArguments {
	arguments, _ := parseArguments[ReadChatArguments](toolCall{ToolCall: call})
	return arguments
}

// OldestSeen returns the Seq of the oldest message of the chat that the agent has read in order, or zero.
func (member *Member) OldestSeen() (seq int64) {
	note := func(lines []event.HistoryLine) {
		if i := slices.IndexFunc(lines, func(l event.HistoryLine) bool { return l.Message != 0 && l.File == "" && l.Part != event.Found }); i >= 0 {
			seq = lines[i].Message
		}
	}
	for _, entry := range member.Transcript {
		if entry.Opening != nil {
			note(entry.Opening.History.Lines())
		}
		for _, result := range entry.Results {
			note(result.Chat)
		}
	}
	for _, call := range member.Turn.Calls {
		note(call.result.Chat)
	}
	return seq
}

// LineTokens estimates what an agent is shown of the chat.
func LineTokens(lines ...event.HistoryLine) (tokens int64) {
	for _, line := range lines {
		tokens += line.Tokens + EstimateTokens(string(line.Agent), line.Person, line.Text)
	}
	return tokens
}
