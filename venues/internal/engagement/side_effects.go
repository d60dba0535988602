package engagement

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
)

// sideEffect is one call of a tool that has a side effect, and how it ended.
type sideEffect struct {
	agent agents.Name
	mail  event.MailID
	tool  string
	// file is empty unless the tool takes a path.
	file    string
	started bool
	// free is set if it ran, and could change only a working copy.
	free bool
	// delivers is set if it publishes the working copy, as a person saw and approved it.
	delivers bool
	// permission is set on a coding agent's request. Only one that was not granted counts.
	permission bool
	deniedBy   string
	result     event.ToolAnswered
}

// done counts a command that ran, whatever its exit code: its check decides the outcome.
func (e *sideEffect) done() bool { return e.started && (!e.result.IsError || e.result.Check != nil) }

// replacedBy reports whether a later call did what this one did not. One that was refused, as for
// a wrong path, may be made again in another folder.
func (e *sideEffect) replacedBy(later *sideEffect) bool {
	if e.free && e.file == "" { // What it was to do shows in the diff and the checks.
		return later.done()
	}
	if e.free && later.delivers && later.done() {
		return true
	}
	corrects := !e.started && e.deniedBy == "" && (e.file == "" || path.Base(later.file) == path.Base(e.file))
	return later.done() && (later.tool == e.tool || e.file != "" && later.file != "") && (later.file == e.file || corrects)
}

func (e *sideEffect) String() string {
	what := e.tool
	if e.file != "" {
		what += fmt.Sprintf(" for %.100q", e.file)
	}
	switch {
	case e.deniedBy != "":
		return fmt.Sprintf("%s did not run, as %s denied it", what, e.deniedBy)
	case !e.started:
		return what + " was refused, and did not run"
	case e.result.Text == interruptedText:
		return what + " was cut off by a restart, and did not run again"
	case e.result.Text == lostText:
		return what + " was cut off when its worker was lost, and did not run again"
	default:
		return what + " failed"
	}
}

// sideEffects lists the calls in the order that they ended.
func (d *decision) sideEffects() (ended []*sideEffect) {
	calls, questions, working := map[event.CallID]*sideEffect{}, map[event.QuestionID]event.CallID{}, map[agents.Name]event.MailID{}
	add := func(agent agents.Name, c event.ToolCall) {
		if spec, known := d.policy.tool(c.Name); known && spec.SideEffect {
			calls[c.ID] = &sideEffect{agent: agent, mail: working[agent], tool: c.Name, delivers: spec.Publishes && spec.InWorkspace}
			if file, _ := parseDeclared(toolCall{ToolCall: c}, spec); file != "" {
				calls[c.ID].file = path.Clean(file)
			}
		}
	}
	for _, r := range d.Journal {
		switch e := r.Event.(type) {
		case event.TurnStarted:
			working[e.Agent] = e.Mail
		case event.ModelAnswered:
			for _, c := range e.Calls {
				add(e.Agent, c)
			}
		case event.OutsideCalled:
			if add(e.Agent, e.Call); e.Permission {
				calls[e.Call.ID] = &sideEffect{agent: e.Agent, mail: working[e.Agent], tool: fmt.Sprintf("%.80q", PermissionOf(e.Call).Title), permission: true}
			}
		case event.QuestionOpened:
			questions[e.ID] = e.Call
		case event.QuestionAnswered:
			if c := calls[questions[e.ID]]; c != nil && !e.Approved {
				c.deniedBy = cmp.Or(e.By.Name, string(e.By.ID), "a person")
			}
		case event.ToolStarted:
			if c := calls[e.Call]; c != nil {
				c.started, c.free = true, e.Free
			}
		case event.ToolAnswered:
			if c := calls[e.Call]; c != nil && !e.Superseded && (!c.permission || e.IsError) {
				c.result, ended = e, append(ended, c)
			}
		}
	}
	return ended
}

// notDone returns the ending of work that left a side effect not done, or nil.
func (d *decision) notDone() *event.Closed {
	const maxNamed = 5
	end := event.Closed{Outcome: event.Blocked, Cause: event.CauseNotDone}
	var reasons []string
	all := d.sideEffects()
	for i, e := range all {
		if e.done() || !e.started && e.deniedBy == "" && d.isExcused(e.mail) || d.MailByID(e.mail).Result.Status == event.Cancelled || slices.ContainsFunc(all[i+1:], e.replacedBy) {
			continue
		}
		if end.Agent = cmp.Or(end.Agent, e.agent); !slices.Contains(reasons, e.String()) {
			reasons = append(reasons, e.String())
		}
	}
	if len(reasons) == 0 {
		return nil
	}
	if len(reasons) > maxNamed {
		reasons = append(reasons[:maxNamed], fmt.Sprintf("%d more actions were not done", len(reasons)-maxNamed))
	}
	end.Reason = strings.Join(reasons, "; ")
	return &end
}
