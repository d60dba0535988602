// Package cron gives the times of a cron expression in a time zone.
package cron

import (
	"errors"
	"fmt"
	"strings"
	"time"

	gocron "github.com/netresearch/go-cron"
)

// ErrNever is returned for an expression such as that for 30 February.
var ErrNever = errors.New("that time never comes")

// parser reads the day fields as ordinary cron does. 29 February can be eight years away.
var parser = gocron.MustNewParser(gocron.Minute | gocron.Hour | gocron.Dom | gocron.Month | gocron.Dow | gocron.DowOrDom | gocron.StepWildcard).
	WithMaxSearchYears(9)

// Times are the times of an expression.
type Times struct {
	spec gocron.Schedule
	zone *time.Location
}

// Parse reads an expression of five fields, whose times are in the zone with that IANA name.
func Parse(expression, zone string) (t Times, err error) {
	if len(strings.Fields(expression)) != 5 || strings.Contains(expression, "=") {
		return t, errors.New(`it needs five fields: minute, hour, day of the month, month and day of the week, as in "0 9 * * 1-5"`)
	}
	if t.zone, err = time.LoadLocation(zone); err != nil {
		return t, err
	}
	if t.spec, err = parser.Parse(expression); err == nil && t.Next(time.Now()).IsZero() {
		err = ErrNever
	}
	return t, err
}

// Next returns the first time after another. A time that the clock skips in spring comes an hour
// later, and one that it shows twice in autumn comes only the first time.
func (t Times) Next(after time.Time) time.Time {
	next := t.spec.Next(after.In(t.zone))
	for isRepeat(next) {
		next = t.spec.Next(next)
	}
	// The library finds only the first time of a skipped hour. The clock as it was has the others.
	if changed, by := lastChange(after.In(t.zone)); by > 0 {
		_, offset := changed.Add(-time.Second).Zone()
		skipped := t.spec.Next(after.In(time.FixedZone("", offset)))
		if !skipped.IsZero() && skipped.Before(changed.Add(by)) && skipped.Before(next) {
			return skipped.In(t.zone)
		}
	}
	return next
}

// isRepeat reports whether the clock showed a time before, and was then put back.
func isRepeat(at time.Time) bool {
	changed, by := lastChange(at)
	return by < 0 && at.Before(changed.Add(-by))
}

// lastChange returns when the clock was last put forward, and by how much. Back is negative.
func lastChange(at time.Time) (changed time.Time, by time.Duration) {
	if changed, _ = at.ZoneBounds(); changed.IsZero() {
		return changed, 0
	}
	_, before := changed.Add(-time.Second).Zone()
	_, after := at.Zone()
	return changed, time.Duration(after-before) * time.Second
}

// Latest returns the last time that is not after now, given an earlier one, and the time that follows it.
func (t Times) Latest(earlier, now time.Time) (latest, next time.Time) {
	for latest, next = earlier, t.Next(earlier); !next.IsZero() && !next.After(now); next = t.Next(next) {
		latest = next
	}
	return latest, next
}

// Format writes a time for people, as it is in the zone with that IANA name.
func Format(at time.Time, zone string) string {
	location, err := time.LoadLocation(zone)
	if err != nil {
		location = time.UTC // Only another machine knew the name.
	}
	return fmt.Sprintf("%s (%s)", at.In(location).Format("Monday 2006-01-02 15:04"), location)
}
