package wording

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/engagement/guard"
)

// What this file words is for a room, so it names no setting, rule, HTTP status or shell command.
// The journal's reasons and errors have those, for admins.

// Ending says in Markdown what happened to a closed engagement, and what to do next. It is empty if
// the answer says all.
func Ending(s *engagement.State) string {
	happened, next := ending(s)
	switch cause := s.Ending.Cause; {
	case happened == "":
		return ""
	case cause == event.CauseOpenPullRequest:
		return happened
	case cause == event.CauseReview || cause == event.CauseWithdrawn || cause == event.CauseVenueRemoved:
	case s.Assignment != nil:
		next = "Its issue on GitHub says how to go on."
	case s.Schedule != nil:
		next = "This run is not repeated."
	case s.External:
		next = "To go on, its sender has to ask again."
	}
	if s.PullRequest != nil {
		next += " The pull request so far: " + s.PullRequest.URL
	}
	return happened + " " + next
}

func ending(s *engagement.State) (happened, next string) {
	const resume = "Say `!continue` to go on."
	switch end := s.Ending; end.Cause {
	case event.CauseAnswered, event.CauseSilence:
		return "", ""
	case event.CauseError:
		f := failureOf(s.CutShort())
		return fmt.Sprintf("%s could not answer, because %s.", end.Agent, f.because), f.next
	case event.CauseBudget, event.CauseLimit:
		if strings.Contains(end.Reason, ", which lifts ") { // A venue's limit can also refuse one tool, under CauseBudget.
			return "I stopped because " + Plain(WithoutSetting(end.Reason)) + ".", "After that, say `!continue` to go on."
		}
		return outOfBudget(s.CutShort()), resume
	case event.CauseFailingCheck:
		if happened, next = failingCheck(*end); s.CanResume() {
			return happened + " The work also reached its limit.", resume
		}
		return happened, next
	case event.CauseNotDone:
		return "Not everything was done: " + Plain(end.Reason) + ".", "Ask again if you still want it, or say what to do instead."
	case event.CauseUnanswered:
		if end.Outcome == event.Stalled {
			return "I stopped because this looked like a loop, and nobody said how to go on within 24 hours.", "Ask again, with more detail."
		}
		return "I stopped because " + Plain(end.Reason) + ".", "Ask again if you still want it."
	case event.CauseStopped:
		return Plain(cmp.Or(strings.TrimSuffix(end.Reason, " stopped it"), "Someone")) + " stopped this request.", resume
	case event.CauseDeleted:
		return "I stopped this work because its request was deleted.", "Ask again if you still want it."
	case event.CauseVenueRemoved:
		return "I stopped because this team no longer works here.", "Ask an admin where to send your request."
	case event.CauseReview:
		return "My part is over: " + Plain(end.Reason) + ".", "Review it on GitHub."
	case event.CauseOpenPullRequest:
		return "The pull request is ready for your review: " + s.PullRequest.URL, ""
	case event.CauseWithdrawn:
		return "I stopped this work because " + Plain(end.Reason) + ".", "If it is still wanted, ask again."
	}
	// This is no default case, so that the linter asks for the words of each new cause.
	return "I stopped before the work was finished.", "Ask again if you still want it."
}

// outOfBudget takes nil if no mail ran out, but an action could not be paid for.
func outOfBudget(m *engagement.Mail) string {
	switch {
	case m != nil && m.WasCutOff():
		return fmt.Sprintf("The answer of %s was cut off, because it is too long.", m.To)
	case m != nil && m.LastTurn.Limit == event.TimeLimit:
		return "I stopped because this request reached its time limit."
	default:
		return "I stopped because this request reached its spending limit."
	}
}

func failingCheck(end event.Closed) (happened, next string) {
	var failing, notStarted []string
	outdated := true
	for _, c := range end.Checks {
		if c.NotStarted {
			notStarted = append(notStarted, Code(c.Tool))
		} else if c.ExitCode != 0 {
			failing, outdated = append(failing, Code(c.Tool)), outdated && c.Stale
		}
	}
	next = "Ask for a fix before you rely on this work."
	switch {
	case len(failing) == 0:
		next = "Ask an admin to fix that, then ask for another run before you rely on this work."
	case outdated:
		happened, next = Series(failing)+" failed before the last change, and did not run again.", "Ask for another run before you rely on this work."
	case len(failing) > 1:
		happened = "The checks " + Series(failing) + " fail."
	default:
		happened = "The check " + Series(failing) + " fails."
	}
	if len(notStarted) > 0 {
		happened = strings.TrimSpace(happened + " " + Series(notStarted) + " could not start.")
	}
	if end.Unchanged {
		return happened + " The agents only ran checks, and changed nothing.", "Ask for a fix if you want one."
	}
	if _, notDone, found := strings.Cut(end.Reason, "; "); found {
		happened += " Also, " + Plain(notDone) + "."
	}
	return happened, next
}

// OutdatedChecks names the checks of a closed engagement that passed only before its last change. It may be empty.
func OutdatedChecks(s *engagement.State) string {
	var names []string
	for _, c := range s.Ending.Checks {
		if c.Stale && c.ExitCode == 0 {
			names = append(names, Code(c.Tool))
		}
	}
	if names == nil {
		return ""
	}
	return Series(names) + " passed before the last change, and did not run again."
}

// Verdict says how a check ended. It follows the check's name.
func Verdict(c event.Check) string {
	if c.ExitCode == 0 {
		return "passed" + c.Note()
	}
	if c.NotStarted {
		return "could not start"
	}
	return "failed" + c.Note()
}

// failure is a kind of error, as a room is told of it.
type failure struct{ mark, because, next string }

// failures are told apart by the error's text, which is all that the journal keeps. The first match counts.
var failures = []failure{
	{agents.ErrOutOfCredit.Error(), "the account of its AI model is out of credit", "Ask an admin to add credit, then try again."},
	{agents.ErrUnknownModel.Error(), "its AI model is not set up correctly", "Ask an admin to fix that, then try again."},
	{"refused the apiKey", "its AI model is not set up correctly", "Ask an admin to fix that, then try again."},
	{agents.ErrUnavailable.Error(), "its AI model is not available", "Try again in a few minutes, and tell an admin if it keeps happening."},
	{agents.ErrContextOverflow.Error(), "there is too much text for its AI model", "Say `!new` to start afresh, then ask again with less."},
	{"only an admin's request may reach it", "it works only for admins", "Ask an admin to make the request."},
	{"its start needs approval", "its start needs an approval that nobody here may give", "Ask whoever runs it to give you access."},
	{" denied its start", "its start was not approved", "Ask an admin if you still want it."},
	{"its program could not start", "its program could not start", "Ask an admin to fix that, then try again."},
	{"its program is not logged in", "its program is not logged in", "Ask an admin to fix that, then try again."},
	{"its program ended", "its program ended too soon", "Try again, and tell an admin if it keeps happening."},
	{"its program printed nothing", "its program stopped responding", "Try again, and tell an admin if it keeps happening."},
	{"its program printed", "its program sent something that is not an answer", "Ask an admin to fix that, then try again."},
	{"only the operator can fix that", "the machine that it works on is not set up correctly", "Ask an admin to fix that, then try again."},
}

func failureOf(m *engagement.Mail) failure {
	for _, f := range failures {
		if m != nil && strings.Contains(m.Result.Error, f.mark) {
			return f
		}
	}
	return failure{because: "something went wrong", next: "Try again, and tell an admin if it keeps happening."}
}

// Failure says why a mail failed. It can follow "because".
func Failure(m *engagement.Mail) string { return failureOf(m).because }

// WithoutErrors rewords the errors that the result of an agent with no budget left passes on unread.
func WithoutErrors(s *engagement.State, result string) string {
	for _, m := range s.Mail {
		if m.Result != nil && m.Result.Status == event.Failed {
			result = strings.ReplaceAll(result, fmt.Sprintf("%s failed: %s", m.To, m.Result.Error), fmt.Sprintf("%s could not answer, because %s.", m.To, Failure(m)))
		}
	}
	return result
}

var settingOfLimit = regexp.MustCompile(` \((tokens|usd)Per\w+\)`)

// WithoutSetting takes the name of its setting out of a text about a venue's limit.
func WithoutSetting(text string) string { return settingOfLimit.ReplaceAllString(text, "") }

// LimitReached turns the reason of a venue's limit into a sentence.
func LimitReached(reason string) string {
	return strings.ToUpper(reason[:1]) + WithoutSetting(reason[1:]) + "."
}

var refusals = map[guard.Rule]string{
	guard.UnknownAgent:      "there is no such agent",
	guard.ContactNotAllowed: "it may not write to that agent",
	guard.NotAccepted:       "that agent takes no messages from it",
	guard.NotOwner:          "an agent can follow up or cancel only its own messages",
	guard.Authority:         "this request may not use that tool or file",
	guard.WaitCycle:         "the two agents would wait for each other forever",
	guard.Budget:            "too little budget is left to pay for it",
	guard.Depth:             "the work has been handed on too many times in a row",
	guard.Fanout:            "the agents have sent each other too many messages",
	guard.PairRoundTrips:    "two agents have gone back and forth too many times",
	guard.Duplicate:         "an agent keeps sending the same message",
}

// Refusal says why a rule refuses. It can follow "because", and quotes no model.
func Refusal(rule guard.Rule) string { return cmp.Or(refusals[rule], "it is not allowed") }
