package slack

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"slices"
	"strconv"

	"github.com/greenroom/greenroom/adapters"
)

// maxReplyPages bounds the reading of a thread, which Slack gives only from its oldest message on.
const maxReplyPages = 25

var errLongThread = errors.New("slack: the thread is too long to read")

type page struct {
	baseResponse
	Messages []message `json:"messages"`
}

func (c *chat) FetchMessage(ctx context.Context, in adapters.Location, id adapters.MessageID) (adapters.Message, bool, error) {
	form := url.Values{
		"channel": {string(in.Scene)}, "ts": {cmp.Or(string(in.Thread), string(id))},
		"oldest": {string(id)}, "latest": {string(id)}, "inclusive": {"true"},
	}
	var p page
	if err := c.call(ctx, "conversations.replies", form, &p); err != nil && refusalCode(err) != "thread_not_found" {
		return adapters.Message{}, false, err
	}
	for _, m := range p.Messages {
		if m.Channel = string(in.Scene); m.TS == timestamp(id) {
			converted, ok := c.convert(ctx, m)
			return converted, ok, ctx.Err()
		}
	}
	return adapters.Message{}, false, nil
}

func (c *chat) FetchBefore(ctx context.Context, in adapters.Location, before adapters.MessageID, limit int) (messages []adapters.Message, more bool, err error) {
	found, more, err := c.readBefore(ctx, in, timestamp(before), limit)
	if err != nil {
		return nil, false, err
	}
	slices.SortFunc(found, func(a, b message) int { return cmp.Compare(b.TS, a.TS) })
	for _, m := range found {
		if len(messages) == limit {
			more = true
			break
		}
		if converted, ok := c.convert(ctx, m); ok {
			messages = append(messages, converted)
		}
	}
	slices.Reverse(messages)
	return messages, more, ctx.Err()
}

// readBefore returns all of a thread's replies before a timestamp, or about limit of a channel's messages.
func (c *chat) readBefore(ctx context.Context, in adapters.Location, before timestamp, limit int) (found []message, more bool, err error) {
	method, form := "conversations.replies", url.Values{"channel": {string(in.Scene)}, "ts": {string(in.Thread)}, "latest": {string(before)}, "limit": {"200"}}
	if in.Thread == "" {
		method = "conversations.history"
		form.Set("limit", strconv.Itoa(limit))
	}
	for range maxReplyPages {
		var p page
		if err := c.call(ctx, method, form, &p); err != nil && refusalCode(err) != "thread_not_found" {
			return nil, false, err
		}
		for _, m := range p.Messages {
			if m.Channel = string(in.Scene); m.thread().Thread == in.Thread && m.TS < before {
				found = append(found, m)
			}
		}
		if more = p.ResponseMetadata.Cursor != ""; !more || in.Thread == "" && len(found) >= limit {
			return found, more, nil
		}
		form.Set("cursor", p.ResponseMetadata.Cursor)
	}
	if in.Thread != "" {
		return nil, false, errLongThread
	}
	return found, true, nil
}
