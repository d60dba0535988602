package engagement

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/engagement/guard"
)

// maxTextBytes bounds a mail's text, a question and a board entry.
const maxTextBytes = 64 << 10

// errCutOff is for the last call of a truncated response. Its arguments may be valid JSON all the
// same, since some providers close the object where the model stopped.
var errCutOff = errors.New("this call was cut off at your output limit; call again with less, or in parts")

// toolCall is a call that is being decided.
type toolCall struct {
	event.ToolCall
	by    agents.Name
	under event.MailID
}

// decideToolCall decides the first call that can be. Calls are taken in the model's order, and a
// declared tool holds up those after it, so a check runs on the file that was written before it.
func (d *decision) decideToolCall() bool {
	for member := range d.turns() {
		i := slices.IndexFunc(member.Turn.Calls, func(c Call) bool { return c.stage != suspended && c.stage != answered })
		if i < 0 || member.Turn.Calls[i].stage != undecided {
			continue
		}
		c, before := toolCall{member.Turn.Calls[i].ToolCall, member.Agent, member.Turn.Mail}, len(d.Journal)
		if member.Turn.response.Truncated && i == len(member.Turn.Calls)-1 {
			d.reject(c, errCutOff)
		} else if err := d.dispatch(c); err != nil {
			d.reject(c, err)
		}
		if len(d.Journal) > before {
			return true
		}
	}
	return false
}

// dispatch decides one call. An error is the model's mistake, which it is told.
func (d *decision) dispatch(c toolCall) error {
	if d.Member(c.by).Turn.call(c.ID).permission {
		return d.permit(c)
	}
	if c.Name == ToolResolveIssue {
		return resolveIssueTool.decide(d, c)
	}
	for _, tool := range collaborationTools {
		if tool.spec.Name == c.Name {
			return tool.decide(d, c)
		}
	}
	d.clearTool(c)
	return nil
}

// required returns an argument that must have text, without the blank space around it.
func required(name, text string) (string, error) {
	switch trimmed := strings.TrimSpace(text); {
	case trimmed == "":
		return "", fmt.Errorf("the argument %q is required; call again with it", name)
	case len(text) > maxTextBytes:
		return "", fmt.Errorf("the argument %q is over the limit of 64 KiB; call again with less", name)
	default:
		return trimmed, nil
	}
}

func (d *decision) answer(agent agents.Name, call event.CallID, text string) {
	d.emit(event.ToolAnswered{Agent: agent, Call: call, Text: text})
}

func (d *decision) fail(agent agents.Name, call event.CallID, text string) {
	d.emit(event.ToolAnswered{Agent: agent, Call: call, Text: text, IsError: true})
}

// reject tells a model of its own mistake.
func (d *decision) reject(c toolCall, mistake error) {
	d.fail(c.by, c.ID, fmt.Sprintf("Nothing was done: %v.", mistake))
}

// admit asks the guard, and deals with a refusal: the model is told, or a person is asked.
func (d *decision) admit(c toolCall, action guard.Action) bool {
	action.By = c.by
	refusal := guard.Check(action, d.policy.Limits)
	if refusal == nil {
		return true
	}
	if refusal.Rule.IsLoop() && slices.ContainsFunc(d.Questions, func(q Question) bool { return q.Rule.IsLoop() }) {
		return false // One question covers the loop. This call is decided after the answer.
	}
	refused := event.Refused{Rule: refusal.Rule, Mail: c.under, From: c.by, Tool: c.Name, Reason: refusal.Reason}
	if action.Mail != nil {
		refused.To = action.Mail.To
	}
	d.emit(refused)
	if refusal.Rule.IsLoop() {
		d.openQuestion(c, event.QuestionOpened{Kind: event.Question, Text: refusal.Reason, Rule: refusal.Rule})
	} else {
		d.fail(c.by, c.ID, refusalText(refused))
	}
	return false
}

// refusalText tells a model what was refused, and how to go on.
func refusalText(r event.Refused) string {
	advice := "Go on without it, and say so in your reply."
	switch r.Rule {
	case guard.UnknownAgent, guard.ContactNotAllowed, guard.NotAccepted:
		advice = "The agents tool lists those that you can reach."
	case guard.NotOwner:
		advice = "Use the mailId that your own ask or delegate returned."
	case guard.WaitCycle:
		advice = "Put it in your reply instead."
	case guard.Budget:
		advice = "Answer with what you have."
		if r.Tool == ToolDelegate {
			advice = "If you named a budget, call again with more or with none. Otherwise answer with what you have."
		}
	default:
	}
	return fmt.Sprintf("Refused (%s): %s. %s", r.Rule, r.Reason, advice)
}

// toJSON writes a tool's result. Models read it, so nothing is escaped for HTML.
func toJSON(v any) string {
	var b strings.Builder
	enc := json.NewEncoder(&b)
	enc.SetEscapeHTML(false)
	if err := enc.Encode(v); err != nil {
		panic(err) // Only this package's plain structs come here.
	}
	return strings.TrimSuffix(b.String(), "\n")
}
