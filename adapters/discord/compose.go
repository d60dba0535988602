package discord

import (
	"cmp"
	"mime"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/internal/markdown"
)

// Lengths are in code points.
const (
	maxContent = 2000
	// maxText leaves room for speakers, a ping, and a note about uploads.
	maxText     = 1700
	maxSpeakers = 170

	maxFiles     = 10
	maxFileBytes = 10 << 20
	// maxUploadBytes is a request's limit, less room for the text and the multipart headers.
	maxUploadBytes = 25<<20 - 64<<10
)

func (c *chat) Render(source string) []string { return markdown.Discord(source, maxText) }

// draft is one way to post a part.
type draft struct {
	content string
	files   []adapters.Upload
}

// drafts returns the ways to post a part, best first: with the uploads that are within Discord's
// limits, then with none. They depend on nothing else, so Find knows all that Send may have posted.
// The speaker, if any, is prefixed to the text.
func drafts(part adapters.Part, speaker string) []draft {
	text := joinNonEmpty("\n", heading(part, speaker), part.Text)
	var files, skipped []adapters.Upload
	size := 0
	for _, u := range part.Uploads {
		if len(files) == maxFiles || len(u.Data) > maxFileBytes || size+len(u.Data) > maxUploadBytes {
			skipped = append(skipped, u)
			continue
		}
		size += len(u.Data)
		// Both go into a MIME header, which discordgo writes unchecked.
		u.Name = fileName(u)
		if _, _, err := mime.ParseMediaType(u.MediaType); err != nil || strings.ContainsAny(u.MediaType, "\r\n") {
			u.MediaType = ""
		}
		files = append(files, u)
	}
	all := []draft{{content: withNote(text, "Too large for Discord: ", skipped), files: files}}
	if len(files) > 0 {
		all = append(all, draft{content: withNote(text, "Could not attach: ", part.Uploads)})
	}
	return all
}

// heading is a line of its own, so that the text may start with a fence, a list or a quote.
func heading(part adapters.Part, speaker string) string {
	var names string
	if plain := joinNonEmpty(" · ", slices.Compact([]string{oneLine(speaker), oneLine(part.Label)})...); plain != "" {
		names = "**" + escapeWithin(plain, maxSpeakers) + "**"
	}
	for _, ping := range part.Pings() {
		open := "<@"
		if ping.IsRole {
			open = "<@&"
		}
		names = joinNonEmpty(" ", names, open+string(ping.ID)+">")
	}
	return names
}

func withNote(text, note string, files []adapters.Upload) string {
	if len(files) == 0 {
		return text
	}
	names := make([]string, len(files))
	for i, u := range files {
		names[i] = fileName(u)
	}
	limit := maxContent - utf8.RuneCountInString(text+"\n"+note)
	return joinNonEmpty("\n", text, note+escapeWithin(strings.Join(names, ", "), limit))
}

func fileName(u adapters.Upload) string { return cmp.Or(oneLine(u.Name), "file") }

// escapeWithin is plain text as markup of at most limit code points.
func escapeWithin(plain string, limit int) string {
	for n := limit; n > 0; n-- {
		if escaped := markdown.EscapeDiscord(markdown.Shorten(plain, n)); utf8.RuneCountInString(escaped) <= limit {
			return escaped
		}
	}
	return ""
}

func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }), " ")
}

// joinNonEmpty joins the pieces that are not empty.
func joinNonEmpty(separator string, pieces ...string) string {
	return strings.Join(slices.DeleteFunc(pieces, func(p string) bool { return p == "" }), separator)
}
