package engagement_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/authority"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/engagement/ledger"
	"github.com/greenroom/greenroom/venues/internal/engagement/scenario"
)

// audit follows a journal with books of its own, kept from the events alone.
type audit struct {
	t    scenario.T
	play *scenario.Play
	// replayed has had every event so far, each through its stored form.
	replayed *engagement.State

	books
	mail      map[event.MailID]event.MailSent
	finished  map[event.MailID]bool
	turns     map[agents.Name]event.MailID
	openCalls map[event.CallID]openCall
	seenCalls map[event.CallID]bool
	questions map[event.QuestionID]event.CallID
	put       event.QuestionID
	// corrections counts them all, and read those before each agent's latest call.
	corrections int
	read        map[agents.Name]int
}

type openCall struct {
	event.ToolCall
	by               agents.Name
	approved, hasRun bool
}

func newAudit(t scenario.T, p *scenario.Play) *audit {
	return &audit{
		t: t, play: p, replayed: engagement.New(p.ID),
		books:     books{accounts: map[event.MailID]*ledger.Account{}, reserved: map[agents.Name]int64{}, cutOff: map[agents.Name]bool{}},
		mail:      map[event.MailID]event.MailSent{},
		finished:  map[event.MailID]bool{},
		turns:     map[agents.Name]event.MailID{},
		openCalls: map[event.CallID]openCall{},
		read:      map[agents.Name]int{},
		seenCalls: map[event.CallID]bool{},
		questions: map[event.QuestionID]event.CallID{},
	}
}

func (a *audit) fatalf(format string, args ...any) {
	a.t.Helper()
	a.t.Fatalf("%s, at the end of:\n%s", fmt.Sprintf(format, args...), scenario.Describe(a.replayed.Journal))
}

func (a *audit) require(holds bool, otherwise string) {
	if !holds {
		a.t.Helper()
		a.fatalf("%s", otherwise)
	}
}

func (a *audit) step(step scenario.Step) {
	a.require(engagement.Equal(step.Before, a.replayed), "Decide changed the state that it was given")
	for _, r := range step.Added {
		data, err := event.Encode(r.Event)
		if err == nil {
			r.Event, err = event.Decode(event.Type(r.Event), event.VersionOf(r.Event), data)
		}
		a.require(err == nil, "an event cannot be stored")
		a.require(a.replayed.Ending == nil, "an event follows the ending")
		a.replayed.Apply(r)
		a.checkAuthority(r.Event)
		a.checkBudget(r.Event)
		a.checkOrder(r.Event)
		a.checkCorrections(r.Event)
	}
	a.require(engagement.Equal(step.After, a.replayed), "the replayed state differs")
	a.require((len(a.questions) > 0) == (a.put != ""), "a question is open, and none is put")
}

func (a *audit) checkCorrections(e event.Event) {
	switch e := e.(type) {
	case event.Corrected:
		a.corrections++
	case event.ModelCalled:
		if a.replayed.Member(e.Agent).Turn.Outside.Run == nil {
			a.read[e.Agent] = a.corrections
		}
	case event.OutsideStarted:
		a.read[e.Agent] = a.corrections
	case event.ToolStarted:
		a.require(!e.SideEffect || a.openCalls[e.Call].approved || a.read[e.Agent] == a.corrections, "a side effect started before a correction was read")
	case event.TurnEnded:
		isLead := e.Agent == a.replayed.Lead && a.mail[e.Mail].Kind == event.Human
		a.require(!isLead || e.Reply == "" || a.read[e.Agent] == a.corrections, "the lead replied without a correction")
	}
}

func (a *audit) checkOrder(e event.Event) {
	switch e.(type) {
	case event.TurnStarted, event.ModelCalled, event.OutsideStarted, event.ToolStarted:
		a.require(len(a.questions) == 0, "work started while frozen")
	}
	switch e := e.(type) {
	case event.MailSent:
		a.mail[e.ID] = e
	case event.MailFinished:
		a.require(!a.finished[e.Mail], "a mail finished twice")
		a.require(a.turns[a.mail[e.Mail].To] != e.Mail, "a mail finished during its turn")
		a.require(len(e.Files.Attached) <= 8, "a reply has too many files")
		for id, m := range a.mail {
			a.require(m.CausedBy != e.Mail || m.Kind == event.Tell || a.finished[id], "a mail finished before its ask or delegation")
		}
		a.finished[e.Mail] = true
	case event.TurnStarted:
		a.require(a.turns[e.Agent] == 0, "a mailbox runs two turns")
		a.require(!a.finished[e.Mail] && a.mail[e.Mail].To == e.Agent, "a turn works on finished mail, or on another's")
		a.turns[e.Agent] = e.Mail
	case event.TurnEnded:
		a.requireNoOpenCall(e.Agent)
		delete(a.turns, e.Agent)
	case event.ModelCalled:
		a.requireNoOpenCall(e.Agent)
	case event.OutsideStarted:
		a.requireNoOpenCall(e.Agent)
	case event.OutsideCalled:
		a.requireNoOpenCall(e.Agent)
		a.require(!a.seenCalls[e.Call.ID], "two tool calls have one id")
		a.seenCalls[e.Call.ID], a.openCalls[e.Call.ID] = true, openCall{ToolCall: e.Call, by: e.Agent}
	case event.ModelAnswered:
		for _, c := range e.Calls {
			a.require(!a.seenCalls[c.ID], "two tool calls have one id")
			a.seenCalls[c.ID], a.openCalls[c.ID] = true, openCall{ToolCall: c, by: e.Agent}
		}
	case event.ToolStarted:
		call := a.openCalls[e.Call]
		a.require(e.Tool != scenario.WriteFile || call.approved, "a tool ran without approval")
		a.require(e.Tool == scenario.ReadFile || !call.hasRun, "a side effect ran twice")
		call.hasRun = true
		a.openCalls[e.Call] = call
	case event.ToolAnswered:
		a.require(a.openCalls[e.Call].by == e.Agent, "a result has no open tool call")
		delete(a.openCalls, e.Call)
	case event.QuestionOpened:
		a.questions[e.ID] = e.Call
	case event.QuestionPut:
		a.require(a.put == "", "two questions are put at once")
		a.put = e.ID
	case event.QuestionAnswered:
		a.require(a.put == e.ID, "a question was answered before it was put")
		if call, open := a.openCalls[a.questions[e.ID]]; open {
			call.approved = e.Approved
			a.openCalls[call.ID] = call
		}
		a.closeQuestion(e.ID)
	case event.QuestionDropped:
		a.closeQuestion(e.ID)
	case event.Closed:
		a.require(len(a.finished) == len(a.mail) && len(a.turns)+len(a.openCalls)+len(a.questions) == 0, "it closed with work open")
	}
}

func (a *audit) requireNoOpenCall(agent agents.Name) {
	for _, c := range a.openCalls {
		a.require(c.by != agent, "a tool call got no result")
	}
}

func (a *audit) closeQuestion(id event.QuestionID) {
	delete(a.questions, id)
	if a.put == id {
		a.put = ""
	}
}

func (a *audit) checkAuthority(e event.Event) {
	switch e := e.(type) {
	case event.MailSent:
		for _, above := range []event.MailID{1, e.CausedBy, e.Follows} {
			if m, ok := a.mail[above]; ok {
				for _, tool := range e.Authority.Tools {
					a.require(slices.Contains(m.Authority.Tools, tool), "a mail gained a tool")
				}
				for _, folder := range e.Authority.Files {
					a.require(inside(m.Authority.Files, folder), "a mail gained a folder")
				}
			}
		}
	case event.OutsideStarted:
		policy, m := a.play.Policy, a.mail[a.turns[e.Agent]]
		a.require(!e.Write || m.Authority.AllowsTool(scenario.WriteFile) && authority.Matches(policy.Allowed, scenario.WriteFile), "a coding agent may write without the authority")
		a.require(e.Kind != event.CodingAgent || e.Metered || policy.IsAdmin, "a coding agent that is not metered ran for someone who is no admin")
		for _, folder := range e.Files {
			a.require(inside(m.Authority.Files, folder), "a coding agent gained a folder")
		}
	case event.ToolStarted:
		policy, m := a.play.Policy, a.mail[a.turns[e.Agent]]
		var args struct{ Path string }
		a.require(json.Unmarshal([]byte(engagement.ArgumentsOf(a.openCalls[e.Call].ToolCall)), &args) == nil, "a tool ran on broken JSON")
		allows := func(ceiling agents.Authority) bool {
			return (ceiling.Tools == nil || authority.Matches(ceiling.Tools, e.Tool)) &&
				(ceiling.Files == nil || args.Path == "" || inside(ceiling.Files, args.Path))
		}
		a.require(m.Authority.AllowsTool(e.Tool) && (args.Path == "" || inside(m.Authority.Files, args.Path)), "a tool ran outside its mail's authority")
		a.require(authority.Matches(policy.Allowed, e.Tool), "a tool ran that the principal may not use")
		a.require(authority.Matches(policy.Agents[e.Agent].Tools, e.Tool), "an agent ran a tool that it does not have")
		for ; m.ID != 0; m = a.mail[m.CausedBy] {
			agent := policy.Agents[m.To]
			a.require(agent == nil || allows(agent.Collaboration.Authority), "a tool ran above a ceiling")
		}
	}
}

func inside(folders []string, name string) bool {
	return !strings.HasPrefix(name, "..") && !strings.HasPrefix(name, "/") && slices.ContainsFunc(folders, func(folder string) bool {
		return folder == "." || strings.HasPrefix(name+"/", folder+"/")
	})
}
