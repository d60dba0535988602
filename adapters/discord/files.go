package discord

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/greenroom/greenroom/adapters"
)

var errLinkExpired = errors.New("the link has expired")

func (c *chat) file(m message, a attachment) adapters.File {
	path := fmt.Sprintf("channels/%s/messages/%s", m.ChannelID, m.ID)
	return adapters.File{
		Name:      a.Filename,
		MediaType: a.ContentType,
		Size:      a.Size,
		Fetch: func(ctx context.Context, limit int64) ([]byte, error) {
			data, err := c.download(ctx, a, limit)
			if errors.Is(err, errLinkExpired) {
				data, err = c.downloadWithNewLink(ctx, path, a.ID, limit)
			}
			if err != nil {
				return nil, fmt.Errorf("discord: downloading %q: %w", a.Filename, err)
			}
			return data, nil
		},
	}
}

// downloadWithNewLink reads the message again, which gives newly signed links.
func (c *chat) downloadWithNewLink(ctx context.Context, messagePath string, id snowflake, limit int64) ([]byte, error) {
	var m message
	if err := c.api.read(ctx, messagePath, nil, &m); err != nil {
		return nil, err
	}
	for _, a := range m.attachments() {
		if a.ID == id {
			return c.download(ctx, a, limit)
		}
	}
	return nil, errors.New("it was removed from its message")
}

// download sends no token: the link is signed, and leads to another host.
func (c *chat) download(ctx context.Context, a attachment, limit int64) ([]byte, error) {
	if a.Size > limit {
		return nil, fmt.Errorf("it has %d bytes, over the limit of %d", a.Size, limit)
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, a.URL, nil)
	if err != nil {
		return nil, withoutURL(err)
	}
	client := http.Client{Transport: c.api.transport, Timeout: transferTimeout}
	resp, err := client.Do(req)
	if err != nil {
		return nil, withoutURL(err)
	}
	defer resp.Body.Close()
	switch resp.StatusCode {
	case http.StatusOK:
	case http.StatusForbidden, http.StatusNotFound:
		return nil, errLinkExpired
	default:
		return nil, errors.New(resp.Status)
	}
	data, err := io.ReadAll(http.MaxBytesReader(nil, resp.Body, limit))
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return nil, fmt.Errorf("it is over the limit of %d bytes", limit)
	}
	return data, err
}
