package ledger_test

import (
	"math"
	"testing"

	"github.com/greenroom/greenroom/venues/internal/engagement/ledger"
)

func TestAnOverrunIsPaidUpwardsAndMadeGoodByTheNextGrant(t *testing.T) {
	budget := ledger.Amount{ModelCalls: 10, Tokens: 100}
	parent := ledger.Account{Granted: budget}
	child := parent.Lend(ledger.Amount{ModelCalls: 4, Tokens: 40})
	check := func(what string, got, want ledger.Amount) {
		t.Helper()
		if got != want {
			t.Errorf("%s: got %+v, want %+v", what, got, want)
		}
	}
	check("left while lent", parent.Left(), ledger.Amount{ModelCalls: 6, Tokens: 60})

	child.Spent = ledger.Amount{ModelCalls: 1, Tokens: 130}
	check("the child's overrun", child.Overrun(), ledger.Amount{Tokens: 90})
	parent.Settle(child)
	check("left", parent.Left(), ledger.Amount{ModelCalls: 9})
	check("the parent's overrun", parent.Overrun(), ledger.Amount{Tokens: 30})
	check("shortfall", parent.Shortfall(budget), ledger.Amount{ModelCalls: 1, Tokens: 130})
	check("shortfall of a smaller budget", parent.Shortfall(ledger.Amount{ModelCalls: 5}), ledger.Amount{Tokens: 30})
}

func TestFraction(t *testing.T) {
	for n, want := range map[int64]int64{0: 0, 1: 0, 2: 1, 31: 23, math.MaxInt64: math.MaxInt64 * 3 / 4} {
		if got := ledger.Fraction(n, 3, 4); got != want {
			t.Errorf("three quarters of %d: got %d, want %d", n, got, want)
		}
	}
}
