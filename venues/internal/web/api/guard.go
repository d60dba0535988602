package api

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"time"
)

// The console's paths that a stranger may ask for.
const (
	SignInPath = "/signin"
	AssetsPath = "/console/assets/"
)

const (
	sessionCookie = "greenroom_session"
	sessionLength = 7 * 24 * time.Hour
)

// Guard keeps strangers, and other sites' pages, away from next.
//
// With no token the gateway listens only on loopback, where any page that the operator visits can
// reach it: so the Host must be local, which defeats DNS rebinding. A token does that job itself,
// and lets a proxy pass its own Host on. A browser shows it once, to SignIn.
func Guard(token string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		switch {
		case token == "" && !isLocal(r.Host):
			Fail(w, http.StatusForbidden, "this Host is refused; set http.token to serve other names than localhost")
		case !sameOrigin(r):
			Fail(w, http.StatusForbidden, "requests from this Origin are refused")
		case token == "" || isPublic(r.URL.Path) || bears(r, token) || isSignedIn(r, token):
			next.ServeHTTP(w, r)
		case r.Method == http.MethodGet && IsPage(r.URL.Path) && r.Header.Get("Authorization") == "":
			http.Redirect(w, r, SignInPath+"?"+url.Values{"next": {r.URL.RequestURI()}}.Encode(), http.StatusSeeOther)
		default:
			w.Header().Set("WWW-Authenticate", "Bearer")
			Fail(w, http.StatusUnauthorized, "this route needs http.token, as a bearer token")
		}
	})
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

func bears(r *http.Request, token string) bool {
	scheme, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return strings.EqualFold(scheme, "Bearer") && matches(given, token)
}

// matches takes as long whatever was given, so it tells nothing of the secret, not even its length.
func matches(given, secret string) bool {
	want, got := sha256.Sum256([]byte(secret)), sha256.Sum256([]byte(strings.TrimSpace(given)))
	return hmac.Equal(want[:], got[:])
}

// SignIn reports whether given is the token. If so, it sets a cookie that Guard takes in its place.
func SignIn(w http.ResponseWriter, r *http.Request, given, token string) bool {
	if !matches(given, token) {
		return false
	}
	setSession(w, r, session(token, time.Now().Add(sessionLength).Unix()), int(sessionLength.Seconds()))
	return true
}

// SignOut makes the browser forget its cookie.
func SignOut(w http.ResponseWriter, r *http.Request) { setSession(w, r, "", -1) }

func setSession(w http.ResponseWriter, r *http.Request, value string, maxAge int) {
	http.SetCookie(w, &http.Cookie{
		Name: sessionCookie, Value: value, Path: "/", MaxAge: maxAge, HttpOnly: true,
		// Lax lets a link from a chat open a page. No GET changes anything.
		SameSite: http.SameSiteLaxMode,
		// Behind a proxy, only the browser knows that it speaks TLS.
		Secure: strings.HasPrefix(r.Header.Get("Origin"), "https://"),
	})
}

// session is its own end, signed with the token. So it survives a restart, but not a new token.
func session(token string, end int64) string {
	claim := strconv.FormatInt(end, 10)
	signature := hmac.New(sha256.New, []byte(token))
	signature.Write([]byte(sessionCookie + claim))
	return claim + "." + base64.RawURLEncoding.EncodeToString(signature.Sum(nil))
}

func isSignedIn(r *http.Request, token string) bool {
	cookie, err := r.Cookie(sessionCookie)
	if err != nil {
		return false
	}
	claim, _, _ := strings.Cut(cookie.Value, ".")
	end, err := strconv.ParseInt(claim, 10, 64)
	return err == nil && time.Now().Unix() < end && matches(cookie.Value, session(token, end))
}
