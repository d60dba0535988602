package confine

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

type access int

const (
	hidden access = iota
	readOnly
	readWrite
)

// view is what one job may do with each file. The rule with the longest path decides.
type view struct {
	// program and dir are the job's, made absolute.
	program, dir string
	// programDirs hold the program and its interpreters, and stay on PATH.
	programDirs []string
	// rules are by real path.
	rules map[string]access
	// links holds the target of each symbolic link that leads to an allowed path.
	links map[string]string
	// writable are the folders whose content programs or agents control. A link or a script there
	// must not decide what else is allowed.
	writable []string
	// secrets are the gateway's files, by real path.
	secrets []string
}

// viewFor sets the rules in rising order of priority, since a later one for a path replaces an earlier.
func (p Policy) viewFor(job Job, private ...string) (*view, error) {
	cache, err := p.Gateway.cache()
	if err != nil {
		return nil, err
	}
	dir, err := filepath.Abs(job.Dir)
	if err != nil {
		return nil, err
	}
	workspaces := realPaths(append([]string{job.Workspace, cache}, p.Gateway.Workspaces...)...)
	v := &view{
		dir: realPath(dir), rules: map[string]access{}, links: map[string]string{},
		writable: slices.Concat(workspaces, realPaths(p.Write...)), secrets: secretFiles(p.Gateway.Files),
	}
	if v.program, err = findProgram(job.Argv[0], dir); err != nil {
		return nil, err
	}

	for _, path := range systemPaths() {
		v.allow(path, readOnly)
	}
	v.allowProgram(job)
	for _, folder := range p.hiddenFolders(job) {
		if !slices.ContainsFunc(softwareFolders, func(software string) bool { return within(software, folder) }) {
			v.rules[folder] = hidden
		}
	}
	for _, folder := range workspaces {
		v.rules[folder] = hidden
	}
	for _, path := range p.Read {
		v.allow(path, readOnly)
	}
	for _, path := range slices.Concat(p.Write, private) {
		v.allow(path, readWrite)
	}
	if exists(job.Workspace) && !v.allow(job.Workspace, readWrite) {
		return nil, errors.New("its workspace lies behind a link in a folder that programs can write")
	}
	for _, path := range append(realPaths(cache), v.secrets...) {
		v.rules[path] = hidden
	}
	return v, nil
}

// hiddenFolders matter where they lie inside something readable, as /usr/src/app does.
func (p Policy) hiddenFolders(job Job) []string {
	home, _ := os.UserHomeDir()
	folders := slices.Concat(p.Gateway.Folders, settingsFolders(), []string{home})
	for _, file := range p.Gateway.Files {
		folders = append(folders, filepath.Dir(file))
	}
	// A hidden folder inside the workspace would stop a program from making files at its top.
	own := realPaths(job.Workspace)
	return slices.DeleteFunc(realPaths(folders...), func(folder string) bool { return withinAny(folder, own) })
}

// allow adds a rule, unless path is missing or leads through a link that a program could have made.
func (v *view) allow(path string, a access) bool {
	if !exists(path) {
		return false
	}
	resolved, links := resolve(path)
	for link := range links {
		if withinAny(link, v.writable) {
			return false
		}
	}
	maps.Copy(v.links, links)
	v.rules[resolved] = a
	return true
}

// accessTo takes a real path.
func (v *view) accessTo(path string) access {
	for {
		if a, found := v.rules[path]; found {
			return a
		}
		parent := filepath.Dir(path)
		if parent == path {
			return hidden
		}
		path = parent
	}
}

func (v *view) readable(path string) bool { return v.accessTo(realPath(path)) != hidden }

// secretFiles returns the real paths of the files, and of those beside them that are as secret.
func secretFiles(files []string) []string {
	secrets := realPaths(files...)
	for _, file := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(files, secrets)))) {
		dir, name := filepath.Split(file)
		secrets = append(secrets, filepath.Join(realPath(dir), name))
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			path := filepath.Join(dir, entry.Name())
			isCopy := strings.HasPrefix(strings.TrimLeft(entry.Name(), ".#"), name) // Editors put these marks first.
			if (isCopy || isEnvFile(entry.Name())) && !isFolder(path) {
				secrets = append(secrets, realPath(path))
			}
		}
	}
	return secrets
}

func isEnvFile(name string) bool {
	name = strings.ToLower(name)
	return name == "env" || strings.HasPrefix(name, ".env") || strings.HasSuffix(name, ".env")
}
