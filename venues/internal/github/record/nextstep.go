package record

import (
	"github.com/greenroom/greenroom/adapters/envelope"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
)

// A next step is for a reader who has only GitHub: not the chat, the gateway's machine or its database.
const (
	stepWait              = "Await the outcome."
	stepLastComment       = "Read the last comment."
	stepClaimed           = "Take another issue, or wait for the comment that names this one's outcome."
	stepFailure           = "Await the outcome: the work may still recover."
	stepReviewPullRequest = "Review this pull request with the verdict above, then merge or close it."
	stepFinished          = "None. For more, open a new issue."
	stepStopped           = "Do not go on with this work. If it is still wanted, open a new issue that links to this one."
	stepInDirectChat      = "Leave this to the person who asked for the work: it is from a direct chat, so a comment here changes nothing."

	// whichCommentsCount tells the reader which comments the inbox acts on.
	whichCommentsCount = " Only a comment from a person with write access counts, and only with no envelope."
)

// stepsAfterEnding are the next steps after an ending that leaves the issue to a person.
var stepsAfterEnding = map[event.Cause]string{
	event.CauseBudget:          "Say in a comment here what is still missing: the work then goes on, with a new budget." + whichCommentsCount,
	event.CauseLimit:           "Once the limit has lifted, at the start of a UTC day or month, say in a comment here what is still missing." + whichCommentsCount,
	event.CauseNotDone:         "Do what was left undone yourself, or say in a comment here whether to try again." + whichCommentsCount,
	event.CauseError:           "Say in a comment here whether to try again, or what to do instead." + whichCommentsCount,
	event.CauseFailingCheck:    "Say in a comment here how to fix the failure that the evidence names, or to try again." + whichCommentsCount,
	event.CauseUnanswered:      "Settle the question above in a comment here: the work then goes on, and asks again for any approval." + whichCommentsCount,
	event.CauseOpenPullRequest: "Review the pull request named above, then merge or close it. A comment here will then say so.",
	event.CauseVenueRemoved:    "Take over what is left of the request yourself, and say so here: these agents can no longer do it.",
}

func stepAfterEnding(cause event.Cause) string {
	if step, ok := stepsAfterEnding[cause]; ok {
		return step
	}
	return "Decide how to go on, and say so in a comment here: the work is then taken up again." + whichCommentsCount
}

// stepAfterVerdict is the next step on an issue that the lead has settled.
func stepAfterVerdict(a event.Assignment, result event.IssueResult) string {
	switch {
	case result == event.IssueNeedsHuman:
		return stepAfterEnding(event.CauseReview)
	case result == event.IssueReady && a.Project != 0:
		return "Review the verdict above. To have the work go on, say how in a comment here, and move this issue's card to Ready."
	case result == event.IssueReady:
		return "To take this issue, replace its label " + code(envelope.LabelReady) + " with " + code(envelope.LabelInProgress) + ", and go on from the verdict above."
	case a.Project != 0:
		return "Review the verdict above. If you agree, close this issue and move its card to Done."
	default:
		return "Act on the verdict above. If it does not settle the matter, reopen this issue, say why, and " + howToRequeue(a)
	}
}

// howToRequeue ends a sentence with what makes the inbox take an issue once more.
func howToRequeue(a event.Assignment) string {
	if a.Project != 0 {
		return "move its card to Ready."
	}
	return "label it " + code(envelope.LabelNeedsTriage) + "."
}

func nextStep(step string) string { return "**Next step:** " + step }
