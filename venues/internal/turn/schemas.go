package turn

import (
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement"
)

// collaborationTools are offered to every agent. Each byte here is paid for on every call.
var collaborationTools = []agents.ToolSpec{
	{
		Name:        engagement.ToolAgents,
		Description: "List the agents you can reach and what each does.",
		Parameters:  []byte(`{"type":"object","properties":{}}`),
	},
	{
		Name:        engagement.ToolAsk,
		Description: "Ask an agent and wait for its reply. Several asks in one response run side by side.",
		Parameters: []byte(`{"type":"object","properties":{"agent":{"type":"string"},"question":{"type":"string"}},` +
			`"required":["agent","question"]}`),
	},
	{
		Name:        engagement.ToolDelegate,
		Description: "Hand work to an agent without waiting. Its result wakes you in a new turn, so end this one.",
		Parameters: []byte(`{"type":"object","properties":{"agent":{"type":"string"},"brief":{"type":"string"},` +
			`"deliverable":{"type":"string"},` +
			`"budget":{"type":"object","description":"Omit for a fair share.","properties":{"modelCalls":{"type":"integer"},` +
			`"tokens":{"type":"integer"},"wallMs":{"type":"integer"},"sideEffects":{"type":"integer"}}},` +
			`"tools":{"type":"array","description":"Limit it to these tools: [] means none. Omit for no limit.","items":{"type":"string"}}},` +
			`"required":["agent","brief"]}`),
	},
	{
		Name:        engagement.ToolTell,
		Description: "Notify an agent. Nothing comes back.",
		Parameters: []byte(`{"type":"object","properties":{"agent":{"type":"string"},"message":{"type":"string"}},` +
			`"required":["agent","message"]}`),
	},
	{
		Name:        engagement.ToolFollowUp,
		Description: "Ask more about your own earlier ask or delegation, and wait for the reply.",
		Parameters: []byte(`{"type":"object","properties":{"mailId":{"type":"string"},"message":{"type":"string"}},` +
			`"required":["mailId","message"]}`),
	},
	{
		Name:        engagement.ToolCancel,
		Description: "Withdraw work you delegated. No result follows.",
		Parameters:  []byte(`{"type":"object","properties":{"mailId":{"type":"string"}},"required":["mailId"]}`),
	},
	{
		Name:        engagement.ToolBoardRead,
		Description: "Read the team's shared board, or only one key or kind.",
		Parameters: []byte(`{"type":"object","properties":{"key":{"type":"string"},` +
			`"kind":{"type":"string","enum":["note","todo","artifact"]}}}`),
	},
	{
		Name:        engagement.ToolBoardWrite,
		Description: "Add a board entry, with kind and content, or update one: omitted fields are kept. Only a todo has a status.",
		Parameters: []byte(`{"type":"object","properties":{"key":{"type":"string"},` +
			`"kind":{"type":"string","enum":["note","todo","artifact"]},"content":{"type":"string"},` +
			`"status":{"type":"string","enum":["pending","in_progress","done"]}},"required":["key"]}`),
	},
	{
		Name:        engagement.ToolEscalate,
		Description: "Pause all work and put a question to the person who asked. Their answer is the result.",
		Parameters:  []byte(`{"type":"object","properties":{"reason":{"type":"string"}},"required":["reason"]}`),
	},
}
