// Package github reads and writes issues and pull requests on GitHub or GitHub Enterprise Server, through the REST API, and moves
// their cards on Projects boards through GraphQL.
package github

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
	"unicode"

	gh "github.com/google/go-github/v62/github"
	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/greenroom/greenroom/adapters"
)

// Options configures a tracker.
type Options struct {
	// Token is a personal access token or an installation's, such as the one that Actions provides.
	// Without push access it can open issues and comment, but not label.
	Token string
	// AppID, InstallationID and PrivateKey, which is PEM, sign in as a GitHub App in place of Token.
	AppID          string
	InstallationID int64
	PrivateKey     []byte
	// APIURL is the REST root, used as given: https://HOST/api/v3 for Enterprise Server.
	// The default is https://api.github.com. The token goes to no other host.
	APIURL string
	// Board is the inbox's project board, which Diagnose checks. It is zero if there is none.
	Board Board
	// Timeout bounds each request, with its redirects. The default is 30 seconds.
	Timeout time.Duration
	// Logger gets warnings. The default is slog.Default().
	Logger *slog.Logger
}

// Board is a project board of the repository's owner. Project is its number.
type Board struct {
	Repo    adapters.Repo
	Project int
}

type tracker struct {
	api          *gh.Client
	transport    *transport
	log          *slog.Logger
	limitBackoff limitBackoff
	board        Board
	// accountID is the token's account, or zero until a response reveals it.
	accountID atomic.Int64
	// polled holds the last result for each polled URL.
	polled *lru.Cache[string, pollResult]
	// absent holds the project board URLs that returned 404: those for the wrong kind of owner,
	// and all on an older Enterprise Server.
	absent sync.Map
}

const userAgent = "greenroom"

// New returns a tracker, which is also an adapters.PullRequestTracker. It makes no request.
func New(opts Options) (adapters.Tracker, error) {
	token := strings.TrimSpace(opts.Token)
	if token == "" && opts.AppID == "" || strings.ContainsFunc(token, unicode.IsControl) {
		return nil, errors.New("the GitHub token must be one line, and not empty")
	}
	root, err := url.Parse(strings.TrimRight(cmp.Or(opts.APIURL, "https://api.github.com"), "/") + "/")
	if err != nil || root.Scheme != "https" && root.Scheme != "http" || root.Host == "" || root.User != nil || root.RawQuery != "" {
		return nil, errors.New("GitHub's API address must look like https://HOST or https://HOST/api/v3")
	}
	t := &tracker{transport: &transport{root: root}, log: cmp.Or(opts.Logger, slog.Default()), board: opts.Board}
	t.polled, _ = lru.New[string, pollResult](maxPollResults) // It fails only for a size below one.
	t.transport.token.Store(&token)
	if opts.AppID != "" {
		if t.transport.app, err = newInstallation(opts); err != nil {
			return nil, err
		}
	}
	t.api = gh.NewClient(&http.Client{
		Transport: t.transport,
		Timeout:   cmp.Or(opts.Timeout, 30*time.Second),
		// The transport has followed every redirect that is safe to follow.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	})
	t.api.BaseURL = root
	t.api.UserAgent = userAgent
	return t, nil
}
