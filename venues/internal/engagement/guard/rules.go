package guard

import (
	"fmt"
	"slices"
	"strings"
)

// ofMail makes a rule that passes whatever is not mail.
func ofMail(rule func(*Mail, Limits) string) func(Action, Limits) string {
	return func(a Action, limits Limits) string {
		if a.Mail == nil {
			return ""
		}
		return rule(a.Mail, limits)
	}
}

func unknownAgent(m *Mail, _ Limits) string {
	if m.Receiver != nil {
		return ""
	}
	return fmt.Sprintf("there is no agent called %.64q", m.To)
}

func contactNotAllowed(m *Mail, _ Limits) string {
	if slices.Contains(m.Contacts, m.To) {
		return ""
	}
	return fmt.Sprintf("%s is not among the contacts of %s", m.To, m.From)
}

func notAccepted(m *Mail, _ Limits) string {
	if m.Receiver.Collaboration.Accepts(m.From) {
		return ""
	}
	return fmt.Sprintf("%s takes no mail from %s", m.To, m.From)
}

func notOwner(a Action, _ Limits) string {
	if a.Earlier == nil || a.Earlier.Owner == a.By {
		return ""
	}
	return fmt.Sprintf("%s sent no mail %.64q that this tool applies to", a.By, a.Earlier.ID)
}

func outsideAuthority(a Action, _ Limits) string {
	switch use := a.Use; {
	case use == nil:
		return ""
	case !use.Authority.AllowsTool(use.Tool):
		return fmt.Sprintf("%s may not use %s for this request", a.By, use.Tool)
	case use.Path != "" && !use.Authority.AllowsPath(use.Path):
		return fmt.Sprintf("%.200q is outside the folders that %s may use, %q", use.Path, a.By, use.Authority.Files)
	case use.NoApprover:
		return use.Tool + " needs approval, and nobody may give it for this request until whoever runs the gateway names admins for this room"
	default:
		return ""
	}
}

func waitCycle(m *Mail, _ Limits) string {
	if !m.Deadlocks {
		return ""
	}
	return fmt.Sprintf("%s is waiting for %s, so it could never answer", m.To, m.From)
}

func unfunded(a Action, _ Limits) string {
	switch {
	case a.Funds.Covers(a.Cost):
		return ""
	case a.Mail == nil:
		return fmt.Sprintf("%s has no side effects left in its budget", a.By)
	case a.Mail.Undersized:
		return fmt.Sprintf("the budget that %s named is too small for %s, whose first call alone takes %d tokens", a.By, a.Mail.To, a.Cost.Tokens)
	}
	lack := "too few tokens"
	if a.Mail.NoTime {
		lack = "too little time"
	} else if a.Funds.ModelCalls < a.Cost.ModelCalls {
		lack = "too few model calls"
	}
	return fmt.Sprintf("%s has %s left to pay for an answer from %s", a.By, lack, a.Mail.To)
}

func tooDeep(m *Mail, limits Limits) string {
	if m.Depth <= limits.MaxDepth {
		return ""
	}
	return fmt.Sprintf("the work would be handed on %d times in a row, and the limit is %d", m.Depth, limits.MaxDepth)
}

func tooWide(m *Mail, limits Limits) string {
	if len(m.Recent) < limits.MaxFanout {
		return ""
	}
	return fmt.Sprintf("the agents have reached the limit of %d messages to each other", limits.MaxFanout)
}

func tooManyRoundTrips(m *Mail, limits Limits) string {
	trips := count(m.Recent, func(h Hop) bool {
		return h.From == m.From && h.To == m.To || h.From == m.To && h.To == m.From
	})
	if trips < limits.MaxPairRoundTrips {
		return ""
	}
	return fmt.Sprintf("%s and %s have reached the limit of %d exchanges", m.From, m.To, limits.MaxPairRoundTrips)
}

func repeated(m *Mail, limits Limits) string {
	copies := count(m.Recent, func(h Hop) bool {
		return h.From == m.From && h.To == m.To && strings.EqualFold(h.Text, m.Text)
	})
	if copies < limits.MaxDuplicates {
		return ""
	}
	return fmt.Sprintf("%s keeps sending %s the same message, and the limit is %d", m.From, m.To, limits.MaxDuplicates)
}

func count(hops []Hop, matches func(Hop) bool) int {
	n := 0
	for _, h := range hops {
		if matches(h) {
			n++
		}
	}
	return n
}
