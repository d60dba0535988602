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
	Type     string       `json:"type"`
	Subtype  string       `json:"subtype"`
	Channel  string       `json:"channel"`
	TS       timestamp    `json:"ts"`
	ThreadTS timestamp    `json:"thread_ts"`
	User     string       `json:"user"`
	BotID    string       `json:"bot_id"`
	Text     string       `json:"text"`
	Edited   *struct{}    `json:"edited"`
	Files    []file       `json:"files"`
	Metadata partMetadata `json:"metadata"`
	// ChannelType is set only in a message event.
	ChannelType string `json:"channel_type"`
	// LatestReply is set on a thread's root.
	LatestReply timestamp `json:"latest_reply"`
}

// thread is the thread that m is in. A root stays at the top level, even once it has replies.
func (m message) thread() adapters.Location {
	t := adapters.Location{Scene: adapters.SceneID(m.Channel)}
	if m.ThreadTS != m.TS {
		t.Thread = adapters.ThreadID(m.ThreadTS)
	}
	return t
}

// isUserMessage reports whether m has the form of something new that a person wrote.
func (m message) isUserMessage() bool {
	switch m.Subtype {
	case "", "file_share", "thread_broadcast", "me_message":
	default:
		return false
	}
	// Editing a mention into a message fires app_mention for it.
	isNew := m.Type == "message" || m.Type == "app_mention" && m.Edited == nil
	byPerson := m.BotID == "" && m.User != "" && m.User != slackbot && m.User != slackSystem
	return isNew && byPerson && m.Channel != "" && m.TS != ""
}

// convert converts m, if a person wrote it. Message events, app_mention events and history give the same result.
func (c *chat) convert(ctx context.Context, me *account, m message) (_ adapters.Message, ok bool) {
	if !m.isUserMessage() || me.isAuthorOf(m) {
		return adapters.Message{}, false
	}
	ctx, cancel := context.WithTimeout(ctx, lookUpTimeout)
	defer cancel()
	author := c.profiles.lookUp(ctx, m.User)
	if author.isBot {
		return adapters.Message{}, false
	}
	out := adapters.Message{
		ID:        adapters.MessageID(m.TS),
		Location:  m.thread(),
		Private:   strings.HasPrefix(m.Channel, "D"),
		GroupChat: c.mayBeGroupChat(ctx, m),
		At:        m.TS.time(),
		Author:    adapters.Person{ID: adapters.UserID(m.User), Name: cmp.Or(author.name, m.User)},
	}
	out.Text, out.Mentions = c.readText(ctx, m.Text)
	for _, f := range m.Files {
		out.Files = append(out.Files, c.attachment(f))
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
