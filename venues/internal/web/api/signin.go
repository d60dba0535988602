package api

import (
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/greenroom/greenroom/venues/internal/store"
)

const (
	sessionCookie = "greenroom_session"
	sessionLength = 7 * 24 * time.Hour
)

// The reasons that SignIn refuses.
var (
	ErrWrongToken     = errors.New("that is not this gateway's token")
	ErrTooManyGuesses = errors.New("too many wrong tokens have come from this address; try again in a few seconds")
)

// signIn is one browser's sign-in. Its cookie is its id, signed with the token, and the id begins
// with its end. So it survives a restart, but not a new token.
type signIn struct {
	id  string
	end time.Time
}

type signInKey struct{}

// HasToken reports whether there is anything to sign in with.
func (g *Guard) HasToken() bool { return g != nil && g.token != "" }

// Load reads the revoked sign-ins. Call it before UntilSignOut serves.
func (g *Guard) Load(ctx context.Context, db *store.Store) error {
	ids, err := db.RevokedSignIns(ctx)
	for _, id := range ids {
		g.revoked.Store(id, true)
	}
	g.store = db
	return err
}

// SignIn sets a cookie that Admit takes in place of the token, if given is the token.
func (g *Guard) SignIn(w http.ResponseWriter, r *http.Request, given string) error {
	switch right := matches(given, g.token); {
	case !g.guesses.allow(r, given, right):
		return ErrTooManyGuesses
	case !right:
		return ErrWrongToken
	}
	setCookie(w, r, g.signed(fmt.Sprint(time.Now().Add(sessionLength).Unix(), "-", rand.Text())), int(sessionLength.Seconds()))
	return nil
}

// SignOut revokes the request's sign-in, which ends its other requests. After an error, the browser
// keeps its cookie and the sign-in still works, so that it can be tried again.
func (g *Guard) SignOut(w http.ResponseWriter, r *http.Request) error {
	if s, ok := g.signInOf(r); ok {
		if err := g.store.Write(context.WithoutCancel(r.Context()), func(tx *store.Tx) error { return tx.RevokeSignIn(s.id, s.end) }); err != nil {
			return err
		}
		g.revoked.Store(s.id, true)
		g.signedOut.Notify("")
	}
	setCookie(w, r, "", -1)
	return nil
}

// UntilSignOut refuses a revoked sign-in, and cancels a request when its sign-in ends or is revoked.
func (g *Guard) UntilSignOut(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s, signedIn := r.Context().Value(signInKey{}).(signIn)
		if !signedIn {
			next.ServeHTTP(w, r)
			return
		}
		if g.isRevoked(s) {
			askForToken(w, r)
			return
		}
		ctx, cancel := context.WithDeadline(r.Context(), s.end)
		defer cancel()
		go func() {
			defer cancel()
			for signedOut := g.signedOut.Changed(""); !g.isRevoked(s); signedOut = g.signedOut.Changed("") {
				select {
				case <-signedOut:
				case <-ctx.Done():
					return
				}
			}
		}()
		next.ServeHTTP(w, r.WithContext(ctx))
	})
}

func (g *Guard) isRevoked(s signIn) bool {
	_, revoked := g.revoked.Load(s.id)
	return revoked
}

func (g *Guard) signed(id string) string {
	signature := hmac.New(sha256.New, []byte(g.token))
	signature.Write([]byte(sessionCookie + id))
	return id + "." + base64.RawURLEncoding.EncodeToString(signature.Sum(nil))
}

func (g *Guard) signInOf(r *http.Request) (s signIn, ok bool) {
	cookie, err := r.Cookie(sessionCookie)
	if err != nil || g.token == "" {
		return s, false
	}
	s.id, _, _ = strings.Cut(cookie.Value, ".")
	seconds, _, _ := strings.Cut(s.id, "-")
	end, err := strconv.ParseInt(seconds, 10, 64)
	s.end = time.Unix(end, 0)
	return s, err == nil && time.Now().Before(s.end) && matches(cookie.Value, g.signed(s.id))
}

func setCookie(w http.ResponseWriter, r *http.Request, value string, maxAge int) {
	http.SetCookie(w, &http.Cookie{
		Name: sessionCookie, Value: value, Path: "/", MaxAge: maxAge, HttpOnly: true,
		// Lax lets a link from a chat open a page. No GET changes anything.
		SameSite: http.SameSiteLaxMode,
		// Behind a proxy, only the browser knows that it speaks TLS.
		Secure: strings.HasPrefix(r.Header.Get("Origin"), "https://"),
	})
}
