package config

import (
	"fmt"
	"strings"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/greenroom/greenroom/config/internal/document"
)

var lookalikes = strings.NewReplacer("i\u0307", "i", "ı", "i", "\u2010", "-")

// fold makes the names equal that addressing cannot tell apart: those that differ only in letter
// case, width, the encoding of accents, spacing or invisible characters.
func fold[T ~string](name T) string {
	letters := lookalikes.Replace(norm.NFKC.String(cases.Fold().String(norm.NFKC.String(string(name)))))
	visible := strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Cf, unicode.Variation_Selector) {
			return -1
		}
		return r
	}, letters)
	return strings.Join(strings.Fields(visible), " ")
}

// names is a set that can be looked up in any letter case. The zero value is empty.
type names[T ~string] struct {
	all []T
	// spelling maps each name, both as it is and folded, to the name.
	spelling map[string]T
}

// add reports false if the set already has the name in some letter case.
func (n *names[T]) add(name T) bool {
	if n.spelling == nil {
		n.spelling = map[string]T{}
	}
	_, taken := n.spelling[fold(name)]
	if !taken {
		n.spelling[fold(name)] = name
	}
	n.spelling[string(name)] = name
	n.all = append(n.all, name)
	return !taken
}

// find reports whether the set has the name, and gives the name the set's spelling.
func (n *names[T]) find(name *T) bool {
	found, ok := n.spelling[string(*name)]
	if !ok {
		found, ok = n.spelling[fold(*name)]
	}
	if ok {
		*name = found
	}
	return ok
}

// refer is find, and records an error that an unknown name is not what, such as "a member".
func (n *names[T]) refer(at *position, name *T, what string) bool {
	if n.find(name) {
		return true
	}
	at.Errorf("%q is not %s%s", *name, what, n.hint(*name))
	return false
}

// hint suggests what an unknown name may have meant. A huge set is not searched.
func (n *names[T]) hint(name T) string {
	if len(n.all) <= 200 {
		if nearest, isClose := document.Nearest(name, n.all); isClose {
			return fmt.Sprintf("; did you mean %q?", nearest)
		}
	}
	return ""
}
