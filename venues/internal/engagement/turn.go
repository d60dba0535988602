package engagement

import (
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
	// mostTokens keeps an absurd report of usage from overflowing the accounts.
	mostTokens = 1 << 40
)

// startTurn gives an idle agent the oldest thing in its mailbox.
func (d *decision) startTurn() bool {
	if d.Phase() == Frozen {
		return false
	}
	for i := range d.Seats {
		seat := &d.Seats[i]
		if seat.Turn != nil {
			continue
		}
		for _, next := range seat.mailbox {
			// Delegations that are still out may yet return enough to read this result.
			if next.Result == 0 || d.affordsCall(seat, next.Mail) || !d.awaitsChildren(next.Mail) {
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
	for seat := range d.turns() {
		switch {
		case !seat.Turn.needsModel():
			continue
		case d.policy.Agents[seat.Agent] == nil:
			d.endTurn(seat, event.TurnEnded{Status: event.Failed, Error: "it is no longer in the configuration"})
		case !d.affordsCall(seat, seat.Turn.Mail):
			d.squeezeOrEnd(seat)
		default:
			continue
		}
		return true
	}
	return false
}

func (d *decision) endTurn(seat *Seat, end event.TurnEnded) {
	end.Agent, end.Mail, end.Direct = seat.Agent, seat.Turn.Mail, seat.Turn.Result == 0
	end.Interim = d.awaitsChildren(end.Mail) || seat.holds(end.Mail)
	d.emit(end)
}

// holds reports whether the mailbox has the mail itself, or a result for it.
func (seat *Seat) holds(id event.MailID) bool {
	return slices.ContainsFunc(seat.mailbox, func(t event.TurnStarted) bool { return t.Mail == id })
}

// inputTokens foresees the input of an agent's next call. What the provider last counted corrects
// an estimate that runs low.
func (d *decision) inputTokens(agent agents.Name, tools []agents.ToolSpec) int64 {
	if d.policy.isRemote(agent) {
		return 0 // Its prompt is its own affair.
	}
	tokens := d.fixedTokens(agent, tools)
	if seat := d.Seat(agent); seat != nil {
		tokens = max(tokens+seat.shownTokens(), seat.lastInputTokens)
	}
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

func (d *decision) nextInput(seat *Seat, under event.MailID) int64 {
	return d.inputTokens(seat.Agent, d.OfferedTools(d.policy, under))
}

func (d *decision) timeLeft(under event.MailID) event.Millis {
	return d.purse(under).Deadline - d.clock()
}

func (d *decision) affordsCall(seat *Seat, under event.MailID) bool {
	least := ledger.Amount{ModelCalls: 1, Tokens: d.nextInput(seat, under) + minOutputTokens}
	prepaid := seat.Turn != nil && seat.Turn.Remote.prepaid && d.policy.isRemote(seat.Agent)
	return (prepaid || d.purse(under).Account.Left().Covers(least)) && d.timeLeft(under) > 0
}

func (d *decision) callModel(seat *Seat) {
	under := seat.Turn.Mail
	input, left, timeLeft := d.nextInput(seat, under), d.purse(under).Account.Left(), d.timeLeft(under)
	var limit event.Limit
	switch {
	case left.ModelCalls < 2:
		limit = event.CallLimit
	case left.Tokens < 2*(input+answerTokens) || seat.Turn.squeezed:
		limit = event.TokenLimit
	case timeLeft < 2*seat.lastCallTook:
		limit = event.TimeLimit
	case d.isLastIteration(seat):
		limit = iterationLimit
	}
	d.emit(event.ModelCalled{
		Agent:           seat.Agent,
		Attempt:         d.nextAttempt(),
		InputTokens:     input,
		MaxOutputTokens: left.Tokens - input,
		Timeout:         timeLeft,
		Last:            limit != "",
		Limit:           limit,
	})
}

// Respond brings a model's response. The core fills in its Agent, its calls' ids, and a missing Usage.
type Respond event.ModelAnswered

func (c Respond) decide(d *decision) {
	seat := d.seatMaking(c.Attempt)
	if seat == nil || seat.Turn.ModelCall == nil {
		return
	}
	call, wasEmpty, made := *seat.Turn.ModelCall, seat.Turn.wasEmpty, len(c.Calls)
	response := event.ModelAnswered(c)
	response.Agent, response.Usage = seat.Agent, usageOf(response, call)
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
	d.emit(response)

	// Some models answer beside a tool call, and then have nothing more to say.
	text, kind := response.Text, d.MailByID(seat.Turn.Mail).Kind
	if wasEmpty || call.Last {
		text = seat.Turn.lastText
	}
	reply := text
	if kind == event.Human && IsSilence(reply) {
		reply = ""
	}
	switch {
	case made > maxToolCalls:
		why := fmt.Sprintf("the model made %d tool calls in one response, and the limit is %d", made, maxToolCalls)
		d.endTurn(seat, event.TurnEnded{Status: event.Failed, Error: why})
	case len(response.Calls) > 0:
	case call.Last && !answersInOneIteration(seat.Turn, call):
		d.endTurn(seat, event.TurnEnded{Status: event.RanDry, Reply: reply, Limit: call.Limit})
	case response.Truncated:
		d.endTurn(seat, event.TurnEnded{Status: event.RanDry, Reply: reply, Limit: cutOffBy(call, response.Usage)})
	case text != "", kind == event.Tell:
		d.endTurn(seat, event.TurnEnded{Status: event.Answered, Reply: reply})
	case wasEmpty:
		d.endTurn(seat, event.TurnEnded{Status: event.Failed, Error: "the model gave an empty answer twice"})
	}
}

// callID names a tool call by its place in the response that is being decided.
func (s *State) callID(place int) event.CallID {
	return event.CallID(fmt.Sprintf("c%08d", s.calls+place+1))
}

// IsSilence reports whether a reply is Silence. It allows for the emphasis and the full stop that models add.
func IsSilence(reply string) bool {
	return strings.EqualFold(strings.Trim(reply, " \t\r\n.*`\""), Silence)
}

func usageOf(response event.ModelAnswered, call event.ModelCalled) event.Usage {
	usage := event.Usage{Input: min(response.Usage.Input, mostTokens), Output: min(response.Usage.Output, mostTokens)}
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
	seat := d.seatMaking(c.Attempt)
	if seat == nil || seat.Turn.ModelCall == nil {
		return
	}
	turn := seat.Turn
	deadline := turn.calledAt + turn.ModelCall.Timeout
	c.Agent = seat.Agent
	if c.Usage != (event.Usage{}) {
		c.Usage = usageOf(event.ModelAnswered{Usage: c.Usage}, *turn.ModelCall)
	}
	d.emit(event.ModelFailed(c))

	switch {
	case c.Failure == event.Overflow && !turn.wasTrimmed:
		d.emit(event.Trimmed{Agent: seat.Agent, Window: max(seat.shownTokens()/2, 1)})
	case c.Failure == event.Interrupted:
		// It is made again, as after a crash.
	case c.Failure == event.OutOfTime && d.purse(turn.Mail).Deadline > deadline:
		// A person spoke meanwhile, which bought more time.
	case c.Failure == event.OutOfTime:
		d.endTurn(seat, event.TurnEnded{Status: event.RanDry, Limit: event.TimeLimit})
	case turn.wasTrimmed && turn.overflowError != "" && turn.overflowError != c.Error:
		d.endTurn(seat, event.TurnEnded{Status: event.Failed, Error: turn.overflowError + "; with a shorter prompt, " + c.Error})
	default:
		d.endTurn(seat, event.TurnEnded{Status: event.Failed, Error: c.Error})
	}
}
