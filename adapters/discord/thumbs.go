package discord

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/greenroom/greenroom/adapters"
)

// deliverThumb passes on a person's reaction, if it is a thumb.
func (c *chat) deliverThumb(ctx context.Context, kind adapters.UpdateKind, data []byte, to adapters.Listener) error {
	var r struct {
		UserID    snowflake `json:"user_id"`
		ChannelID snowflake `json:"channel_id"`
		MessageID snowflake `json:"message_id"`
		GuildID   snowflake `json:"guild_id"`
		// Member comes only with a new reaction in a server.
		Member struct {
			member
			User user `json:"user"`
		} `json:"member"`
		Emoji struct {
			Name string `json:"name"`
		} `json:"emoji"`
	}
	err := json.Unmarshal(data, &r)
	thumb := strings.TrimRight(r.Emoji.Name, "🏻🏼🏽🏾🏿\ufe0f")
	if err != nil || r.Member.User.Bot || thumb != adapters.ThumbsUp && thumb != adapters.ThumbsDown {
		return nil
	}
	in := channel{ID: r.ChannelID}
	if r.GuildID != 0 {
		if in, err = c.channel(ctx, r.ChannelID); isRefused(err) {
			return nil
		} else if err != nil {
			return fmt.Errorf("reading the channel of message %s: %w", r.MessageID, err)
		}
	}
	return to.Update(ctx, kind, adapters.Message{
		ID: adapters.MessageID(r.MessageID.String()), Location: in.location().asThread(), Private: r.GuildID == 0,
		Author: adapters.Person{ID: adapters.UserID(r.UserID.String()), Roles: r.Member.Roles}, Text: thumb,
	}, func() {})
}
