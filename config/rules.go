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

// required reports whether a value is there, and a fault if it is not.
func required[T ~string](at *place, value T) bool {
	if value == "" {
		at.Faultf("is required")
	}
	return value != ""
}

// between gives an absent number its default, and holds a given one to its range.
func between[T int | int64 | float64](at *place, value *T, absent, least, most T) {
	switch {
	case !at.Given():
		*value = absent
	case *value < least:
		at.Faultf("must be at least %d, not %v", int64(least), *value)
	case *value > most:
		at.Faultf("must be at most %d, not %v", int64(most), *value)
	}
}

// lasting gives an absent length of time its default, and holds a given one above zero.
func lasting(at *place, value *time.Duration, absent time.Duration) {
	if !at.Given() {
		*value = absent
	} else if *value <= 0 {
		at.Faultf("must be longer than 0s")
	}
}

// oneOf gives an empty closed word its default, and a given one its proper letter case.
// A wrong word becomes empty, so that no rule for a right one applies.
func oneOf[T ~string](at *place, value *T, absent T, choices ...T) {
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
	at.Faultf("%q is not one of %s", *value, strings.Join(words, ", "))
	*value = ""
}

// webAddress checks an optional URL. The fault does not repeat it, as it may hold a password.
func webAddress(at *place, value string) {
	if value == "" {
		return
	}
	u, err := url.Parse(value)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
		at.Faultf("must be a URL that starts with http:// or https://")
	}
}

// credential checks an optional token or key, which has to fit in an HTTP header.
func credential(at *place, value string) {
	if strings.ContainsFunc(value, func(r rune) bool { return r <= ' ' || r > '~' }) {
		at.Faultf("holds a space, a line break or a character outside ASCII: copy it again")
	}
}

// identifier checks a required name that also appears in URLs and on command lines.
func identifier[T ~string](at *place, value T) bool {
	const most = 100
	if len(value) > most || strings.ContainsFunc(string(value), func(r rune) bool {
		return r == '/' || unicode.IsSpace(r) || unicode.IsControl(r)
	}) {
		at.Faultf(`must have no space or "/", and at most %d bytes`, most)
	}
	return required(at, value)
}
