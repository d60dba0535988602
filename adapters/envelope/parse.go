package envelope

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// ErrNoEnvelope means that a body does not open with an envelope, and so is ordinary text.
var ErrNoEnvelope = errors.New("no envelope: a message must open with <!-- " + envelopeTag +
	" kind=KIND from=REPO status=STATUS -->")

var (
	opening    = regexp.MustCompile(`(?i)^[\s\p{Z}\x{FEFF}]*<!--\s*` + envelopeTag + `(\s|-->|$)`)
	repoName   = regexp.MustCompile(`^[\w.-]{1,100}$`)
	fieldOrder = []string{"kind", "from", "ref", "status"}
)

// Parse reads the envelope that opens body. Leading blank space, a byte order mark, CRLF and letter
// case make no difference. The error is [ErrNoEnvelope] when body opens with something else; any
// other error means a malformed envelope, and lists each problem on a line of its own.
func Parse(body string) (Envelope, error) {
	fields, _, err := split(body)
	if err != nil {
		return Envelope{}, err
	}
	e, err := parseFields(fields)
	if err != nil {
		return Envelope{}, err
	}
	return e, nil
}

// split cuts a message into its envelope's fields and what follows the envelope.
func split(body string) (fields []string, prose string, err error) {
	match := opening.FindStringSubmatchIndex(body)
	if match == nil {
		return nil, "", ErrNoEnvelope
	}
	afterTag := match[2]
	inside, prose, closed := strings.Cut(body[afterTag:], "-->")
	if !closed || strings.Contains(inside, "<!--") {
		return nil, "", errors.New("the envelope is not closed with -->")
	}
	return strings.Fields(inside), prose, nil
}

// parseFields returns as much as it could read, together with any errors.
func parseFields(fields []string) (Envelope, error) {
	var (
		e    Envelope
		seen []string
		errs []error
	)
	for _, field := range fields {
		name, value, _ := strings.Cut(field, "=")
		name = strings.ToLower(name)
		switch {
		case !slices.Contains(fieldOrder, name):
			errs = append(errs, fmt.Errorf("unknown field %.40q: the fields are %s", field, list(fieldOrder)))
		case slices.Contains(seen, name):
			errs = append(errs, fmt.Errorf("%s is given twice", name))
		default:
			seen = append(seen, name)
			errs = append(errs, e.set(name, value))
		}
	}
	for _, name := range fieldOrder {
		if name != "ref" && !slices.Contains(seen, name) {
			errs = append(errs, fmt.Errorf("%s is missing", name))
		}
	}
	byOrder := func(a, b string) int { return slices.Index(fieldOrder, a) - slices.Index(fieldOrder, b) }
	if !slices.IsSortedFunc(seen, byOrder) {
		errs = append(errs, fmt.Errorf("the fields must be in the order %s", list(fieldOrder)))
	}
	return e, errors.Join(errs...)
}

func (e *Envelope) set(name, value string) (err error) {
	switch name {
	case "kind":
		e.Kind, err = oneOf(kinds, value)
	case "from":
		e.From = value
		if !repoName.MatchString(value) {
			err = errors.New("must be a repository's name, without its owner")
		}
	case "ref":
		e.Ref, err = parseRef(value)
	case "status":
		e.Status, err = oneOf(statuses, value)
	}
	if err != nil {
		return fmt.Errorf("%s %.120q %w", name, value, err)
	}
	return nil
}

func parseRef(value string) (Ref, error) {
	repo, digits, _ := strings.Cut(value, "#")
	number, err := strconv.ParseUint(digits, 10, 31)
	ref := Ref{Repo: repo, Number: int(number)}
	if err != nil || number == 0 || !repoName.MatchString(repo) {
		return ref, errors.New("must be REPO#NUMBER, without the repository's owner")
	}
	return ref, nil
}

func oneOf[T ~string](set []T, value string) (T, error) {
	if word := T(strings.ToLower(value)); slices.Contains(set, word) {
		return word, nil
	}
	return "", fmt.Errorf("must be one of %s", list(set))
}

func list[T ~string](set []T) string {
	words := make([]string, len(set))
	for i, word := range set {
		words[i] = string(word)
	}
	return strings.Join(words, ", ")
}
