// Package telegram connects one Telegram bot through the Bot API, by long polling.
package telegram

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/PaulSonOfLars/gotgbot/v2"
	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/internal/chathttp"
)

const (
	callTimeout     = 30 * time.Second
	transferTimeout = 5 * time.Minute
	// cacheSize bounds each cache, since anyone can write to a bot.
	cacheSize = 1000
	wantToken = "must be the token from @BotFather: the bot's number, a colon and a secret"
)

var tokenShape = regexp.MustCompile(`^\d{1,18}:[\w-]+$`)

type chat struct {
	bot    *gotgbot.Bot
	apiURL string
	http   *http.Client
	log    *slog.Logger

	// people are those who have written lately.
	people *lru.Cache[int64, gotgbot.User]
	// albums let an edit of one item give the whole album.
	albums *lru.Cache[string, []*gotgbot.Message]
	// messages are the latest with files, and those replied to, since Telegram cannot be asked for one.
	messages *lru.Cache[messageKey, adapters.Message]
	// unfinished holds, by key, the parts whose text is posted but not yet all their files.
	unfinished *lru.Cache[string, progress]
	// supergroups holds the new id of each group that has become one.
	supergroups sync.Map
	sent        groupLimit
}

// New returns the bot's adapter. It makes no call.
func New(o adapters.ChatOptions) (adapters.Chat, error) {
	if checkCredentials(&o) != nil {
		return nil, errors.New("token " + wantToken)
	}
	c := &chat{
		apiURL: strings.TrimSuffix(cmp.Or(o.APIURL, gotgbot.DefaultAPIURL), "/"),
		log:    cmp.Or(o.Logger, slog.New(slog.DiscardHandler)),
		http: &http.Client{
			Transport: chathttp.NewTransport(callTimeout),
			// A redirect would pass the token on, in the Referer header.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
		people: newCache[int64, gotgbot.User](), albums: newCache[string, []*gotgbot.Message](), unfinished: newCache[string, progress](),
		messages: newCache[messageKey, adapters.Message](),
	}
	if u, err := url.Parse(c.apiURL); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("apiUrl must be an http or https address, such as " + gotgbot.DefaultAPIURL)
	}
	client := &gotgbot.BaseBotClient{Client: *c.http, DefaultRequestOpts: &gotgbot.RequestOpts{Timeout: callTimeout, APIURL: c.apiURL}}
	var err error
	c.bot, err = gotgbot.NewBot(o.Token, &gotgbot.BotOpts{BotClient: client, DisableTokenCheck: true})
	return c, err
}

func newCache[K comparable, V any]() *lru.Cache[K, V] {
	cache, _ := lru.New[K, V](cacheSize) // Only a size below 1 fails.
	return cache
}

// ownBots holds the gotgbot.User of each of this program's bots, by botKey. A mention gives only a
// username, the Bot API cannot look one up, and whichever bot gets a message first must know whom it is for.
var ownBots sync.Map

type botKey struct{ apiURL, username string }

func (c *chat) Identify(ctx context.Context) (adapters.Person, error) {
	me, err := c.getMe(ctx)
	if err != nil {
		return adapters.Person{}, err
	}
	return personOf(*me), nil
}

func (c *chat) getMe(ctx context.Context) (*gotgbot.User, error) {
	me, err := c.bot.GetMeWithContext(ctx, nil)
	if err != nil {
		return nil, c.translateError(ctx, err)
	}
	ownBots.Store(botKey{c.apiURL, strings.ToLower(me.Username)}, *me)
	return me, nil
}

// userNamed knows this program's bots, and those who have written lately.
func (c *chat) userNamed(username string) (gotgbot.User, bool) {
	if bot, ok := ownBots.Load(botKey{c.apiURL, strings.ToLower(username)}); ok {
		return bot.(gotgbot.User), true
	}
	for _, u := range c.people.Values() {
		if strings.EqualFold(u.Username, username) {
			return u, true
		}
	}
	return gotgbot.User{}, false
}

func personOf(u gotgbot.User) adapters.Person {
	return adapters.Person{ID: adapters.UserID(decimal(u.Id)), Name: strings.TrimSpace(u.FirstName + " " + u.LastName)}
}

func decimal(id int64) string { return strconv.FormatInt(id, 10) }

// number returns 0 for what is none, which is no id on Telegram.
func number[T ~string](id T) int64 {
	n, _ := strconv.ParseInt(string(id), 10, 64)
	return n
}
