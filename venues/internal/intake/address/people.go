package address

import (
	"strings"

	"github.com/greenroom/greenroom/adapters"
)

// anyPerson stands for people where names are read as members' are.
const anyPerson = "person"

// readPeople reads a text for people's names: whole, or their first word.
func readPeople(text string, names []string) reading {
	people := Member{Agent: anyPerson}
	for _, name := range names {
		first, _, _ := strings.Cut(name, " ")
		people.Names = append(people.Names, name, first)
	}
	return read(Room{Members: []Member{people}}, adapters.Message{Text: text})
}

// MayOpenWithName is a quick test for "name:" or "name,", whatever the name.
func MayOpenWithName(text string) bool {
	const longestRun = 100
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return strings.ContainsAny(line[:min(len(line), longestRun)], ",:、،，：")
}

// OpensWithPerson reports whether a text opens by addressing one of the named people, in any form that addresses a member.
func OpensWithPerson(text string, names ...string) bool {
	opening, _ := readPeople(text, names).openingRun()
	return len(opening) > 0
}

// ForOthers reports whether a stored text addresses people, and neither a member nor the reader.
// others are the names that count without an "@".
func ForOthers(room Room, text, reader string, others []string) bool {
	room.HasMentions = false // A stored mention is only text.
	m := adapters.Message{Text: text}
	if named, _ := readPeople(text, []string{reader}).firstAddress(false); named != "" || OpensWithPerson(text, reader) {
		return false
	}
	_, mentionsOthers := read(room, m).firstAddress(false)
	return (mentionsOthers || OpensWithPerson(text, others...)) && Route(room, m, Context{}).Rule != Addressed
}
