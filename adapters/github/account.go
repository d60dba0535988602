package github

import (
	"context"
	"net/http"
)

// learnAccount remembers author as the token's account.
func (t *tracker) learnAccount(author userJSON) {
	if author.ID != 0 {
		t.accountID.Store(author.ID)
	}
}

// isOurs reports whether author is the token's account.
// An installation's token may not call GET /user. Until its first write reveals the account, any bot
// counts as ours, and no person does: a bot can act only where the repository's owner installed it.
func (t *tracker) isOurs(ctx context.Context, author userJSON) (bool, error) {
	if t.accountID.Load() == 0 {
		self, _, err := call[userJSON](ctx, t.api, http.MethodGet, "user", nil)
		if _, limited := rateLimit(err, 0); !limited && statusOf(err) == http.StatusForbidden {
			return author.isBot(), nil
		}
		if err != nil {
			return false, err
		}
		t.learnAccount(self)
	}
	return author.ID == t.accountID.Load(), nil
}
