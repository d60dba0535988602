package discord

import (
	"context"
	"fmt"
	"slices"

	"github.com/greenroom/greenroom/adapters"
)

// permissions is a set of Discord's permission bits.
type permissions uint64

const (
	administrator  permissions = 1 << 3
	viewChannel    permissions = 1 << 10
	sendMessages   permissions = 1 << 11
	embedLinks     permissions = 1 << 14
	attachFiles    permissions = 1 << 15
	readHistory    permissions = 1 << 16
	manageWebhooks permissions = 1 << 29
	createThreads  permissions = 1 << 35
	sendInThreads  permissions = 1 << 38
)

// invitePermissions are the permissions that the invite link asks for, as Discord's settings name them.
var invitePermissions = []struct {
	bit  permissions
	name string
}{
	{viewChannel, "View Channel"},
	{sendMessages, "Send Messages"},
	{sendInThreads, "Send Messages in Threads"},
	{readHistory, "Read Message History"},
	{createThreads, "Create Public Threads"},
	{attachFiles, "Attach Files"},
	{embedLinks, "Embed Links"},
	{manageWebhooks, "Manage Webhooks"},
}

func (p permissions) names() (names []string) {
	for _, known := range invitePermissions {
		if p&known.bit != 0 {
			names = append(names, known.name)
		}
	}
	return names
}

func inviteLink(appID snowflake, personas bool) string {
	var asked permissions
	for _, known := range invitePermissions {
		asked |= known.bit
	}
	if !personas {
		asked &^= manageWebhooks
	}
	return fmt.Sprintf("https://discord.com/oauth2/authorize?client_id=%s&scope=bot&permissions=%d", appID, asked)
}

// requiredPermissions always includes posting in threads, since a venue covers its channel's.
func requiredPermissions(duty adapters.SceneRequirement, scene channel) permissions {
	needed := viewChannel | readHistory | sendInThreads
	if duty.Personas {
		needed |= manageWebhooks
	}
	if duty.Location.Thread != "" || scene.isForum() {
		return needed
	}
	if duty.StartsThreads {
		needed |= createThreads
	}
	return needed | sendMessages
}

// channelWithOverwrites is a channel with its permission overwrites.
type channelWithOverwrites struct {
	channel
	Overwrites []overwrite `json:"permission_overwrites"`
}

// overwrite is for one role or one member.
type overwrite struct {
	ID    string      `json:"id"`
	Allow permissions `json:"allow,string"`
	Deny  permissions `json:"deny,string"`
}

// rolePermissions is what a role may do throughout the server.
type rolePermissions struct {
	ID          string      `json:"id"`
	Permissions permissions `json:"permissions,string"`
}

// permissionsIn works out what the bot may do in a server's channel. No request returns that, and
// a trial read would not show it: without Read Message History, Discord returns an empty list.
func (c *chat) permissionsIn(ctx context.Context, scene channelWithOverwrites) (permissions, error) {
	self, err := c.selfID(ctx)
	if err != nil {
		return 0, err
	}
	var me member
	if err := c.api.read(ctx, fmt.Sprintf("guilds/%s/members/%s", scene.GuildID, self), nil, &me); err != nil {
		return 0, err
	}
	var grants []rolePermissions
	if err := c.api.read(ctx, fmt.Sprintf("guilds/%s/roles", scene.GuildID), nil, &grants); err != nil {
		return 0, err
	}
	return scene.permissionsOf(self, me.Roles, grants), nil
}

func (c channelWithOverwrites) permissionsOf(user snowflake, roles []string, grants []rolePermissions) (granted permissions) {
	everyone := c.GuildID.String() // That role has the server's id.
	for _, g := range grants {
		if g.ID == everyone || slices.Contains(roles, g.ID) {
			granted |= g.Permissions
		}
	}
	if granted&administrator != 0 {
		return ^permissions(0)
	}
	// A later layer wins over an earlier one; within a layer, allowing wins over denying.
	for _, layer := range [][]string{{everyone}, roles, {user.String()}} {
		var allow, deny permissions
		for _, o := range c.Overwrites {
			if slices.Contains(layer, o.ID) {
				allow, deny = allow|o.Allow, deny|o.Deny
			}
		}
		granted = granted&^deny | allow
	}
	return granted
}
