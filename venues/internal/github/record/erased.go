package record

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/greenroom/greenroom/adapters/envelope"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
)

// Erased is the title and text of an issue whose request has been forgotten. Its State closes the issue.
func Erased(key string) Message {
	return Message{
		Key: key, Role: Request, Kind: envelope.KindHandoff, Status: envelope.StatusDone, State: abandoned,
		Bare: Wording{Title: "An erased request", Account: paragraphs(
			"### Erased", "The person who made this request has been forgotten. Greenroom has erased its text, and deleted its comments on it.",
			"**Evidence:** none is kept.",
		)},
		Footer: handoff{
			done: "The record was erased.", notDone: "GitHub keeps its edit history.", stopped: "The person was forgotten.",
			next: "If the work is still wanted, open a new issue that links to this one.",
		}.String(),
	}
}

// IsOf reports whether a comment is a message of an engagement.
func IsOf(body string, id event.EngagementID) bool {
	return strings.HasPrefix(envelope.Key(body), string(id)+"-")
}

var digestRange = regexp.MustCompile(`(?m)^\*\*Done:\*\* Decisions (\d+) to (\d+)`)

// Holds reports whether a comment has one of the messages with these keys, alone or in a digest.
func Holds(body string, id event.EngagementID, keys []string) bool {
	if slices.Contains(keys, envelope.Key(body)) {
		return true
	}
	ranges := digestRange.FindAllStringSubmatch(body, -1)
	if ranges == nil || !IsOf(body, id) {
		return false
	}
	footer := ranges[len(ranges)-1]
	first, _ := strconv.Atoi(footer[1])
	last, _ := strconv.Atoi(footer[2])
	return slices.ContainsFunc(keys, func(key string) bool {
		number, err := strconv.Atoi(strings.TrimPrefix(key, string(id)+"-"))
		return err == nil && first <= number && number <= last
	})
}
