package turn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
)

// longTranscriptTokens is the size from which a refusal that gives no known reason may mean "too long".
const longTranscriptTokens = 512

// CallModel makes the call that s has reserved. The caller holds a slot in the model's queue.
// retry stores a command, and reports whether the call may make another attempt.
func (r *Runner) CallModel(
	ctx context.Context, s *engagement.State, p engagement.Policy, call event.ModelCalled, retry func(engagement.Retry) bool,
) engagement.Command {
	ctx, cancel := context.WithTimeout(ctx, call.Timeout.Duration())
	defer cancel()

	c := modelCall{Runner: r, state: s, policy: p, call: call, retry: retry, billed: agents.BilledNothing}
	response, err := c.ask(ctx, p.Agents[call.Agent].Model)
	usage := usageOf(response.Usage)
	if err != nil {
		// A provider that declines to answer still bills the call.
		failure := engagement.Fail{Attempt: call.Attempt, Failure: event.ProviderError, Error: r.Mask.Text(err.Error()), Usage: usage, Billed: c.billed, CallDetails: c.details}
		switch {
		case errors.Is(ctx.Err(), context.DeadlineExceeded):
			failure.Failure, failure.Error = event.OutOfTime, ""
		case errors.Is(err, agents.ErrContextOverflow),
			errors.Is(err, agents.ErrInvalidRequest) && transcriptTokens(s.Member(call.Agent).Transcript) >= longTranscriptTokens:
			failure.Failure = event.Overflow
		}
		return failure
	}

	text, written := cutToolCalls(withoutReasoning(response.Text), c.tools)
	answer := engagement.Respond{
		Attempt:     call.Attempt,
		Model:       c.label,
		CallDetails: c.details,
		Text:        r.Mask.Text(withoutControlWords(text)),
		Opaque:      r.storedOpaque(response.Opaque),
		Usage:       usage,
		Truncated:   response.Truncated,
		Unread:      response.Unread,
	}
	if len(response.ToolCalls) == 0 {
		response.ToolCalls = written
	}
	for _, made := range response.ToolCalls {
		answer.Calls = append(answer.Calls, event.ToolCall{Name: r.Mask.Text(made.Name), Arguments: r.Mask.Text(made.Arguments), Opaque: r.storedOpaque(made.Opaque)})
	}
	return answer
}

// modelCall is a reserved call on its way through a model and its fallbacks.
type modelCall struct {
	*Runner
	state  *engagement.State
	policy engagement.Policy
	call   event.ModelCalled
	retry  func(engagement.Retry) bool
	// billed is what the last attempt may have cost, until that is charged.
	billed agents.Billing

	// These are of the model that was asked last.
	label   string
	tools   []agents.ToolSpec
	details event.CallDetails
}

// ask asks the named model and, while models are unavailable, each fallback in turn.
// If all fail, the error has each cause, and the last chooses the next step.
func (c *modelCall) ask(ctx context.Context, name string) (agents.Response, error) {
	model, known := c.Models[name]
	if !known {
		return agents.Response{}, fmt.Errorf("the model %q was not there when the gateway started", name)
	}
	response, err := c.complete(ctx, name, model)
	if !errors.Is(err, agents.ErrUnavailable) {
		return response, err
	}
	c.logUnavailable(name, model, err)
	queue := c.Models[model.Fallback].Queue
	if model.Fallback == "" || !queue.Enter(ctx, PersonOf(c.state)) {
		return response, err
	}
	defer queue.Leave()
	if c.beforeRetry(c.billed, err) != nil {
		return response, err
	}
	c.details.Unavailable = append(c.details.Unavailable, name)
	response, fallbackErr := c.ask(ctx, model.Fallback)
	if fallbackErr != nil && !strings.HasPrefix(fallbackErr.Error(), err.Error()) {
		return response, fmt.Errorf("%s; with its fallback, %w", err.Error(), fallbackErr)
	}
	return response, fallbackErr
}

var errRetryRefused = errors.New("another attempt cannot be paid for")

// beforeRetry charges a failed attempt, so that the call's reservation covers the next.
func (c *modelCall) beforeRetry(failed agents.Billing, cause error) error {
	retry := engagement.Retry{Attempt: c.call.Attempt, Billed: failed, Price: c.details.Price, ModelID: c.details.ModelID, Error: c.Mask.Text(cause.Error())}
	if failed != agents.BilledNothing && !c.retry(retry) {
		return errRetryRefused
	}
	c.billed = agents.BilledNothing
	return nil
}

// errTooManyTools is met only if a server's tools grow after the start, which checks their number.
var errTooManyTools = fmt.Errorf("%w: the agent has too many tools for it", agents.ErrUnavailable)

func (c *modelCall) complete(ctx context.Context, name string, model Model) (agents.Response, error) {
	req, window := c.request(ctx, c.state, c.policy, c.call, model)
	c.label, c.tools = model.Label, req.Tools
	c.details.ModelID, c.details.Price, c.details.PromptHash, c.details.Window = model.ID, model.Price, promptHash(req), window
	if model.MaxTools > 0 && len(req.Tools) > model.MaxTools {
		return agents.Response{}, fmt.Errorf("%w (%d, and ai.models.%s takes %d)", errTooManyTools, len(req.Tools), name, model.MaxTools)
	}
	req.BeforeRetry = c.beforeRetry
	response, err := c.stream(ctx, model, req)
	if c.billed = cmp.Or(response.Billed, agents.BilledInput); ctx.Err() != nil && response.Billed == "" {
		c.billed = agents.BilledAll
	}
	c.details.ModelID = fmt.Sprintf("%.200s", cmp.Or(response.Model, model.ID))
	return response, err
}

// logUnavailable tells the operator. A permanent failure is logged as an error, even if a fallback answers.
func (c *modelCall) logUnavailable(name string, model Model, err error) {
	log, message := c.Logger.With("engagement", c.state.ID, "model", name, "error", c.Mask.Text(err.Error())), "a model is unavailable"
	if model.Fallback != "" {
		log, message = log.With("fallback", model.Fallback), message+", so its fallback is asked"
	}
	switch {
	case errors.Is(err, agents.ErrOutOfCredit):
		log.Error(message, "fix", "add credit to the provider's account, or raise the key's limit")
	case errors.Is(err, agents.ErrUnknownModel):
		log.Error(message, "fix", "check the model and baseUrl of ai.models."+name+"; greenroom doctor says which is wrong")
	case errors.Is(err, errTooManyTools):
		log.Error(message, "fix", "list fewer tools in the agent's agent.json")
	default:
		log.Warn(message)
	}
}

// storedOpaque drops fields that hold a secret. They may be signed, so they cannot be masked.
func (r *Runner) storedOpaque(o agents.Opaque) event.Opaque {
	if _, found := r.Mask.File(o.Data, true); found {
		return event.Opaque{}
	}
	return event.Opaque{API: o.API, Data: string(o.Data)}
}

func sentOpaque(o event.Opaque) agents.Opaque {
	if o.API == "" {
		return agents.Opaque{}
	}
	return agents.Opaque{API: o.API, Data: []byte(o.Data)}
}
