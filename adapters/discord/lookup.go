package discord

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

func (c *chat) channel(ctx context.Context, id snowflake) (channel, error) {
	return c.channels.get(ctx, id, nil, func() (ch channel, err error) {
		err = c.api.read(ctx, fmt.Sprintf("channels/%s", id), nil, &ch)
		return ch, err
	})
}

// channelNames names a server's channels and active threads. They are read as lists, because a
// request for each id that anyone types could earn enough refusals to get our IP address banned.
func (c *chat) channelNames(ctx context.Context, guild snowflake) (map[snowflake]string, error) {
	return c.names.get(ctx, guild, nil, func() (map[snowflake]string, error) {
		var channels []channel
		active, err := c.activeThreads(ctx, guild)
		err = errors.Join(err, ignoreUnavailable(c.api.read(ctx, fmt.Sprintf("guilds/%s/channels", guild), nil, &channels)))
		names := map[snowflake]string{}
		for _, ch := range slices.Concat(channels, active) {
			names[ch.ID] = ch.Name
		}
		return names, err
	})
}

// guildRoles returns a server's roles, and reloads them if the cache lacks one of the existing ids.
func (c *chat) guildRoles(ctx context.Context, guild snowflake, existing []snowflake) ([]role, error) {
	isStale := func(roles []role) bool {
		return slices.ContainsFunc(existing, func(id snowflake) bool { return findRole(roles, id).ID == 0 })
	}
	return c.roles.get(ctx, guild, isStale, func() (roles []role, err error) {
		err = c.api.read(ctx, fmt.Sprintf("guilds/%s/roles", guild), nil, &roles)
		return roles, ignoreUnavailable(err)
	})
}

func findRole(roles []role, id snowflake) role {
	if i := slices.IndexFunc(roles, func(r role) bool { return r.ID == id }); i >= 0 {
		return roles[i]
	}
	return role{}
}

type memberKey struct {
	guild, user snowflake
}

// member returns someone's nickname and roles, which a live message gives and history does not.
// Someone who has left the server has neither.
func (c *chat) member(ctx context.Context, key memberKey, given *member) (member, error) {
	if given != nil {
		c.members.Remove(key)
		return *given, nil
	}
	if key.guild == 0 {
		return member{}, nil
	}
	return c.members.get(ctx, key, nil, func() (m member, err error) {
		err = c.api.read(ctx, fmt.Sprintf("guilds/%s/members/%s", key.guild, key.user), nil, &m)
		return m, ignoreUnavailable(err)
	})
}

// ignoreUnavailable drops the error of a lookup whose target is deleted or hidden.
func ignoreUnavailable(err error) error {
	if isUnavailable(err) {
		return nil
	}
	return err
}
