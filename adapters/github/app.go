package github

import (
	"context"
	"crypto/rsa"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

// tokenMargin is how long before it expires an installation's token is replaced.
const tokenMargin = 5 * time.Minute

// installation gets an app's tokens, each of which lasts an hour.
type installation struct {
	app string
	id  int64
	key *rsa.PrivateKey
	// lock guards expiresAt. It is a channel so that a waiter can be cancelled.
	lock chan struct{}
	// expiresAt is by GitHub's clock.
	expiresAt time.Time
}

func newInstallation(opts Options) (*installation, error) {
	key, err := jwt.ParseRSAPrivateKeyFromPEM(opts.PrivateKey)
	if err != nil {
		return nil, errors.New("the GitHub App's private key is not the PEM file that GitHub made for it")
	}
	return &installation{app: opts.AppID, id: opts.InstallationID, key: key, lock: make(chan struct{}, 1)}, nil
}

// renew replaces an app's token if it expires soon, or was rejected. If GitHub refuses,
// renew returns that response, which the caller handles like any other error response.
func (t *transport) renew(ctx context.Context) (refusal *http.Response, err error) {
	select {
	case t.app.lock <- struct{}{}:
		defer func() { <-t.app.lock }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	now := time.Now().Add(-t.clockLag())
	if t.token.Load() != t.rejected.Load() && now.Add(tokenMargin).Before(t.app.expiresAt) {
		return nil, nil
	}
	appJWT, err := jwt.NewWithClaims(jwt.SigningMethodRS256, jwt.RegisteredClaims{
		Issuer: t.app.app, IssuedAt: jwt.NewNumericDate(now.Add(-time.Minute)), ExpiresAt: jwt.NewNumericDate(now.Add(tokenMargin)),
	}).SignedString(t.app.key)
	if err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, fmt.Sprintf("%sapp/installations/%d/access_tokens", t.root, t.app.id), http.NoBody)
	if err != nil {
		return nil, err
	}
	req.Header.Set("Accept", "application/vnd.github+json")
	req.Header.Set("User-Agent", userAgent)
	resp, err := t.send(req, appJWT)
	if err != nil || resp.StatusCode != http.StatusCreated {
		return resp, err
	}
	defer resp.Body.Close()
	var granted struct {
		Token     string    `json:"token"`
		ExpiresAt time.Time `json:"expires_at"`
	}
	if err := json.NewDecoder(resp.Body).Decode(&granted); err != nil {
		return nil, fmt.Errorf("read the app's token: %w", err)
	}
	t.token.Store(&granted.Token)
	t.app.expiresAt = granted.ExpiresAt
	return nil, nil
}
