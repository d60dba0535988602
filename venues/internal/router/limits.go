package router

import (
	"context"
	"fmt"

	"github.com/greenroom/greenroom/venues/internal/intake/address"
)

// refuseOverLimit refuses a message whose sender is past one of the venue's limits.
func (a *admission) refuseOverLimit(ctx context.Context) (refused bool, err error) {
	rule, text, err := a.exceededDailyLimit(ctx, 0)
	switch {
	case err != nil:
		return false, err
	case rule != "":
		a.sayOnce(text)
	case a.overPace(requests):
		rule = tooFast
	default:
		return false, nil
	}
	a.routed(rule, nil)
	a.record.OutsideHistory = true
	return true, nil
}

// exceededDailyLimit holds the sender to the venue's limits and, unless it is zero, to one of their own.
func (a *admission) exceededDailyLimit(ctx context.Context, own int64) (rule address.Rule, text string, err error) {
	limits := a.venue.Limits
	if limits.TokensPerPersonPerDay == 0 && limits.TokensPerDay == 0 && own == 0 {
		return "", "", nil
	}
	const sentence = "%s reached %s limit of %d tokens a day (%s). It starts again at midnight UTC."
	switch used, err := a.Store.Usage(ctx, a.now, string(a.venue.ID), a.sender.ID); {
	case err != nil:
		return "", "", err
	case limits.TokensPerDay > 0 && used.Venue >= limits.TokensPerDay:
		return venueOverLimit, fmt.Sprintf(sentence, "This room has", "its", limits.TokensPerDay, "tokensPerDay"), nil
	case limits.TokensPerPersonPerDay > 0 && used.Person >= limits.TokensPerPersonPerDay:
		return personOverLimit, fmt.Sprintf(sentence, "You have", "your", limits.TokensPerPersonPerDay, "tokensPerPersonPerDay"), nil
	case own > 0 && used.Person >= own:
		return personOverLimit, fmt.Sprintf(sentence, "You have", "your", own, "tokensPerDay"), nil
	default:
		return "", "", nil
	}
}

// tally is one of a person's counts of messages.
type tally int

const (
	requests tally = iota
	commands
)

// overPace counts a message against messagesPerMinute, and says so if it is one too many. Commands
// have a count of their own, with room for asking why.
func (a *admission) overPace(t tally) bool {
	const fewestCommands = 30
	limit := a.venue.Limits.MessagesPerMinute
	if limit > 0 && t == commands {
		limit = max(limit, fewestCommands)
	}
	if limit == 0 || a.pace.allow(speaker{a.venue.ID, a.sender.ID, t}, a.in.Message, limit) {
		return false
	}
	a.sayOnce(fmt.Sprintf("You are over the limit of %d messages a minute (messagesPerMinute). "+
		"Nobody gets this one, or more until you slow down.", limit))
	return true
}

func (a *admission) sayOnce(text string) {
	if a.pace.mayTell(speaker{venue: a.venue.ID, user: a.sender.ID}, a.in.Message) {
		a.say(text)
	}
}
