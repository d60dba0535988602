package telegram

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf16"

	"github.com/PaulSonOfLars/gotgbot/v2"

	"github.com/greenroom/greenroom/adapters"
)

// addText appends an item's text or caption. Code and quotations become Markdown, and so address nobody.
// A username that we do not know stays text, since it may be a persona's name.
func (c *chat) addText(m *adapters.Message, item *gotgbot.Message) {
	units := utf16.Encode([]rune(cmp.Or(item.Text, item.Caption)))
	if len(units) > 0 && m.Text != "" {
		m.Text += "\n"
	}
	at := int64(0)
	for _, e := range slices.Concat(item.Entities, item.CaptionEntities) {
		end := e.Offset + e.Length
		if e.Offset < at || e.Length <= 0 || end > int64(len(units)) {
			continue
		}
		text, user := string(utf16.Decode(units[e.Offset:end])), e.User
		switch e.Type {
		case "mention":
			if named, known := c.userNamed(strings.TrimPrefix(text, "@")); known {
				user = &named
			}
		case "text_mention":
		case "text_link":
			text += " (" + e.Url + ")"
		case "code":
			text = "`" + text + "`"
		case "pre":
			text = "```" + e.Language + "\n" + text + "\n```"
		case "blockquote", "expandable_blockquote":
			text = adapters.WithQuotation("", text)
		default:
			continue
		}
		m.Text += string(utf16.Decode(units[at:e.Offset]))
		if user != nil {
			person := personOf(*user)
			text = "@" + person.Name
			m.Mentions = append(m.Mentions, adapters.Mention{User: person.ID, Start: len(m.Text), End: len(m.Text) + len(text)})
		}
		m.Text, at = m.Text+text, end
	}
	m.Text += string(utf16.Decode(units[at:]))
}
