package config

import (
	"cmp"
	"strings"
	"time"
	_ "time/tzdata" // Windows and small containers have no zone files.
)

// checkTimeZones gives each venue the file's zone, unless it has its own.
func (l *loader) checkTimeZones(file *position) {
	checkTimeZone(file.Key("timeZone"), &l.TimeZone, "UTC")
	for i := range l.AI.Venues {
		checkTimeZone(file.Key("ai").Key("venues").Index(i).Key("timeZone"), &l.AI.Venues[i].TimeZone, l.TimeZone)
	}
}

func checkTimeZone(at *position, name *string, fallback string) {
	if strings.EqualFold(*name, "UTC") {
		*name = "UTC"
	}
	// "Local" would mean another zone on each machine.
	if _, err := time.LoadLocation(*name); err != nil || *name == "Local" {
		at.Errorf("%q is not a time zone: give its IANA name, with its capitals, such as Europe/Berlin, America/New_York or UTC", *name)
	}
	*name = cmp.Or(*name, fallback)
}
