package slack

import (
	"cmp"
	"context"
	"regexp"
	"strings"

	"github.com/greenroom/greenroom/adapters"
)

var (
	// control matches <target> and <target|label>. A bracket that a person typed is an entity.
	control  = regexp.MustCompile(`<([^<>|]+)(?:\|([^<>]*))?>`)
	entities = strings.NewReplacer("&lt;", "<", "&gt;", ">", "&amp;", "&")
)

// readText turns Slack's markup into the text that people see.
func (c *chat) readText(ctx context.Context, markup string) (string, []adapters.Mention) {
	var (
		text     strings.Builder
		mentions []adapters.Mention
	)
	for {
		at := control.FindStringSubmatchIndex(markup)
		if at == nil {
			return text.String() + entities.Replace(markup), mentions
		}
		target, label := entities.Replace(markup[at[2]:at[3]]), ""
		if at[4] >= 0 {
			label = entities.Replace(markup[at[4]:at[5]])
		}
		text.WriteString(entities.Replace(markup[:at[0]]))
		start := text.Len()
		shown, user, isMention := c.readControl(ctx, target, label)
		text.WriteString(shown)
		if isMention {
			mentions = append(mentions, adapters.Mention{User: user, Start: start, End: text.Len()})
		}
		markup = markup[at[1]:]
	}
}

func (c *chat) readControl(ctx context.Context, target, label string) (shown string, user adapters.UserID, isMention bool) {
	switch id := target[1:]; {
	case target[0] == '@':
		return "@" + cmp.Or(c.profiles.lookUp(ctx, id).name, label, id), adapters.UserID(id), true
	case target[0] == '#':
		if label == "" {
			label = c.channels.lookUp(ctx, id).name
		}
		return "#" + cmp.Or(label, id), "", false
	case target == "!here", target == "!channel", target == "!everyone":
		return "@" + id, "", true
	case strings.HasPrefix(target, "!subteam^"):
		return "@" + cmp.Or(strings.TrimPrefix(label, "@"), "group"), "", true
	case target[0] == '!':
		return cmp.Or(label, id), "", false
	}
	return readLink(target, label), "", false
}

// readLink undoes the wrapping of an address that was typed, and shows the address of a labelled link.
func readLink(address, label string) string {
	_, bare, _ := strings.Cut(address, ":")
	switch label {
	case "":
		return address
	case address, strings.TrimPrefix(bare, "//"):
		return label
	}
	return label + " (" + address + ")"
}
