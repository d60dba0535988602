package turn

import (
	"cmp"
	"context"
	"fmt"
	"mime"
	"net/http"
	"net/url"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/greenroom/greenroom/adapters/mask"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/wording"
)

// readFile is the tool whose permission a local attachment needs.
const readFile = "read_file"

// A file's address and type go into the journal and into posts, where no other limit holds them.
const (
	maxLinkBytes      = 8 << 10
	maxMediaTypeBytes = 255
)

// permission is what an agent may do with local files, under the mail that it works on.
type permission struct {
	call agents.Invocation
	// load is nil if it may read none.
	load fileLoader
}

// fileLoader is agents.Files.Load.
type fileLoader func(call agents.Invocation, path string) (agents.Attachment, error)

// linkEnds escapes what package url leaves in a query, and what would end a link in a post.
var linkEnds = strings.NewReplacer(" ", "%20", "<", "%3C", ">", "%3E", "|", "%7C")

// attachAll keeps each distinct file once, and calls failed for each that cannot be attached.
func (r *Runner) attachAll(ctx context.Context, files []agents.Attachment, may permission, failed func(error)) (kept []event.Attachment) {
	for _, a := range files[:min(len(files), maxAttachmentsNamed)] {
		if stored, err := r.attach(ctx, a, may, len(kept) < event.MaxAttachments); err != nil {
			failed(err)
		} else if !slices.Contains(kept, stored) {
			kept = append(kept, stored)
		}
	}
	return kept
}

// attach checks a tool's file against the authority of the agent that ran it.
// Unless there is room for it in a reply, only its name is kept.
func (r *Runner) attach(ctx context.Context, a agents.Attachment, may permission, room bool) (event.Attachment, error) {
	a.Name = r.Mask.Text(a.Name)
	var source string
	switch {
	case len(a.URL) > maxLinkBytes:
		return event.Attachment{}, fmt.Errorf("the address of %q is over the limit of 8 KiB", FileName(a.Name))
	case a.URL != "":
		link, err := url.Parse(r.Mask.Text(a.URL))
		if err != nil || link.Host == "" || link.Scheme != "http" && link.Scheme != "https" {
			return event.Attachment{}, fmt.Errorf("%q has no http(s) address", FileName(a.Name))
		}
		return event.Attachment{Name: FileName(cmp.Or(a.Name, link.Path)), MediaType: mediaType(a), URL: linkEnds.Replace(link.String())}, nil
	case a.Path == "":
	case may.load == nil:
		return event.Attachment{}, fmt.Errorf("without %s, %q is %w", readFile, FileName(a.Path), agents.ErrOutsideAuthority)
	default:
		loaded, err := may.load(may.call, a.Path)
		if err != nil {
			return event.Attachment{}, err
		}
		if filepath.IsLocal(a.Path) { // A path of the host stays out of the journal.
			source = r.Mask.Text(a.Path)
		}
		a, a.Name = loaded, r.Mask.Text(loaded.Name)
	}
	if !room {
		return event.Attachment{Name: FileName(a.Name), Size: int64(len(a.Data))}, nil
	}
	kept, _, err := StoreFile(ctx, r.Blobs, r.Mask, a)
	kept.Path = source
	return kept, err
}

// StoreFile stores the Data of an attachment, masked if it is text, and reports whether it held a secret.
func StoreFile(ctx context.Context, blobs Blobs, secrets *mask.Masker, a agents.Attachment) (kept event.Attachment, hadSecret bool, err error) {
	kept = event.Attachment{Name: FileName(a.Name), MediaType: mediaType(a), Size: int64(len(a.Data))}
	if kept.Size > agents.MaxAttachmentBytes {
		return kept, false, fmt.Errorf("%q is over the limit of 25 MiB", kept.Name)
	}
	if kept.MediaType == "" || kept.MediaType == "application/octet-stream" {
		kept.MediaType = http.DetectContentType(a.Data)
	}
	a.Data, hadSecret = secrets.File(a.Data, engagement.IsTextType(kept.MediaType))
	kept.Size = int64(len(a.Data))
	kept.Blob, err = blobs.PutBlob(ctx, a.Data)
	return kept, hadSecret, err
}

// mediaType returns the type that a file claims in its usual spelling, or nothing if it is not one.
func mediaType(a agents.Attachment) string {
	if len(a.MediaType) > maxMediaTypeBytes {
		return ""
	}
	kind, parameters, _ := mime.ParseMediaType(a.MediaType) // What is malformed comes back empty.
	return mime.FormatMediaType(kind, parameters)
}

// FileName makes a name that is safe to show and to save under: one short line, with no folder.
func FileName(name string) string {
	name = wording.Line(path.Base(strings.ReplaceAll(name, `\`, "/")))
	if strings.Trim(name, "./") == "" {
		return "file"
	}
	runes := []rune(name)
	return string(runes[max(len(runes)-100, 0):]) // The end has the extension.
}
