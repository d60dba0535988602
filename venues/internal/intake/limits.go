package intake

import (
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/intake/address"
	"github.com/greenroom/greenroom/venues/internal/wording"
)

// limits checks an input against its venue's limits.
type limits struct{ *arrival }

// refuse gives a request to nobody if its sender is over a limit.
func (l limits) refuse(to address.Decision) bool {
	rule, text := l.spent(to.To[0])
	if rule == "" {
		if text = l.overRate(requests); text == "" {
			return false
		}
		rule = overRate
	}
	if to.Rule.Explicit() || l.private() { // Anyone else may have been talking to other people.
		l.warn(text)
	}
	l.routed(rule, nil)
	l.content.OutsideHistory = true
	return true
}

var limitRules = map[event.Limit]address.Rule{
	event.TokensPerDay: venueOverLimit, event.TokensPerPersonPerDay: personOverLimit,
	event.USDPerDay: venueOverUSD, event.USDPerPersonPerDay: personOverUSD, event.USDPerMonth: venueOverMonthlyUSD,
}

// spent returns the limit on spending, if any, that leaves too little for a call to the lead.
func (l limits) spent(lead agents.Name) (rule address.Rule, text string) {
	limit := l.engine.LimitReached(l.venue, l.sender.ID, lead, l.private() && l.venue.IsGuest(l.sender))
	if limit == nil {
		return "", ""
	}
	return limitRules[limit.Name], wording.LimitReached(limit.Reason) + " Ask again then."
}

// tooManyCommands counts a command, and warns if it is over the rate limit.
func (l limits) tooManyCommands() bool {
	text := l.overRate(commands)
	if text != "" {
		l.warn(text)
	}
	return text != ""
}

// overRate counts the input against messagesPerMinute, and returns a sentence if it is over.
// Commands are counted apart and have a minimum, so that the sender can still ask why.
func (l limits) overRate(c counter) string {
	const minCommands = 30
	limit := l.venue.Limits.MessagesPerMinute
	if limit > 0 && c == commands {
		limit = max(limit, minCommands)
	}
	if limit == 0 || l.rates.allow(rateKey{l.venue.ID, l.sender.ID, c}, stamp{l.id, l.at}, limit) {
		return ""
	}
	return "You are sending too fast, so I skipped this message. Try again in a minute."
}

// warn tells the sender of a limit at most once a minute, so that a flood gets no flood in reply.
func (l limits) warn(text string) {
	if l.rates.allow(rateKey{l.venue.ID, l.sender.ID, warnings}, stamp{l.id, l.at}, 1) {
		l.say(text)
	}
}
