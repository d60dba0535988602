// Package discord connects one bot to Discord.
//
// discordgo only makes the REST requests. Its gateway client, retries, rate limiter, state and
// message types are not used: each of them can lose, repeat or delay a message.
package discord

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/bwmarrin/discordgo"
	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/greenroom/greenroom/adapters"
)

// Options configure one bot.
type Options struct {
	// Token is the bot's token, from the developer portal's Bot page.
	Token string
	// APIURL replaces https://discord.com/api/v9/, for a proxy or a local server.
	APIURL string
	// Logger receives what the adapter works around, such as a missing permission. Nil discards it.
	Logger *slog.Logger
}

type chat struct {
	token string
	api   *api
	log   *slog.Logger

	// handshakeTimeout is how long the gateway may take to start or resume a session.
	handshakeTimeout time.Duration
	// resumable is the last connection's session, if it can be resumed.
	resumable atomic.Pointer[session]

	self     atomic.Pointer[user]
	channels cache[snowflake, channel]
	names    cache[snowflake, map[snowflake]string]
	roles    cache[snowflake, []role]
	members  cache[memberKey, member]
	webhooks cache[snowflake, webhook]
	// threads holds the id of each new thread whose id is not that of its first message.
	threads *lru.Cache[location, snowflake]
}

// New returns a bot's connection. It makes no request.
func New(opts Options) (adapters.Chat, error) {
	token := strings.TrimPrefix(strings.TrimSpace(opts.Token), "Bot ")
	if token == "" {
		return nil, errors.New("discord: the token is empty")
	}
	if strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return nil, errors.New("discord: the token holds a space or another character that no token has; copy it again")
	}
	root, err := url.Parse(cmp.Or(opts.APIURL, discordgo.EndpointAPI))
	if err != nil || root.Host == "" || root.Scheme != "http" && root.Scheme != "https" {
		return nil, errors.New("discord: apiUrl must be an http or https address, such as https://discord.com/api/v9/")
	}
	return &chat{
		token:            token,
		api:              newAPI(strings.TrimSuffix(root.String(), "/")+"/", token),
		log:              cmp.Or(opts.Logger, slog.New(slog.DiscardHandler)),
		handshakeTimeout: 30 * time.Second,
		channels:         newCache[snowflake, channel](),
		names:            newCache[snowflake, map[snowflake]string](),
		roles:            newCache[snowflake, []role](),
		members:          newCache[memberKey, member](),
		webhooks:         newCache[snowflake, webhook](),
		threads:          newLRU[location, snowflake](),
	}, nil
}

func (c *chat) Identify(ctx context.Context) (adapters.Person, error) {
	var self user
	if err := c.api.do(ctx, request{method: http.MethodGet, path: "users/@me"}, &self); err != nil {
		return adapters.Person{}, err
	}
	c.self.Store(&self)
	return adapters.Person{ID: adapters.UserID(self.ID.String()), Name: self.name()}, nil
}

// selfID is the bot's user id, which is requested only once.
func (c *chat) selfID(ctx context.Context) (snowflake, error) {
	if c.self.Load() == nil {
		if _, err := c.Identify(ctx); err != nil {
			return 0, err
		}
	}
	return c.self.Load().ID, nil
}
