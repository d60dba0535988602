package api

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestASessionEndsAndCannotBeStretched(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		const token = "open-sesame"
		signedIn := httptest.NewRecorder()
		guard := NewGuard(token)
		if err := guard.SignIn(signedIn, httptest.NewRequest(http.MethodPost, SignInPath, nil), token); err != nil {
			t.Fatal(err)
		}
		cookie, err := http.ParseSetCookie(signedIn.Header().Get("Set-Cookie"))
		if err != nil {
			t.Fatal(err)
		}
		admits := func(value string) (admitted bool) {
			request := httptest.NewRequest(http.MethodGet, "/api/engagements", nil)
			request.AddCookie(&http.Cookie{Name: cookie.Name, Value: value})
			guard.Admit(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { admitted = true })).ServeHTTP(httptest.NewRecorder(), request)
			return admitted
		}

		if time.Sleep(sessionLength - time.Second); !admits(cookie.Value) {
			t.Error("the session ended early")
		}
		if time.Sleep(time.Second); admits(cookie.Value) {
			t.Error("the session outlasted its week")
		}
		if _, signature, _ := strings.Cut(cookie.Value, "."); admits("99999999999." + signature) {
			t.Error("a session was stretched by editing its end")
		}
	})
}

func TestWrongGuessesAreSlowed(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		const token, guesser, other = "open-sesame", "[2001:db8::1]:1", "192.0.2.1:1"
		guard := NewGuard(token)
		request := func(from string) *http.Request {
			r := httptest.NewRequest(http.MethodGet, "/api/engagements", nil)
			r.RemoteAddr = from
			return r
		}
		want := func(from, given string, status int) {
			t.Helper()
			r, w := request(from), httptest.NewRecorder()
			r.Header.Set("Authorization", "Bearer "+given)
			if guard.Admit(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})).ServeHTTP(w, r); w.Code != status {
				t.Fatalf("%q from %s got %d, want %d", given, from, w.Code, status)
			}
		}
		for range 2 * freeGuesses {
			want(other, "an old token", http.StatusUnauthorized)
		}
		for i := range freeGuesses {
			want(guesser, fmt.Sprint("guess", i), http.StatusUnauthorized)
		}
		want("[2001:db8::2]:2", token, http.StatusTooManyRequests)
		if err := guard.SignIn(httptest.NewRecorder(), request(guesser), token); !errors.Is(err, ErrTooManyGuesses) {
			t.Errorf("signing in gave %v", err)
		}
		want(other, token, http.StatusOK)

		time.Sleep(guessInterval)
		want(guesser, token, http.StatusOK)
		if err := guard.SignIn(httptest.NewRecorder(), request(guesser), "one more"); !errors.Is(err, ErrWrongToken) {
			t.Errorf("signing in gave %v", err)
		}
		want(guesser, token, http.StatusTooManyRequests)
	})
}
