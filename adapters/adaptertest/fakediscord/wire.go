package fakediscord

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"
)

// object is JSON as Discord writes it. The fake shares no types with the adapter, so that a
// misspelt field in one is not mirrored in the other.
type object = map[string]any

func list[T any](items []T, each func(T) object) []object {
	out := make([]object, len(items))
	for i, item := range items {
		out[i] = each(item)
	}
	return out
}

func orNull(text string) any {
	if text == "" {
		return nil
	}
	return text
}

func userJSON(a *account) object {
	o := object{
		"id": a.id, "username": a.name, "global_name": nil, "discriminator": "0",
		"avatar": nil, "public_flags": 0, "flags": 0, "primary_guild": nil,
	}
	if a.bot {
		o["bot"] = true
	} else {
		o["username"], o["global_name"] = strings.ToLower(strings.ReplaceAll(a.name, " ", "_")), a.name
	}
	return o
}

func applicationJSON(bot *account) object {
	const messageContentLimited = 1 << 19
	flags := messageContentLimited
	if bot.lacksIntent {
		flags = 0
	}
	return object{
		"id": bot.id, "name": bot.name, "flags": flags, "flags_new": fmt.Sprint(flags), "owner": userJSON(bot), "team": nil,
		"icon": nil, "description": "", "type": nil, "verify_key": "", "explicit_content_filter": 0,
		"redirect_uris": []string{}, "eligible_oauth2_scopes": []string{},
		"interactions_endpoint_url": nil, "role_connections_verification_url": nil,
		"approximate_guild_count": 1, "approximate_user_install_count": 0, "approximate_user_authorization_count": 0,
	}
}

func memberJSON(a *account) object {
	return object{
		"nick": orNull(a.nick), "roles": append([]id{}, a.roles...), "joined_at": a.id.time().Format(time.RFC3339),
		"avatar": nil, "banner": nil, "communication_disabled_until": nil, "premium_since": nil,
		"flags": 0, "pending": false, "mute": false, "deaf": false,
	}
}

func roleJSON(r *role) object {
	o := object{
		"id": r.id, "name": r.name, "managed": r.bot != 0, "permissions": "0", "position": 0, "color": 0,
		"colors": object{"primary_color": 0, "secondary_color": nil, "tertiary_color": nil},
		"hoist":  false, "mentionable": true, "icon": nil, "unicode_emoji": nil, "flags": 0,
	}
	if r.bot != 0 {
		o["tags"], o["permissions"] = object{"bot_id": r.bot}, fmt.Sprint(allPermissions)
	}
	return o
}

func (s *Server) channelJSON(c *channel) object {
	o := object{"id": c.id, "type": c.kind, "flags": 0, "last_message_id": nil}
	if n := len(c.messages); n > 0 {
		o["last_message_id"] = c.messages[n-1].id
	}
	if c.kind == directChannel {
		o["recipients"] = []object{userJSON(c.pair[0])}
		return o
	}
	o["guild_id"], o["name"] = s.guild, c.name
	if c.parent == nil {
		// Every channel is in a category, which a client could mistake for a thread's parent.
		o["position"], o["parent_id"] = 0, s.guild-1
		o["permission_overwrites"] = overwritesJSON(c)
		return o
	}
	o["parent_id"], o["owner_id"] = c.parent.id, c.owner.id
	o["message_count"], o["total_message_sent"], o["member_count"] = len(c.messages), len(c.messages), 1
	o["thread_metadata"] = object{"archived": c.archived, "locked": false, "archive_timestamp": nil, "auto_archive_duration": 1440}
	return o
}

func overwritesJSON(c *channel) []object {
	const forMember = 1
	overwrites := []object{}
	for bot, denied := range c.denied {
		overwrites = append(overwrites, object{"id": bot.id, "type": forMember, "allow": "0", "deny": fmt.Sprint(denied)})
	}
	return overwrites
}

func (s *Server) webhookJSON(w *webhook, reader *account) object {
	o := object{
		"id": w.id, "type": 1, "name": w.name, "avatar": nil, "channel_id": w.channel.id, "guild_id": s.guild,
		"application_id": nil, "user": userJSON(w.creator),
	}
	if w.creator.bot {
		o["application_id"] = w.creator.id
	}
	// One application is not shown the token of another's webhook.
	if !w.creator.bot || w.creator == reader {
		o["token"] = w.token
	}
	return o
}

func (s *Server) fileJSON(f *file) object {
	link := fmt.Sprintf("%s/attachments/%s/%s?ex=%x", s.cdn.URL, f.id, url.PathEscape(f.Name), s.linkEpoch)
	o := object{"id": f.id, "filename": f.Name, "size": len(f.Data), "url": link, "proxy_url": link}
	if f.MediaType != "" {
		o["content_type"] = f.MediaType
	}
	return o
}

// bodyJSON is what a message shares with a forwarded copy of it.
func (s *Server) bodyJSON(m *message) object {
	roles := slices.DeleteFunc(marked(roleMarkup, m.content), func(marked id) bool {
		return !slices.ContainsFunc(s.roles, func(r *role) bool { return r.id == marked })
	})
	o := object{
		"type": m.kind, "content": m.content, "mentions": list(s.mentioned(m), userJSON), "mention_roles": append([]id{}, roles...),
		"attachments": list(m.files, s.fileJSON), "embeds": append([]object{}, m.embeds...), "components": []object{},
		"timestamp": m.id.time().Format(time.RFC3339Nano), "edited_timestamp": nil, "flags": 0,
	}
	if !m.editedAt.IsZero() {
		o["edited_timestamp"] = m.editedAt.Format(time.RFC3339Nano)
	}
	if m.unknownComponent {
		o["components"] = []object{{"type": 99, "id": 1}}
	}
	return o
}

// messageJSON is a message as REST gives it: with no guild, member or nonce.
// A reader who may not see content gets none, unless the message is its own or meant for it.
func (s *Server) messageJSON(m *message, reader *account, seesContent bool) object {
	o := s.bodyJSON(m)
	o["id"], o["channel_id"], o["author"] = m.id, m.channel.id, userJSON(m.author)
	o["pinned"], o["tts"], o["mention_everyone"] = false, false, false
	if m.webhook != nil {
		o["webhook_id"] = m.webhook.id
		if m.webhook.creator.bot {
			o["application_id"] = m.webhook.creator.id
		}
	}
	if m.thread != nil {
		o["thread"] = s.channelJSON(m.thread)
	}
	if m.replyTo != nil {
		o["message_reference"] = object{"type": 0, "channel_id": m.replyTo.channel.id, "message_id": m.replyTo.id}
	}
	if m.forward != nil {
		o["message_reference"] = object{"type": 1, "channel_id": m.forward.channel.id, "message_id": m.forward.id}
		o["message_snapshots"] = []object{{"message": s.bodyJSON(m.forward)}}
	}
	if !seesContent && m.author != reader && m.channel.kind != directChannel && !slices.Contains(s.mentioned(m), reader) {
		o["content"], o["attachments"], o["components"], o["embeds"] = "", []object{}, []object{}, []object{}
		delete(o, "message_snapshots")
	}
	return o
}

// liveJSON is a message as the gateway gives it.
func (s *Server) liveJSON(m *message, reader *account, seesContent bool) object {
	o := s.messageJSON(m, reader, seesContent)
	if m.channel.kind == directChannel {
		return o
	}
	o["guild_id"] = s.guild
	if m.webhook == nil {
		o["member"] = memberJSON(m.author)
	}
	o["mentions"] = list(s.mentioned(m), func(a *account) object {
		user := userJSON(a)
		if !a.left {
			user["member"] = memberJSON(a)
		}
		return user
	})
	return o
}

func (s *Server) channelsJSON(kinds ...int) []object {
	channels := []object{}
	for _, c := range s.channels {
		if slices.Contains(kinds, c.kind) && !c.archived {
			channels = append(channels, s.channelJSON(c))
		}
	}
	return channels
}

func (s *Server) guildJSON() object {
	return object{
		"id": s.guild, "name": "Test server", "roles": list(s.roles, roleJSON),
		"channels": s.channelsJSON(textChannel, forumChannel), "threads": s.channelsJSON(publicThread),
	}
}
