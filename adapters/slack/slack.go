// Package slack connects one Slack app: Socket Mode for what people write, and the Web API for
// the rest.
package slack

import (
	"cmp"
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/slack-go/slack"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/internal/chathttp"
)

const (
	callTimeout     = 30 * time.Second
	transferTimeout = 5 * time.Minute
)

// Options configure one app.
type Options struct {
	// Token is the Bot User OAuth Token, xoxb-….
	Token string
	// AppToken is an app-level token with the scope connections:write, xapp-….
	AppToken string
	// APIURL replaces https://slack.com/api/.
	APIURL string
	// Logger receives errors that lose no message. Nil discards them.
	Logger *slog.Logger
}

type chat struct {
	token, appToken, apiURL string
	log                     *slog.Logger

	transport *http.Transport
	http      *http.Client
	api       *slack.Client
	// fileAPI is api with a longer timeout, for uploads and downloads.
	fileAPI *slack.Client

	account            atomic.Pointer[account]
	profiles, channels *nameCache
	// channelTypes holds the last channel_type of each conversation that the bot is in.
	channelTypes sync.Map

	reactionMu     sync.Mutex
	reactionCounts map[slack.ItemRef]int
}

// New returns the app's adapter. It makes no call.
func New(o Options) (adapters.Chat, error) {
	c := &chat{
		token:          strings.TrimSpace(o.Token),
		appToken:       strings.TrimSpace(o.AppToken),
		apiURL:         strings.TrimSuffix(cmp.Or(o.APIURL, slack.APIURL), "/") + "/",
		log:            cmp.Or(o.Logger, slog.New(slog.DiscardHandler)),
		transport:      chathttp.NewTransport(callTimeout),
		reactionCounts: map[slack.ItemRef]int{},
	}
	if c.token == "" || strings.HasPrefix(c.token, "xapp-") {
		return nil, errors.New("token must be the Slack app's Bot User OAuth Token (xoxb-…)")
	}
	if c.appToken == "" || strings.HasPrefix(c.appToken, "xox") {
		return nil, errors.New("appToken must be the Slack app's app-level token (xapp-…)")
	}
	if u, err := url.Parse(c.apiURL); err != nil || u.Host == "" || (u.Scheme != "http" && u.Scheme != "https") {
		return nil, errors.New("apiUrl must be an http or https address, such as " + slack.APIURL)
	}
	c.http = &http.Client{Transport: c.transport, Timeout: callTimeout}
	c.api = c.newClient(c.http)
	c.fileAPI = c.newClient(&http.Client{Transport: c.transport, Timeout: transferTimeout})
	c.profiles, c.channels = newNameCache(c.fetchProfile), newNameCache(c.fetchChannel)
	return c, nil
}

func (c *chat) newClient(client *http.Client) *slack.Client {
	return slack.New(c.token, slack.OptionAppLevelToken(c.appToken), slack.OptionAPIURL(c.apiURL), slack.OptionHTTPClient(client))
}
