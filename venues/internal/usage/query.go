package usage

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/store"
)

// Grouping says what a report has a row for.
type Grouping string

// The groupings.
const (
	ByPerson Grouping = "person"
	ByVenue  Grouping = "venue"
	ByAgent  Grouping = "agent"
	ByModel  Grouping = "model"
	ByDay    Grouping = "day"
)

// Groupings lists them all.
var Groupings = []Grouping{ByPerson, ByVenue, ByAgent, ByModel, ByDay}

// Query says what to report.
type Query struct {
	store.TotalsFilter
	By Grouping
}

// ParseQuery reads a query as people write it. By default it is by person, up to today, from the first of until's month.
func ParseQuery(since, until, by, venue string, now time.Time) (Query, error) {
	q := Query{By: cmp.Or(Grouping(strings.ToLower(by)), ByPerson)}
	if !slices.Contains(Groupings, q.By) {
		return q, fmt.Errorf("by must be person, venue, agent, model or day, not %.40q", by)
	}
	if q.Venue = venue; strings.ContainsRune(venue, 0) || strings.ToValidUTF8(venue, "") != venue {
		return q, fmt.Errorf("venue must be a venue's id, not %.40q", venue)
	}
	_, last, err := ParsePeriod("until", cmp.Or(until, engagement.Day(now)), now)
	if err != nil {
		return q, err
	}
	first, _, err := ParsePeriod("since", cmp.Or(since, last.UTC().Format(month)), now)
	if err != nil {
		return q, err
	}
	if q.Since, q.Until = engagement.Day(first), engagement.Day(last); q.Since > q.Until && until != "" {
		return q, fmt.Errorf("since (%s) is after until (%s)", q.Since, q.Until)
	}
	q.Until = max(q.Until, q.Since)
	return q, nil
}

const month = "2006-01"

var daysAgo = regexp.MustCompile(`^(\d{1,5})d$`)

// ParsePeriod returns the first and last moment of a UTC day or month. A time, or a length of time before now, is one moment.
// name is for the error.
func ParsePeriod(name, text string, now time.Time) (first, last time.Time, err error) {
	text = strings.TrimSpace(text)
	if t, err := time.Parse(time.DateOnly, text); err == nil {
		return t, t.AddDate(0, 0, 1).Add(-1), nil
	}
	if t, err := time.Parse(month, text); err == nil {
		return t, t.AddDate(0, 1, 0).Add(-1), nil
	}
	if t, err := time.Parse(time.RFC3339, text); err == nil {
		return t, t, nil
	}
	ago, err := time.ParseDuration(strings.ToLower(text))
	if match := daysAgo.FindStringSubmatch(strings.ToLower(text)); match != nil {
		days, _ := strconv.Atoi(match[1])
		ago, err = time.Duration(days)*24*time.Hour, nil
	}
	if err != nil || ago < 0 {
		return first, last, fmt.Errorf("%s must be a day, a month or a time ago, such as 2026-03-14, 2026-03, 7d or 12h, not %.40q", name, text)
	}
	return now.Add(-ago), now.Add(-ago), nil
}
