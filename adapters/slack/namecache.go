package slack

import (
	"cmp"
	"context"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/slack-go/slack"
)

const (
	nameCacheSize = 2048
	nameTTL       = time.Hour
	failureTTL    = time.Minute
	// lookUpTimeout limits the total time spent on the names in one message.
	lookUpTimeout = 5 * time.Second
)

// nameEntry is what is known of an account or a channel. It is zero if nothing is known.
type nameEntry struct {
	name  string
	isBot bool
	appID string
	// isChannel is not set for a group chat.
	isChannel bool

	expires time.Time
}

// nameCache caches a bounded number of entries by id.
type nameCache struct {
	fetch   func(ctx context.Context, id string) (nameEntry, error)
	entries *lru.Cache[string, nameEntry]
}

func newNameCache(fetch func(context.Context, string) (nameEntry, error)) *nameCache {
	entries, _ := lru.New[string, nameEntry](nameCacheSize) // It fails only if the size is not positive.
	return &nameCache{fetch, entries}
}

// lookUp never fails: if the request does, it returns the last known entry, even an expired one,
// and does not ask again for failureTTL.
func (d *nameCache) lookUp(ctx context.Context, id string) nameEntry {
	known, _ := d.entries.Get(id)
	if time.Now().Before(known.expires) || ctx.Err() != nil {
		return known
	}
	ctx, cancel := context.WithTimeout(ctx, lookUpTimeout)
	defer cancel()
	ttl := failureTTL
	if fresh, err := d.fetch(ctx, id); err == nil {
		known, ttl = fresh, nameTTL
	} else if ctx.Err() == context.Canceled {
		return known
	}
	known.expires = time.Now().Add(ttl)
	d.entries.Add(id, known)
	return known
}

func (c *chat) fetchProfile(ctx context.Context, id string) (nameEntry, error) {
	u, err := c.api.GetUserInfoContext(ctx, id)
	if err != nil {
		c.log.Debug("no name for a Slack account", "user", id, "error", c.translateError("users.info", err))
		return nameEntry{}, err
	}
	isBot := u.IsBot || u.IsWorkflowBot || u.IsConnectorBot
	return nameEntry{name: cmp.Or(u.Profile.DisplayName, u.Profile.RealName, u.RealName, u.Name), isBot: isBot, appID: u.Profile.ApiAppID}, nil
}

func (c *chat) fetchChannel(ctx context.Context, id string) (nameEntry, error) {
	channel, err := c.api.GetConversationInfoContext(ctx, &slack.GetConversationInfoInput{ChannelID: id})
	if err != nil {
		c.log.Debug("no name for a Slack channel", "channel", id, "error", c.translateError("conversations.info", err))
		return nameEntry{}, err
	}
	return nameEntry{name: channel.Name, isChannel: !channel.IsMpIM}, nil
}
