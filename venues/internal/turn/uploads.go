package turn

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/mask"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
)

// mediaBytesPerPrompt bounds the images and PDFs. It keeps a request, in base64, under the 32 MB that Anthropic takes.
const mediaBytesPerPrompt = 20 << 20

// Why a model is shown only a file's name, and what its sender can do. The sender and the model read the same words.
const (
	notUTF8    = `it is not UTF-8 text. Save it as UTF-8 (in Excel, "CSV UTF-8") and send it again`
	otherKind  = "it is not text, a PDF, or a PNG, JPEG, GIF or WebP image. Export it as one of those and send it again"
	overPrompt = "a model gets at most 20 MiB of images and PDFs. Send a smaller one, or only the pages that matter"

	OverFileLimit = "it is over the limit of 25 MiB. Send a smaller one"
	NotDownloaded = "the download failed. Send it again"
)

// Upload is a person's file, as it was stored.
type Upload struct {
	event.Attachment
	// Unreadable gives the cause and the fix, if no model could read it.
	Unreadable string
	HadSecret  bool
}

// StoreUpload stores a person's file.
func StoreUpload(ctx context.Context, blobs Blobs, secrets *mask.Masker, a agents.Attachment) (Upload, error) {
	kept, hadSecret, err := StoreFile(ctx, blobs, secrets, a)
	if err != nil {
		return Upload{}, err
	}
	// Platforms go by the name: Windows calls a CSV application/vnd.ms-excel, and a .ts file is video.
	switch sniffed, _, _ := strings.Cut(http.DetectContentType(a.Data), ";"); {
	case sniffed == agents.PDF, strings.HasPrefix(sniffed, "text/") && !engagement.IsText(kept) && !engagement.IsImage(kept):
		kept.MediaType = sniffed
	}
	_, unreadable := contentOf(kept, a.Data, mediaBytesPerPrompt)
	return Upload{kept, unreadable, hadSecret}, nil
}

// WhyTooLarge gives the cause and the fix, if a file is over the gateway's limit, or over a platform's for a bot's download.
func WhyTooLarge(platform string, size int64) string {
	if limit := adapters.PlatformNamed(platform).MaxDownloadBytes; limit > 0 && size > limit {
		return fmt.Sprintf("it is over the limit of %d MiB. Send a smaller one", limit>>20)
	} else if size > agents.MaxAttachmentBytes {
		return OverFileLimit
	}
	return ""
}

// WhyUnreadable gives the cause and the fix, if no model could read a person's file.
func WhyUnreadable(ctx context.Context, blobs Blobs, platform string, a event.Attachment) (why string, err error) {
	var data []byte
	switch why = WhyTooLarge(platform, a.Size); {
	case why != "":
		return why, nil
	case a.Blob == "":
		return NotDownloaded, nil
	case engagement.IsText(a):
		data, err = blobs.Blob(ctx, a.Blob)
	}
	_, why = contentOf(a, data, mediaBytesPerPrompt)
	return why, err
}

// contentOf returns the text to show of a file, or why it cannot be read. An image or a PDF of up to room bytes has neither.
func contentOf(a event.Attachment, data []byte, room int64) (text, unreadable string) {
	switch {
	case engagement.IsText(a):
		return textOf(data)
	case !engagement.IsImage(a) && !engagement.IsPDF(a):
		return "", otherKind
	case a.Size > room:
		return "", overPrompt
	default:
		return "", ""
	}
}

// textOf reads the start of a file in UTF-8, or in UTF-16 with a byte order mark.
// Any other encoding would be a guess, and a wrong one changes names and numbers unseen.
func textOf(data []byte) (text, unreadable string) {
	end := min(len(data), engagement.TextFileBytes)
	start, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data[:end]) // Neither decoder fails.
	var note string
	if end < len(data) {
		note = cutNote(end, len(data))
		for i := 1; i < utf8.UTFMax && !utf8.Valid(start); i++ {
			start = start[:len(start)-1] // The cut may have split a character.
		}
	}
	if !utf8.Valid(start) || bytes.IndexByte(start, 0) >= 0 {
		return "", notUTF8
	}
	return string(start) + note, ""
}

// showFile adds a person's file to a message: text as text, an image or a PDF as itself, others by name.
func (n *promptBuilder) showFile(ctx context.Context, message *agents.Message, a event.Attachment, sender string) {
	attributes := fmt.Sprintf("name=%q type=%q bytes=\"%d\"", a.Name, a.MediaType, a.Size)
	if sender != "" {
		attributes += fmt.Sprintf(" from=%q", sender)
	}
	message.Text += "\n" + tagged("file", attributes, n.fileContent(ctx, message, a))
}

func (n *promptBuilder) fileContent(ctx context.Context, message *agents.Message, a event.Attachment) string {
	if a.Blob == "" {
		return "(Its content is not available to you.)"
	}
	file := agents.Attachment{Name: a.Name, MediaType: a.MediaType}
	if engagement.IsText(a) || engagement.IsImage(a) || engagement.IsPDF(a) {
		var err error
		if file.Data, err = n.blobs.Blob(ctx, a.Blob); err != nil {
			return "(It could not be read.)"
		}
	}
	switch text, unreadable := contentOf(a, file.Data, mediaBytesPerPrompt-n.mediaBytes); {
	case unreadable != "":
		return "(You cannot read it, so do not guess at its content. For its sender: " + unreadable + ".)"
	case engagement.IsText(a):
		return text
	case engagement.IsPDF(a):
		n.mediaBytes, message.PDFs = n.mediaBytes+a.Size, append(message.PDFs, file)
		return "(A PDF. If it is not shown to you, say that you cannot read it.)"
	default:
		n.mediaBytes, message.Images = n.mediaBytes+a.Size, append(message.Images, file)
		return "(An image. If it is not shown to you, say that you cannot see it.)"
	}
}
