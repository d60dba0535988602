package confine

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
)

// fileSet is a view with no hidden rules, since Landlock can only allow. It also suits bubblewrap:
// a mount over a hidden file would be lost when an editor replaces that file.
type fileSet struct {
	// Grants cover all that is below them. A folder comes before what it holds.
	Grants []grant
	// Partial are allowed folders that hold something hidden. Their other entries are granted one by
	// one, so nothing can be added to them, and what is added from outside is not seen.
	Partial []partialFolder
	links   map[string]string
}

type grant struct {
	Path  string
	Write bool
}

type partialFolder struct {
	Path string
	// HidesFolder says that the right to list all folders below Path would show names that are hidden.
	HidesFolder bool
}

func (v *view) flatten() fileSet {
	set := fileSet{links: maps.Clone(v.links)}
	var hiddenPaths []string
	for path, a := range v.rules {
		if a == hidden {
			hiddenPaths = append(hiddenPaths, path)
		}
	}

	var add func(path string, a access)
	add = func(path string, a access) {
		below := slices.DeleteFunc(slices.Clone(hiddenPaths), func(h string) bool { return !within(h, path) })
		if len(below) == 0 {
			set.Grants = append(set.Grants, grant{Path: path, Write: a == readWrite})
			return
		}
		hidesFolder := slices.ContainsFunc(below, func(h string) bool { return !slices.Contains(v.secrets, h) })
		set.Partial = append(set.Partial, partialFolder{Path: path, HidesFolder: hidesFolder})
		entries, _ := os.ReadDir(path)
		for _, entry := range entries {
			inner := filepath.Join(path, entry.Name())
			switch rule, ruled := v.rules[inner]; {
			case ruled && rule == hidden:
			case entry.Type() == fs.ModeSymlink:
				if target, err := os.Readlink(inner); err == nil {
					set.links[inner] = target
				}
			default:
				add(inner, a)
			}
		}
	}
	for _, path := range slices.Sorted(maps.Keys(v.rules)) {
		if a := v.rules[path]; a != hidden && !v.inherits(path, a) {
			add(path, a)
		}
	}
	return set
}

// inherits reports whether a folder above path gives it that access already.
func (v *view) inherits(path string, a access) bool {
	for parent := filepath.Dir(path); parent != path; path, parent = parent, filepath.Dir(parent) {
		if rule, found := v.rules[parent]; found && (rule == hidden || rule >= a) {
			return rule != hidden
		}
	}
	return false
}

// covers reports whether path is within a grant.
func (s fileSet) covers(path string) bool {
	return slices.ContainsFunc(s.Grants, func(g grant) bool { return within(path, g.Path) })
}
