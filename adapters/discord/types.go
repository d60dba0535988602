package discord

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/greenroom/greenroom/adapters"
)

// snowflake is a Discord id. Ids are ordered by time across all channels; zero is none.
type snowflake uint64

// A snowflake's bits above the lowest 22 count milliseconds since the start of 2015.
const (
	snowflakeEpoch = 1420070400000
	snowflakeShift = 22
)

// parseID parses an id from package adapters. An empty one is zero.
func parseID[T ~string](id T) (snowflake, error) {
	var s snowflake
	if id != "" && s.UnmarshalText([]byte(id)) != nil {
		return 0, &adapters.PermanentError{
			Cause: fmt.Sprintf("%q is not a Discord id", id),
			Fix:   "turn on Developer Mode in Discord, and use Copy ID",
		}
	}
	return s, nil
}

func (s snowflake) String() string { return strconv.FormatUint(uint64(s), 10) }

func (s snowflake) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

func (s *snowflake) UnmarshalText(text []byte) error {
	n, err := strconv.ParseUint(string(text), 10, 64)
	*s = snowflake(n)
	return err
}

func (s snowflake) time() time.Time {
	return time.UnixMilli(int64(s>>snowflakeShift) + snowflakeEpoch).UTC()
}

func (s snowflake) before(t time.Time) bool { return s.time().Before(t.Truncate(time.Millisecond)) }

// location is a thread in Discord's terms, where a thread is a channel of its own.
type location struct {
	scene, thread snowflake
}

func locationOf(t adapters.Location) (p location, err error) {
	if p.scene, err = parseID(t.Scene); err == nil {
		p.thread, err = parseID(t.Thread)
	}
	return p, err
}

// channel is the channel that holds the location's messages.
func (p location) channel() snowflake { return cmp.Or(p.thread, p.scene) }

func (p location) topLevel() location { return location{scene: p.scene} }

func (p location) asThread() adapters.Location {
	t := adapters.Location{Scene: adapters.SceneID(p.scene.String())}
	if p.thread != 0 {
		t.Thread = adapters.ThreadID(p.thread.String())
	}
	return t
}

func (p location) receipt(id snowflake) adapters.Receipt {
	return adapters.Receipt{ID: adapters.MessageID(id.String()), Location: p.asThread()}
}

// The types below hold only the fields that we read, so nothing that Discord adds can fail to decode.

type user struct {
	ID         snowflake `json:"id"`
	Username   string    `json:"username"`
	GlobalName string    `json:"global_name"`
	Bot        bool      `json:"bot"`
	System     bool      `json:"system"`
	// Member is set in the mentions of a live message.
	Member *member `json:"member"`
}

func (u user) name() string { return cmp.Or(u.GlobalName, u.Username) }

type member struct {
	Nick  string   `json:"nick"`
	Roles []string `json:"roles"`
}

type role struct {
	ID   snowflake `json:"id"`
	Name string    `json:"name"`
	Tags struct {
		BotID snowflake `json:"bot_id"`
	} `json:"tags"`
}

type channel struct {
	ID       snowflake `json:"id"`
	Type     int       `json:"type"`
	Name     string    `json:"name"`
	GuildID  snowflake `json:"guild_id"`
	ParentID snowflake `json:"parent_id"`
	// LastMessage is shown even to a bot that may not read the history.
	LastMessage snowflake `json:"last_message_id"`
}

// Channel types.
const (
	announcementThread = 10
	publicThread       = 11
	privateThread      = 12
	forumChannel       = 15
	mediaChannel       = 16
)

// location uses the parent as the scene only for a thread: any other channel's parent is a category.
func (c channel) location() location {
	switch c.Type {
	case announcementThread, publicThread, privateThread:
		return location{scene: c.ParentID, thread: c.ID}
	default:
		return location{scene: c.ID}
	}
}

// title is empty unless c is a thread.
func (c channel) title() string {
	if c.location().thread == 0 {
		return ""
	}
	return c.Name
}

func (c channel) isForum() bool { return c.Type == forumChannel || c.Type == mediaChannel }

// body is what a message shares with a forwarded copy of it.
type body struct {
	Content      string       `json:"content"`
	Mentions     []user       `json:"mentions"`
	MentionRoles []snowflake  `json:"mention_roles"`
	Attachments  []attachment `json:"attachments"`
	Embeds       []embed      `json:"embeds"`
	Components   []component  `json:"components"`
	Stickers     []struct {
		Name string `json:"name"`
	} `json:"sticker_items"`
	Poll *poll `json:"poll"`
}

type message struct {
	body
	ID        snowflake `json:"id"`
	Type      int       `json:"type"`
	ChannelID snowflake `json:"channel_id"`
	Author    user      `json:"author"`
	EditedAt  time.Time `json:"edited_timestamp"`
	// GuildID and Member are set only in a live message from a server.
	GuildID       snowflake `json:"guild_id"`
	Member        *member   `json:"member"`
	WebhookID     snowflake `json:"webhook_id"`
	ApplicationID snowflake `json:"application_id"`
	Reference     struct {
		MessageID snowflake `json:"message_id"`
	} `json:"message_reference"`
	Forwards []struct {
		Message body `json:"message"`
	} `json:"message_snapshots"`
}

// Message types. All others are notices.
const (
	plainMessage = 0
	replyMessage = 19
	// These are a bot's answers to a slash command and to a context menu.
	commandMessage = 20
	menuMessage    = 23
)

// isWritten reports whether a person or a bot wrote or attached something. A lone sticker is neither.
func (m message) isWritten() bool {
	hasContent := m.Content != "" || len(m.Attachments)+len(m.Forwards)+len(m.Embeds)+len(m.Components) > 0 || m.Poll != nil
	return m.Author.ID != 0 && hasContent && slices.Contains([]int{plainMessage, replyMessage, commandMessage, menuMessage}, m.Type)
}

func (m message) byBot() bool { return m.Author.Bot || m.Author.System || m.WebhookID != 0 }

// account is the author or, for a persona, the bot whose webhook posted it.
func (m message) account() snowflake {
	if m.WebhookID != 0 {
		return cmp.Or(m.ApplicationID, m.Author.ID)
	}
	return m.Author.ID
}

// attachments includes those of a forwarded message.
func (m message) attachments() []attachment {
	all := m.Attachments
	for _, f := range m.Forwards {
		all = append(all, f.Message.Attachments...)
	}
	return all
}

type attachment struct {
	ID          snowflake `json:"id"`
	Filename    string    `json:"filename"`
	ContentType string    `json:"content_type"`
	Size        int64     `json:"size"`
	URL         string    `json:"url"`
}
