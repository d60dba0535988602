package engagement

import (
	"slices"

	"github.com/greenroom/greenroom/agents"
)

// The collaboration tools.
const (
	ToolAgents     = "agents"
	ToolAsk        = "ask"
	ToolDelegate   = "delegate"
	ToolTell       = "tell"
	ToolFollowUp   = "follow_up"
	ToolCancel     = "cancel_delegation"
	ToolBoardRead  = "board_read"
	ToolBoardWrite = "board_write"
	ToolEscalate   = "escalate"
)

// Each byte of these specs is paid for on every call.
var collaborationTools = []builtinTool{
	{
		agents.ToolSpec{Name: ToolAgents, Description: "List your contacts and what each does.", Parameters: agents.SchemaOf[struct{}]()},
		(*decision).listAgents, // It ignores even malformed arguments.
	},
	builtin(ToolAsk, (*decision).ask, "Ask an agent and wait for its reply. Several asks in one response run side by side."),
	builtin(ToolDelegate, (*decision).delegate, "Hand work to an agent without waiting. Its result wakes you in a new turn, so end this one."),
	builtin(ToolTell, (*decision).tell, "Notify an agent. Nothing comes back."),
	builtin(ToolFollowUp, (*decision).followUp, "Ask more about your own earlier ask or delegation, and wait for the reply."),
	builtin(ToolCancel, (*decision).cancelDelegation, "Withdraw work you delegated. No result follows."),
	builtin(ToolBoardRead, (*decision).readBoard, "Read the team's shared board, or only one key or kind."),
	builtin(ToolBoardWrite, (*decision).writeBoard,
		"Add a board entry, with kind and content, or update one: omitted fields are kept. Only a todo has a status."),
	builtin(ToolReadChat, (*decision).readChat, "Read further back in this chat, or open an attached file by id or name."),
	builtin(ToolEscalate, (*decision).escalate, "Pause all work until the person who asked, or the chat's admins, answer a question."),
}

// builtinTool is a tool that the core decides itself, with no I/O.
type builtinTool struct {
	spec   agents.ToolSpec
	decide func(*decision, toolCall) error
}

func builtin[A any](name string, decide func(*decision, toolCall, A) error, description string) builtinTool {
	spec := agents.ToolSpec{Name: name, Description: description, Parameters: agents.SchemaOf[A]()}
	return builtinTool{spec, func(d *decision, c toolCall) error {
		args, err := parseArguments[A](c)
		if err != nil {
			return err
		}
		return decide(d, c, args)
	}}
}

var collaborationSpecs = func() (specs []agents.ToolSpec) {
	for _, tool := range collaborationTools {
		specs = append(specs, tool.spec)
	}
	return specs
}()

// CollaborationTools returns those that are of use to an agent: the mail tools if it has contacts,
// and the board's if it is InTeam.
func CollaborationTools(agent *agents.Agent, all map[agents.Name]*agents.Agent) []agents.ToolSpec {
	inTeam := InTeam(agent, all)
	return slices.DeleteFunc(slices.Clone(collaborationSpecs), func(tool agents.ToolSpec) bool {
		switch tool.Name {
		case ToolAgents, ToolAsk, ToolDelegate, ToolTell, ToolFollowUp, ToolCancel:
			return len(agent.Collaboration.Contacts) == 0
		case ToolBoardRead, ToolBoardWrite:
			return !inTeam
		default:
			return false
		}
	})
}

// InTeam reports whether an agent has contacts, or another agent can reach it.
func InTeam(agent *agents.Agent, all map[agents.Name]*agents.Agent) bool {
	for _, other := range all {
		if slices.Contains(other.Collaboration.Contacts, agent.ID) && agent.Collaboration.Accepts(other.ID) {
			return true
		}
	}
	return len(agent.Collaboration.Contacts) > 0
}
