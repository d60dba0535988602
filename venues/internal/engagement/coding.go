package engagement

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement/authority"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/engagement/guard"
)

// The names that stand for a tool's in a coding agent's approvals. No tool's name has a space.
const (
	ToolPermission = "a permission"
	ToolStart      = "its start"
)

const (
	// CodingPromptTokens is about the least that a coding agent sends its model.
	CodingPromptTokens = 8000
	// readTool and writeTool stand for a coding agent's own file tools, in an authority.
	readTool, writeTool = "read_file", "write_file"
)

// CodingTerms say how a coding agent runs.
type CodingTerms struct {
	// Metered is set if its model calls pass through the gateway.
	Metered bool
	// Confined is set if it has no network, and can write only its workspace and its private folders.
	Confined bool
}

// outsideInput is the input that outside work must be able to pay for in order to start.
func (d *decision) outsideInput(agent agents.Name) int64 {
	if !d.policy.Coding[agent].Metered {
		return 0
	}
	if member := d.Member(agent); member != nil && member.lastInputTokens > 0 {
		return member.lastInputTokens
	}
	return CodingPromptTokens
}

// admitCodingAgent ends a turn that may not reach its coding agent, or asks for the approval that it needs.
func (d *decision) admitCodingAgent() bool {
	if d.Phase() == Frozen {
		return false
	}
	for member := range d.turns() {
		switch terms, coding := d.policy.Coding[member.Agent]; {
		case !coding || !member.Turn.needsModel():
			continue
		case !terms.Metered && !d.policy.IsAdmin:
			d.endTurn(member, event.TurnEnded{Status: event.Failed, Error: "only an admin's request may reach it, because its spending is not metered"})
		case d.policy.IsNamed || member.mayStart:
			continue
		case d.policy.NobodyApproves || d.Bounds.Unattended:
			d.endTurn(member, event.TurnEnded{Status: event.Failed, Error: "its start needs approval, and nobody may give it for this request"})
		default:
			d.askToStart(member)
		}
		return true
	}
	return false
}

func (d *decision) askToStart(member *Member) {
	access := "has no workspace"
	if files, write := d.workspaceAccess(member); write {
		access = "may change the workspace"
	} else if len(files) > 0 {
		access = "may read the workspace"
	}
	summary := "It is a coding agent: it runs commands of its own choice, and " + access + "."
	d.openQuestion(toolCall{by: member.Agent}, event.QuestionOpened{
		Kind: event.Approval, Tool: ToolStart, Text: summary, Preview: &event.Preview{Summary: summary}, ForAdmins: d.policy.AdminsApprove,
	})
}

// workspaceAccess returns the folders that a coding agent may read, and whether it may change them.
func (d *decision) workspaceAccess(member *Member) (files []string, write bool) {
	under := member.Turn.Mail
	allowed := d.AuthorityNow(d.policy, under)
	spec, _ := d.policy.tool(writeTool)
	write = d.usable(d.policy, under).AllowsTool(writeTool) && (!needsApproval(spec) || !d.policy.NobodyApproves) &&
		(d.isContained(member.Agent) || member.Turn.Outside.charged.SideEffects+d.budgetOwner(under).Account.Left().SideEffects > 0)
	if !write && !allowed.AllowsTool(readTool) {
		return nil, false
	}
	return allowed.Files, write && len(allowed.Files) > 0
}

// isContained reports whether a coding agent can reach nothing but the request's own working copy.
func (d *decision) isContained(agent agents.Name) bool {
	spec, _ := d.policy.tool(writeTool)
	return spec.Free && d.policy.Coding[agent].Confined
}

func (d *decision) startCodingAgent(member *Member, run event.OutsideStarted) {
	run.Files, run.Write = d.workspaceAccess(member)
	run.Contained = d.isContained(member.Agent)
	if run.Write && !run.Contained && member.Turn.Outside.charged.SideEffects == 0 {
		run.Cost.SideEffects = 1
	}
	d.emit(run)
}

// Outgrown reports whether a coding agent's run must give way to another: it has a correction to read, or
// its authority has been narrowed.
func (s *State) Outgrown(p Policy, agent agents.Name) bool {
	member := s.Member(agent)
	files, write := (&decision{State: s, policy: p}).workspaceAccess(member)
	run := member.Turn.Outside.Run
	return len(s.Unread(agent)) > 0 || run.Write && !write || !slices.Equal(run.Files, files)
}

// TimeLeft is how long an agent's turn may go on, as of now, and whether its clock is running.
func (s *State) TimeLeft(agent agents.Name, now time.Time) (left time.Duration, running bool) {
	return (s.budgetOwner(s.Member(agent).Turn.Mail).Deadline - s.clockAt(now)).Duration(), s.busy()
}

// idleCodingAgent returns the member whose run it is, if that has no call open. It makes one at a time.
func (s *State) idleCodingAgent(attempt event.AttemptID) *Member {
	if member := s.memberOutside(attempt); member != nil && member.Turn.ModelCall == nil && len(member.Turn.Calls) == 0 {
		return member
	}
	return nil
}

// Reserve asks for a model call within a coding agent's run. It adds a ModelCalled, or ends the turn if
// that cannot be paid for. It adds nothing while the call must wait for a person, or for others to settle.
type Reserve struct {
	Attempt     event.AttemptID
	InputTokens int64
	// Text is what the agent has said last. It is the reply, if the turn ends here.
	Text string
}

func (c Reserve) decide(d *decision) {
	member := d.idleCodingAgent(c.Attempt)
	if member == nil || d.Phase() == Frozen {
		return
	}
	under, input := member.Turn.Mail, min(max(c.InputTokens, 1), maxReportedTokens)
	stop := Return{Attempt: c.Attempt, State: agents.TaskExhausted, Text: c.Text}
	left, agent := d.budgetOwner(under).Account.Left(), d.policy.Agents[member.Agent]
	switch limit := d.policy.LimitStopping(member.Agent, input); {
	case agent == nil:
		stop.State, stop.Text = agents.TaskFailed, "it is no longer in the configuration"
	case d.timeLeft(under) <= 0:
		stop.Limit = event.TimeLimit
	case left.ModelCalls < 1:
		stop.Limit = event.CallLimit
	case left.Tokens < input+minOutputTokens:
		stop.Limit = event.TokenLimit
	case limit != nil:
		stop.Limit = limit.Name
	case agent.MaxIterations > 0 && member.Turn.iterations >= agent.MaxIterations:
		stop.Limit = iterationLimit
	default:
		if call, ok := d.reservation(member, input); ok {
			d.emit(call)
		}
		return
	}
	stop.decide(d)
}

// Settle ends a model call that Reserve made. The agent itself deals with its answer, or its failure.
type Settle struct {
	Attempt event.AttemptID
	Model   string
	Details event.CallDetails
	Usage   event.Usage
	// Error is empty if the model answered. Billed goes with it.
	Error  string
	Billed agents.Billing
}

func (c Settle) decide(d *decision) {
	member := d.memberMaking(c.Attempt)
	if member == nil || member.Turn.ModelCall == nil {
		return
	}
	if c.Error != "" {
		d.emit(event.ModelFailed{Agent: member.Agent, Attempt: c.Attempt, Failure: event.ProviderError, Error: c.Error, Billed: c.Billed, CallDetails: c.Details})
		return
	}
	answer := event.ModelAnswered{Agent: member.Agent, Attempt: c.Attempt, Model: c.Model, CallDetails: c.Details, Usage: c.Usage}
	answer.Usage = usageOf(answer, *member.Turn.ModelCall)
	d.emit(answer)
}

// UseTool is a coding agent's call of one of our tools or, with a Permission, its request for that.
// It is decided like a model's call.
type UseTool struct {
	Attempt         event.AttemptID
	Name, Arguments string
	Permission      *agents.Permission
	// Content is as in event.OutsideCalled.
	Content string
}

func (c UseTool) decide(d *decision) {
	member := d.idleCodingAgent(c.Attempt)
	if member == nil {
		return
	}
	if c.Permission != nil {
		c.Name, c.Arguments = ToolPermission, toJSON(c.Permission)
	}
	call := event.ToolCall{ID: d.callID(0), Name: c.Name, Arguments: c.Arguments}
	d.emit(event.OutsideCalled{Agent: member.Agent, Call: call, Permission: c.Permission != nil, Content: c.Content})
}

// PermissionOf returns what a call of ToolPermission asks for.
func PermissionOf(c event.ToolCall) agents.Permission {
	p, _ := parseArguments[agents.Permission](toolCall{ToolCall: c}) // UseTool wrote it.
	return p
}

// permit decides a coding agent's request for a permission.
func (d *decision) permit(c toolCall) error {
	p, turn := PermissionOf(c.ToolCall), d.Member(c.by).Turn
	contained := turn.Outside.Run != nil && turn.Outside.Run.Contained && !p.Outside && p.Kind != "fetch" && p.Kind != "switch_mode"
	granted := contained || turn.call(c.ID).approved

	use := guard.Use{Tool: ToolPermission, NoApprover: !granted && (d.policy.NobodyApproves || d.Bounds.Unattended)}
	files, write := d.workspaceAccess(d.Member(c.by))
	use.Authority = authority.Authority{Tools: []string{ToolPermission}, Files: files}
	if p.Kind == "edit" || p.Kind == "delete" || p.Kind == "move" {
		if !write {
			use.Tool = writeTool
		}
		if i := slices.IndexFunc(p.Paths, func(path string) bool { return !use.Authority.AllowsPath(path) }); i >= 0 && !p.Outside {
			use.Path = p.Paths[i]
		}
	}
	switch {
	case d.supersedeCall(c):
	case !d.admit(c, guard.Action{Use: &use}):
	case granted:
		d.answer(c.by, c.ID, "Granted, for this once.")
	case len(c.Arguments) > maxTextBytes:
		return errors.New("a person has to read and approve this, and the limit for that is 64 KiB")
	default:
		d.askApproval(c, previewOf(p))
	}
	return nil
}

func previewOf(p agents.Permission) *event.Preview {
	summary := agents.CodeBlock(p.Title)
	if p.Detail != "" && p.Detail != p.Title {
		summary = agents.Code(p.Title) + "\n" + agents.CodeBlock(p.Detail)
	}
	for _, path := range p.Paths {
		summary += "\n- " + agents.Code(path)
	}
	return &event.Preview{Summary: summary, Diff: p.Diff}
}

// ReportProgress brings what a coding agent says that it is doing.
type ReportProgress struct {
	Attempt event.AttemptID
	agents.Progress
}

func (c ReportProgress) decide(d *decision) {
	if member := d.memberOutside(c.Attempt); member != nil {
		was := member.Turn.Outside.Progress
		if c.Plan == nil { // A new process does not repeat its plan.
			c.Plan = was.Plan
		}
		if was.Activity != c.Activity || !slices.Equal(was.Plan, c.Plan) {
			d.emit(event.OutsideProgressed{Agent: member.Agent, Activity: c.Activity, Plan: c.Plan})
		}
	}
}

func (s *State) outsideCalled(e event.OutsideCalled) {
	turn := s.Member(e.Agent).Turn
	call := Call{ToolCall: e.Call, permission: e.Permission, approved: e.Permission && turn.Outside.approved == e.Call.Arguments}
	if call.approved {
		turn.Outside.approved = ""
	}
	turn.response = &event.ModelAnswered{Agent: e.Agent, Calls: []event.ToolCall{e.Call}}
	turn.Calls, turn.pool, s.Acted = []Call{call}, s.budgetOwner(turn.Mail).Account.Left(), true
	s.calls, s.content = s.calls+1, cmp.Or(e.Content, s.content)
}

// noteDelivery follows the closing of an exchange. A run in flight is given its result at once.
func (member *Member) noteDelivery() {
	switch turn := member.Turn; {
	case turn.Outside.Run != nil:
		member.Delivered = len(member.Transcript)
	case len(turn.Calls) == 1 && turn.Calls[0].permission && !turn.Calls[0].result.IsError:
		turn.Outside.approved = turn.Calls[0].Arguments
	}
}
