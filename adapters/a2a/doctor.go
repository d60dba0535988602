package a2a

import (
	"context"
	"errors"
	"fmt"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/greenroom/greenroom/adapters"
)

// Diagnose reads the card, and asks for a task that cannot exist: a card may be open to all.
func (r *remote) Diagnose(ctx context.Context, _ adapters.Requirements) []adapters.Finding {
	p, err := r.readCard(ctx)
	if err != nil {
		return []adapters.Finding{{Subject: "card", Err: withFix(err)}}
	}
	enforced := "only its deadline can be enforced"
	if p.isGreenroom {
		enforced = "it keeps to budget and authority"
	}
	calls := adapters.Finding{Subject: "calls", Detail: "accepted; " + enforced}
	if _, err := r.get(ctx, string(a2a.NewTaskID())); !errors.Is(err, errNoTask) {
		calls.Err = withFix(err)
	}
	return []adapters.Finding{{Subject: "card", Detail: fmt.Sprintf("%q, version %s", p.card.Name, p.card.Version)}, calls}
}

func withFix(err error) error {
	if f, ok := errors.AsType[*requestError](err); ok {
		return &adapters.PermanentError{Cause: f.cause, Fix: f.fix}
	}
	return err
}
