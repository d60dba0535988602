package discord

import (
	"context"

	"github.com/greenroom/greenroom/adapters"
)

func (c *chat) Roles(ctx context.Context, in adapters.SceneID, of adapters.UserID) ([]string, error) {
	where, err := locationOf(adapters.Location{Scene: in})
	if err != nil {
		return nil, err
	}
	user, err := parseID(of)
	if err != nil {
		return nil, err
	}
	scene, err := c.channel(ctx, where.channel())
	if err != nil {
		return nil, err
	}
	key := memberKey{scene.GuildID, user}
	c.members.Remove(key)
	m, err := c.member(ctx, key, nil)
	return m.Roles, err
}
