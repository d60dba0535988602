package cron_test

import (
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/greenroom/greenroom/config/cron"
)

func TestTimes(t *testing.T) {
	const layout = "2006-01-02 15:04 -0700"
	for _, c := range []struct{ name, cron, zone, after, want string }{
		{"spring", "30 2 * * *", "Europe/Berlin", "2027-03-27 12:00 +0100", "03-28 03:30 +0200, 03-29 02:30 +0200"},
		{"spring, onto another time", "30 2,3 * * *", "Europe/Berlin", "2027-03-27 12:00 +0100", "03-28 03:30 +0200, 03-29 02:30 +0200"},
		{"spring, twice in the hour", "15,45 2 * * *", "Europe/Berlin", "2027-03-27 12:00 +0100", "03-28 03:15 +0200, 03-28 03:45 +0200, 03-29 02:15 +0200"},
		{"spring, at midnight", "0 0 * * *", "America/Santiago", "2027-09-04 12:00 -0400", "09-05 01:00 -0300, 09-06 00:00 -0300"},
		{"autumn", "30 1 * * *", "America/New_York", "2027-11-06 12:00 -0400", "11-07 01:30 -0400, 11-08 01:30 -0500"},
		{"autumn, from the repeated hour", "30 1 * * *", "America/New_York", "2027-11-07 01:10 -0500", "11-08 01:30 -0500"},
		{"autumn, hourly", "0 * * * *", "America/New_York", "2027-11-07 00:30 -0400", "11-07 01:00 -0400, 11-07 02:00 -0500"},
		{"autumn, by half an hour", "45 1 * * *", "Australia/Lord_Howe", "2027-04-03 12:00 +1100", "04-04 01:45 +1100, 04-05 01:45 +1030"},
		{"either day", "0 9 13 * fri", "UTC", "2027-01-07 00:00 +0000", "01-08 09:00 +0000, 01-13 09:00 +0000"},
		{"a leap day", "0 9 29 2 *", "UTC", "2096-03-01 00:00 +0000", "02-29 09:00 +0000"},
	} {
		times, err := cron.Parse(c.cron, c.zone)
		if err != nil {
			t.Fatal(err)
		}
		at, _ := time.Parse(layout, c.after)
		for want := range strings.SplitSeq(c.want, ", ") {
			if at = times.Next(at); at.Format(layout)[5:] != want {
				t.Errorf("%s: got %v, want %s", c.name, at, want)
			}
		}
	}
}

func TestWhatIsRefused(t *testing.T) {
	for _, expression := range []string{"", "0 0 30 2 *", "61 * * * *", "@every 1s", "* * * * * *", "TZ=UTC 0 9 * *", "a b c d e"} {
		if _, err := cron.Parse(expression, "UTC"); err == nil {
			t.Errorf("%q is accepted", expression)
		}
	}
}
