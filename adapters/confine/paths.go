package confine

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// maxLinks is the kernel's own limit, and ends a cycle.
const maxLinks = 40

// resolve returns an absolute path with no symbolic link in it, and the target of each link on the
// way, by the link's path. A part that does not exist is kept as it is.
func resolve(path string) (resolved string, links map[string]string) {
	const separator = string(filepath.Separator)
	resolved, links = separator, map[string]string{}
	rest := strings.Split(path, separator)
	for followed := 0; len(rest) > 0; {
		next := filepath.Join(resolved, rest[0])
		rest = rest[1:]
		target, err := os.Readlink(next)
		if err != nil || followed == maxLinks {
			resolved = next
			continue
		}
		followed++
		links[next] = target
		if filepath.IsAbs(target) {
			resolved = separator
		}
		rest = append(strings.Split(target, separator), rest...)
	}
	return resolved, links
}

func realPath(path string) string {
	resolved, _ := resolve(path)
	return resolved
}

func realPaths(paths ...string) (resolved []string) {
	for _, path := range paths {
		if path != "" {
			resolved = append(resolved, realPath(path))
		}
	}
	return resolved
}

// within reports whether a clean path is folder, or lies below it.
func within(path, folder string) bool {
	rest, found := strings.CutPrefix(path, strings.TrimSuffix(folder, string(filepath.Separator)))
	return found && (rest == "" || rest[0] == filepath.Separator)
}

func withinAny(path string, folders []string) bool {
	return slices.ContainsFunc(folders, func(folder string) bool { return within(path, folder) })
}

// absolute takes a relative path to start at dir.
func absolute(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}
