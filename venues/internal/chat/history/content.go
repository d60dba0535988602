package history

import (
	"context"
	"slices"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/roster"
	"github.com/greenroom/greenroom/venues/internal/store"
	"github.com/greenroom/greenroom/venues/internal/turn"
	"github.com/greenroom/greenroom/venues/internal/wording"
)

// MaxFiles is as many as Discord and Slack let a person attach to one message.
const MaxFiles = 10

// mayQuote reports whether a forwarded message may be kept. An app's has no author's id.
func mayQuote(v *roster.Venue, f adapters.Forward) bool {
	return f.Author.ID == "" || v.Allows(event.Person(f.Author))
}

// TextOf returns a message's text, followed by the messages that it forwards.
func TextOf(v *roster.Venue, m adapters.Message) string {
	text := m.Text
	for _, f := range m.Forwards {
		from := forwardedFrom
		if f.Quoted {
			from = quotedFrom
		}
		quoted := from + "someone who may not use this room, so it is left out."
		if mayQuote(v, f) {
			quoted = from + wording.Line(f.Author.Name)
			if !f.At.IsZero() {
				quoted += f.At.UTC().Format(", written 2006-01-02 15:04 UTC")
			}
			quoted += ":\n" + f.Text
		}
		text = adapters.WithQuotation(text, quoted)
	}
	return text
}

// FilesOf returns a message's files, and those of the messages that it forwards.
func FilesOf(v *roster.Venue, m adapters.Message) []adapters.File {
	all := slices.Clip(m.Files)
	for _, f := range m.Forwards {
		if mayQuote(v, f) {
			all = append(all, f.Files...)
		}
	}
	return all
}

// ContentOf returns what is stored of a message that goes to nobody. Its files are only named.
func (h *History) ContentOf(v *roster.Venue, m adapters.Message) store.Content {
	c := store.Content{OnPlatform: true, InPublicThread: m.InPublicThread}
	author := event.Person(m.Author)
	if author.Name = h.Roster().Mask.Text(author.Name); m.ByBot {
		c.OtherBot = &author
	} else {
		c.From = &author
	}
	if h.Store.IsForgotten(v.Location.Platform, author.ID, m.At) {
		return c.Erased()
	}
	m.Forwards = h.Unforgotten(v, m.Forwards)
	if c.Withheld = withholds(v, &c); c.Withheld {
		return c
	}
	c.Text, c.ReplyTo, c.EditedAt = h.Roster().Mask.Text(TextOf(v, m)), m.ReplyTo, m.EditedAt
	c.Forwarded = h.ForwardsOf(v, m)
	files := FilesOf(v, m)
	for _, f := range files[:min(len(files), MaxFiles)] {
		c.Attachments = append(c.Attachments, event.Attachment{Name: h.fileName(f.Name), MediaType: f.MediaType, Size: f.Size})
	}
	return c
}

func (h *History) fileName(name string) string { return turn.FileName(h.Roster().Mask.Text(name)) }

// WithContent gives each named file the content of the next stored one with its name.
func WithContent(named, stored []event.Attachment) []event.Attachment {
	named, stored = slices.Clone(named), slices.Clone(stored)
	for i, file := range named {
		if j := slices.IndexFunc(stored, func(s event.Attachment) bool { return turn.FileName(s.Name) == turn.FileName(file.Name) }); j >= 0 {
			named[i] = stored[j]
			stored = slices.Delete(stored, j, j+1)
		}
	}
	return named
}

func (h *History) storeFile(ctx context.Context, f adapters.File) (event.Attachment, error) {
	data, err := f.Fetch(ctx, agents.MaxAttachmentBytes)
	if err != nil {
		return event.Attachment{}, err
	}
	upload, err := turn.StoreUpload(ctx, h.Store, h.Roster().Mask, agents.Attachment{Name: h.fileName(f.Name), MediaType: f.MediaType, Data: data})
	return upload.Attachment, err
}
