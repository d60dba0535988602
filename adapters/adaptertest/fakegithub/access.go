package fakegithub

import (
	"crypto/rand"
	"crypto/rsa"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

// App is a GitHub App, with its one installation.
type App struct {
	// Login is its bot's, such as "greenroom[bot]".
	Login          string
	ID             string
	InstallationID int64
	Key            *rsa.PublicKey
}

// AddApp adds an app. Each token that it is given lasts an hour, and revokes the previous one.
func (s *Server) AddApp(app App) {
	s.change(func() {
		s.apps = append(s.apps, app)
		s.account(app.Login).App = true
	})
}

func (s *Server) createToken(c *call) reply {
	i := slices.IndexFunc(s.apps, func(app App) bool { return strconv.FormatInt(app.InstallationID, 10) == c.PathValue("id") })
	if i < 0 {
		return notFound
	}
	var claims jwt.RegisteredClaims
	_, err := jwt.ParseWithClaims(strings.TrimPrefix(c.Header.Get("Authorization"), "Bearer "), &claims,
		func(*jwt.Token) (any, error) { return s.apps[i].Key, nil }, jwt.WithValidMethods([]string{"RS256"}),
		jwt.WithIssuer(s.apps[i].ID), jwt.WithIssuedAt(), jwt.WithExpirationRequired(), jwt.WithTimeFunc(s.now))
	if err != nil || claims.ExpiresAt.After(s.now().Add(10*time.Minute)) {
		return refusal(http.StatusUnauthorized, "A JSON web token could not be decoded")
	}
	bot := s.account(s.apps[i].Login)
	bot.Token, bot.expires = "ghs_"+rand.Text(), s.now().Add(time.Hour)
	return reply{status: http.StatusCreated, body: object{"token": bot.Token, "expires_at": bot.expires}}
}

// getPermission gives an app's bot none, whatever its installation may do.
func (s *Server) getPermission(c *call) reply {
	login, permission := c.PathValue("login"), "none"
	switch {
	case !c.canWrite():
		return refusal(http.StatusForbidden, "Must have push access to view collaborator permission.")
	case s.account(login).App:
	case slices.Contains(c.repo.Writers, login):
		permission = "write"
	case c.repo.Public || slices.Contains(c.repo.Readers, login):
		permission = "read"
	}
	return ok(object{"permission": permission, "role_name": permission})
}
