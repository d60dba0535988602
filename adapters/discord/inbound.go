package discord

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/greenroom/greenroom/adapters"
)

// markup matches code, where Discord shows markup as typed, or else a sigil, a name and an id.
var markup = regexp.MustCompile("(?s)```.+?```|``.+?``|`[^`]+`|" +
	`<(@[!&]?|#)(\d{1,20})>|<(a?:\w+:|/[^:<>\n]+:)\d+>|<t:(-?\d{1,12})(?::\w)?>`)

// convert turns a Discord message into an adapters.Message.
func (c *chat) convert(ctx context.Context, m message, in channel) (adapters.Message, error) {
	var author member
	if !m.byBot() {
		var err error
		if author, err = c.member(ctx, memberKey{in.GuildID, m.Author.ID}, m.Member); err != nil {
			return adapters.Message{}, fmt.Errorf("reading the author of message %s: %w", m.ID, err)
		}
	}
	out := adapters.Message{
		ID:       adapters.MessageID(m.ID.String()),
		Location: in.location().asThread(),
		Channel:  c.sceneName(ctx, in),
		Title:    in.title(),
		EditedAt: m.EditedAt,
		ByBot:    m.byBot(),
		Private:  in.GuildID == 0,
		At:       m.ID.time(),
		Author:   adapters.Person{ID: adapters.UserID(m.account().String()), Name: cmp.Or(author.Nick, m.Author.name())},
	}
	out.InPublicThread = in.Type == publicThread || in.Type == announcementThread
	out.Author.Roles = append(out.Author.Roles, author.Roles...)
	if m.Type == replyMessage && m.Reference.MessageID != 0 {
		out.ReplyTo = adapters.MessageID(m.Reference.MessageID.String())
	}
	for _, a := range m.attachments() {
		out.Files = append(out.Files, c.file(m, a))
	}

	r := markupReader{chat: c, guild: in.GuildID}
	out.Text, out.Mentions = r.read(ctx, m.body)
	quote := func(b body, content string) { // Its mentions are dropped, so that it addresses nobody.
		b.Content = content
		text, _ := r.read(ctx, b)
		out.Text = adapters.WithQuotation(out.Text, text)
	}
	quote(m.body, m.beside())
	for _, forward := range m.Forwards { // Discord does not say who wrote it.
		quote(forward.Message, joinNonEmpty("\n", forward.Message.Content, forward.Message.beside()))
	}
	if r.err != nil {
		return adapters.Message{}, fmt.Errorf("reading the mentions in message %s: %w", m.ID, r.err)
	}
	return out, nil
}

// sceneName returns "" if the lookup fails, so that the message is still delivered.
func (c *chat) sceneName(ctx context.Context, in channel) string {
	if where := in.location(); where.thread != 0 {
		in, _ = c.channel(ctx, where.scene)
	}
	return in.Name
}

// markupReader turns one message's markup into what people see.
type markupReader struct {
	chat         *chat
	guild        snowflake
	channelNames map[snowflake]string
	// err is the first failure to resolve a mention.
	err error
}

func (r *markupReader) read(ctx context.Context, b body) (string, []adapters.Mention) {
	var mentions []adapters.Mention
	var text strings.Builder
	done := 0
	for _, at := range markup.FindAllStringSubmatchIndex(b.Content, -1) {
		group := func(n int) string { return b.Content[max(at[2*n], 0):max(at[2*n+1], 0)] }
		text.WriteString(b.Content[done:at[0]])
		done = at[1]

		sigil, named, unix := group(1), group(3), group(4)
		id, _ := parseID(group(2)) // A number too large to be an id names nothing, like zero.
		switch {
		case sigil == "#":
			text.WriteString("#" + cmp.Or(r.channelName(ctx, id), "unknown"))
		case sigil != "":
			mention := adapters.Mention{Start: text.Len()}
			name, account := r.resolveMention(ctx, b, sigil, id)
			text.WriteString("@" + name)
			if mention.End = text.Len(); account != 0 {
				mention.User = adapters.UserID(account.String())
			}
			mentions = append(mentions, mention)
		case strings.HasPrefix(named, "/"):
			text.WriteString(strings.TrimSuffix(named, ":"))
		case named != "":
			text.WriteString(strings.TrimPrefix(named, "a"))
		case unix != "":
			n, _ := strconv.ParseInt(unix, 10, 64) // Twelve digits always fit.
			text.WriteString(time.Unix(n, 0).UTC().Format("2006-01-02 15:04 UTC"))
		default:
			text.WriteString(group(0))
		}
	}
	text.WriteString(b.Content[done:])
	return text.String(), mentions
}

// resolveMention returns the name that a mention shows, and the account that it means, if any.
func (r *markupReader) resolveMention(ctx context.Context, b body, sigil string, id snowflake) (name string, account snowflake) {
	if r.err != nil {
		return "", 0
	}
	if sigil == "@&" {
		var roles []role
		if r.guild != 0 {
			roles, r.err = r.chat.guildRoles(ctx, r.guild, b.MentionRoles)
		}
		found := findRole(roles, id)
		return cmp.Or(found.Name, "unknown-role"), found.Tags.BotID
	}
	i := slices.IndexFunc(b.Mentions, func(u user) bool { return u.ID == id })
	if i < 0 {
		return "unknown-user", id
	}
	var m member
	m, r.err = r.chat.member(ctx, memberKey{r.guild, id}, b.Mentions[i].Member)
	return cmp.Or(m.Nick, b.Mentions[i].name()), id
}

// channelName returns "" if the lookup fails, so that the message is still delivered.
func (r *markupReader) channelName(ctx context.Context, id snowflake) string {
	if r.channelNames == nil && r.guild != 0 {
		var err error
		if r.channelNames, err = r.chat.channelNames(ctx, r.guild); err != nil {
			r.chat.log.Debug("could not read the names of Discord channels", "error", err)
			r.channelNames = map[snowflake]string{}
		}
	}
	return r.channelNames[id]
}
