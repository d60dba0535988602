package venues

import (
	"context"
	"errors"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/forget"
	"github.com/greenroom/greenroom/venues/internal/search"
	"github.com/greenroom/greenroom/venues/internal/store"
)

// Forgotten counts what was erased of a person. Its String says that, and what is out of reach.
type Forgotten = forget.Report

// Forget erases a person, on one platform or on all, from a database that no gateway is serving. The next
// gateway erases their issues on GitHub. A running one has a route for this. files may be nil.
func Forget(ctx context.Context, cfg *config.Config, files agents.Files, platform, person string) (Forgotten, error) {
	if err := forget.Check(platform, person); err != nil {
		return Forgotten{}, err
	}
	db, err := store.Open(ctx, cfg.Database, store.WithoutStandby())
	if err != nil {
		return Forgotten{}, err
	}
	f := forget.Forgetter{Store: db, Index: search.New(db), Settings: func() (*config.Config, agents.Files) { return cfg, files }}
	report, err := f.Forget(ctx, platform, adapters.UserID(person))
	return report, errors.Join(err, db.Close())
}
