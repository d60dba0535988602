package engagement

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement/authority"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/engagement/guard"
	"github.com/greenroom/greenroom/venues/internal/engagement/ledger"
)

// AuthorityNow is a mail's authority, narrowed by the current configuration: by what the principal
// may use, and by the ceiling of every agent that the work came through. Answers may have narrowed it too.
func (s *State) AuthorityNow(p Policy, id event.MailID) authority.Authority {
	a := s.MailByID(id).Authority.WithTools(p.Allowed)
	for _, patterns := range s.narrowedBy {
		a = a.WithTools(patterns)
	}
	for m := range s.lineage(id) {
		a = a.Under(p.terms(m.To).Authority)
	}
	return a
}

// ToolPatterns returns the lists that narrow the whole engagement's tools: the request's, and those of answers.
func (s *State) ToolPatterns() [][]string { return narrowed(s.Root().Patterns, s.narrowedBy...) }

// usable is the part of a mail's authority that its receiver can use itself.
func (s *State) usable(p Policy, id event.MailID) authority.Authority {
	receiver := p.Agents[s.MailByID(id).To]
	if receiver == nil || len(receiver.Tools) == 0 {
		return authority.Authority{}
	}
	usable := s.AuthorityNow(p, id).WithTools(receiver.Tools)
	if s.Bounds.Unattended {
		usable.Tools = slices.DeleteFunc(usable.Tools, func(name string) bool {
			return slices.ContainsFunc(p.Tools, func(t agents.ToolSpec) bool { return t.Name == name && needsApproval(t) })
		})
	}
	return usable
}

func needsApproval(tool agents.ToolSpec) bool {
	return tool.SideEffect && !tool.SkipApproval
}

// OfferedTools returns the tools, besides the collaboration tools, that work under a mail may call.
func (s *State) OfferedTools(p Policy, id event.MailID) []agents.ToolSpec {
	var offered []agents.ToolSpec
	usable := s.usable(p, id)
	for _, tool := range p.Tools {
		if usable.AllowsTool(tool.Name) {
			offered = append(offered, tool)
		}
	}
	if s.mayResolve(s.MailByID(id).To) {
		offered = append(offered, resolveIssueTool.spec)
	}
	return offered
}

// clearTool makes a call of a declared tool ready to run, if it may.
func (d *decision) clearTool(c toolCall) {
	if _, ok := d.admitTool(c); ok {
		d.emit(event.ToolCleared{Agent: c.by, Call: c.ID})
	}
}

// runTool checks the call again, since the configuration may have changed while it waited.
func (d *decision) runTool(member *Member) {
	c := toolCall{member.Turn.callAt(cleared).ToolCall, member.Agent, member.Turn.Mail}
	spec, ok := agents.ToolSpec{}, c.Name == ToolReadChat
	if !ok {
		spec, ok = d.admitTool(c)
	}
	var most event.Charge
	if rate, billed := d.policy.ToolRates[c.Name]; billed {
		most = rate.most(EstimateTokens(c.Arguments), rate.MaxOutputTokens)
	}
	switch limit := d.policy.limitExceededBy(most); {
	case !ok:
	case d.lacksApproval(c, spec):
		d.emit(event.PreviewStarted{Agent: c.by, Call: c.ID, Attempt: d.nextAttempt(), Tool: c.Name, Timeout: d.timeLeft(c.under)})
	case limit != nil:
		refused := event.Refused{Rule: guard.Budget, Mail: c.under, From: c.by, Tool: c.Name, Reason: limit.Reason}
		d.emit(refused)
		d.fail(c.by, c.ID, refusalText(refused))
	case d.policy.canReserve(most):
		d.emit(event.ToolStarted{
			Agent: c.by, Call: c.ID, Attempt: d.nextAttempt(), Tool: c.Name, SideEffect: spec.SideEffect, Timeout: d.timeLeft(c.under), Reserved: most,
			Free: spec.Free, Repeatable: spec.Repeatable, InCopy: spec.InCopy,
		})
	}
}

func (p Policy) tool(name string) (agents.ToolSpec, bool) {
	if i := slices.IndexFunc(p.Tools, func(t agents.ToolSpec) bool { return t.Name == name }); i >= 0 {
		return p.Tools[i], true
	}
	return agents.ToolSpec{}, false
}

// admitTool returns the tool of a call that may run now, or make its preview. Otherwise it answers the call, or asks
// for its approval.
func (d *decision) admitTool(c toolCall) (spec agents.ToolSpec, ok bool) {
	spec, known := d.policy.tool(c.Name)
	if !known {
		d.fail(c.by, c.ID, fmt.Sprintf("There is no tool called %.64q. Use one of those offered, or reply in text.", c.Name))
		return spec, false
	}
	file, err := parseDeclared(c, spec)
	if spec.ApprovalArgument != "" && !gives(c, spec.ApprovalArgument) {
		spec.SkipApproval = true
	}
	switch arguments := ArgumentsOf(c.ToolCall); {
	case err != nil:
		d.reject(c, err)
	case spec.SideEffect && d.supersedeCall(c):
	case !d.admit(c, d.useOf(spec, file, c.under)):
	case d.timeLeft(c.under) <= 0:
		d.fail(c.by, c.ID, "There is no time left to run this.")
	case !d.lacksApproval(c, spec):
		return spec, true
	case len(arguments) > maxTextBytes:
		d.reject(c, fmt.Errorf("a person has to read and approve these arguments, and the limit for that is 64 KiB; call %s again with less", c.Name))
	case spec.Previews:
		return spec, true
	default:
		d.askApproval(c, nil)
	}
	return spec, false
}

func (d *decision) lacksApproval(c toolCall, spec agents.ToolSpec) bool {
	return needsApproval(spec) && !d.Member(c.by).Turn.call(c.ID).approved && !d.allows(spec)
}

func (d *decision) askApproval(c toolCall, preview *event.Preview) {
	spec, declared := d.policy.tool(c.Name) // A coding agent's permission is not, and counts once.
	d.openQuestion(c, event.QuestionOpened{
		Kind: event.Approval, Tool: c.Name, Text: ArgumentsOf(c.ToolCall), Preview: preview, ForAdmins: d.policy.AdminsApprove, MayAllow: declared && mayAllow(spec),
	})
}

// Previewed brings the preview of a call. One that failed comes as a Report.
type Previewed struct {
	Attempt event.AttemptID
	Preview event.Preview
}

func (c Previewed) decide(d *decision) {
	member := d.memberMaking(c.Attempt)
	if member == nil || member.Turn.RunningCall() == nil {
		return
	}
	if call := (toolCall{member.Turn.RunningCall().ToolCall, member.Agent, member.Turn.Mail}); !d.supersedeCall(call) {
		d.askApproval(call, &c.Preview)
	}
}

// useOf gathers what the guard needs to know about a call of a declared tool.
func (d *decision) useOf(spec agents.ToolSpec, file string, under event.MailID) guard.Action {
	action := guard.Action{
		Use:   &guard.Use{Tool: spec.Name, Authority: d.usable(d.policy, under), NoApprover: needsApproval(spec) && d.policy.NobodyApproves},
		Funds: d.budgetOwner(under).Account.Left(),
	}
	if path.Clean(file) != "." { // For the workspace itself, a tool shows only the folders that may be used.
		action.Use.Path = file
	}
	if spec.SideEffect && !spec.Free {
		action.Cost = ledger.Amount{SideEffects: 1}
	}
	return action
}

// Report brings the result of a declared tool. The caller has cut its Text to the limit.
type Report struct {
	Attempt     event.AttemptID
	Text        string
	IsError     bool
	Check       *event.Check
	Attachments []event.Attachment
	File        *event.FileVersion
	// Chat is what read_chat or a recall tool returned.
	Chat        []event.HistoryLine
	Content     string
	PullRequest *event.PullRequest
	// Usage is what a provider billed, if that is known.
	Usage *event.Usage
	// Denied gives the reason for each file that lay outside the agent's authority.
	Denied []string
}

func (c Report) decide(d *decision) {
	member := d.memberMaking(c.Attempt)
	if member == nil || member.Turn.RunningCall() == nil {
		return
	}
	call, m := member.Turn.RunningCall(), d.MailByID(member.Turn.Mail)
	lines := []string{c.Text}
	for _, reason := range c.Denied {
		refused := event.Refused{Rule: guard.Authority, Mail: m.ID, From: member.Agent, Tool: call.Name, Reason: reason}
		d.emit(refused)
		lines = append(lines, refusalText(refused))
	}
	lines = append(lines, FilesNote(m.Files, event.Files{Attached: c.Attachments}))
	var charged *event.Charge
	if rate, billed := d.policy.ToolRates[call.Name]; billed && c.Usage != nil {
		usage := event.Usage{Input: min(max(c.Usage.Input, 0), maxReportedTokens), Output: min(max(c.Usage.Output, 0), maxReportedTokens)}
		charged = new(usage.Charge(&rate.Price))
	}
	d.emit(event.ToolAnswered{
		Agent: member.Agent, Call: call.ID, IsError: c.IsError, Check: c.Check, Attachments: c.Attachments, File: c.File, Charged: charged, Chat: c.Chat,
		Content: c.Content, PullRequest: c.PullRequest,
		Text: strings.Join(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), "\n"),
	})
}
