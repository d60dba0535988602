package api

import (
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
		SignIn(signedIn, httptest.NewRequest(http.MethodPost, SignInPath, nil), token, token)
		cookie, err := http.ParseSetCookie(signedIn.Header().Get("Set-Cookie"))
		if err != nil {
			t.Fatal(err)
		}
		admits := func(value string) (admitted bool) {
			request := httptest.NewRequest(http.MethodGet, "/api/engagements", nil)
			request.AddCookie(&http.Cookie{Name: cookie.Name, Value: value})
			Guard(token, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { admitted = true })).ServeHTTP(httptest.NewRecorder(), request)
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
