package delivery

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/store"
	"github.com/greenroom/greenroom/venues/internal/wording"
)

// uploadBytesPerPart keeps a part's files under what platforms take in one request.
const uploadBytesPerPart = 8 << 20

// part is one platform message of a post. It is a stored format.
type part struct {
	Key string `json:"key"`
	// First is set on the part that has the post's Ping, and its Text in the thread's history.
	First bool `json:"first,omitzero"`
	// Text is in the platform's markup.
	Text  string             `json:"text"`
	Files []event.Attachment `json:"files,omitempty"`
	// Replaces is the message to edit or, with no Text and no Files, to delete.
	Replaces adapters.MessageID `json:"replaces,omitempty"`
}

// render splits the post into Parts. It leaves none if there is nothing to send.
func (a *attempt) render(ctx context.Context) (err error) {
	if a.Rendered != nil {
		a.Parts, a.Rendered = []part{{Key: a.Item.Key, First: true, Text: *a.Rendered, Files: a.Attachments}}, nil
		return nil
	}
	endpoint, _ := a.endpoint(a.Platform, "")
	chat := a.Chats[endpoint.Bot()]
	if chat == nil {
		a.Logger.Error("a post is dropped: no endpoint of its platform is left", "platform", a.Platform, "engagement", a.Engagement)
		return nil
	}
	if a.LinksIssue {
		e, err := a.Store.Engagement(ctx, a.Engagement)
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			return err
		}
		a.addLink(e.Issue)
	}
	paragraphs := []string{a.Text}
	var files []event.Attachment
	for _, f := range a.Attachments {
		if f.Blob != "" {
			files = append(files, f)
		} else {
			paragraphs = append(paragraphs, fmt.Sprintf("%s: <%s>", wording.Plain(f.Name), f.URL))
		}
	}
	var parts []part
	for _, text := range chat.Render(strings.Join(paragraphs, "\n\n")) {
		parts = append(parts, part{Text: text})
	}
	keyBase := a.Item.Key
	if a.Edit {
		keyBase = fmt.Sprint(a.Item.Key, "/", a.Item.Seq) // Discord ignores a repeated key, even a deleted message's.
		if parts, files, err = a.planEdit(ctx, chat, parts, files); err != nil {
			return err
		}
	}
	a.Parts = withFiles(parts, files)
	for i := range a.Parts {
		a.Parts[i].Key, a.Parts[i].First = keyOf(keyBase, i), i == 0
	}
	return nil
}

// withFiles adds files to the last part if that is a new message, and to further parts as their size requires.
func withFiles(parts []part, files []event.Attachment) []part {
	var size int64
	for _, f := range files {
		if len(parts) == 0 || parts[len(parts)-1].Replaces != "" || size > 0 && size+f.Size > uploadBytesPerPart {
			parts, size = append(parts, part{}), 0
		}
		last := &parts[len(parts)-1]
		last.Files, size = append(last.Files, f), size+f.Size
	}
	return parts
}
