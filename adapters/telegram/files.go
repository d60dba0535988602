package telegram

import (
	"cmp"
	"context"
	"fmt"
	"net/http"

	"github.com/PaulSonOfLars/gotgbot/v2"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/internal/chathttp"
)

func (c *chat) filesOf(m *gotgbot.Message) []adapters.File {
	file := func(id, name, mediaType string, size int64) []adapters.File {
		return []adapters.File{{Name: name, MediaType: mediaType, Size: size, Fetch: func(ctx context.Context, limit int64) ([]byte, error) {
			data, err := c.download(ctx, id, limit)
			return data, c.translateError(ctx, err)
		}}}
	}
	n := decimal(m.MessageId)
	switch {
	case m.Document != nil:
		return file(m.Document.FileId, cmp.Or(m.Document.FileName, "file-"+n), m.Document.MimeType, m.Document.FileSize)
	case len(m.Photo) > 0:
		largest := m.Photo[len(m.Photo)-1]
		return file(largest.FileId, "photo-"+n+".jpg", "image/jpeg", largest.FileSize)
	case m.Voice != nil:
		return file(m.Voice.FileId, "voice-"+n+".ogg", m.Voice.MimeType, m.Voice.FileSize)
	case m.Audio != nil:
		return file(m.Audio.FileId, cmp.Or(m.Audio.FileName, "audio-"+n), m.Audio.MimeType, m.Audio.FileSize)
	case m.Video != nil:
		return file(m.Video.FileId, cmp.Or(m.Video.FileName, "video-"+n+".mp4"), m.Video.MimeType, m.Video.FileSize)
	}
	return nil
}

// download returns errors that may hold the token.
func (c *chat) download(ctx context.Context, id string, limit int64) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, transferTimeout)
	defer cancel()
	file, err := c.bot.GetFileWithContext(ctx, id, nil)
	if err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, c.bot.FileURL(c.bot.Token, file.FilePath, nil), nil)
	if err != nil {
		return nil, err
	}
	resp, err := c.http.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("a download got HTTP %d", resp.StatusCode)
	}
	return chathttp.ReadFile(resp.Body, limit)
}
