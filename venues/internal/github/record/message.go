package record

import (
	"cmp"
	"fmt"
	"path"
	"strings"
	"unicode/utf8"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/envelope"
)

// maxTextChars leaves room for envelope, footer and marker within GitHub's 65,536 characters.
const maxTextChars = 62_000

// Message is an issue's body, or one comment.
type Message struct {
	// Key is the same each time the message is rendered, and ends its text as a marker.
	Key string
	// Number counts the comments from 1.
	Number int
	Role   Role
	Kind   envelope.Kind
	Status envelope.Status
	// Full quotes what people, models and tools wrote. Bare does not, and is used if Full is zero.
	Full, Bare Wording
	// Footer follows either wording, and gives the next step.
	Footer string
	// State is the issue's state after this comment, or zero if it stays as it is.
	State adapters.IssueState
	// Column is where the issue's card goes then, if it has one.
	Column adapters.Column
	// From is the repository that sends a GitHubMessage. If it is empty, the sender is the issue's own.
	From adapters.Repo
}

// Wording is one version of a message's text.
type Wording struct {
	// Title is the issue's. A comment has none.
	Title string
	// Account says what was decided, in Markdown.
	Account string
}

// Role is what a message is for. Roles are stored, so their values never change.
type Role string

// The roles.
const (
	// Request opens the issue.
	Request Role = "request"
	// Decision is the only role that folds.
	Decision Role = "decision"
	Digest   Role = "digest"
	Question Role = "question"
	Ending   Role = "ending"
	// Continuation replaces the Request when an engagement continues on an earlier one's issue.
	Continuation Role = "continuation"
	// Silent writes no comment. Its State is applied in order with the other messages.
	Silent Role = "silent"
	// Sent is a GitHubMessage.
	Sent Role = "sent"
)

// Draft returns the issue that a Request or a GitHubMessage opens.
func (m Message) Draft(repo adapters.Repo) adapters.Draft {
	return adapters.Draft{Title: m.wording().Title, Body: m.text(repo, envelope.Ref{}), Labels: labelsOf(m)}
}

// Comment returns the message as a comment on the issue.
func (m Message) Comment(issue adapters.Issue) string {
	return m.text(issue.Repo, envelope.Ref{Repo: path.Base(string(issue.Repo)), Number: issue.Number})
}

func (m Message) text(repo adapters.Repo, ref envelope.Ref) string {
	opening := envelope.Envelope{Kind: m.Kind, From: path.Base(string(cmp.Or(m.From, repo))), Ref: ref, Status: m.Status}
	footer := m.Footer
	if m.From != "" {
		footer = fmt.Sprintf("Sent from the repository %s.", code(opening.From))
	}
	return paragraphs(opening.String(), m.wording().Account, footer, envelope.Marker(m.Key))
}

func (m Message) wording() Wording { return cmp.Or(m.Full, m.Bare) }

// Fold joins the decisions at the start of queue, as many as fit in one comment, and returns how many
// messages the result replaces. With nothing to join, it returns the first one unchanged.
func Fold(queue []Message) (Message, int) {
	digest := Message{Key: queue[0].Key, Number: queue[0].Number, Role: Digest, Kind: envelope.KindHandoff, Status: envelope.StatusDone}
	var full, bare []string
	room := maxTextChars
	for _, m := range queue {
		room -= max(utf8.RuneCountInString(m.Full.Account), utf8.RuneCountInString(m.Bare.Account)) + len(paragraphBreak)
		if m.Role != Decision || room < 0 {
			break
		}
		full, bare = append(full, m.wording().Account), append(bare, m.Bare.Account)
		digest.State = cmp.Or(m.State, digest.State)
	}
	n := len(bare)
	if n < 2 {
		return queue[0], 1
	}
	digest.Bare.Account = paragraphs(bare...)
	if queue[0].Full != (Wording{}) {
		digest.Full.Account = paragraphs(full...)
	}
	digest.Footer = handoff{
		done:    fmt.Sprintf("Decisions %d to %d.", queue[0].Number, queue[n-1].Number),
		notDone: "Whatever the comments below record.",
		stopped: "It did not stop: the record had fallen behind.",
		next:    stepWait,
	}.String()
	return digest, n
}

const paragraphBreak = "\n\n"

func paragraphs(parts ...string) string { return strings.Join(parts, paragraphBreak) }

// handoff is the footer that the protocol requires for the kind handoff.
type handoff struct {
	done, notDone, stopped, next string
}

func (h handoff) String() string {
	return fmt.Sprintf("**Done:** %s\n**Not done:** %s\n**Stopped because:** %s\n%s", h.done, h.notDone, h.stopped, nextStep(h.next))
}
