package slack

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/greenroom/greenroom/adapters"
)

type file struct {
	ID        string `json:"id"`
	Name      string `json:"name"`
	MediaType string `json:"mimetype"`
	Size      int64  `json:"size"`
	URL       string `json:"url_private"`
	// Mode is "tombstone" once the file is deleted.
	Mode string `json:"mode"`
}

func (c *chat) attachments(files []file) (kept []adapters.File) {
	for _, f := range files {
		if f.Mode != "tombstone" {
			kept = append(kept, c.attachment(f))
		}
	}
	return kept
}

func (c *chat) attachment(f file) adapters.File {
	name := cmp.Or(f.Name, f.ID)
	return adapters.File{Name: name, MediaType: f.MediaType, Size: f.Size, Fetch: func(ctx context.Context, limit int64) ([]byte, error) {
		data, err := c.download(ctx, f, limit)
		if err != nil {
			return nil, fmt.Errorf("download %s: %w", name, err)
		}
		return data, nil
	}}
}

func (c *chat) download(ctx context.Context, f file, limit int64) ([]byte, error) {
	if f.URL == "" { // In a channel shared with another organisation, events hold only the id.
		info, _, _, err := c.api.GetFileInfoContext(ctx, f.ID, 1, 1)
		if err != nil {
			return nil, c.translateError("files.info", err)
		}
		f.URL, f.Size = info.URLPrivate, int64(info.Size)
	}
	if f.Size > limit {
		return nil, tooLarge(limit)
	}
	body := &cappedBuffer{limit: limit}
	// slack-go keeps the token from hosts that are not Slack's, and notices a redirect to sign in.
	if err := c.fileAPI.GetFileContext(ctx, f.URL, body); err != nil {
		return nil, errors.Join(ctx.Err(), errors.New(c.redact(err.Error())))
	}
	data := body.data.Bytes()
	if int64(len(data)) != f.Size && strings.HasPrefix(http.DetectContentType(data), "text/html") {
		return nil, errors.New("got a sign-in page instead: " + fmt.Sprintf(fixScope, "files:read"))
	}
	return data, nil
}

func tooLarge(limit int64) error {
	return fmt.Errorf("larger than %d bytes", limit)
}

type cappedBuffer struct {
	data  bytes.Buffer
	limit int64
}

func (b *cappedBuffer) Write(p []byte) (int, error) {
	if int64(b.data.Len()+len(p)) > b.limit {
		return 0, tooLarge(b.limit)
	}
	return b.data.Write(p)
}
