package slack

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/slack-go/slack"
	"github.com/slack-go/slack/socketmode"

	"github.com/greenroom/greenroom/adapters"
)

// commandsScope comes with the manifest that turns interactivity on. An app without it gets no buttons,
// since Slack would answer each click with a warning.
const commandsScope = "commands"

// maxReplies is how often a response_url works.
const maxReplies = 5

// buttonBlocks returns a message's blocks: none without buttons, since Slack then shows its text.
func buttonBlocks(me *account, text string, buttons []adapters.Button) (blocks []slack.Block) {
	if len(buttons) == 0 || !me.hasScope(commandsScope) {
		return nil
	}
	for text != "" {
		section := text
		if runes := []rune(text); len(runes) > textLimit { // A heading, or a line that says who decided, has made it too long.
			section = string(runes[:textLimit])
			if end := strings.LastIndex(section, "\n"); end > 0 {
				section = section[:end]
			}
		}
		// Verbatim keeps Slack from making a ping of @here.
		blocks = append(blocks, &slack.SectionBlock{Type: slack.MBTSection, Text: &slack.TextBlockObject{Type: slack.MarkdownType, Text: section, Verbatim: true}, Expand: true})
		text = strings.TrimLeft(text[len(section):], "\n")
	}
	var elements []slack.BlockElement
	for _, b := range buttons {
		label := &slack.TextBlockObject{Type: slack.PlainTextType, Text: b.Label}
		elements = append(elements, slack.NewButtonBlockElement(b.Value, b.Value, label).WithStyle(slack.Style(b.Style)))
	}
	return append(blocks, slack.NewActionBlock("", elements...))
}

// interaction is the payload of a click or of a slash command.
type interaction struct {
	TriggerID   string `json:"trigger_id"`
	ResponseURL string `json:"response_url"`

	Command   string `json:"command"`
	Text      string `json:"text"`
	UserID    string `json:"user_id"`
	ChannelID string `json:"channel_id"`

	Type          string              `json:"type"`
	User, Channel struct{ ID string } // Their keys are their names.
	Actions       []struct{ Value string }
	Message       struct {
		TS       string `json:"ts"`
		ThreadTS string `json:"thread_ts"`
	} `json:"message"`
}

func isInteraction(r socketmode.Request) bool {
	return r.EnvelopeID != "" && (r.Type == socketmode.RequestTypeInteractive || r.Type == socketmode.RequestTypeSlashCommands)
}

// interact passes on an interaction that has been acknowledged, and sends the reply.
func (s *session) interact(ctx context.Context, r socketmode.Request) {
	var p interaction
	_ = json.Unmarshal(r.Payload, &p) // A field of an unexpected type stays empty.
	to, listens := s.to.(adapters.InteractionListener)
	channel, user := cmp.Or(p.Channel.ID, p.ChannelID), cmp.Or(p.User.ID, p.UserID)
	i := adapters.Interaction{
		ID: adapters.MessageID("trigger-" + cmp.Or(p.TriggerID, r.EnvelopeID)), Location: adapters.Location{Scene: adapters.SceneID(channel)},
		Private: message{Channel: channel}.isPrivate(), Command: entities.Replace(p.Text),
	}
	if p.Type == "block_actions" && len(p.Actions) > 0 {
		i.Button = p.Actions[0].Value
	}
	if p.Message.ThreadTS != p.Message.TS {
		i.Location.Thread = adapters.ThreadID(p.Message.ThreadTS)
	}
	if !listens || user == "" || i.Button == "" && p.Command == "" {
		return
	}
	i.Author = adapters.Person{ID: adapters.UserID(user), Name: cmp.Or(s.profiles.lookUp(ctx, user).name, user)}
	texts := s.Render(to.Interact(ctx, i))
	for _, text := range texts[:min(len(texts), maxReplies)] {
		if err := s.reply(ctx, p.ResponseURL, i.Location.Thread, text); err != nil {
			s.log.Warn("could not reply to a click or a slash command", "error", err)
			return
		}
	}
}

// reply shows a text to only the person who interacted.
func (c *chat) reply(ctx context.Context, responseURL string, thread adapters.ThreadID, text string) error {
	body, _ := json.Marshal(struct { // Strings always encode.
		Type     string            `json:"response_type"`
		Replaces bool              `json:"replace_original"`
		Thread   adapters.ThreadID `json:"thread_ts,omitempty"`
		Text     string            `json:"text"`
	}{"ephemeral", false, thread, text})
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, responseURL, bytes.NewReader(body))
	var resp *http.Response
	if err == nil {
		req.Header.Set("Content-Type", "application/json")
		resp, err = c.http.Do(req)
	}
	if withURL, ok := errors.AsType[*url.Error](err); ok { // Whoever has the address can post.
		return withURL.Err
	} else if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return fmt.Errorf("slack answered %s", resp.Status)
	}
	return nil
}
