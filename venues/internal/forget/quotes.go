package forget

import (
	"encoding/json"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/greenroom/greenroom/venues/internal/engagement"
)

const (
	// A text, or a line of it, is recognised from window bytes. That keeps a "yes please" from being erased wherever it occurs.
	window = 16
	// longRun bytes of a text are recognised without the rest.
	longRun = 2 * window
	// clockSkew is how far a platform's clock may be ahead of ours.
	clockSkew = 30 * time.Second
)

// quotes finds a person's words in other texts, in a time that does not grow with how much they wrote.
type quotes struct {
	// since holds each text with the time when it was first written. Nothing older quotes it.
	since map[string]time.Time
	// windows holds every text under each of its runs of window bytes that do not overlap.
	windows map[string][]position
}

type position struct {
	text string
	at   int
}

func newQuotes() *quotes { return &quotes{map[string]time.Time{}, map[string][]position{}} }

// add takes a text with and without the addresses that open it, and each of its lines. What it quotes itself is not the person's.
func (q *quotes) add(text string, at time.Time) {
	own, _, _ := strings.Cut("\n"+text, "\n>")
	q.addOne(own, at)
	for line := range strings.Lines(text) {
		if !strings.HasPrefix(line, ">") {
			q.addOne(line, at)
		}
	}
}

func (q *quotes) addOne(text string, at time.Time) {
	text = strings.TrimSpace(text)
	rest := text
	for strings.HasPrefix(rest, "@") {
		_, rest, _ = strings.Cut(rest, " ")
	}
	if rest != text {
		q.addOne(rest, at)
	}
	inJSON, _ := json.Marshal(text) // As in a tool's result, or a call that an agent recalls.
	for _, form := range []string{text, string(inJSON[1 : len(inJSON)-1]), jsonEscapes.Replace(text)} {
		q.addForm(form, at)
	}
}

var jsonEscapes = strings.NewReplacer(`"`, `\"`, `\`, `\\`, "\n", `\n`)

func (q *quotes) addForm(text string, at time.Time) {
	since, known := q.since[text]
	if text != "" && (!known || at.Before(since)) {
		q.since[text] = at
	}
	for i := 0; !known && i+window <= len(text); i += window {
		q.windows[text[i:i+window]] = append(q.windows[text[i:i+window]], position{text, i})
	}
}

// erase replaces the quotations in a text that was written at a time.
func (q *quotes) erase(text string, at time.Time) string {
	var erased strings.Builder
	done := 0
	for i := 0; i+window <= len(text); i++ {
		if start, end := q.longestAt(text, i, done, at); end > start {
			erased.WriteString(text[done:start] + engagement.DeletedText)
			done, i = end, end-1
		}
	}
	if done == 0 {
		return text
	}
	return erased.String() + text[done:]
}

// longestAt returns the longest quotation that holds text[i:i+window], and does not start before from.
func (q *quotes) longestAt(text string, i, from int, at time.Time) (start, end int) {
	for _, p := range q.windows[text[i:i+window]] {
		if !q.since[p.text].Before(at.Add(clockSkew)) {
			continue
		}
		before, after := 0, window
		for before < p.at && before < i-from && p.text[p.at-before-1] == text[i-before-1] {
			before++
		}
		for p.at+after < len(p.text) && i+after < len(text) && p.text[p.at+after] == text[i+after] {
			after++
		}
		whole := before == p.at && (p.at+after == len(p.text) || strings.HasPrefix(text[i+after:], "…"))
		if (whole || before+after >= longRun) && before+after > end-start {
			start, end = i-before, i+after
		}
	}
	for start < end && !utf8.RuneStart(text[start]) {
		start++
	}
	for end > start && end < len(text) && !utf8.RuneStart(text[end]) {
		end--
	}
	return start, end
}

// eraseQuoted is erase for a person's text, where only what is marked as a quotation is not their own.
func (q *quotes) eraseQuoted(text string, at time.Time) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		if strings.HasPrefix(line, ">") {
			lines[i] = q.erase(line, at)
		}
	}
	return strings.Join(lines, "\n")
}

// shownIn reports whether one of our notices shows a text, even a short one after a colon.
func (q *quotes) shownIn(markdown string, at time.Time) bool {
	text := strings.ReplaceAll(markdown, `\`, "")
	for line := range strings.Lines(text) {
		for rest, found := strings.TrimSpace(line), true; found; {
			_, rest, found = strings.Cut(rest, ": ")
			if since, known := q.since[rest]; known && since.Before(at.Add(clockSkew)) {
				return true
			}
		}
	}
	return q.erase(text, at) != text
}

const jsonString = `"(?:[^"\\]|\\.)*"`

var (
	anyString = regexp.MustCompile(`()(` + jsonString + `)`)
	// itemText finds the words in an outbox item. Its other strings are ids, which a message could equal.
	itemText = regexp.MustCompile(`("(?:text|title|account|threadTitle|oldTitle)":)(` + jsonString + `)`)
	// itemOffset is a position in an item's text.
	itemOffset = regexp.MustCompile(`"endAt":\d+`)
)

// eraseInJSON keeps valid JSON valid.
func (q *quotes) eraseInJSON(text string, at time.Time) string {
	if !json.Valid([]byte(text)) {
		return q.erase(text, at)
	}
	return q.eraseInStrings(anyString, text, at)
}

func (q *quotes) eraseInItem(data []byte, at time.Time) []byte {
	if erased := q.eraseInStrings(itemText, string(data), at); erased != string(data) {
		return []byte(itemOffset.ReplaceAllString(erased, `"endAt":0`))
	}
	return data
}

func (q *quotes) eraseInStrings(found *regexp.Regexp, text string, at time.Time) string {
	return found.ReplaceAllStringFunc(text, func(match string) string {
		parts := found.FindStringSubmatch(match)
		var value string
		_ = json.Unmarshal([]byte(parts[2]), &value) // The whole is valid.
		if erased := q.erase(value, at); erased != value {
			encoded, _ := json.Marshal(erased)
			return parts[1] + string(encoded)
		}
		return match
	})
}
