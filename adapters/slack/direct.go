package slack

import (
	"context"
	"net/url"
	"strings"

	"github.com/greenroom/greenroom/adapters"
)

func (c *chat) OpenDirectChat(ctx context.Context, with adapters.UserID) (adapters.SceneID, error) {
	var opened struct {
		baseResponse
		Channel struct {
			ID adapters.SceneID `json:"id"`
		} `json:"channel"`
	}
	err := c.call(ctx, "conversations.open", url.Values{"users": {string(with)}}, &opened)
	if err == nil && opened.Channel.ID == "" {
		err = c.translateError("conversations.open", errInvalidResponse)
	}
	return opened.Channel.ID, err
}

func (c *chat) IsGroupChat(ctx context.Context, scene adapters.SceneID) bool {
	return c.mayBeGroupChat(ctx, message{Channel: string(scene)})
}

// mayBeGroupChat reports false only if Slack has said that m is in something else. A group chat's id
// looks like a channel's, and only a message event has the type: a mention and history do not.
func (c *chat) mayBeGroupChat(ctx context.Context, m message) bool {
	if strings.HasPrefix(m.Channel, "D") {
		return false
	}
	if m.ChannelType != "" {
		c.channelTypes.Store(m.Channel, m.ChannelType)
	}
	if channelType, known := c.channelTypes.Load(m.Channel); known {
		return channelType == "mpim"
	}
	return !c.channels.lookUp(ctx, m.Channel).isChannel
}
