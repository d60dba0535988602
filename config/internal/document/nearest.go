package document

import (
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

// Nearest returns the known word that is the fewest edits from word,
// and whether it is close enough to be what was meant.
func Nearest[T ~string](word T, known []T) (nearest T, isClose bool) {
	// Comparing only the start of each word bounds the cost.
	start := func(word T) string { return strings.ToLower(string(word[:min(len(word), 64)])) }
	typed, best := start(word), -1
	for _, candidate := range known {
		if d := levenshtein.ComputeDistance(typed, start(candidate)); best < 0 || d < best {
			nearest, best = candidate, d
		}
	}
	return nearest, best >= 0 && best <= max(2, utf8.RuneCountInString(typed)/3)
}
