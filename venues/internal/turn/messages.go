package turn

import (
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/wording"
)

// promptBuilder writes the opening messages of one prompt.
type promptBuilder struct {
	blobs  Blobs
	chat   Chat
	state  *engagement.State
	reader agents.Name
	zone   *time.Location
	// mediaBytes counts the images and PDFs shown so far.
	mediaBytes int64
	// turnHead is how the tag of each turn in turnMinute begins.
	turnHead   string
	turnMinute time.Time
}

func (n *promptBuilder) openingMessages(ctx context.Context, s *engagement.State, o *engagement.Opening) []agents.Message {
	return n.appendOpening(ctx, nil, s, o)
}

// appendOpening writes the start of a turn: what the agent has not yet seen, then its mail.
func (n *promptBuilder) appendOpening(ctx context.Context, messages []agents.Message, s *engagement.State, o *engagement.Opening) []agents.Message {
	background := agents.Message{Role: agents.RoleUser}
	if len(o.Memory) > 0 {
		addText(&background, memory(s, o))
	}
	lines := o.History.Lines()
	if o.Request != 0 {
		lines = s.MailByID(o.Request).Refs
	} else if o.Result == 0 {
		lines = append(lines, s.MailByID(o.Mail).Refs...)
	}
	n.showChat(ctx, &background, lines)
	if o.Request != 0 {
		request := s.MailByID(o.Request)
		addText(&background, tagged("request", fmt.Sprintf("person=%q", s.Principal.Name), request.Text))
		for _, a := range request.Attachments {
			n.showFile(ctx, &background, a, senderOf(s, request))
		}
	}
	if len(o.Board) > 0 {
		addText(&background, board(o.Board))
	}
	addText(&background, n.turnTag(o))
	if o.Result != 0 {
		return append(messages, background, resultMessage(s.MailByID(o.Result)))
	}
	return append(messages, background, n.mailMessage(ctx, s, s.MailByID(o.Mail)))
}

func (n *promptBuilder) mailMessage(ctx context.Context, s *engagement.State, m *engagement.Mail) agents.Message {
	attributes := `kind="` + string(m.Kind) + `" from=` + strconv.Quote(string(m.From))
	text := m.Text
	switch {
	case m.Kind == event.Human:
		attributes = fmt.Sprintf("person=%q", s.Principal.Name)
		if s.Schedule != nil && m.ID == s.Root().ID {
			attributes = scheduleAttributes(s)
		}
	case m.Kind == event.Tell:
		attributes += ` reply="not read"`
	case m.Deliverable != "":
		text += "\n\nDeliverable: " + m.Deliverable
	}
	message := agents.Message{
		Role: agents.RoleUser,
		Text: tagged("mail", attributes, text),
		Mail: &agents.Mail{Kind: string(m.Kind), From: m.From, Text: m.Text},
	}
	for _, a := range m.Attachments {
		n.showFile(ctx, &message, a, senderOf(s, m))
	}
	return message
}

// senderOf names who sent a mail's files. Only the request's are sure to be the principal's.
func senderOf(s *engagement.State, m *engagement.Mail) string {
	if m.ID != s.Root().ID {
		return ""
	}
	return s.Principal.Name
}

func resultMessage(m *engagement.Mail) agents.Message {
	result := m.Result
	attributes := fmt.Sprintf(`kind="result" from=%q mailId=%q status=%q`, m.To, m.ID, result.Status)
	if len(result.Checks) > 0 {
		attributes += fmt.Sprintf(" checks=%q", strings.Join(engagement.DescribeChecks(result.Checks), "; "))
	}
	text := result.Text + result.Error
	return agents.Message{
		Role: agents.RoleUser,
		Text: strings.TrimSpace(tagged("mail", attributes, text) + "\n" + escapeTags(engagement.FilesNote(event.Files{}, result.Files))),
		Mail: &agents.Mail{Kind: "result", From: m.To, Text: text},
	}
}

func board(entries []event.BoardEntry) string {
	texts := make([]string, len(entries))
	for i, e := range entries {
		content := e.Content
		if len(content) > engagement.BoardPreviewBytes {
			content = strings.ToValidUTF8(content[:engagement.BoardPreviewBytes], "") + "… (board_read has the rest)"
		}
		kind := strings.TrimSpace(fmt.Sprintf("%s %s", e.Kind, e.Status))
		texts[i] = fmt.Sprintf("%q (%s, by %s): %s", e.Key, kind, e.Author, indented(content))
	}
	return tagged("board", `of="the team"`, strings.Join(texts, "\n"))
}

var (
	ownTags = regexp.MustCompile(`(?i)<(\s*/?\s*(?:mail|history|request|board|file|turn)\b)`)
	angles  = strings.NewReplacer("<", "&lt;", ">", "&gt;")
)

// tagged wraps text in a tag that it cannot close or imitate.
func tagged(tag, attributes, text string) string {
	return "<" + tag + " " + angles.Replace(attributes) + ">\n" + escapeTags(text) + "\n</" + tag + ">"
}

// escapeTags escapes the gateway's own tags, and leaves all other markup as it was written.
func escapeTags(text string) string {
	if !strings.Contains(text, "<") {
		return text
	}
	return ownTags.ReplaceAllString(text, "&lt;$1")
}

func indented(text string) string { return strings.ReplaceAll(wording.Printable(text), "\n", "\n  ") }
