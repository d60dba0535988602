package scenario

import (
	"encoding/json"
	"fmt"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/engagement/guard"
)

// The agents of Team. Each may write to the others.
const (
	// Planner has no declared tools.
	Planner agents.Name = "planner"
	// Builder has them all.
	Builder agents.Name = "builder"
	// Reviewer has ReadFile and RunTests.
	Reviewer agents.Name = "reviewer"
)

// The declared tools of Team.
const (
	// ReadFile takes a "path", and has no side effect.
	ReadFile = "read_file"
	// WriteFile takes a "path", and needs approval.
	WriteFile = "write_file"
	// RunTests and GenerateImage are side effects that need no approval.
	RunTests      = "run_tests"
	GenerateImage = "generate_image"
)

// The people.
var (
	Ada   = event.Person{ID: "ada", Name: "Ada"}
	Grace = event.Person{ID: "grace", Name: "Grace"}
)

// Team returns a new policy with three agents, four tools, and the default budgets and limits.
func Team() engagement.Policy {
	p := engagement.Policy{
		Agents:       map[agents.Name]*agents.Agent{},
		PromptTokens: map[agents.Name]int64{},
		Limits:       guard.Limits{MaxDepth: 4, MaxFanout: 16, MaxPairRoundTrips: 6, MaxDuplicates: 2},
		Tools: []agents.ToolSpec{
			{Name: ReadFile, PathArgument: "path"},
			{Name: WriteFile, PathArgument: "path", SideEffect: true, InWorkspace: true},
			{Name: RunTests, SideEffect: true, SkipApproval: true, InWorkspace: true},
			{Name: GenerateImage, SideEffect: true, SkipApproval: true},
		},
		Allowed: []string{"*"},
	}
	add := func(id agents.Name, name string, tools []string, contacts ...agents.Name) {
		p.PromptTokens[id] = 100
		p.Agents[id] = &agents.Agent{
			ID: id, DisplayName: name, Description: "The team's " + string(id), Model: "default", Tools: tools,
			Collaboration: agents.Collaboration{
				Contacts: contacts,
				Budget:   agents.Budget{ModelCalls: 32, Tokens: 200_000, WallMs: 600_000, SideEffects: 16},
			},
		}
	}
	add(Planner, "Planner", nil, Builder, Reviewer)
	add(Builder, "Builder", []string{"*"}, Planner, Reviewer)
	add(Reviewer, "Reviewer", []string{ReadFile, RunTests}, Planner, Builder)
	return p
}

// Terms returns the agent's contacts, budget and ceiling, for the test to change.
func (p *Play) Terms(agent agents.Name) *agents.Collaboration {
	return &p.Policy.Agents[agent].Collaboration
}

// Args are a tool call's arguments.
type Args map[string]any

// Call is a call of any tool.
func Call(tool string, args Args) event.ToolCall {
	arguments, err := json.Marshal(args)
	if err != nil {
		panic(err)
	}
	return event.ToolCall{Name: tool, Arguments: string(arguments)}
}

// Ask is a call of ask.
func Ask(to agents.Name, question string) event.ToolCall {
	return Call(engagement.ToolAsk, Args{"agent": to, "question": question})
}

// Delegate is a call of delegate.
func Delegate(to agents.Name, brief string) event.ToolCall {
	return Call(engagement.ToolDelegate, Args{"agent": to, "brief": brief})
}

// Tell is a call of tell.
func Tell(to agents.Name, message string) event.ToolCall {
	return Call(engagement.ToolTell, Args{"agent": to, "message": message})
}

// FollowUp is a call of follow_up.
func FollowUp(mail event.MailID, message string) event.ToolCall {
	return Call(engagement.ToolFollowUp, Args{"mailId": mail.String(), "message": message})
}

// Cancel is a call of cancel_delegation.
func Cancel(mail event.MailID) event.ToolCall {
	return Call(engagement.ToolCancel, Args{"mailId": mail.String()})
}

// Escalate is a call of escalate.
func Escalate(reason string) event.ToolCall {
	return Call(engagement.ToolEscalate, Args{"reason": reason})
}

// BoardWrite is a call of board_write.
func BoardWrite(key string, kind event.BoardKind, content string) event.ToolCall {
	return Call(engagement.ToolBoardWrite, Args{"key": key, "kind": kind, "content": content})
}

// Exited is the report of RunTests.
func Exited(code int) engagement.Report {
	return engagement.Report{
		Text:  fmt.Sprintf("exit code %d", code),
		Check: &event.Check{Tool: RunTests, Evidence: "L1", ExitCode: code},
	}
}

// File is a stored text file.
func File(name string) event.Attachment {
	return event.Attachment{Name: name, MediaType: "text/plain", Size: 12, Blob: event.BlobID(fmt.Sprintf("%064x", name))}
}
