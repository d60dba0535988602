package document

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
)

// scalar converts the text that was typed. The YAML type is ignored,
// so an id keeps its digits and "off" stays a word.
func (p *parser) scalar(at *Position, n *yaml.Node, t reflect.Type, verbatim bool) any {
	if n.Kind != yaml.ScalarNode {
		at.rejectShape("a single value; if it is text, put it in quotes")
		return nil
	}
	if !strings.HasPrefix(n.ShortTag(), "!!") {
		at.reject(`a value that starts with "!" needs quotes`)
		return nil
	}
	at.written = n.Value
	text, err := p.expand(n.Value)
	if err != nil {
		at.reject("%v", err)
		return nil
	}
	if !verbatim {
		text = strings.TrimSpace(text)
	}

	var (
		value any
		ok    bool
		want  string
	)
	switch {
	case t.Kind() == reflect.String:
		return text
	case t.Kind() == reflect.Bool:
		value, ok = booleans[strings.ToLower(text)]
		want = "true or false"
	case t == reflect.TypeFor[time.Duration]():
		value, ok = duration(text)
		want = "a length of time with its unit, such as 90s, 2m, 12h or 30d"
	case t.Kind() == reflect.Float64:
		number, err := strconv.ParseFloat(strings.TrimPrefix(text, "$"), 64)
		value, ok = number, err == nil && !math.IsNaN(number)
		want = "a number, such as 2.5"
	default:
		value, ok = wholeNumber(text)
		want = "a whole number, such as 64000"
	}
	if !ok {
		at.reject("%q is not %s", n.Value, want)
		return nil
	}
	return value
}

var booleans = map[string]bool{
	"true": true, "yes": true, "on": true, "1": true,
	"false": false, "no": false, "off": false, "0": false,
}

func duration(text string) (time.Duration, bool) {
	text = strings.ToLower(text)
	if days, found := strings.CutSuffix(text, "d"); found {
		n, err := strconv.ParseInt(days, 10, 17) // Any more days would overflow.
		return time.Duration(n) * 24 * time.Hour, err == nil
	}
	d, err := time.ParseDuration(text)
	return d, err == nil
}

// wholeFloat matches 16.0 and 2e5, but not 64.000, which some write for sixty-four thousand.
var wholeFloat = regexp.MustCompile(`^\d+(\.0|(\.\d+)?[eE]\+?\d+)$`)

func wholeNumber(text string) (int64, bool) {
	if wholeFloat.MatchString(text) {
		f, err := strconv.ParseFloat(text, 64)
		return int64(f), err == nil && f == math.Trunc(f) && f < 1<<53
	}
	n, err := strconv.ParseInt(strings.ReplaceAll(text, "_", ""), 10, 64)
	return n, err == nil
}

// variable matches $${, ${NAME}, ${NAME:-default}, and last a ${ that begins none of them.
var variable = regexp.MustCompile(`\$\$\{|\$\{([A-Za-z_]\w*)(:-[^{}]*)?\}|\$\{`)

// expand replaces variables once: what a variable holds is never expanded, nor read as YAML.
func (p *parser) expand(text string) (string, error) {
	if p.LookupEnv == nil || !strings.Contains(text, "${") {
		return text, nil
	}
	var (
		unset []string
		err   error
	)
	text = variable.ReplaceAllStringFunc(text, func(match string) string {
		switch match {
		case "$${":
			return "${"
		case "${":
			err = errors.New(`"${" must begin ${NAME} or ${NAME:-default}; write "$${" for those characters`)
			return ""
		}
		name, fallback, hasFallback := strings.Cut(match[2:len(match)-1], ":-")
		value, set := p.LookupEnv(name)
		switch {
		case value == "" && hasFallback:
			return fallback
		case !set:
			unset = append(unset, name)
		}
		if p.expanded += len(value); p.expanded > MaxBytes {
			err = fmt.Errorf("with its variables expanded, the file %w", ErrTooLarge)
			return ""
		}
		return value
	})
	if len(unset) > 0 {
		return "", fmt.Errorf("the environment variable %s is not set", strings.Join(unset, " is not set, and "))
	}
	return text, err
}
