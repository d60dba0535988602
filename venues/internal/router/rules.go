package router

import "github.com/greenroom/greenroom/venues/internal/intake/address"

// The rules that the router adds to those of address. They are stored, so they never change.
const (
	chatCommand     address.Rule = "command"
	answersQuestion address.Rule = "answer"
	notAllowed      address.Rule = "not_allowed"
	notAccepted     address.Rule = "not_accepted"
	tooFast         address.Rule = "messages_per_minute"
	personOverLimit address.Rule = "tokens_per_person_per_day"
	venueOverLimit  address.Rule = "tokens_per_day"
	tooManyOpen     address.Rule = "open_engagements"
	gatewayFault    address.Rule = "fault"
)

var explanations = map[address.Rule]string{
	answersQuestion:  "it answered an open question",
	notAccepted:      "the member that it was for takes work only from other agents",
	tooFast:          "you were over the limit of messages a minute",
	personOverLimit:  "you had used your tokens for the day",
	venueOverLimit:   "this room had used its tokens for the day",
	"github_issue":   "it came from an issue on GitHub",
	"github_comment": "it came from a comment on GitHub",
	gatewayFault:     "of a fault in the gateway",
	tooManyOpen:      "the gateway was at its limit of open engagements",
}

// explain returns a clause that can follow "because".
func explain(rule address.Rule) string {
	if clause, ours := explanations[rule]; ours {
		return clause
	}
	return rule.Explain()
}
