package record

import (
	"crypto/rand"
	"fmt"
	"regexp"
	"strconv"

	"github.com/greenroom/greenroom/adapters/envelope"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
)

// Gateways read each other's keys, so these forms never change.
var (
	claimKey         = regexp.MustCompile(`^claim-(\d+)-\w+$`)
	finalKey         = regexp.MustCompile(`^(\w+)-final-(done|ready|human)$`)
	gitHubMessageKey = regexp.MustCompile(`^\w+-message-\d+-\d+$`)
)

// Round identifies one attempt at an issue: the comment ID of the previous attempt's final message, or zero.
// A claim names its round, so one that arrives after the work is over cannot win the next.
type Round int64

// NewClaimKey returns a key that no other gateway has, even one that shares the account.
func NewClaimKey(round Round) string { return fmt.Sprintf("claim-%d-%s", round, rand.Text()) }

// ClaimedRound reads the key of a claim.
func ClaimedRound(key string) (round Round, isClaim bool) {
	match := claimKey.FindStringSubmatch(key)
	if match == nil {
		return 0, false
	}
	id, err := strconv.ParseInt(match[1], 10, 64)
	return Round(id), err == nil
}

// Final is the message that ends a round.
type Final struct {
	Engagement event.EngagementID
	Fate       event.IssueResult
}

func (f Final) key() string { return fmt.Sprintf("%s-final-%s", f.Engagement, f.Fate) }

// FinalOf reads the key of a final message.
func FinalOf(key string) (final Final, isFinal bool) {
	match := finalKey.FindStringSubmatch(key)
	if match == nil {
		return Final{}, false
	}
	return Final{event.EngagementID(match[1]), event.IssueResult(match[2])}, true
}

// IsGitHubMessageKey reports whether a key is that of a github_message.
func IsGitHubMessageKey(key string) bool { return gitHubMessageKey.MatchString(key) }

// Claim returns the comment that claims an issue for a venue.
func Claim(key, venue string) Message {
	return Message{
		Key: key, Kind: envelope.KindHandoff, Status: envelope.StatusAccepted,
		Bare: Wording{Account: paragraphs(
			fmt.Sprintf("Greenroom claims this issue for the agents of its venue %s. If two claims stand together, the earlier one holds.", code(venue)),
			"**Evidence:** none yet, since no work has been done.",
		)},
		Footer: handoff{
			done:    "The claim.",
			notDone: "The work.",
			stopped: "It has not stopped.",
			next:    stepClaimed,
		}.String(),
	}
}
