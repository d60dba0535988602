package venues

import (
	"context"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/venues/internal/store"
)

// DiagnoseDatabase says how a gateway would find the database that a Config names. It only reads,
// so it works beside a running gateway.
func DiagnoseDatabase(ctx context.Context, database string) adapters.Finding {
	return store.Diagnose(ctx, database)
}
