package ledger

// Request is the grant that a sender asks for. Where a field is nil, it takes an equal share.
type Request struct {
	ModelCalls, Tokens, SideEffects *int64
}

// Terms decide the size of one mail's grant.
type Terms struct {
	Request Request
	// Pool is what the sender had left when its model responded, and Among is how much mail that
	// response sent.
	Pool  Amount
	Among int64
	// Awaited is set if the sender stops for the reply, and so needs less for itself meanwhile.
	Awaited bool
	// Ceiling is the receiver's own budget.
	Ceiling Amount
	// Keep is what the sender needs for one answer.
	Keep Amount
}

// Offer returns the grant that the account can make on those terms. It may be nothing.
func (a Account) Offer(t Terms) Amount {
	quarters := int64(2)
	if t.Awaited {
		quarters = 3
	}
	size := func(requested *int64, pool int64) int64 {
		if requested != nil {
			return max(*requested, 0)
		}
		return Fraction(pool, quarters, 4) / t.Among
	}
	grant := Amount{
		ModelCalls:  size(t.Request.ModelCalls, t.Pool.ModelCalls),
		Tokens:      size(t.Request.Tokens, t.Pool.Tokens),
		SideEffects: size(t.Request.SideEffects, t.Pool.SideEffects),
	}
	if t.Request.SideEffects == nil && t.Pool.SideEffects == 1 {
		grant.SideEffects = 1 // Rounded down, the last one could never reach the agent with the tools.
	}
	return grant.CappedBy(t.Ceiling).CappedBy(a.Left().Above(t.Keep))
}

// Fraction returns so many parts of n, rounded down. Even the largest n does not overflow.
func Fraction[N ~int64](n, parts, of N) N {
	return n/of*parts + n%of*parts/of
}
