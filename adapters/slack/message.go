package slack

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/greenroom/greenroom/adapters"
)

// Slack's own accounts. Their messages have no bot_id or subtype, so only the id tells them from a person's.
const (
	slackbot    = "USLACKBOT"
	slackSystem = "USLACK"
)

// message is what we read of a message or app_mention event, or of a message in history.
type message struct {
	Type     string    `json:"type"`
	Subtype  string    `json:"subtype"`
	Channel  string    `json:"channel"`
	TS       timestamp `json:"ts"`
	ThreadTS timestamp `json:"thread_ts"`
	User     string    `json:"user"`
	BotID    string    `json:"bot_id"`
	Text     string    `json:"text"`
	Edited   *struct {
		TS timestamp `json:"ts"`
	} `json:"edited"`
	// Username and BotProfile name a bot.
	Username   string `json:"username"`
	BotProfile struct {
		Name string `json:"name"`
	} `json:"bot_profile"`
	Blocks      tolerant[[]block] `json:"blocks"`
	Attachments tolerant[[]card]  `json:"attachments"`
	Files       []file            `json:"files"`
	Metadata    partMetadata      `json:"metadata"`
	// ChannelType is set only in a message event.
	ChannelType string `json:"channel_type"`
	// LatestReply is set on a thread's root.
	LatestReply timestamp `json:"latest_reply"`
	// Changed is set by message_changed, and DeletedTS by message_deleted.
	Changed   *message  `json:"message"`
	DeletedTS timestamp `json:"deleted_ts"`
}

// thread is the thread that m is in. A root stays at the top level, even once it has replies.
func (m message) thread() adapters.Location {
	t := adapters.Location{Scene: adapters.SceneID(m.Channel)}
	if m.ThreadTS != m.TS {
		t.Thread = adapters.ThreadID(m.ThreadTS)
	}
	return t
}

// isWritten reports whether m is something that a person or a bot wrote, and no notice.
func (m message) isWritten() bool {
	switch m.Subtype {
	case "", "file_share", "thread_broadcast", "me_message", "bot_message":
	default:
		return false
	}
	// Editing a mention into a message fires app_mention for it, beside message_changed.
	isMessage := m.Type == "message" || m.Type == "app_mention" && m.Edited == nil
	return isMessage && (m.User != "" || m.BotID != "") && m.Channel != "" && m.TS != ""
}

// isOwn reports whether the app posted m. It takes any Greenroom persona for its own, because a persona's
// post has no user by which the gateway could know another of its apps.
func (a *account) isOwn(m message) bool {
	return a.isAuthorOf(m) || m.User == "" && m.Metadata.key != ""
}

func (m message) isPrivate() bool { return strings.HasPrefix(m.Channel, "D") }

// convert converts m, unless it is a notice. Message events, app_mention events and history give the same result.
func (c *chat) convert(ctx context.Context, m message) (_ adapters.Message, ok bool) {
	if !m.isWritten() {
		return adapters.Message{}, false
	}
	ctx, cancel := context.WithTimeout(ctx, lookUpTimeout)
	defer cancel()
	var author nameEntry
	if m.User != "" {
		author = c.profiles.lookUp(ctx, m.User)
	}
	id := cmp.Or(m.User, m.BotID)
	out := adapters.Message{
		ID:        adapters.MessageID(m.TS),
		Location:  m.thread(),
		Private:   m.isPrivate(),
		GroupChat: c.mayBeGroupChat(ctx, m),
		At:        m.TS.time(),
		Author:    adapters.Person{ID: adapters.UserID(id), Name: cmp.Or(author.name, id)},
		ByBot:     m.BotID != "" || m.Subtype == "bot_message" || author.isBot || m.User == slackbot || m.User == slackSystem,
		Files:     c.attachments(m.Files),
	}
	if m.Edited != nil {
		out.EditedAt = m.Edited.TS.time()
	}
	if out.ByBot {
		out.Author.Name = cmp.Or(m.Username, m.BotProfile.Name, out.Author.Name)
	}
	out.Text, out.Mentions = c.readText(ctx, m.Text)
	c.addBeside(ctx, &out, m)
	if !out.Private {
		out.Channel = c.channels.lookUp(ctx, m.Channel).name
	}
	return out, true
}

// timestamp is a message's id in its channel: ten digits of seconds, a point, and six more.
// Its width is fixed, so timestamps compare as strings.
type timestamp string

// zeroTimestamp comes before every message.
const zeroTimestamp timestamp = "0000000000.000000"

func timestampAt(t time.Time) timestamp {
	if t.Unix() <= 0 {
		return zeroTimestamp
	}
	return timestamp(fmt.Sprintf("%010d.%06d", t.Unix(), t.Nanosecond()/1000))
}

func (ts timestamp) time() time.Time {
	micros, _ := strconv.ParseInt(strings.Replace(string(ts), ".", "", 1), 10, 64)
	return time.UnixMicro(micros)
}
