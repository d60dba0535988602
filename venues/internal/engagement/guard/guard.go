// Package guard decides whether an agent may do what its model asked for.
// It reads structured fields only, so a model's wording cannot affect it.
package guard

import (
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement/authority"
	"github.com/greenroom/greenroom/venues/internal/engagement/ledger"
)

// Rule names a reason to refuse.
type Rule string

// The rules.
const (
	UnknownAgent      Rule = "unknown_agent"
	ContactNotAllowed Rule = "contact_not_allowed"
	NotAccepted       Rule = "not_accepted"
	NotOwner          Rule = "not_owner"
	Authority         Rule = "authority"
	WaitCycle         Rule = "wait_cycle"
	Budget            Rule = "budget"
	Depth             Rule = "depth"
	Fanout            Rule = "fanout"
	PairRoundTrips    Rule = "pair_round_trips"
	Duplicate         Rule = "duplicate"
)

// IsLoop reports whether the rule suspects a loop, which only a person can rule out.
func (r Rule) IsLoop() bool {
	return r == Depth || r == Fanout || r == PairRoundTrips || r == Duplicate
}

// rules are tried in order. Each returns its reason to refuse, or "".
var rules = []struct {
	name   Rule
	refuse func(Action, Limits) string
}{
	{UnknownAgent, ofMail(unknownAgent)},
	{ContactNotAllowed, ofMail(contactNotAllowed)},
	{NotAccepted, ofMail(notAccepted)},
	{NotOwner, notOwner},
	{Authority, outsideAuthority},
	{WaitCycle, ofMail(waitCycle)},
	{Budget, unfunded},
	{Depth, ofMail(tooDeep)},
	{Fanout, ofMail(tooWide)},
	{PairRoundTrips, ofMail(tooManyRoundTrips)},
	{Duplicate, ofMail(repeated)},
}

// Check returns the refusal of the first rule that fails, or nil.
func Check(a Action, limits Limits) *Refusal {
	for _, rule := range rules {
		if reason := rule.refuse(a, limits); reason != "" {
			return &Refusal{Rule: rule.name, Reason: reason}
		}
	}
	return nil
}

// Refusal is a rule's reason to refuse.
type Refusal struct {
	Rule Rule
	// Reason is a clause for the model and for people. It may quote what the model wrote.
	Reason string
}

// Limits bound the mail between two messages from a person.
type Limits struct {
	MaxDepth          int
	MaxFanout         int
	MaxPairRoundTrips int
	MaxDuplicates     int
}

// Action is one tool call. The parts that do not apply to it are nil.
type Action struct {
	By      agents.Name
	Mail    *Mail
	Earlier *Earlier
	Use     *Use
	// Cost is the least that the action needs, and Funds is what it can have.
	Cost, Funds ledger.Amount
}

// Hop is mail from one agent to another.
type Hop struct {
	From, To agents.Name
	Text     string
}

// Mail is mail that is about to be sent.
type Mail struct {
	Hop
	Contacts []agents.Name
	// Receiver is nil if there is no such agent.
	Receiver *agents.Agent
	// Deadlocks is set if the sender would wait for a receiver that waits for the sender.
	Deadlocks bool
	// Undersized is set if the sender named a budget that pays for no call, and NoTime if the mail would have none.
	Undersized, NoTime bool
	// Depth counts this mail and its ancestors, and Recent is all other mail, since a person last spoke.
	Depth  int
	Recent []Hop
}

// Earlier is the mail that a follow-up or a cancellation names.
type Earlier struct {
	ID string
	// Owner is empty unless ID names mail that the tool applies to.
	Owner agents.Name
}

// Use is a call of a declared tool.
type Use struct {
	Tool string
	// Path is empty if the call names no file.
	Path      string
	Authority authority.Authority
	// NoApprover is set if the call needs an approval that nobody may give.
	NoApprover bool
}
