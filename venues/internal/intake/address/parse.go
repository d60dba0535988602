package address

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/agents"
)

// reading is a message made ready for finding addresses in.
type reading struct {
	// text is masked and folded, and each platform mention in it is a lone "@".
	text string
	// origin maps each offset of text, its end included, to one of the message.
	origin []int
	// mentions holds the member that the mention at an offset addresses, or "" for anyone else.
	mentions map[int]agents.Name
	// names are folded, longest first.
	names []name
	// members are the room's.
	members []Member
}

type name struct {
	text  string
	agent agents.Name
}

func read(room Room, m adapters.Message) reading {
	r := reading{mentions: map[int]agents.Name{}, names: namesOf(room), members: room.Members}
	mentions := mentionsOf(m)
	masked := mask(m.Text, mentions)

	var f folded
	at := 0
	for _, mention := range mentions {
		if masked[mention.Start] != '@' {
			continue
		}
		f.add(masked[at:mention.Start], at)
		r.mentions[len(f.text)] = room.owner(mention.User)
		f.addRune('@', mention.Start)
		at = mention.End
	}
	f.add(masked[at:], at)
	f.origin = append(f.origin, len(masked))
	r.text, r.origin = string(f.text), f.origin
	return r
}

func namesOf(room Room) []name {
	var names []name
	for _, m := range room.Members {
		for _, n := range m.Names {
			if text := strings.TrimPrefix(fold(n), "@"); text != "" {
				names = append(names, name{text, m.Agent})
			}
		}
	}
	slices.SortStableFunc(names, func(a, b name) int { return cmp.Compare(len(b.text), len(a.text)) })
	return names
}

var (
	// closer is the punctuation that makes an address of a bare name.
	closer = regexp.MustCompile(`^ ?[,:、،]`)
	// joiner is what may stand between two addresses of a run.
	joiner = regexp.MustCompile(`^\s*(?:(?:and\b|[&+/和与と])\s*)?`)
)

// openingRun returns the members in the run of addresses that opens the message, and the offset
// in the message of what follows the run. A colon ends a run.
func (r reading) openingRun() (members []agents.Name, rest int) {
	var named []agents.Name
	unclosed := false // a bare name has had no comma or colon after it yet
	for at, newLine := r.afterSharedBot(r.skipSpace(0)), false; ; {
		agent, end := r.addressAt(at)
		if agent == "" && !newLine {
			agent, end = r.nameAt(at)
			unclosed = true
		}
		if agent == "" {
			return members, rest
		}
		if !slices.Contains(named, agent) {
			named = append(named, agent)
		}
		punctuation := closer.FindString(r.text[end:])
		end += len(punctuation)
		if unclosed = unclosed && punctuation == ""; !unclosed {
			members, rest = named, r.origin[r.skipSpace(end)]
		}
		gap := joiner.FindString(r.text[end:])
		if strings.HasSuffix(punctuation, ":") || unclosed && strings.TrimSpace(gap) == "" {
			return members, rest
		}
		at, newLine = end+len(gap), strings.Contains(gap, "\n")
	}
}

// afterSharedBot passes over the mention in "@bot builder: …", if that bot posts for the builder. People mean only the builder.
func (r reading) afterSharedBot(at int) int {
	owner := r.mentions[at]
	if owner == "" {
		return at
	}
	next := len(r.text) - len(strings.TrimLeft(strings.TrimPrefix(r.text[at+1:], ":"), " "))
	named, end := r.nameAt(next)
	botOf := func(agent agents.Name) adapters.UserID {
		return r.members[slices.IndexFunc(r.members, func(m Member) bool { return m.Agent == agent })].PostsAs
	}
	if named == "" || !closer.MatchString(r.text[end:]) || botOf(named) == "" || botOf(named) != botOf(owner) {
		return at
	}
	return next
}

// firstAddress returns the first member that is mentioned or named after an "@". If there is
// none, others reports whether somebody else is.
func (r reading) firstAddress(hasMentions bool) (agent agents.Name, others bool) {
	for at, c := range r.text {
		if c != '@' {
			continue
		}
		_, mention := r.mentions[at]
		if before := lastRune(r.text[:at]); !mention && (before == '/' || isWord(before) && !isUnspaced(before)) {
			continue
		}
		if agent, _ := r.addressAt(at); agent != "" {
			return agent, false
		}
		others = others || mention || (!hasMentions || at == r.skipSpace(0)) && isHandle(r.text[at+1:])
	}
	return "", others
}

// isHandle reports whether s, which follows an "@", opens with what may be a person's name.
// A package such as "@types/node" is none.
func isHandle(s string) bool {
	rest := strings.TrimLeftFunc(s, func(r rune) bool { return isWord(r) || r == '-' })
	return isWord(firstRune(s)) && (!strings.HasPrefix(rest, "/") || !isWord(firstRune(rest[1:])))
}

// addressAt returns the member whose mention or "@name" starts at an offset, or "", and where it ends.
func (r reading) addressAt(at int) (agent agents.Name, end int) {
	if agent, ok := r.mentions[at]; ok {
		return agent, at + 1
	}
	if strings.HasPrefix(r.text[at:], "@") {
		return r.nameAt(at + 1)
	}
	return "", at
}

// nameAt returns the member whose whole name starts at an offset, or "", and where it ends.
func (r reading) nameAt(at int) (agent agents.Name, end int) {
	for _, n := range r.names {
		after, ok := strings.CutPrefix(r.text[at:], n.text)
		if ok && !midWord(r.text, at+len(n.text)) && !extendsName(after) {
			return n.agent, at + len(n.text)
		}
	}
	return "", at
}

// extendsName reports whether s makes a longer name of the one before it, as "-two" or ".com" do.
func extendsName(s string) bool {
	return s != "" && strings.ContainsRune("-./", rune(s[0])) && isWord(firstRune(s[1:]))
}

func (r reading) skipSpace(at int) int {
	return len(r.text) - len(strings.TrimLeft(r.text[at:], " \n"))
}
