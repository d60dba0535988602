package slack

import (
	"cmp"
	"context"

	"github.com/slack-go/slack"

	"github.com/greenroom/greenroom/adapters"
)

// Edit sends no metadata, so Slack keeps the message's, which Find reads. It always sends blocks, to remove old buttons.
func (c *chat) Edit(ctx context.Context, posted adapters.Receipt, part adapters.Part) error {
	me, err := c.self(ctx)
	if err != nil {
		return err
	}
	part.Text = cmp.Or(part.Text, filesOnlyText)
	_, _, _, err = c.api.UpdateMessageContext(ctx, string(posted.Location.Scene), string(posted.ID), slack.MsgOptionBlocks(), textOption(me, part, stagedFiles{}))
	return ignoreDeleted(c.translateError("chat.update", err))
}

func (c *chat) Delete(ctx context.Context, posted adapters.Receipt, _ adapters.Part) error {
	_, _, err := c.api.DeleteMessageContext(ctx, string(posted.Location.Scene), string(posted.ID))
	return ignoreDeleted(c.translateError("chat.delete", err))
}

func ignoreDeleted(err error) error {
	if refusalCode(err) == "message_not_found" {
		return nil
	}
	return err
}
