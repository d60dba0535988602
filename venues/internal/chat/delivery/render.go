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

// A post of over maxParts messages is cut to openingParts, and its text is attached as fullTextName.
const (
	maxParts, openingParts = 8, 2
	maxEndBytes            = 8 << 10
	fullTextName           = "reply.md"
)

// part is one platform message of a post. It is a stored format.
type part struct {
	Key string `json:"key"`
	// First is set on the part that has the post's Ping, and its Text in the thread's history.
	First bool `json:"first,omitzero"`
	// Text is in the platform's markup.
	Text    string             `json:"text"`
	Files   []event.Attachment `json:"files,omitempty"`
	Buttons []adapters.Button  `json:"buttons,omitempty"`
	// FullText attaches the post's Text.
	FullText bool `json:"fullText,omitzero"`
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
	chat := endpoint.Chat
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
	parts := a.withDecision(chat, withButtons(a.split(chat, paragraphs), a.Buttons))
	if a.OnlyButtons {
		m, first, err := a.messageWithButtons(ctx)
		if m != nil && len(parts) > 0 {
			last := parts[len(parts)-1]
			a.Agent, a.Endpoint = m.Agent, m.Endpoint
			a.Location, a.Parts = m.Location, []part{{First: first, Text: last.Text, Buttons: last.Buttons, Files: m.Attachments, Replaces: m.ID}}
		}
		return err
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

// split renders the Text, and the links that follow it. Of a long one, it posts the opening and attaches the whole.
func (a *attempt) split(chat adapters.Chat, paragraphs []string) (parts []part) {
	add := func(texts []string) {
		for _, text := range texts {
			parts = append(parts, part{Text: text})
		}
	}
	all := chat.Render(strings.Join(paragraphs, "\n\n"))
	if len(all) <= maxParts {
		add(all)
		return parts
	}
	add(all[:openingParts])
	paragraphs[0] = "That is too long to post, so the whole text is in " + fullTextName + "."
	if a.EndAt > 0 && len(a.Text)-a.EndAt <= maxEndBytes {
		paragraphs[0] += "\n\n" + a.Text[a.EndAt:]
	}
	add(chat.Render(strings.Join(paragraphs, "\n\n")))
	parts[openingParts].FullText = true
	return parts
}

// withFiles adds files to the last part if that is a new message, and to further parts as their size requires.
func withFiles(parts []part, files []event.Attachment) []part {
	var size int64
	for _, f := range files {
		if len(parts) == 0 || parts[len(parts)-1].Replaces != "" || parts[len(parts)-1].FullText || size > 0 && size+f.Size > uploadBytesPerPart {
			parts, size = append(parts, part{}), 0
		}
		last := &parts[len(parts)-1]
		last.Files, size = append(last.Files, f), size+f.Size
	}
	return parts
}
