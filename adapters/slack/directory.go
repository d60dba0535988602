package slack

import (
	"cmp"
	"context"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/slack-go/slack"
)

const (
	directorySize = 2048
	entryLife     = time.Hour
	failureLife   = time.Minute
	// lookUpTimeout is all that the names in one message may cost it.
	lookUpTimeout = 5 * time.Second
)

// entry is what is known of an account or a channel. The zero entry is nothing.
type entry struct {
	name  string
	isBot bool
	appID string

	expires time.Time
}

// directory remembers a bounded number of entries by id.
type directory struct {
	fetch   func(ctx context.Context, id string) (entry, error)
	entries *lru.Cache[string, entry]
}

func newDirectory(fetch func(context.Context, string) (entry, error)) *directory {
	entries, _ := lru.New[string, entry](directorySize) // It fails only if the size is not positive.
	return &directory{fetch, entries}
}

// lookUp never fails: when Slack cannot say, it returns what was last known, and for a while
// does not ask again.
func (d *directory) lookUp(ctx context.Context, id string) entry {
	known, _ := d.entries.Get(id)
	if time.Now().Before(known.expires) || ctx.Err() != nil {
		return known
	}
	ctx, cancel := context.WithTimeout(ctx, lookUpTimeout)
	defer cancel()
	life := failureLife
	if fresh, err := d.fetch(ctx, id); err == nil {
		known, life = fresh, entryLife
	} else if ctx.Err() == context.Canceled {
		return known
	}
	known.expires = time.Now().Add(life)
	d.entries.Add(id, known)
	return known
}

func (c *chat) fetchProfile(ctx context.Context, id string) (entry, error) {
	u, err := c.api.GetUserInfoContext(ctx, id)
	if err != nil {
		c.log.Debug("no name for a Slack account", "user", id, "error", c.explain("users.info", err))
		return entry{}, err
	}
	isBot := u.IsBot || u.IsWorkflowBot || u.IsConnectorBot
	return entry{name: cmp.Or(u.Profile.DisplayName, u.Profile.RealName, u.RealName, u.Name), isBot: isBot, appID: u.Profile.ApiAppID}, nil
}

func (c *chat) fetchChannel(ctx context.Context, id string) (entry, error) {
	channel, err := c.api.GetConversationInfoContext(ctx, &slack.GetConversationInfoInput{ChannelID: id})
	if err != nil {
		c.log.Debug("no name for a Slack channel", "channel", id, "error", c.explain("conversations.info", err))
		return entry{}, err
	}
	return entry{name: channel.Name}, nil
}
