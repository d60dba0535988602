package event

import (
	"math"

	"github.com/greenroom/greenroom/agents"
)

// Charge is what counts against a venue's limits.
type Charge struct {
	// Tokens counts a cache read as a tenth.
	Tokens int64 `json:"tokens,omitzero"`
	// MicroUSD is zero where the price is unknown.
	MicroUSD int64 `json:"microUsd,omitzero"`
}

// Plus returns c + d.
func (c Charge) Plus(d Charge) Charge { return Charge{c.Tokens + d.Tokens, c.MicroUSD + d.MicroUSD} }

// Minus returns c - d.
func (c Charge) Minus(d Charge) Charge { return Charge{c.Tokens - d.Tokens, c.MicroUSD - d.MicroUSD} }

// Money is what some calls have cost.
type Money struct {
	// MicroUSD leaves out the calls whose price was unknown. Unpriced is set if there are any.
	MicroUSD int64 `json:"microUsd,omitzero"`
	Unpriced bool  `json:"unpriced,omitzero"`
}

// Plus returns m + n.
func (m Money) Plus(n Money) Money { return Money{m.MicroUSD + n.MicroUSD, m.Unpriced || n.Unpriced} }

// USD returns the dollars, or nil if they are not all known.
func (m Money) USD() *float64 {
	if m.Unpriced {
		return nil
	}
	return new(float64(m.MicroUSD) / 1e6)
}

// Price is in US dollars a million tokens.
type Price struct {
	Input      float64 `json:"input"`
	Output     float64 `json:"output"`
	CacheRead  float64 `json:"cacheRead"`
	CacheWrite float64 `json:"cacheWrite"`
}

// Charge returns what the usage counts for, rounded up. price may be nil.
func (u Usage) Charge(price *Price) Charge {
	c := Charge{Tokens: u.Total() - u.CacheRead + (u.CacheRead+9)/10}
	if p := price; p != nil {
		c.MicroUSD = int64(math.Ceil(float64(u.Input-u.CacheRead-u.CacheWrite)*p.Input +
			float64(u.CacheRead)*p.CacheRead + float64(u.CacheWrite)*p.CacheWrite + float64(u.Output)*p.Output))
	}
	return c
}

// The limits of a venue.
const (
	TokensPerDay          Limit = "tokensPerDay"
	TokensPerPersonPerDay Limit = "tokensPerPersonPerDay"
	USDPerDay             Limit = "usdPerDay"
	USDPerPersonPerDay    Limit = "usdPerPersonPerDay"
	USDPerMonth           Limit = "usdPerMonth"
)

// InUSD reports whether a limit counts MicroUSD.
func (l Limit) InUSD() bool { return l == USDPerDay || l == USDPerPersonPerDay || l == USDPerMonth }

// OfVenue reports whether a limit is a venue's, and not a budget's or a model's.
func (l Limit) OfVenue() bool { return l.InUSD() || l == TokensPerDay || l == TokensPerPersonPerDay }

// Of returns the part of a charge that the limit counts.
func (l Limit) Of(c Charge) int64 {
	if l.InUSD() {
		return c.MicroUSD
	}
	return c.Tokens
}

// ModelRetried charges an attempt that may have been billed, before the call makes another.
// The call keeps its reservation.
type ModelRetried struct {
	Agent   agents.Name `json:"agent"`
	Attempt AttemptID   `json:"attempt"`
	ModelID string      `json:"modelId,omitempty"`
	Charged Charge      `json:"charged"`
	Error   string      `json:"error,omitempty"`
}
