package engagement

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/engagement/guard"
	"github.com/greenroom/greenroom/venues/internal/engagement/ledger"
)

type (
	askArguments struct {
		Agent    string `json:"agent"`
		Question string `json:"question"`
	}
	tellArguments struct {
		Agent   string `json:"agent"`
		Message string `json:"message"`
	}
	delegateArguments struct {
		Agent       string          `json:"agent"`
		Brief       string          `json:"brief"`
		Deliverable string          `json:"deliverable,omitempty"`
		Budget      requestedBudget `json:"budget,omitzero" jsonschema:"Omit for a fair share."`
		Tools       []string        `json:"tools,omitempty" jsonschema:"Limit it to these tools: [] means none. Omit for no limit."`
	}
	followUpArguments struct {
		MailID  string `json:"mailId"`
		Message string `json:"message"`
	}
	// requestedBudget treats zero as not given, since models fill in every field. For sideEffects, zero is a real limit.
	requestedBudget struct {
		ModelCalls  int64        `json:"modelCalls,omitempty"`
		Tokens      int64        `json:"tokens,omitempty"`
		WallMs      event.Millis `json:"wallMs,omitempty"`
		SideEffects *int64       `json:"sideEffects,omitempty"`
	}
)

// draft is mail as its sender asks for it.
type draft struct {
	kind        event.MailKind
	to          string
	text        string
	deliverable string
	follows     event.MailID
	budget      requestedBudget
	// tools is nil if the sender narrows nothing.
	tools []string
}

func (d *decision) ask(c toolCall, a askArguments) error {
	return d.send(c, "question", draft{kind: event.Ask, to: a.Agent, text: a.Question})
}

func (d *decision) tell(c toolCall, a tellArguments) error {
	return d.send(c, "message", draft{kind: event.Tell, to: a.Agent, text: a.Message})
}

func (d *decision) delegate(c toolCall, a delegateArguments) error {
	if len(a.Deliverable) > maxTextBytes {
		return errors.New(`the argument "deliverable" is over the limit of 64 KiB; call again with less`)
	}
	return d.send(c, "brief", draft{
		kind: event.Delegate, to: a.Agent, text: a.Brief, deliverable: a.Deliverable, budget: a.Budget, tools: a.Tools,
	})
}

func (d *decision) followUp(c toolCall, a followUpArguments) error {
	earlier, err := d.ownMail(c, a.MailID, event.MailKind.Returns)
	if earlier == nil {
		return err
	}
	return d.send(c, "message", draft{kind: event.FollowUp, to: string(earlier.To), text: a.Message, follows: earlier.ID})
}

// ownMail returns the mail that id names, if it is the caller's and of a fitting kind.
// If it is not, the guard refuses the call, and there is neither mail nor an error.
func (d *decision) ownMail(c toolCall, id string, fits func(event.MailKind) bool) (*Mail, error) {
	id, err := required("mailId", id)
	if err != nil {
		return nil, err
	}
	var m *Mail
	earlier := guard.Earlier{ID: id}
	n, err := strconv.Atoi(strings.TrimPrefix(strings.ToLower(id), "m"))
	if err == nil && n >= 1 && n <= len(d.Mail) && fits(d.Mail[n-1].Kind) {
		m = d.Mail[n-1]
		earlier.Owner = m.From
	}
	if !d.admit(c, guard.Action{Earlier: &earlier}) {
		return nil, nil
	}
	return m, nil
}

func (d *decision) send(c toolCall, textArgument string, draft draft) error {
	to, toErr := required("agent", draft.to)
	text, textErr := required(textArgument, draft.text)
	if err := cmp.Or(toErr, textErr); err != nil {
		return err
	}
	m := event.MailSent{
		ID: d.nextMailID(), Kind: draft.kind, From: c.by, To: d.policy.agentCalled(to), Text: text,
		CausedBy: c.under, Call: c.ID, Deliverable: draft.deliverable, Follows: draft.follows,
	}
	receiver := d.policy.terms(m.To)

	parent := d.MailByID(c.under)
	m.Authority, m.Patterns = narrowTo(receiver.Authority, parent.Authority, parent.Patterns)
	m.Authority, m.Patterns = narrowTo(agents.Authority{Tools: draft.tools}, m.Authority, m.Patterns)
	if draft.follows != 0 {
		earlier := d.MailByID(draft.follows)
		m.Authority, m.Patterns = m.Authority.Within(earlier.Authority), narrowed(m.Patterns, earlier.Patterns...)
	}

	allowance := min(event.Millis(receiver.Budget.WallMs), ledger.Fraction(d.timeLeft(c.under), 4, 5))
	if requested := draft.budget.WallMs; requested != 0 {
		allowance = min(allowance, requested)
	}
	m.Deadline = d.clock() + allowance
	if allowance > 0 {
		m.Grant = d.offer(c, draft, receiver.Budget)
	}

	oneCall := ledger.Amount{ModelCalls: 1, Tokens: d.inputTokens(m.To, nil) + mailTokens(m) + minOutputTokens}
	guarded := d.guarded(m)
	guarded.NoTime, guarded.Undersized = allowance <= 0, draft.budget.tooSmallFor(oneCall)
	if !d.admit(c, guard.Action{Mail: guarded, Cost: oneCall, Funds: m.Grant}) {
		return nil
	}
	d.emit(m)
	if !m.Kind.Suspends() {
		d.answer(c.by, c.ID, toJSON(receipt{MailID: m.ID.String()}))
	}
	return nil
}

func (b requestedBudget) tooSmallFor(oneCall ledger.Amount) bool {
	return b.ModelCalls < 0 || b.WallMs < 0 || b.Tokens != 0 && b.Tokens < oneCall.Tokens
}

// given returns nil for zero.
func given(n int64) *int64 {
	if n == 0 {
		return nil
	}
	return &n
}

func (d *decision) offer(c toolCall, draft draft, ceiling agents.Budget) ledger.Amount {
	member := d.Member(c.by)
	var among int64
	for _, call := range member.Turn.Calls {
		if slices.Contains([]string{ToolAsk, ToolDelegate, ToolTell, ToolFollowUp}, call.Name) {
			among++
		}
	}
	nextInput := d.nextInput(member, c.under) + member.Turn.response.Usage.Output
	return d.budgetOwner(c.under).Account.Offer(ledger.Terms{
		Request: ledger.Request{ModelCalls: given(draft.budget.ModelCalls), Tokens: given(draft.budget.Tokens), SideEffects: draft.budget.SideEffects},
		Pool:    member.Turn.pool,
		Among:   among,
		Awaited: draft.kind.Suspends(),
		Ceiling: amountOf(ceiling),
		Keep:    ledger.Amount{ModelCalls: 1, Tokens: nextInput + answerTokens},
	})
}

// guarded gathers what the guard needs to know about mail that is about to be sent.
func (d *decision) guarded(m event.MailSent) *guard.Mail {
	g := &guard.Mail{
		Hop:       guard.Hop{From: m.From, To: m.To, Text: m.Text},
		Contacts:  d.policy.terms(m.From).Contacts,
		Receiver:  d.policy.Agents[m.To],
		Deadlocks: d.deadlocks(m),
		Depth:     d.depthOf(m.CausedBy) + 1,
		Recent:    make([]guard.Hop, 0, d.nextMailID()-d.countedFrom),
	}
	for _, recent := range d.Mail[d.countedFrom-1:] {
		g.Recent = append(g.Recent, guard.Hop{From: recent.From, To: recent.To, Text: recent.Text})
	}
	return g
}

// depthOf counts the mail and those above it, in other processes too, since a person last spoke.
func (s *State) depthOf(id event.MailID) int {
	depth := s.inheritedDepth
	for m := range s.lineage(id) {
		if m.ID >= s.countedFrom {
			depth++
		}
	}
	return depth
}

// agentCalled returns the agent that a model means, ignoring an @ and the letter case.
func (p Policy) agentCalled(name string) agents.Name {
	found := agents.Name(strings.TrimPrefix(name, "@"))
	if p.Agents[found] != nil {
		return found
	}
	var alike []agents.Name
	for known := range p.Agents {
		if strings.EqualFold(string(known), string(found)) {
			alike = append(alike, known)
		}
	}
	if len(alike) == 1 {
		return alike[0]
	}
	return found
}

// listAgents answers the agents tool.
func (d *decision) listAgents(c toolCall) error {
	type card struct {
		Agent       agents.Name `json:"agent"`
		Name        string      `json:"name,omitempty"`
		Role        string      `json:"role,omitempty"`
		Description string      `json:"description,omitempty"`
		Keywords    []string    `json:"keywords,omitempty"`
	}
	cards := []card{}
	for _, name := range d.policy.terms(c.by).Contacts {
		if a := d.policy.Agents[name]; a != nil && a.Collaboration.Accepts(c.by) {
			cards = append(cards, card{name, a.DisplayName, a.Role, a.Description, a.TriggerRules.Keywords})
		}
	}
	d.answer(c.by, c.ID, toJSON(cards))
	return nil
}
