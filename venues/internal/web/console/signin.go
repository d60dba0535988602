package console

import (
	"errors"
	"net/http"
	"net/url"

	"github.com/greenroom/greenroom/venues/internal/web/api"
)

const maxSignInBytes = 16 << 10

type signInForm struct {
	Next string
	// Refusal is empty until a token has been refused.
	Refusal string
}

func (c *Console) signIn(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, maxSignInBytes)
	form, status := signInForm{Next: safeRedirect(r.FormValue("next"))}, http.StatusSeeOther
	if c.Guard.HasToken() && r.Method != http.MethodPost {
		status = http.StatusOK
	} else if c.Guard.HasToken() {
		switch err := c.Guard.SignIn(w, r, r.PostFormValue("token")); {
		case errors.Is(err, api.ErrTooManyGuesses):
			status, form.Refusal = http.StatusTooManyRequests, "Too many wrong tokens have come from this address. Try again in a few seconds."
		case err != nil:
			c.Logger.Warn("a sign-in was refused", "from", r.RemoteAddr)
			status, form.Refusal = http.StatusForbidden, "That is not this gateway's token."
		}
	}
	if status == http.StatusSeeOther {
		http.Redirect(w, r, form.Next, status)
		return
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

func (c *Console) signOut(w http.ResponseWriter, r *http.Request) {
	if err := c.Guard.SignOut(w, r); err != nil {
		failure := c.explain(r, err)
		failure.Title = "You are still signed in"
		c.show(w, failure.status, view{template: "error", Title: failure.Title, SignedIn: true, Body: failure})
		return
	}
	http.Redirect(w, r, api.SignInPath, http.StatusSeeOther)
}
