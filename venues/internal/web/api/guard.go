package api

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"sync"

	"github.com/greenroom/greenroom/venues/internal/store"
	"github.com/greenroom/greenroom/venues/internal/watch"
)

// The console's paths that a stranger may ask for.
const (
	SignInPath = "/signin"
	AssetsPath = "/console/assets/"
)

// Guard keeps strangers, and other sites' pages, away from the routes.
//
// With no token the gateway listens only on loopback, where any page that the operator visits can
// reach it: so the Host must be local, which defeats DNS rebinding. A token does that job itself,
// and lets a proxy pass its own Host on. A browser shows it once, to SignIn.
type Guard struct {
	token   string
	guesses *Guesses

	// store is set by Load.
	store *store.Store
	// revoked holds the ids of sign-ins, and signedOut is notified with "" when it gains one.
	revoked   sync.Map
	signedOut watch.Hub[string]
}

// NewGuard returns the guard for http.token, which may be empty.
func NewGuard(token string) *Guard { return &Guard{token: token, guesses: NewGuesses()} }

// Admit passes on the requests that are public, or have the token or a sign-in. It needs no database,
// so it does not know whether a sign-in is revoked: UntilSignOut must come after it.
func (g *Guard) Admit(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		given, hasBearer := bearer(r)
		switch {
		case g.token == "" && !isLocal(r.Host):
			Fail(w, http.StatusForbidden, "this Host is refused; set http.token to serve other names than localhost")
		case !sameOrigin(r):
			Fail(w, http.StatusForbidden, "requests from this Origin are refused")
		case g.token == "" || isPublic(r.URL.Path):
			next.ServeHTTP(w, r)
		case !hasBearer:
			if s, ok := g.signInOf(r); ok {
				next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), signInKey{}, s)))
			} else {
				askForToken(w, r)
			}
		case !g.guesses.allow(r, given, matches(given, g.token)):
			failTooManyGuesses(w)
		case matches(given, g.token):
			next.ServeHTTP(w, r)
		default:
			askForToken(w, r)
		}
	})
}

func askForToken(w http.ResponseWriter, r *http.Request) {
	if r.Method == http.MethodGet && IsPage(r.URL.Path) && r.Header.Get("Authorization") == "" {
		http.Redirect(w, r, SignInPath+"?"+url.Values{"next": {r.URL.RequestURI()}}.Encode(), http.StatusSeeOther)
		return
	}
	w.Header().Set("WWW-Authenticate", "Bearer")
	Fail(w, http.StatusUnauthorized, "this route needs http.token, as a bearer token")
}

// IsPage reports whether a path is one of the console's pages, which people open and scripts do not.
func IsPage(path string) bool {
	id, isEngagement := strings.CutPrefix(path, "/workrooms/")
	return path == "/" || path == "/workrooms" || path == "/features/ai/workrooms" || isEngagement && !strings.Contains(id, "/")
}

func isPublic(path string) bool {
	name, isAsset := strings.CutPrefix(path, AssetsPath)
	return path == "/healthz" || path == "/readyz" || path == SignInPath || isAsset && !strings.Contains(name, "/")
}

func isLocal(host string) bool {
	name := (&url.URL{Host: host}).Hostname()
	address, err := netip.ParseAddr(name)
	return strings.EqualFold(name, "localhost") || err == nil && address.IsLoopback()
}

func sameOrigin(r *http.Request) bool {
	header := r.Header.Get("Origin")
	origin, err := url.Parse(header)
	return header == "" || err == nil && strings.EqualFold(origin.Host, r.Host)
}

func bearer(r *http.Request) (token string, ok bool) {
	scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return strings.TrimSpace(given), strings.EqualFold(scheme, "Bearer")
}

// matches takes as long whatever was given, so it tells nothing of the secret, not even its length.
func matches(given, secret string) bool {
	want, got := sha256.Sum256([]byte(secret)), sha256.Sum256([]byte(strings.TrimSpace(given)))
	return hmac.Equal(want[:], got[:])
}
