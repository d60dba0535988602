package engagement

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/engagement/ledger"
)

// Silence is the whole reply of a lead that has nothing to say.
const Silence = "NO_REPLY"

const (
	maxToolCalls = 64
	// minOutputTokens is the least that makes a call worth its input.
	minOutputTokens = 64
	// answerTokens is the room that is kept for an agent's own answer.
	answerTokens = 512
	// maxReportedTokens keeps an absurd report of usage from overflowing the accounts.
	maxReportedTokens = 1 << 40
)

// startTurn gives an idle agent the oldest item in its mailbox.
func (d *decision) startTurn() bool {
	if d.Phase() == Frozen {
		return false
	}
	for i := range d.Members {
		member := &d.Members[i]
		if member.Turn != nil {
			continue
		}
		for _, next := range member.mailbox {
			// If the budget cannot pay to read a result, wait: open delegations may return unspent budget.
			if next.Result == 0 || d.affordsCall(member, next.Mail) || !d.awaitsChildren(next.Mail) {
				d.emit(next)
				return true
			}
		}
	}
	return false
}

func (d *decision) endUnaffordableTurn() bool {
	if d.Phase() == Frozen {
		return false // The answer may bring a new grant.
	}
	for member := range d.turns() {
		switch {
		case !member.Turn.needsModel():
			continue
		case d.policy.Agents[member.Agent] == nil:
			d.endTurn(member, event.TurnEnded{Status: event.Failed, Error: "it is no longer in the configuration"})
		case !d.affordsCall(member, member.Turn.Mail):
			d.trimOrEnd(member)
		default:
			limit := d.policy.LimitStopping(member.Agent, d.nextInput(member, member.Turn.Mail))
			if limit == nil {
				continue
			}
			d.endTurn(member, event.TurnEnded{Status: event.LimitReached, Limit: limit.Name})
		}
		return true
	}
	return false
}

func (d *decision) endTurn(member *Member, end event.TurnEnded) {
	end.Agent, end.Mail, end.Direct = member.Agent, member.Turn.Mail, member.Turn.Result == 0
	end.Interim = d.awaitsChildren(end.Mail) || member.holds(end.Mail)
	d.emit(end)
}

// holds reports whether the mailbox has the mail itself, or a result for it.
func (member *Member) holds(id event.MailID) bool {
	return slices.ContainsFunc(member.mailbox, func(t event.TurnStarted) bool { return t.Mail == id })
}

// inputTokens estimates the input of an agent's next call. What the provider last counted corrects
// an estimate that runs low.
func (d *decision) inputTokens(agent agents.Name, tools []agents.ToolSpec) int64 {
	if d.policy.outsideKind(agent) != "" { // It builds its own prompt.
		return d.outsideInput(agent)
	}
	tokens := d.fixedTokens(agent, tools)
	if member := d.Member(agent); member != nil {
		tokens = max(tokens+member.shownTokens(), member.lastInputTokens)
	}
	tokens += correctionTokens(d.Unread(agent))
	if most := d.policy.ContextTokens[agent]; most > 0 {
		return min(tokens, most) // A longer prompt is trimmed before the call.
	}
	return tokens
}

// fixedTokens estimates the part of a prompt that is not the transcript.
func (d *decision) fixedTokens(agent agents.Name, tools []agents.ToolSpec) int64 {
	tokens := d.policy.PromptTokens[agent]
	for _, tool := range tools {
		tokens += EstimateTokens(tool.Name, tool.Description, string(tool.Parameters))
	}
	return tokens
}

func (d *decision) nextInput(member *Member, under event.MailID) int64 {
	return d.inputTokens(member.Agent, d.OfferedTools(d.policy, under))
}

func (d *decision) timeLeft(under event.MailID) event.Millis {
	return d.budgetOwner(under).Deadline - d.clock()
}

func (d *decision) affordsCall(member *Member, under event.MailID) bool {
	least := ledger.Amount{ModelCalls: 1, Tokens: d.nextInput(member, under) + minOutputTokens}
	prepaid := member.Turn != nil && d.isPrepaid(member)
	return (prepaid || d.budgetOwner(under).Account.Left().Covers(least)) && d.timeLeft(under) > 0
}

// reservation returns a call with that input, and whether the limits can pay for it beside the calls in flight.
func (d *decision) reservation(member *Member, input int64) (call event.ModelCalled, ok bool) {
	under := member.Turn.Mail
	rate, output := d.policy.ModelRates[member.Agent], d.budgetOwner(under).Account.Left().Tokens-input
	full := min(output, cmp.Or(rate.MaxOutputTokens, output))
	affordable := d.policy.affordableOutput(rate, input, full)
	call = event.ModelCalled{
		Agent: member.Agent, Attempt: d.nextAttempt(), ModelID: rate.ModelID, InputTokens: input, MaxOutputTokens: output,
		Reserved: rate.most(input, affordable), Timeout: d.timeLeft(under),
	}
	if affordable < full {
		call.MaxOutputTokens, call.OutputLimit = affordable, d.policy.limitExceededBy(rate.most(input, affordable+1)).Name
	}
	return call, d.policy.canReserve(call.Reserved)
}

// callModel reserves a call, unless it must wait for calls in flight to settle.
func (d *decision) callModel(member *Member) {
	under := member.Turn.Mail
	input, left, rate := d.nextInput(member, under), d.budgetOwner(under).Account.Left(), d.policy.ModelRates[member.Agent]
	call, ok := d.reservation(member, input)
	if !ok {
		return
	}
	var limit event.Limit
	switch spendLimit := d.policy.limitExceededBy(rate.most(2*input, 2*answerTokens)); {
	case spendLimit != nil && (member.Turn.iterations > 0 || member.Turn.Result != 0): // Otherwise it has nothing to hand back.
		limit = spendLimit.Name
	case left.ModelCalls < 2:
		limit = event.CallLimit
	case left.Tokens < 2*(input+answerTokens) || member.Turn.trimmedForLastCall:
		limit = event.TokenLimit
	case call.Timeout < 2*member.lastCallTook:
		limit = event.TimeLimit
	case d.isLastIteration(member):
		limit = iterationLimit
	}
	call.Last, call.Limit = limit != "", limit
	d.emit(call)
}

// Respond brings a model's response. The core fills in its Agent, its calls' ids, and a missing Usage.
type Respond event.ModelAnswered

func (c Respond) decide(d *decision) {
	member := d.memberMaking(c.Attempt)
	if member == nil || member.Turn.ModelCall == nil {
		return
	}
	call, wasEmpty, made := *member.Turn.ModelCall, member.Turn.wasEmpty, len(c.Calls)
	response := event.ModelAnswered(c)
	response.Agent, response.Usage = member.Agent, usageOf(response, call)
	if strings.TrimSpace(response.Text) == "" {
		response.Text = ""
	}
	response.Calls = slices.Clone(c.Calls)
	for i := range response.Calls {
		response.Calls[i].ID = d.callID(i)
	}
	if made > maxToolCalls || call.Last && made > 0 {
		response.Calls, response.Opaque = nil, event.Opaque{}
	}
	response.Superseded = len(response.Calls) == 0 && d.supersedesReply(member, call)
	d.emit(response)

	// Some models answer beside a tool call, and then have nothing more to say.
	text, kind := response.Text, d.MailByID(member.Turn.Mail).Kind
	if wasEmpty || call.Last {
		text = member.Turn.lastText
	}
	reply := text
	if kind == event.Human && IsSilence(reply) {
		reply = ""
	}
	switch {
	case response.Superseded:
	case made > maxToolCalls:
		why := fmt.Sprintf("the model made %d tool calls in one response, and the limit is %d", made, maxToolCalls)
		d.endTurn(member, event.TurnEnded{Status: event.Failed, Error: why})
	case len(response.Calls) > 0:
	case call.Last && !answersInOneIteration(member.Turn, call):
		d.endTurn(member, event.TurnEnded{Status: event.LimitReached, Reply: reply, Limit: call.Limit})
	case response.Truncated:
		d.endTurn(member, event.TurnEnded{Status: event.LimitReached, Reply: reply, Limit: cutOffBy(call, response.Usage)})
	case text != "", kind == event.Tell:
		d.endTurn(member, event.TurnEnded{Status: event.Answered, Reply: reply})
	case wasEmpty:
		d.endTurn(member, event.TurnEnded{Status: event.Failed, Error: "the model gave an empty answer twice"})
	}
}

// callID names a tool call by its position in the response that is being decided.
func (s *State) callID(position int) event.CallID {
	return event.CallID(fmt.Sprintf("c%08d", s.calls+position+1))
}

// IsSilence reports whether a reply is Silence. It allows for the emphasis and the full stop that models add.
func IsSilence(reply string) bool {
	return strings.EqualFold(strings.Trim(reply, " \t\r\n.*`\""), Silence)
}

func usageOf(response event.ModelAnswered, call event.ModelCalled) event.Usage {
	usage := event.Usage{Input: min(response.Usage.Input, maxReportedTokens), Output: min(response.Usage.Output, maxReportedTokens)}
	if usage.Input <= 0 {
		usage.Input, usage.Estimated = call.InputTokens, true
	}
	if usage.Output <= 0 {
		usage.Output, usage.Estimated = EstimateTokens(response.Text), true
		for _, c := range response.Calls {
			usage.Output += EstimateTokens(c.Name, c.Arguments)
		}
	}
	usage.CacheRead = max(min(response.Usage.CacheRead, usage.Input), 0)
	usage.CacheWrite = max(min(response.Usage.CacheWrite, usage.Input-usage.CacheRead), 0)
	usage.Reasoning = max(min(response.Usage.Reasoning, usage.Output), 0)
	return usage
}

// Fail ends a model call that brought no response. The core fills in its Agent.
type Fail event.ModelFailed

func (c Fail) decide(d *decision) {
	member := d.memberMaking(c.Attempt)
	if member == nil || member.Turn.ModelCall == nil {
		return
	}
	turn := member.Turn
	deadline := turn.calledAt + turn.ModelCall.Timeout
	c.Agent = member.Agent
	if c.Usage != (event.Usage{}) {
		c.Usage = usageOf(event.ModelAnswered{Usage: c.Usage}, *turn.ModelCall)
	}
	d.emit(event.ModelFailed(c))

	switch {
	case c.Failure == event.Overflow && !turn.wasTrimmed:
		d.emit(event.Trimmed{Agent: member.Agent, Window: max(member.shownTokens()/2, 1)})
	case c.Failure == event.Interrupted:
		// It is made again, as after a crash.
	case c.Failure == event.OutOfTime && d.budgetOwner(turn.Mail).Deadline > deadline:
		// A person's message has extended the deadline.
	case c.Failure == event.OutOfTime:
		d.endTurn(member, event.TurnEnded{Status: event.LimitReached, Limit: event.TimeLimit})
	case turn.wasTrimmed && turn.overflowError != "" && turn.overflowError != c.Error:
		d.endTurn(member, event.TurnEnded{Status: event.Failed, Error: turn.overflowError + "; with a shorter prompt, " + c.Error})
	default:
		d.endTurn(member, event.TurnEnded{Status: event.Failed, Error: c.Error})
	}
}
