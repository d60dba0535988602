// Package spend keeps each venue's totals for the day and the month, and holds them against its limits.
//
// One gateway serves a database, so the totals in memory are the truth. The engine stores each change
// in the commit of its events, and the next start loads them.
package spend

import (
	"fmt"
	"math"
	"sync"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/roster"
	"github.com/greenroom/greenroom/venues/internal/watch"
	"github.com/greenroom/greenroom/venues/internal/wording"
)

// Meter holds the totals of all venues. Its zero value is ready, and it is safe for concurrent use.
type Meter struct {
	// Settled is notified with the id of a venue where a reservation has ended.
	Settled watch.Hub[string]
	venues  sync.Map
}

// Payer is whose work is charged.
type Payer struct {
	Venue  string
	Person adapters.UserID
}

// total is what has been charged in a period. It includes reserved.
type total struct{ charged, reserved event.Charge }

func (t total) plus(c engagement.DayCharge) total {
	return total{t.charged.Plus(c.Total), t.reserved.Plus(c.Reserved)}
}

// Account is one venue's totals for the current day and month. It is used only within Meter.With.
type Account struct {
	mu           sync.Mutex
	day          string
	today, month total
	people       map[adapters.UserID]total
}

// With calls use with a venue's account, which nobody else changes meanwhile.
func (m *Meter) With(venue string, now time.Time, use func(*Account)) {
	stored, known := m.venues.Load(venue)
	if !known {
		stored, _ = m.venues.LoadOrStore(venue, new(Account))
	}
	a := stored.(*Account)
	a.mu.Lock()
	defer a.mu.Unlock()
	if day := engagement.Day(now); day > a.day {
		if monthOf(day) != monthOf(a.day) {
			a.month = total{}
		}
		a.day, a.today, a.people = day, total{}, map[adapters.UserID]total{}
	}
	use(a)
}

// Add applies changes to the totals. Those of a period that is over do not count.
func (a *Account) Add(person adapters.UserID, changes ...engagement.DayCharge) {
	for _, c := range changes {
		if monthOf(c.Day) == monthOf(a.day) {
			a.month = a.month.plus(c)
		}
		if c.Day == a.day {
			a.today, a.people[person] = a.today.plus(c), a.people[person].plus(c)
		}
	}
}

func monthOf(day string) string { return day[:min(len(day), len("2006-01"))] }

// Limit is a limit that is set, and how much of it is used.
type Limit struct {
	Name event.Limit
	// Period names the day or the month.
	Period string
	// Personal is set if it counts only one person's work.
	Personal bool
	// Most, Settled and Reserved are in tokens or millionths of a dollar.
	Most, Settled, Reserved int64
}

// Limits returns the limits that are set for a person in a venue.
func (a *Account) Limits(v *roster.Venue, person adapters.UserID) (limits []Limit) {
	add := func(name event.Limit, most int64, used total, period string, personal bool) {
		if most > 0 {
			limits = append(limits, Limit{name, period, personal, most, name.Of(used.charged.Minus(used.reserved)), name.Of(used.reserved)})
		}
	}
	micro := func(usd float64) int64 { return int64(math.Round(usd * 1e6)) }
	// The limit that lifts last comes first.
	add(event.USDPerMonth, micro(v.Limits.USDPerMonth), a.month, monthOf(a.day), false)
	add(event.USDPerDay, micro(v.Limits.USDPerDay), a.today, a.day, false)
	add(event.TokensPerDay, v.Limits.TokensPerDay, a.today, a.day, false)
	add(event.USDPerPersonPerDay, micro(v.Limits.USDPerPersonPerDay), a.people[person], a.day, true)
	add(event.TokensPerPersonPerDay, v.Limits.TokensPerPersonPerDay, a.people[person], a.day, true)
	add(event.TokensPerDay, v.CallerTokensPerDay[person], a.people[person], a.day, true)
	return limits
}

// ForPolicy converts limits for the core. A direct chat's guest is told the amounts only of their own.
func ForPolicy(limits []Limit, forGuest bool) []engagement.SpendLimit {
	converted := make([]engagement.SpendLimit, len(limits))
	for i, l := range limits {
		converted[i] = engagement.SpendLimit{Name: l.Name, Left: l.Most - l.Settled, Reserved: l.Reserved, Reason: l.reached(forGuest)}
	}
	return converted
}

// warnPercent is how much of a venue's limit is used when its admins are told.
const warnPercent = 80

// NearlyReached reports whether admins should know of the limit.
func (l Limit) NearlyReached() bool {
	return !l.Personal && float64(l.Settled) >= float64(l.Most)*warnPercent/100
}

// Warning is the sentence that tells a venue's admins so.
func (l Limit) Warning(venue string) string {
	return fmt.Sprintf("%s has used %d%% of its limit of %s. Work there stops at the limit, which lifts %s.", venue, warnPercent, l.amount(), l.lifts())
}

func (l Limit) reached(forGuest bool) string {
	if l.Personal {
		return "you have reached your limit of " + l.amount() + ", which lifts " + l.lifts()
	}
	if forGuest {
		return "I have reached a limit, which lifts " + l.lifts()
	}
	return "this room has reached its limit of " + l.amount() + ", which lifts " + l.lifts()
}

func (l Limit) amount() string {
	switch l.Name {
	case event.USDPerMonth:
		return wording.Dollars(l.Most) + " a month (" + string(l.Name) + ")"
	case event.USDPerDay, event.USDPerPersonPerDay:
		return wording.Dollars(l.Most) + " a day (" + string(l.Name) + ")"
	default:
		return wording.Number(l.Most) + " tokens a day (" + string(l.Name) + ")"
	}
}

func (l Limit) lifts() string {
	if l.Name == event.USDPerMonth {
		return "when the next month begins, in UTC"
	}
	return "at midnight UTC"
}
