package console

import (
	"net/http"
	"net/url"

	"github.com/greenroom/greenroom/venues/internal/web/api"
)

const maxSignInBytes = 16 << 10

type signInForm struct {
	Next    string
	Refused bool
}

func (c *Console) signIn(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, maxSignInBytes)
	form := signInForm{Next: safeRedirect(r.FormValue("next")), Refused: r.Method == http.MethodPost}
	if c.Token == "" || r.Method == http.MethodPost && api.SignIn(w, r, r.PostFormValue("token"), c.Token) {
		http.Redirect(w, r, form.Next, http.StatusSeeOther)
		return
	}
	status := http.StatusOK
	if form.Refused {
		c.Logger.Warn("a sign-in was refused", "from", r.RemoteAddr)
		status = http.StatusForbidden
	}
	c.show(w, status, view{template: "signin", Title: "Sign in", Body: form})
}

// safeRedirect returns the page that next names, or the first. It never leads to another site.
func safeRedirect(next string) string {
	u, err := url.Parse(next)
	if err != nil || !api.IsPage(u.Path) {
		return "/"
	}
	return link(u.Path, u.Query())
}

func signOut(w http.ResponseWriter, r *http.Request) {
	api.SignOut(w, r)
	http.Redirect(w, r, api.SignInPath, http.StatusSeeOther)
}
