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

// maxAccountChars leaves room for envelope, footer and marker within GitHub's 65,536 characters.
const maxAccountChars = 62_000

// Message is an issue's body, or one comment.
type Message struct {
	// Key is the same whenever the message is worded, and ends its text as a marker.
	Key string
	// Number counts the comments from 1.
	Number int
	Role   Role
	Kind   envelope.Kind
	Status envelope.Status
	// Bare holds nothing that a person, a model or a tool wrote. It stands in for a zero Full.
	Full, Bare Wording
	// Footer follows either wording with what comes next.
	Footer string
	// State is where the issue stands after a comment, or zero if it stays as it is.
	State adapters.IssueState
	// Column is where the issue's card goes then, if it has one.
	Column adapters.Column
	// From is the repository that sends a letter. Any other message is from the one that it is in.
	From adapters.Repo
}

// Wording is one way to tell a decision.
type Wording struct {
	// Title is the issue's. A comment has none.
	Title string
	// Account says what was decided, in Markdown.
	Account string
}

// Role is a message's part in the record. Roles are stored, so their values never change.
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
	// Continuation stands for the Request of an engagement that goes on with another's issue.
	Continuation Role = "continuation"
	// Silent writes no comment. Its State takes effect in its turn.
	Silent Role = "silent"
	// Sent is a letter.
	Sent Role = "sent"
)

// Draft returns the issue that a Request or a letter opens.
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

// Fold joins the decisions that open queue, as many as fit in one comment, and returns how many
// messages the result stands for. With nothing to join, that is the first one as it is.
func Fold(queue []Message) (Message, int) {
	digest := Message{Key: queue[0].Key, Number: queue[0].Number, Role: Digest, Kind: envelope.KindHandoff, Status: envelope.StatusDone}
	var full, bare []string
	room := maxAccountChars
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
		done:    fmt.Sprintf("Decisions %d to %d were made, in this order.", queue[0].Number, queue[n-1].Number),
		notDone: "Whatever the comments below record.",
		stopped: "The work did not stop. These share a comment because the record had fallen behind.",
		next:    stepWait,
	}.String()
	return digest, n
}

const paragraphBreak = "\n\n"

func paragraphs(parts ...string) string { return strings.Join(parts, paragraphBreak) }

// handoff is the footer that the protocol asks of its kind.
type handoff struct {
	done, notDone, stopped, next string
}

func (h handoff) String() string {
	return fmt.Sprintf("**Done:** %s\n**Not done:** %s\n**Stopped because:** %s\n%s", h.done, h.notDone, h.stopped, nextStep(h.next))
}
