// Package ledger keeps the accounts of an engagement's budget.
package ledger

// Amount is a quantity of the three budgeted resources. Time is a deadline instead.
type Amount struct {
	ModelCalls  int64 `json:"modelCalls,omitzero"`
	Tokens      int64 `json:"tokens,omitzero"`
	SideEffects int64 `json:"sideEffects,omitzero"`
}

// Plus returns a + b.
func (a Amount) Plus(b Amount) Amount {
	return Amount{a.ModelCalls + b.ModelCalls, a.Tokens + b.Tokens, a.SideEffects + b.SideEffects}
}

// Minus returns a - b.
func (a Amount) Minus(b Amount) Amount {
	return Amount{a.ModelCalls - b.ModelCalls, a.Tokens - b.Tokens, a.SideEffects - b.SideEffects}
}

// Above returns what a has beyond b, and nothing where it has less.
func (a Amount) Above(b Amount) Amount {
	return a.Minus(a.CappedBy(b))
}

// CappedBy returns the smaller of a and b in each of the three.
func (a Amount) CappedBy(b Amount) Amount {
	return Amount{min(a.ModelCalls, b.ModelCalls), min(a.Tokens, b.Tokens), min(a.SideEffects, b.SideEffects)}
}

// Covers reports whether a has at least b of each of the three.
func (a Amount) Covers(b Amount) bool {
	return a.CappedBy(b) == b
}

// Account is one grant. At all times, Granted + Overrun() = Spent + Held + Left().
type Account struct {
	Granted Amount
	// Spent includes what settled children spent.
	Spent Amount
	// Held is granted to children that have not settled.
	Held Amount
}

// Left is what may still be spent or passed on.
func (a Account) Left() Amount {
	return a.Granted.Above(a.Spent.Plus(a.Held))
}

// Overrun is what calls cost beyond the grant.
func (a Account) Overrun() Amount {
	return a.Spent.Plus(a.Held).Above(a.Granted)
}

// Shortfall is the grant that would raise what is left back to budget.
func (a Account) Shortfall(budget Amount) Amount {
	return budget.Plus(a.Overrun()).Above(a.Left())
}

// Lend sets a child's grant aside, and returns the child's account.
func (a *Account) Lend(grant Amount) Account {
	a.Held = a.Held.Plus(grant)
	return Account{Granted: grant}
}

// Settle takes back what a child did not spend, or pays its overrun.
func (a *Account) Settle(child Account) {
	a.Held = a.Held.Minus(child.Granted)
	a.Spent = a.Spent.Plus(child.Spent)
}
