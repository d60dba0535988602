package config

import (
	"net/url"
	"strings"
	"time"
	"unicode"
)

// Bounds that keep later arithmetic far from overflow.
const (
	maxCount  = 1_000_000
	maxAmount = 1_000_000_000_000
)

// required reports whether a value is set, and records an error if it is not.
func required[T ~string](at *position, value T) bool {
	if value == "" {
		at.Errorf("is required")
	}
	return value != ""
}

// between sets the default of an absent number, and checks the range of a given one.
func between[T int | int64 | float64](at *position, value *T, absent, least, most T) {
	switch {
	case !at.Given():
		*value = absent
	case *value < least:
		at.Errorf("must be at least %d, not %v", int64(least), *value)
	case *value > most:
		at.Errorf("must be at most %d, not %v", int64(most), *value)
	}
}

// positiveDuration sets the default of an absent duration, and checks that a given one is above zero.
func positiveDuration(at *position, value *time.Duration, absent time.Duration) {
	if !at.Given() {
		*value = absent
	} else if *value <= 0 {
		at.Errorf("must be longer than 0s")
	}
}

// oneOf sets the default of an empty enum value, and corrects the letter case of a given one.
// An invalid value becomes empty, so that it causes no further errors.
func oneOf[T ~string](at *position, value *T, absent T, choices ...T) {
	if *value == "" {
		*value = absent
		return
	}
	words := make([]string, len(choices))
	for i, choice := range choices {
		if strings.EqualFold(string(*value), string(choice)) {
			*value = choice
			return
		}
		words[i] = string(choice)
	}
	at.Errorf("%q is not one of %s", *value, strings.Join(words, ", "))
	*value = ""
}

// checkURL checks an optional URL. The error does not repeat it, as it may hold a password.
func checkURL(at *position, value string) {
	if value == "" {
		return
	}
	u, err := url.Parse(value)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
		at.Errorf("must be a URL that starts with http:// or https://")
	}
}

// credential checks an optional token or key, which has to fit in an HTTP header.
func credential(at *position, value string) {
	if strings.ContainsFunc(value, func(r rune) bool { return r <= ' ' || r > '~' }) {
		at.Errorf("contains a space, a line break or a character outside ASCII: copy it again")
	}
}

// identifier checks a required name that also appears in URLs and on command lines.
func identifier[T ~string](at *position, value T) bool {
	const most = 100
	if len(value) > most || strings.ContainsFunc(string(value), func(r rune) bool {
		return r == '/' || unicode.IsSpace(r) || unicode.IsControl(r)
	}) {
		at.Errorf(`must have no space or "/", and at most %d bytes`, most)
	}
	return required(at, value)
}
