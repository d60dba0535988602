package intake

import "github.com/greenroom/greenroom/venues/internal/intake/address"

// The rules that intake adds to those of package address. They are stored, so their values never change.
const (
	FromIssue    address.Rule = "github_issue"
	FromComment  address.Rule = "github_comment"
	FromSchedule address.Rule = "schedule"

	chatCommand         address.Rule = "command"
	answersQuestion     address.Rule = "answer"
	notAllowed          address.Rule = "not_allowed"
	notAccepted         address.Rule = "not_accepted"
	overRate            address.Rule = "messages_per_minute"
	personOverLimit     address.Rule = "tokens_per_person_per_day"
	venueOverLimit      address.Rule = "tokens_per_day"
	personOverUSD       address.Rule = "usd_per_person_per_day"
	venueOverUSD        address.Rule = "usd_per_day"
	venueOverMonthlyUSD address.Rule = "usd_per_month"
	notAnAnswer         address.Rule = "not_an_answer"
	whichQuestion       address.Rule = "which_question"
	tooManyOpen         address.Rule = "open_engagements"
	internalError       address.Rule = "fault"
)

// explanations can each follow "because".
var explanations = map[address.Rule]string{
	FromIssue:           "it came from an issue on GitHub",
	FromComment:         "it came from a comment on GitHub",
	answersQuestion:     "it answered an open question",
	notAccepted:         "the member that it was for takes work only from other agents",
	overRate:            "you were sending too fast",
	personOverLimit:     "you had used your tokens for the day",
	venueOverLimit:      "this room had used its tokens for the day",
	personOverUSD:       "you had used your dollars for the day",
	venueOverUSD:        "this room had used its dollars for the day",
	venueOverMonthlyUSD: "this room had used its dollars for the month",
	notAnAnswer:         "a question was waiting for you, and the message may have been meant for another person",
	whichQuestion:       "several questions were waiting for an admin, and it did not say which it answered",
	tooManyOpen:         "too many requests were open",
	internalError:       "of an internal error",
}
