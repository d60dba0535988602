package envelope

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"
)

var (
	htmlComment = regexp.MustCompile(`(?ms)^(?:[\t\p{Z}]*<!--.*?(?:-->|\z))+`)
	codeFence   = regexp.MustCompile("^(?:(`{3,})[^`]*$|(~{3,}))")
	// lineName finds the name in "**Next step:** …", also when plain or in a list.
	lineName = regexp.MustCompile(`^[-+*_ ]*([A-Za-z ]+?)[*_ ]*:`)
)

// maxBodyChars is the longest issue or comment that GitHub takes.
const maxBodyChars = 65_536

// Message is an envelope with the prose below it.
type Message struct {
	Envelope
	Prose string
	// Advice says what would help the message's reader. It never makes a message invalid.
	Advice []string
}

// Read decides whether body is a valid message: a well-formed envelope with prose below it. The error is
// [ErrNoEnvelope] for ordinary text; any other lists each problem on a line of its own.
func Read(body string) (Message, error) {
	fields, rest, err := split(body)
	if err != nil {
		return Message{}, err
	}
	m := Message{Prose: Prose(rest)}
	m.Envelope, err = parseFields(fields)
	if m.Prose == "" {
		err = errors.Join(err, errors.New("there is no prose below the envelope: say in words what it means"))
	}
	if err != nil {
		return Message{}, err
	}
	if m.Kind == KindVerdict && m.Ref == (Ref{}) {
		m.Advice = append(m.Advice, "add ref=REPO#NUMBER, the issue that the verdict answers")
	}
	if m.Kind == KindHandoff {
		named := namedLines(rest)
		var missing []string
		for _, name := range handoffLines {
			if !named[strings.ToLower(name)] {
				missing = append(missing, "**"+name+":**")
			}
		}
		if len(missing) > 0 {
			m.Advice = append(m.Advice, "if this hands over unfinished work, add lines that start with "+list(missing))
		}
	}
	if utf8.RuneCountInString(body) > maxBodyChars {
		m.Advice = append(m.Advice, fmt.Sprintf("shorten it: GitHub refuses more than %d characters", maxBodyChars))
	}
	return m, nil
}

// Check fails unless body is valid and gets no advice, as every message that Greenroom writes must be.
// Other writers' messages are checked by [Read].
func Check(body string) error {
	m, err := Read(body)
	if len(m.Advice) > 0 {
		return errors.New(strings.Join(m.Advice, "\n"))
	}
	return err
}

// Prose returns what a reader of the page sees of body: all but its envelope, its marker, other HTML
// comments that start a line, and the blank space around it.
func Prose(body string) string {
	return strings.TrimSpace(htmlComment.ReplaceAllString(strings.TrimPrefix(body, "\uFEFF"), ""))
}

// namedLines returns the lower-case names that open lines of prose, outside fenced code.
func namedLines(prose string) map[string]bool {
	named := map[string]bool{}
	fence := ""
	for line := range strings.Lines(prose) {
		line = strings.TrimSpace(line)
		if fence != "" {
			if strings.HasPrefix(line, fence) && strings.Trim(line, fence[:1]) == "" {
				fence = ""
			}
		} else if match := codeFence.FindStringSubmatch(line); match != nil {
			fence = match[1] + match[2]
		} else if match := lineName.FindStringSubmatch(line); match != nil {
			named[strings.ToLower(match[1])] = true
		}
	}
	return named
}
