package intake

import (
	"context"
	"fmt"

	"github.com/greenroom/greenroom/venues/internal/intake/address"
)

// limits checks an input against its venue's limits.
type limits struct{ *arrival }

// refuse gives a request to nobody if its sender is over a limit.
func (l limits) refuse(ctx context.Context) (refused bool, err error) {
	rule, text, err := l.daily(ctx, 0)
	switch {
	case err != nil:
		return false, err
	case rule != "":
		l.warn(text)
	case l.tooFast(requests):
		rule = overRate
	default:
		return false, nil
	}
	l.routed(rule, nil)
	l.content.OutsideHistory = true
	return true, nil
}

// daily returns the daily limit that is reached, if any: one of the venue's, or own unless that is zero.
func (l limits) daily(ctx context.Context, own int64) (rule address.Rule, text string, err error) {
	venue, person := l.venue.Limits.TokensPerDay, l.venue.Limits.TokensPerPersonPerDay
	if venue == 0 && person == 0 && own == 0 {
		return "", "", nil
	}
	const sentence = "%s reached %s limit of %d tokens a day (%s). It resets at midnight UTC."
	switch used, err := l.store.Usage(ctx, l.now, string(l.venue.ID), l.sender.ID); {
	case err != nil:
		return "", "", err
	case venue > 0 && used.Venue >= venue:
		return venueOverLimit, fmt.Sprintf(sentence, "This room has", "its", venue, "tokensPerDay"), nil
	case person > 0 && used.Person >= person:
		return personOverLimit, fmt.Sprintf(sentence, "You have", "your", person, "tokensPerPersonPerDay"), nil
	case own > 0 && used.Person >= own:
		return personOverLimit, fmt.Sprintf(sentence, "You have", "your", own, "tokensPerDay"), nil
	default:
		return "", "", nil
	}
}

// tooFast counts the input against messagesPerMinute, and warns if it is over. Commands are counted
// apart and have a minimum, so that the sender can still ask why.
func (l limits) tooFast(c counter) bool {
	const minCommands = 30
	limit := l.venue.Limits.MessagesPerMinute
	if limit > 0 && c == commands {
		limit = max(limit, minCommands)
	}
	if limit == 0 || l.rates.allow(rateKey{l.venue.ID, l.sender.ID, c}, stamp{l.id, l.at}, limit) {
		return false
	}
	l.warn(fmt.Sprintf("You are over the limit of %d messages a minute (messagesPerMinute), so I skipped this message. "+
		"Try again in a minute.", limit))
	return true
}

// warn tells the sender of a limit at most once a minute, so that a flood gets no flood in reply.
func (l limits) warn(text string) {
	if l.rates.allow(rateKey{l.venue.ID, l.sender.ID, warnings}, stamp{l.id, l.at}, 1) {
		l.say(text)
	}
}
