package discord

import (
	"context"
	"fmt"

	"github.com/greenroom/greenroom/adapters"
)

func (c *chat) Link(ctx context.Context, in adapters.Location, id adapters.MessageID) string {
	where, err := locationOf(in)
	if err != nil {
		return ""
	}
	scene, err := c.channel(ctx, where.scene)
	if err != nil {
		return ""
	}
	server := "@me"
	if scene.GuildID != 0 {
		server = scene.GuildID.String()
	}
	if string(in.Thread) == string(id) && scene.Type != forumChannel && scene.Type != mediaChannel { // A thread's root is in its channel.
		where = where.topLevel()
	}
	return fmt.Sprintf("https://discord.com/channels/%s/%s/%s", server, where.channel(), id)
}
