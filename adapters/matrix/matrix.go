// Package matrix connects one Matrix account through the client-server API.
//
// A scene is a room, by the id or the alias that its venue gives. Encrypted rooms need the build tag goolm.
package matrix

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"maunium.net/go/mautrix"
	"maunium.net/go/mautrix/id"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/internal/chathttp"
	"github.com/greenroom/greenroom/adapters/internal/markdown"
)

const (
	// callTimeout is how long a response may take to begin. It is well above pollTimeout.
	callTimeout = 90 * time.Second
	// transferTimeout bounds a whole request.
	transferTimeout    = 5 * time.Minute
	maxRedirects       = 5
	maxIdleConnections = 8
	// maxName is the most characters of a name. Some homeservers allow any, and each mention repeats it.
	maxName = 100
	// cacheSize bounds each cache that other people can fill.
	cacheSize = 1000
)

type chat struct {
	// client neither retries nor logs. Its UserID and DeviceID are set by signIn.
	client   *mautrix.Client
	stateDir string
	log      *slog.Logger

	signingIn sync.Mutex
	signedIn  bool
	// bundlesEdits is set if the homeserver gives each message with its latest edit.
	bundlesEdits bool

	rooms roomCache
	// aliases holds the id.RoomID of each adapters.SceneID that is an alias.
	aliases sync.Map
	// opening keeps two direct chats with one person from being created at once.
	opening sync.Mutex
	typing  typists

	// position is the last sync token with all before it acknowledged.
	position atomic.Pointer[string]
	// thumbs holds the rating of each recent reaction, which its redaction does not repeat.
	thumbs *lru.Cache[id.EventID, adapters.Message]
	// failures counts how often the homeserver has failed on what an event refers to.
	failures *lru.Cache[id.EventID, int]
	// noKeys is why this connection has no encryption.
	noKeys atomic.Pointer[adapters.PermanentError]
}

// New returns the bot's adapter. It makes no call, and creates no file.
func New(o adapters.ChatOptions) (adapters.Chat, error) {
	if wrong := checkCredentials(&o); wrong["token"] != "" {
		return nil, errors.New("token " + wrong["token"])
	}
	root, _, _ := strings.Cut(o.APIURL, "/_matrix")
	u, err := url.Parse(strings.TrimSuffix(root, "/"))
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("apiUrl must be the homeserver's http or https address, such as https://matrix.example.org")
	}
	client, err := mautrix.NewClient(u.String(), "", o.Token)
	if err != nil {
		return nil, err
	}
	transport := chathttp.NewTransport(callTimeout)
	transport.ResponseHeaderTimeout, transport.MaxIdleConnsPerHost = callTimeout, maxIdleConnections
	client.Client = &http.Client{Transport: transport, Timeout: transferTimeout, CheckRedirect: checkRedirect}
	return &chat{
		client: client, stateDir: o.StateDir, log: cmp.Or(o.Logger, slog.New(slog.DiscardHandler)),
		thumbs: newCache[id.EventID, adapters.Message](), failures: newCache[id.EventID, int](),
	}, nil
}

// checkRedirect lets only a download go elsewhere, and without the token.
func checkRedirect(next *http.Request, earlier []*http.Request) error {
	first := earlier[0].URL
	if !strings.Contains(first.Path, "/download/") || len(earlier) > maxRedirects {
		return http.ErrUseLastResponse
	}
	if next.URL.Host != first.Host || next.URL.Scheme != first.Scheme {
		next.Header.Del("Authorization")
	}
	return nil
}

func newCache[K comparable, V any]() *lru.Cache[K, V] {
	cache, _ := lru.New[K, V](cacheSize) // Only a size below 1 fails.
	return cache
}

// signIn learns the account, once. Every method calls it before it uses the client.
func (c *chat) signIn(ctx context.Context) error {
	c.signingIn.Lock()
	defer c.signingIn.Unlock()
	if c.signedIn {
		return nil
	}
	me, err := c.client.Whoami(ctx)
	if err != nil {
		return err
	}
	versions, err := c.client.Versions(ctx)
	if err != nil {
		return err
	}
	if me == nil || me.UserID == "" || versions == nil {
		return errors.New("the answer names no account: " + fixAddress)
	}
	c.client.UserID, c.client.DeviceID = me.UserID, me.DeviceID
	c.signedIn, c.bundlesEdits = true, versions.ContainsGreaterOrEqual(mautrix.SpecV17)
	return nil
}

func (c *chat) Identify(ctx context.Context) (_ adapters.Person, err error) {
	defer c.translate(ctx, &err)
	if err := c.signIn(ctx); err != nil {
		return adapters.Person{}, err
	}
	if _, err := c.client.Whoami(ctx); err != nil { // A profile may be read without a valid token.
		return adapters.Person{}, err
	}
	profile, err := c.client.GetOwnDisplayName(ctx)
	if isRefused(err) { // An account need not have a name.
		return personOf(c.client.UserID, ""), nil
	} else if err != nil {
		return adapters.Person{}, err
	}
	return personOf(c.client.UserID, profile.DisplayName), nil
}

// personOf falls back on the name in the id.
func personOf(user id.UserID, name string) adapters.Person {
	return adapters.Person{ID: adapters.UserID(user), Name: cmp.Or(cleanName(name), user.Localpart(), string(user))}
}

func cleanName(name string) string {
	return markdown.Shorten(strings.Join(strings.Fields(name), " "), maxName)
}

// Link makes no call.
func (c *chat) Link(_ context.Context, in adapters.Location, message adapters.MessageID) string {
	room := string(in.Scene)
	if resolved, ok := c.aliases.Load(in.Scene); ok {
		room = string(resolved.(id.RoomID))
	}
	return "https://matrix.to/#/" + url.PathEscape(room) + "/" + url.PathEscape(string(message))
}

var notInFileName = regexp.MustCompile(`[^\w.-]+`)

// statePath names a file of the account.
func (c *chat) statePath(suffix string) string {
	return filepath.Join(c.stateDir, notInFileName.ReplaceAllString(strings.TrimPrefix(string(c.client.UserID), "@")+"_"+suffix, "_"))
}
