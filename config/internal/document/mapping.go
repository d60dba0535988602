package document

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

type entry struct {
	key   string
	line  int
	value *yaml.Node
}

// entries lists a mapping's keys, then those that "<<" merges into it and that it does not override.
// Two keys are the same if identity makes them equal.
func entries(at *Position, mapping *yaml.Node, identity func(string) string) []entry {
	var all []entry
	taken := map[string]bool{}
	var collect func(n *yaml.Node)
	collect = func(n *yaml.Node) {
		var merged []*yaml.Node
		firstLine := map[string]int{}
		for i := 0; i+1 < len(n.Content); i += 2 {
			key, value, line := target(n.Content[i]), target(n.Content[i+1]), n.Content[i].Line
			id := identity(key.Value)
			switch {
			case key.Kind != yaml.ScalarNode:
				at.onLine(line).Errorf("a key must be a word")
			case key.ShortTag() == "!!merge" && value.Kind == yaml.SequenceNode:
				merged = append(merged, value.Content...)
			case key.ShortTag() == "!!merge":
				merged = append(merged, value)
			case isNull(value) && !isPlainWord(key.Value):
				at.onLine(line).Errorf("%s", strayText(key.Value))
			case firstLine[id] != 0:
				at.onLine(line).Errorf("key %q is given twice; the first is on line %d", key.Value, firstLine[id])
			default:
				firstLine[id] = line
				if !taken[id] {
					taken[id] = true
					all = append(all, entry{key.Value, line, value})
				}
			}
		}
		for _, other := range merged {
			if target(other).Kind == yaml.MappingNode {
				collect(target(other))
			} else {
				at.onLine(other.Line).Errorf(`"<<" can merge only keys with values`)
			}
		}
	}
	collect(mapping)
	return all
}

// plainWord leaves the length out, since each repeat would hold a table of all letters.
var plainWord = regexp.MustCompile(`^[\pL\pN_$-]+$`)

func isPlainWord(text string) bool {
	return utf8.RuneCountInString(text) <= 24 && plainWord.MatchString(text)
}

// strayText describes a key with no value that is no word, such as the whole of {token:abc}.
// It may hold a secret, so it is not repeated.
func strayText(text string) string {
	if key, _, found := strings.Cut(text, ":"); found && isPlainWord(key) {
		return `put a space after "` + key + `:"`
	}
	return `has text where "key: value" belongs`
}

// target follows an alias.
func target(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}
