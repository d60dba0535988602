package slack

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/slack-go/slack"

	"github.com/greenroom/greenroom/adapters"
)

// clockSkew is how far our clock may run ahead of Slack's before Find overlooks a post.
const clockSkew = time.Hour

func (c *chat) Send(ctx context.Context, part adapters.Part) (adapters.Receipt, error) {
	me, err := c.self(ctx)
	if err != nil {
		return adapters.Receipt{}, err
	}
	files, err := c.stage(ctx, part.Uploads)
	if err != nil {
		return adapters.Receipt{}, err
	}
	body := postContent(me, part, files)
	r, err := c.post(ctx, part.Location, part.Persona, body)
	if part.ThreadTitle != "" && isThreadRefused(err) {
		r, err = c.post(ctx, adapters.Location{Scene: part.Location.Scene}, part.Persona, body)
	}
	if err != nil {
		return adapters.Receipt{}, err
	}
	if err := c.attach(ctx, postedPart{me, part, r}, files.ids); err != nil {
		// Not wrapped: a RateLimitError would promise that nothing was posted.
		return adapters.Receipt{}, errors.Join(ctx.Err(), fmt.Errorf("the text is posted, but not yet its files: %s", err.Error()))
	}
	return r, nil
}

func isThreadRefused(err error) bool {
	switch refusalCode(err) {
	case "cannot_reply_to_message", "restricted_action_non_threadable_channel", "restricted_action_thread_locked", "thread_not_found":
		return true
	}
	return false
}

func (c *chat) post(ctx context.Context, in adapters.Location, as adapters.Persona, body slack.MsgOption) (adapters.Receipt, error) {
	options := []slack.MsgOption{body, slack.MsgOptionDisableLinkUnfurl(), slack.MsgOptionDisableMediaUnfurl()}
	if in.Thread != "" {
		options = append(options, slack.MsgOptionTS(string(in.Thread)))
	}
	// Without chat:write.customize, Slack ignores these.
	if as.Name != "" {
		options = append(options, slack.MsgOptionUsername(as.Name))
		if as.AvatarURL != "" {
			options = append(options, slack.MsgOptionIconURL(as.AvatarURL))
		}
	}
	_, ts, stored, err := c.api.PostMessageWithResponseContext(ctx, string(in.Scene), options...)
	if err == nil && ts == "" {
		err = errInvalidResponse
	}
	if err != nil {
		return adapters.Receipt{}, c.translateError("chat.postMessage", err)
	}
	// A reply to a deleted message lands at the top level.
	in.Thread = adapters.ThreadID(stored.ThreadTimestamp)
	return adapters.Receipt{ID: adapters.MessageID(ts), Location: in}, nil
}

// Find also finishes what Send began: a part counts as found only once its files have followed it.
func (c *chat) Find(ctx context.Context, part adapters.Part, since adapters.Attempt) (adapters.Receipt, bool, error) {
	me, err := c.self(ctx)
	if err != nil {
		return adapters.Receipt{}, false, err
	}
	threads := []adapters.Location{part.Location}
	if part.Location.Thread != "" { // Where a reply cannot be threaded, it is at the top level.
		threads = append(threads, adapters.Location{Scene: part.Location.Scene})
	}
	after := max(timestamp(since.After), timestampAt(since.At.Add(-clockSkew)))
	for _, thread := range threads {
		for m, err := range c.history(ctx, thread, after) {
			if err != nil {
				return adapters.Receipt{}, false, err
			}
			if m.Metadata.key != part.Key || !me.isAuthorOf(m) {
				continue
			}
			r := adapters.Receipt{ID: adapters.MessageID(m.TS), Location: thread}
			if err := c.resumeAttach(ctx, postedPart{me, part, r}, m.Metadata.fileIDs); err != nil {
				return adapters.Receipt{}, false, err
			}
			return r, true, nil
		}
	}
	return adapters.Receipt{}, false, nil
}
