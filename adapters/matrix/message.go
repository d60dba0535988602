package matrix

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"time"

	"maunium.net/go/mautrix"
	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"

	"github.com/greenroom/greenroom/adapters"
)

// content is that of a message.
type content struct {
	event.MessageEventContent
	NewContent *content `json:"m.new_content,omitempty"`
	// Post is set on what a gateway posts.
	Post *post `json:"greenroom.post,omitempty"`
}

// post is what a gateway must know of its message later. It is a stored format.
type post struct {
	// Key is the event's transaction id, which a homeserver may forget.
	Key     string   `json:"key,omitempty"`
	Buttons []button `json:"buttons,omitempty"`
	// Answers is the reaction that this is the private reply to.
	Answers id.EventID `json:"answers,omitempty"`
}

// errUnreadable is for an encrypted event that the bot cannot read, at least not yet.
var errUnreadable = &adapters.PermanentError{Cause: "the bot has no key for an encrypted message", Fix: "send the message again"}

// relationOf works on an encrypted event too. It never returns nil.
func relationOf(e *event.Event) *event.RelatesTo {
	relation := read[struct {
		To event.RelatesTo `json:"m.relates_to"`
	}](&e.Content).To
	return &relation
}

// mayBeMessage reports whether an event is a message, or may be one once it is decrypted. An edit is none.
func mayBeMessage(e *event.Event) bool {
	kind := relationOf(e).Type
	return hasMessageType(e) && kind != event.RelReplace && kind != event.RelAnnotation
}

func hasMessageType(e *event.Event) bool {
	return e.StateKey == nil && (e.Type.Type == event.EventMessage.Type || e.Type.Type == event.EventEncrypted.Type)
}

func isRedacted(e *event.Event) bool {
	return e.Unsigned.RedactedBecause != nil || len(e.Content.Raw) == 0
}

func threadOf(e *event.Event) adapters.ThreadID {
	return adapters.ThreadID(relationOf(e).GetThreadParent())
}

func timeOf(e *event.Event) time.Time { return time.UnixMilli(e.Timestamp) }

// event returns nil for one that does not exist, or that the bot may not see.
func (c *chat) event(ctx context.Context, r room, eventID id.EventID) (*event.Event, error) {
	if !strings.HasPrefix(string(eventID), "$") {
		return nil, nil
	}
	e, err := c.client.GetEvent(ctx, r.id, eventID)
	if isRefused(err) || homeserverSays(err) == http.StatusBadRequest || err == nil && e.RoomID != "" && e.RoomID != r.id {
		return nil, nil
	}
	return e, err
}

// decrypted returns any other event as it is. With await, an event whose key is missing is handled when that comes.
func (c *chat) decrypted(ctx context.Context, r room, e *event.Event, await bool) (*event.Event, error) {
	if e.Type.Type != event.EventEncrypted.Type || isRedacted(e) {
		return e, nil
	}
	keys, err := c.openKeys(ctx)
	if adapters.IsPermanent(err) {
		return nil, errUnreadable
	} else if err != nil {
		return nil, err
	}
	defer keys.release()
	e.RoomID = r.id
	return keys.decrypt(ctx, e, await)
}

// version is a message as it is after an edit, or as it was sent.
type version struct {
	// original is decrypted.
	original *event.Event
	content
	editedAt time.Time
}

// versionOf applies the newest of some edits that is valid. It reports false for what is no message, or is redacted.
func (c *chat) versionOf(ctx context.Context, r room, e *event.Event, await bool, edits ...*event.Event) (v version, ok bool, err error) {
	if !mayBeMessage(e) || isRedacted(e) {
		return v, false, nil
	}
	if v.original, err = c.decrypted(ctx, r, e, await); err != nil || v.original.Type.Type != event.EventMessage.Type || !mayBeMessage(v.original) {
		return v, false, err
	}
	v.content = read[content](&v.original.Content)
	for _, edit := range edits {
		// Anyone can send an edit of any message, and no homeserver has to check it.
		if edit == nil || edit.Sender != e.Sender || edit.Type.Type != e.Type.Type || !timeOf(edit).After(v.editedAt) {
			continue
		}
		if edit, err = c.decrypted(ctx, r, edit, false); errors.Is(err, errUnreadable) {
			continue
		} else if err != nil {
			return v, false, err
		}
		if changed := read[content](&edit.Content).NewContent; changed != nil && relationOf(edit).GetReplaceID() == e.ID {
			v.content, v.editedAt = *changed, timeOf(edit)
		}
	}
	return v, true, nil
}

// currentVersion is versionOf with the edits that the homeserver knows.
func (c *chat) currentVersion(ctx context.Context, r room, e *event.Event, await bool) (version, bool, error) {
	if c.bundlesEdits || !mayBeMessage(e) || isRedacted(e) {
		return c.versionOf(ctx, r, e, await, e.Unsigned.Relations.GetLatestEdit())
	}
	edits, err := c.client.GetRelations(ctx, r.id, e.ID, &mautrix.ReqGetRelations{
		RelationType: event.RelReplace, Dir: mautrix.DirectionBackward, Limit: relationsPageSize,
	})
	if isRefused(err) {
		return c.versionOf(ctx, r, e, await)
	} else if err != nil {
		return version{}, false, err
	}
	return c.versionOf(ctx, r, e, await, edits.Chunk...)
}

// messageOf reports false for what agents cannot read.
func (c *chat) messageOf(r room, v version) (adapters.Message, bool) {
	e := v.original
	m := adapters.Message{
		ID: adapters.MessageID(e.ID), Location: adapters.Location{Scene: r.scene, Thread: threadOf(e)}, Channel: r.name,
		Private: r.isDirect(), GroupChat: r.isGroupChat(),
		At: timeOf(e), EditedAt: v.editedAt, Author: r.person(e.Sender), ReplyTo: adapters.MessageID(relationOf(e).GetNonFallbackReplyTo()),
		ByBot: v.MsgType == event.MsgNotice || v.Post != nil || e.Sender == c.client.UserID,
	}
	switch v.MsgType {
	case event.MsgFile, event.MsgImage, event.MsgAudio, event.MsgVideo:
		if m.Files = c.filesOf(v.content); v.FileName == "" || v.FileName == v.Body { // The body is then no caption.
			return m, len(m.Files) > 0
		}
	case event.MsgVerificationRequest:
		return m, false
	default:
	}
	m.Text, m.Mentions = textOf(r, v.content, relationOf(e).GetReplyTo() != "")
	return m, m.Text != "" || len(m.Files) > 0
}
