package matrix

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"html"
	"net/http"
	"regexp"
	"strings"
	"time"

	"maunium.net/go/mautrix"
	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/internal/markdown"
)

// An event has at most 65,536 bytes. It holds a text as HTML and as plain text, with names and buttons. An edit
// adds a fallback for old clients, withoutRoomPing may add more than half to the plain text, and encryption a third to it all.
const (
	textLimit     = 13_000
	fallbackLimit = 300
	nameLimit     = 40
	fileNameLimit = 200
)

// filesOnlyText is the text of a part that has only files, so that every receipt names a text that can be edited.
const filesOnlyText = "Attached:"

// clockSkew is how far the homeserver's clock may be behind ours.
const clockSkew = 10 * time.Minute

var roomPing = regexp.MustCompile(`(?i)@(room)`)

// withoutRoomPing is for homeservers and clients that look in the body, and not yet in m.mentions.
func withoutRoomPing(body string) string { return roomPing.ReplaceAllString(body, "@\u200B$1") }

func (c *chat) Render(source string) []string { return markdown.Matrix(source, textLimit) }

// compose returns a part's text as a message. It is a notice, which other bots do not answer, unless it is to notify.
func compose(r room, part adapters.Part) content {
	m := content{Post: &post{Key: part.Key, Buttons: buttonsOf(part.Buttons)}}
	m.MsgType, m.Mentions = event.MsgNotice, &event.Mentions{}
	var head string
	for _, name := range []string{part.Persona.Name, part.Label} {
		if name != "" {
			head += "<b>" + escapeName(name) + ":</b> "
		}
	}
	for _, ping := range part.Pings() {
		if user := id.UserID(ping.ID); personID.MatchString(string(user)) {
			m.Mentions.Add(user)
			head += fmt.Sprintf(`<a href="%s">%s</a> `, html.EscapeString(user.URI().MatrixToURL()), escapeName(r.person(user).Name))
		}
	}
	if r.isDirect() || len(m.Mentions.UserIDs) > 0 {
		m.MsgType = event.MsgText
	}
	if head != "" && strings.Contains(part.Text, "\n") {
		head = strings.TrimSpace(head) + "\n"
	}
	m.Format, m.FormattedBody = event.FormatHTML, markdown.MatrixLines(head+cmp.Or(part.Text, filesOnlyText)+legend(m.Post.Buttons))
	m.Body = withoutRoomPing(plainText(m.FormattedBody))
	return m
}

func escapeName(name string) string { return markdown.EscapeMatrix(markdown.Shorten(name, nameLimit)) }

// send posts a message in a thread, or with none at the top level. Its key makes a repeat harmless for a while.
func (c *chat) send(ctx context.Context, r room, thread adapters.ThreadID, m content) (id.EventID, error) {
	if root := id.EventID(thread); root != "" {
		m.RelatesTo = (&event.RelatesTo{}).SetThread(root, root)
	}
	var request mautrix.ReqSendEvent
	if m.Post != nil {
		request.TransactionID = m.Post.Key
	}
	kind, payload := event.EventMessage, any(m)
	if r.encryption != nil {
		keys, err := c.openKeys(ctx)
		if err != nil {
			return "", err
		}
		defer keys.release()
		if payload, err = keys.encrypt(ctx, r, m); err != nil {
			return "", err
		}
		kind = event.EventEncrypted
	}
	sent, err := c.client.SendMessageEvent(ctx, r.id, kind, payload, request)
	if err != nil {
		return "", err
	}
	return sent.EventID, nil
}

// Send posts the text, and then each file. A part with files goes on from where an earlier Send stopped.
func (c *chat) Send(ctx context.Context, part adapters.Part) (_ adapters.Receipt, err error) {
	defer c.translate(ctx, &err)
	r, err := c.roomToPostIn(ctx, part.Location.Scene)
	if err != nil {
		return adapters.Receipt{}, err
	}
	if len(part.Uploads) > 0 {
		if receipt, found, err := c.finish(ctx, r, part, adapters.Attempt{At: time.Now()}); found || err != nil {
			return receipt, err
		}
	}
	m := compose(r, part)
	sent, err := c.send(ctx, r, part.Location.Thread, m)
	if part.ThreadTitle != "" && homeserverSays(err) == http.StatusBadRequest { // No thread can start from that message.
		part.Location.Thread = ""
		sent, err = c.send(ctx, r, "", m)
	}
	if err != nil {
		return adapters.Receipt{}, err
	}
	c.offerReactions(ctx, r, sent, m.Post)
	return adapters.Receipt{ID: adapters.MessageID(sent), Location: part.Location}, c.sendFiles(ctx, r, part, nil)
}

// sendFiles leaves out those whose keys are posted.
func (c *chat) sendFiles(ctx context.Context, r room, part adapters.Part, posted map[string]*event.Event) error {
	for i, file := range part.Uploads {
		key := fmt.Sprint(part.Key, ".", i)
		if posted[key] != nil {
			continue
		}
		m, err := c.upload(ctx, r, file)
		if refusal := c.translated(ctx, err); adapters.IsPermanent(refusal) {
			c.log.Warn("a file could not be attached", "error", refusal)
			m = compose(r, adapters.Part{Text: "Could not attach: " + escapeName(file.Name)})
		} else if err != nil {
			return err
		}
		m.Post = &post{Key: key}
		if _, err := c.send(ctx, r, part.Location.Thread, m); err != nil {
			return err
		}
	}
	return nil
}

// Find also posts the files that a part still lacks.
func (c *chat) Find(ctx context.Context, part adapters.Part, since adapters.Attempt) (_ adapters.Receipt, _ bool, err error) {
	defer c.translate(ctx, &err)
	r, err := c.roomToPostIn(ctx, part.Location.Scene)
	if err != nil {
		return adapters.Receipt{}, false, err
	}
	return c.finish(ctx, r, part, since)
}

// finish looks for a part's text by its key and, if that is there, posts the files that are not.
func (c *chat) finish(ctx context.Context, r room, part adapters.Part, since adapters.Attempt) (none adapters.Receipt, found bool, _ error) {
	posted, seen := map[string]*event.Event{}, 0
	for e, err := range c.timeline(ctx, r, "") {
		if err != nil {
			return none, false, err
		}
		if seen++; adapters.MessageID(e.ID) == since.After || seen >= pageSize && timeOf(e).Before(since.At.Add(-clockSkew)) {
			break
		}
		if e.Sender != c.client.UserID || !hasMessageType(e) {
			continue
		}
		v, _, err := c.versionOf(ctx, r, e, false)
		if err != nil && !errors.Is(err, errUnreadable) {
			return none, false, err
		}
		key := cmp.Or(cmp.Or(v.Post, &post{}).Key, e.Unsigned.TransactionID)
		if posted[key] = e; key == part.Key {
			part.Location.Thread = threadOf(e)
			if !isRedacted(e) {
				err = c.sendFiles(ctx, r, part, posted)
			}
			return adapters.Receipt{ID: adapters.MessageID(e.ID), Location: part.Location}, err == nil, err
		}
	}
	return none, false, nil
}

// ownPost reports whether one of the bot's messages is deleted. One that the homeserver does not show may be too new for that.
func (c *chat) ownPost(ctx context.Context, posted adapters.Receipt) (r room, deleted bool, err error) {
	if r, err = c.roomToPostIn(ctx, posted.Location.Scene); err != nil {
		return r, false, err
	}
	e, err := c.event(ctx, r, id.EventID(posted.ID))
	if e != nil && e.Sender != c.client.UserID {
		err = &adapters.PermanentError{Cause: "the message is from " + string(e.Sender), Fix: "change or delete it by hand"}
	}
	return r, e != nil && isRedacted(e), err
}

func (c *chat) Edit(ctx context.Context, posted adapters.Receipt, part adapters.Part) (err error) {
	defer c.translate(ctx, &err)
	r, deleted, err := c.ownPost(ctx, posted)
	if err != nil || deleted {
		return err
	}
	_, err = c.send(ctx, r, "", editOf(r, id.EventID(posted.ID), part))
	return err
}

// editOf lists no mentions outside the new content, and so notifies nobody.
func editOf(r room, original id.EventID, part adapters.Part) content {
	changed := compose(r, part)
	return content{NewContent: &changed, MessageEventContent: event.MessageEventContent{
		MsgType: event.MsgNotice, Body: "* " + markdown.Shorten(changed.Body, fallbackLimit),
		Mentions: &event.Mentions{}, RelatesTo: (&event.RelatesTo{}).SetReplace(original),
	}}
}

func (c *chat) Delete(ctx context.Context, posted adapters.Receipt, _ adapters.Part) (err error) {
	defer c.translate(ctx, &err)
	r, deleted, err := c.ownPost(ctx, posted)
	if err != nil || deleted {
		return err
	}
	if _, err = c.client.RedactEvent(ctx, r.id, id.EventID(posted.ID)); homeserverSays(err) == http.StatusNotFound {
		return nil
	}
	return err
}
