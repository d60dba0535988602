package matrix

import (
	"cmp"
	"context"
	"net/http"
	"strings"

	"maunium.net/go/mautrix"
	"maunium.net/go/mautrix/crypto/attachment"
	"maunium.net/go/mautrix/event"
	"maunium.net/go/mautrix/id"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/internal/chathttp"
	"github.com/greenroom/greenroom/adapters/internal/markdown"
)

const anyMediaType = "application/octet-stream"

// filesOf takes only a file that the homeserver serves, and never one at another address.
func (c *chat) filesOf(m content) []adapters.File {
	address := m.URL
	if m.File != nil {
		address = m.File.URL
	}
	uri, err := address.Parse()
	if err != nil || !uri.IsValid() {
		return nil
	}
	info := cmp.Or(m.Info, &event.FileInfo{})
	return []adapters.File{{
		Name: cmp.Or(m.FileName, m.Body, "file"), MediaType: info.MimeType, Size: int64(info.Size),
		Fetch: func(ctx context.Context, limit int64) ([]byte, error) {
			data, err := c.download(ctx, uri, limit)
			if err == nil && m.File != nil {
				key := m.File.EncryptedFile // Decrypting changes it.
				data, err = key.DecryptInPlaceReturn(data)
			}
			if err != nil {
				return nil, c.translated(ctx, err)
			}
			return data, nil
		},
	}}
}

// download falls back on the older route if the homeserver has no authenticated one.
func (c *chat) download(ctx context.Context, uri id.ContentURI, limit int64) ([]byte, error) {
	resp, err := c.client.Download(ctx, uri)
	if status := statusOf(err); status == http.StatusBadRequest || status == http.StatusNotFound || status == http.StatusMethodNotAllowed {
		_, resp, err = c.client.MakeFullRequestWithResp(ctx, mautrix.FullRequest{
			Method: http.MethodGet, URL: c.client.BuildURL(mautrix.MediaURLPath{"v3", "download", uri.Homeserver, uri.FileID}), DontReadResponse: true,
		})
	}
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	return chathttp.ReadFile(resp.Body, limit)
}

// upload returns the message that shows a file. In an encrypted room, the homeserver learns only its size.
func (c *chat) upload(ctx context.Context, r room, file adapters.Upload) (content, error) {
	name, mediaType := withoutRoomPing(markdown.Shorten(file.Name, fileNameLimit)), cmp.Or(file.MediaType, anyMediaType)
	m := content{MessageEventContent: event.MessageEventContent{
		MsgType: event.MsgFile, Body: name, FileName: name, Info: &event.FileInfo{MimeType: mediaType, Size: len(file.Data)}, Mentions: &event.Mentions{},
	}}
	if strings.HasPrefix(mediaType, "image/") {
		m.MsgType = event.MsgImage
	}
	request := mautrix.ReqUploadMedia{ContentBytes: append([]byte{}, file.Data...), ContentType: mediaType, FileName: name}
	if r.encryption != nil {
		m.File = &event.EncryptedFileInfo{EncryptedFile: *attachment.NewEncryptedFile()}
		m.File.EncryptInPlace(request.ContentBytes)
		request.ContentType, request.FileName = anyMediaType, ""
	}
	uploaded, err := c.client.UploadMedia(ctx, request)
	if err != nil {
		return m, err
	}
	if m.File != nil {
		m.File.URL = uploaded.ContentURI.CUString()
	} else {
		m.URL = uploaded.ContentURI.CUString()
	}
	return m, nil
}
