package slack

import (
	"strings"

	"github.com/slack-go/slack"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/internal/markdown"
)

// Slack cuts a post of over 4,000 characters into several. A text, two names and the names of
// eight files stay below that.
const (
	textLimit     = 3000
	nameLimit     = 150
	fileNameLimit = 70
)

// filesOnlyText is the text of a part that has only files, since Slack takes no empty message.
const filesOnlyText = "Attached:"

func (c *chat) Render(source string) []string {
	return markdown.Slack(source, textLimit)
}

// postContent returns the text and the metadata of a part's post.
func postContent(me *account, part adapters.Part, files stagedFiles) slack.MsgOption {
	return slack.MsgOptionCompose(textOption(me, part, files), partMetadata{key: part.Key, fileIDs: files.ids}.option())
}

func textOption(me *account, part adapters.Part, files stagedFiles) slack.MsgOption {
	var head, lines []string
	if part.Persona.Name != "" && !me.hasScope(customizeScope) {
		head = append(head, "*"+escapeName(part.Persona.Name, nameLimit)+":*")
	}
	if part.Label != "" {
		head = append(head, "*"+escapeName(part.Label, nameLimit)+":*")
	}
	for _, ping := range part.Pings() {
		head = append(head, "<@"+string(ping.ID)+">")
	}
	if len(head) > 0 { // On a line of its own, since a quote or a fence must start one.
		lines = append(lines, strings.Join(head, " "))
	}
	if part.Text != "" {
		lines = append(lines, part.Text)
	} else if len(files.ids) > 0 {
		lines = append(lines, filesOnlyText)
	}
	if len(files.refused) > 0 {
		var names []string
		for _, u := range files.refused {
			names = append(names, escapeName(u.Name, fileNameLimit))
		}
		lines = append(lines, "Could not attach: "+strings.Join(names, ", "))
	}
	text := strings.Join(lines, "\n")
	options := []slack.MsgOption{slack.MsgOptionText(text, false), slack.MsgOptionParse(false)}
	if blocks := buttonBlocks(me, text, part.Buttons); blocks != nil {
		options = append(options, slack.MsgOptionBlocks(blocks...))
	}
	return slack.MsgOptionCompose(options...)
}

// escapeName escapes a name, on one line and cut to about limit bytes.
func escapeName(name string, limit int) string {
	runes := []rune(strings.Join(strings.Fields(name), " "))
	for n := min(len(runes), limit); ; n-- {
		escaped := markdown.EscapeSlack(string(runes[:n]))
		switch {
		case len(escaped) > limit:
		case n < len(runes):
			return escaped + "…"
		default:
			return escaped
		}
	}
}
