package scenario

import (
	"time"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
)

// Open is the principal's request.
func (p *Play) Open(text string, files ...event.Attachment) Step {
	return p.Do(engagement.Open{Opened: p.Setting, Request: engagement.Say{Text: text, Attachments: files}})
}

// Say is a further message from the principal.
func (p *Play) Say(text string, files ...event.Attachment) Step {
	return p.Do(engagement.Say{Text: text, Attachments: files})
}

// Answer is the principal's answer to the question that was put.
func (p *Play) Answer(text string, files ...event.Attachment) Step {
	p.t.Helper()
	return p.Do(engagement.Answer{Question: p.question(), By: p.Principal, Say: engagement.Say{Text: text, Attachments: files}})
}

// Approve allows the call that waits for approval.
func (p *Play) Approve(by event.Person) Step {
	p.t.Helper()
	return p.Do(engagement.AnswerApproval{Question: p.question(), By: by, Approve: true})
}

// Deny refuses the call that waits for approval.
func (p *Play) Deny(by event.Person) Step {
	p.t.Helper()
	return p.Do(engagement.AnswerApproval{Question: p.question(), By: by})
}

func (p *Play) question() event.QuestionID {
	p.t.Helper()
	if p.Asking() == nil {
		p.t.Fatalf("no question is open, after:\n%s", Describe(p.Journal))
	}
	return p.Asking().ID
}

// Stop is the principal's !stop.
func (p *Play) Stop() Step { return p.Do(engagement.Stop{By: p.Principal}) }

// Wait lets time pass. A question that has waited too long expires.
func (p *Play) Wait(d time.Duration) Step {
	p.Now = p.Now.Add(d)
	return p.Do(engagement.Expire{})
}

// Crash takes the gateway down for a while, and recovers from the journal.
func (p *Play) Crash(downtime time.Duration) Step {
	p.t.Helper()
	replayed, err := engagement.Replay(p.ID, p.Journal)
	if err != nil {
		p.t.Fatalf("replay: %v", err)
	}
	p.State, p.Now = replayed, p.Now.Add(downtime)
	return p.Do(engagement.Recover{})
}

// Calls ends the agent's model call with tool calls.
func (p *Play) Calls(agent agents.Name, calls ...event.ToolCall) Step {
	p.t.Helper()
	return p.Responds(agent, engagement.Respond{Calls: calls, Usage: p.Usage})
}

// Replies ends the agent's model call with text.
func (p *Play) Replies(agent agents.Name, text string) Step {
	p.t.Helper()
	return p.Responds(agent, engagement.Respond{Text: text, Usage: p.Usage})
}

// Responds ends the agent's model call with any response.
func (p *Play) Responds(agent agents.Name, response engagement.Respond) Step {
	p.t.Helper()
	response.Attempt, response.Model = p.Attempt(agent), "default"
	return p.Do(response)
}

// Fails ends the agent's model call with no response.
func (p *Play) Fails(agent agents.Name, failure event.Failure, why string) Step {
	p.t.Helper()
	return p.Do(engagement.Fail{Attempt: p.Attempt(agent), Failure: failure, Error: why})
}

// Reports ends the run of the agent's declared tool.
func (p *Play) Reports(agent agents.Name, report engagement.Report) Step {
	p.t.Helper()
	report.Attempt = p.Attempt(agent)
	return p.Do(report)
}
