package discord

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strconv"

	"github.com/greenroom/greenroom/adapters"
)

func (c *chat) FetchMessage(ctx context.Context, at adapters.Location, id adapters.MessageID) (_ adapters.Message, found bool, _ error) {
	where, err := locationOf(at)
	if err != nil {
		return adapters.Message{}, false, err
	}
	wanted, err := parseID(id)
	if err != nil {
		return adapters.Message{}, false, err
	}
	if wanted == where.thread { // A forum post starts inside its thread, and any other thread in its channel.
		if scene, err := c.channel(ctx, where.scene); err != nil {
			return adapters.Message{}, false, err
		} else if !scene.isForum() {
			where = where.topLevel()
		}
	}
	in, err := c.channel(ctx, where.channel())
	if err != nil {
		return adapters.Message{}, false, err
	}
	var m message
	if err := c.api.read(ctx, fmt.Sprintf("channels/%s/messages/%s", in.ID, wanted), nil, &m); err != nil && !isRefused(err, codeUnknownMessage) {
		return adapters.Message{}, false, err
	}
	if !m.isWritten() {
		return adapters.Message{}, false, nil
	}
	converted, err := c.convert(ctx, m, in)
	return converted, err == nil, err
}

func (c *chat) FetchBefore(ctx context.Context, at adapters.Location, before adapters.MessageID, limit int) (messages []adapters.Message, more bool, _ error) {
	where, err := locationOf(at)
	if err != nil {
		return nil, false, err
	}
	in, err := c.channel(ctx, where.channel())
	if err != nil || in.isForum() {
		return nil, false, err
	}
	var page []message
	query := url.Values{"limit": {strconv.Itoa(limit)}, "before": {string(before)}}
	if err := c.api.read(ctx, fmt.Sprintf("channels/%s/messages", in.ID), query, &page); err != nil {
		return nil, false, err
	}
	for _, m := range slices.Backward(page) {
		if m.isWritten() {
			converted, err := c.convert(ctx, m, in)
			if err != nil {
				return nil, false, err
			}
			messages = append(messages, converted)
		}
	}
	return messages, len(page) == limit, nil
}
