package slack

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/greenroom/greenroom/adapters"
)

const customizeScope = "chat:write.customize"

var (
	historyScopes = []string{"channels:history", "groups:history", "im:history", "mpim:history"}
	// optionalScopes each give something that a bot can work without.
	optionalScopes = []string{"users:read", "channels:read", "groups:read", "files:read", "files:write", "reactions:read", "reactions:write", "im:write"}
)

// account is the bot user that the token belongs to.
type account struct {
	userID, botID, handle, workspaceURL string
	// scopes is empty if a proxy dropped the header that lists them.
	scopes []string
}

func (a *account) hasScope(scope string) bool {
	return len(a.scopes) == 0 || slices.Contains(a.scopes, scope)
}

// isAuthorOf reports whether the app posted m. A persona's post has no user, and a file's may have no bot.
func (a *account) isAuthorOf(m message) bool {
	return m.BotID == a.botID || m.User == a.userID
}

func (c *chat) Identify(ctx context.Context) (adapters.Person, error) {
	me, err := c.authenticate(ctx)
	if err != nil {
		return adapters.Person{}, err
	}
	name := cmp.Or(c.profiles.lookUp(ctx, me.userID).name, me.handle)
	return adapters.Person{ID: adapters.UserID(me.userID), Name: name}, nil
}

// self returns the account as Slack last described it.
func (c *chat) self(ctx context.Context) (*account, error) {
	if me := c.account.Load(); me != nil {
		return me, nil
	}
	return c.authenticate(ctx)
}

func (c *chat) authenticate(ctx context.Context) (*account, error) {
	r, err := c.api.AuthTestContext(ctx)
	if err == nil && r.UserID == "" {
		err = errInvalidResponse
	}
	if err != nil {
		return nil, c.translateError(authTest, err)
	}
	if r.BotID == "" {
		return nil, &adapters.PermanentError{Cause: "the Slack token is a person's, not a bot's", Fix: fixToken}
	}
	scopes := strings.Fields(strings.ReplaceAll(r.Header.Get("X-OAuth-Scopes"), ",", " "))
	me := &account{userID: r.UserID, botID: r.BotID, handle: r.User, workspaceURL: r.URL, scopes: scopes}
	c.account.Store(me)
	return me, nil
}

// checkScopes refuses a bot that would connect but could not read or post.
func (c *chat) checkScopes(me *account) error {
	if !slices.ContainsFunc(historyScopes, me.hasScope) {
		return &adapters.PermanentError{Cause: "the Slack app may not read messages", Fix: fmt.Sprintf(fixScope, historyScopes[0])}
	}
	if !me.hasScope("chat:write") {
		return &adapters.PermanentError{Cause: "the Slack app may not post", Fix: fmt.Sprintf(fixScope, "chat:write")}
	}
	if missing := slices.DeleteFunc(slices.Clone(optionalScopes), me.hasScope); len(missing) > 0 {
		c.log.Warn("the Slack app lacks scopes for names, files, reactions or notices to admins", "scopes", missing)
	}
	return nil
}
