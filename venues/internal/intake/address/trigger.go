package address

import (
	"path"
	"slices"
	"strings"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/agents"
)

// byTriggers picks the member with the most keywords and file patterns that match.
// Ties go to the entry, and then to the first listed.
func byTriggers(room Room, m adapters.Message) Decision {
	subject := subjectOf(m)
	decision, best := Decision{Rule: NoTrigger}, 0
	for _, member := range room.Members {
		score := subject.score(member.Triggers)
		if score > best || score > 0 && score == best && member.Agent == room.Entry {
			decision, best = give(member.Agent, Trigger), score
		}
	}
	return decision
}

// subject is what triggers are matched against, all of it folded. Code and quotes are part of
// it: they say what a message is about, though not whom it is for.
type subject struct {
	text string
	// files are attached, or named by a word with a dot or a slash.
	files []string
	// words are the other words, of which one such as "Makefile" may name a file too.
	words []string
}

func subjectOf(m adapters.Message) subject {
	text := []byte(m.Text)
	for _, mention := range mentionsOf(m) {
		fill(text[mention.Start:mention.End], opaque)
	}
	s := subject{text: strings.Join(strings.Fields(fold(string(text))), " ")}
	for _, file := range m.Files {
		s.files = append(s.files, fold(file.Name))
	}
	for word := range strings.FieldsFuncSeq(strings.ReplaceAll(s.text, `\`, "/"), endsPath) {
		// In an unspaced script, the sentence may go on right after a file's extension.
		if dot := strings.LastIndexByte(word, '.'); dot >= 0 {
			if end := strings.IndexFunc(word[dot:], isUnspaced); end >= 0 {
				word = word[:dot+end]
			}
		}
		if word = strings.TrimRight(word, "."); strings.ContainsAny(word, "./") {
			s.files = append(s.files, word)
		} else {
			s.words = append(s.words, word)
		}
	}
	return s
}

func endsPath(r rune) bool {
	return !isWord(r) && !strings.ContainsRune("./-+", r)
}

func (s subject) score(rules agents.TriggerRules) int {
	return countMatches(rules.Keywords, s.hasKeyword) + countMatches(rules.FilePatterns, s.hasFile)
}

// countMatches counts the different triggers that match.
func countMatches(triggers []string, matches func(string) bool) int {
	matched := map[string]bool{}
	for _, trigger := range triggers {
		if trigger = fold(trigger); trigger != "" && matches(trigger) {
			matched[trigger] = true
		}
	}
	return len(matched)
}

func (s subject) hasKeyword(keyword string) bool {
	for at := 0; ; at++ {
		skip := strings.Index(s.text[at:], keyword)
		if skip < 0 {
			return false
		}
		if at += skip; !midWord(s.text, at) && !midWord(s.text, at+len(keyword)) {
			return true
		}
	}
}

func (s subject) hasFile(pattern string) bool {
	segments := strings.Split(path.Clean("/" + pattern)[1:], "/")
	matches := func(file string) bool { return matchTail(segments, strings.Split(file, "/")) }
	// "Dockerfile*" may match a plain word, but "*" must not match them all.
	spelledOut := isWord(firstRune(path.Base(pattern)))
	return slices.ContainsFunc(s.files, matches) || spelledOut && slices.ContainsFunc(s.words, matches)
}

// matchTail reports whether a pattern's segments match the last segments of a path, since people
// name a file from any folder above it. "**" is any number of segments. A malformed pattern matches nothing.
func matchTail(pattern, segments []string) bool {
	// reached[i] holds if the pattern so far can end just before segments[i].
	reached := slices.Repeat([]bool{true}, len(segments)+1)
	for n, p := range pattern {
		if p == "**" && n < len(pattern)-1 {
			for i := range segments {
				reached[i+1] = reached[i+1] || reached[i]
			}
			continue
		}
		if p == "**" {
			return slices.Contains(reached[:len(segments)], true)
		}
		for i, segment := range slices.Backward(segments) {
			matched, _ := path.Match(p, segment)
			reached[i+1] = reached[i] && matched
		}
		reached[0] = false
	}
	return reached[len(segments)]
}
