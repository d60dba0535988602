package config

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"
)

// checkConfinement refuses a key that would not be enforced.
func (l *loader) checkConfinement(at *position, c *Confinement, networkByDefault bool) {
	confine, network := at.Key("confine"), at.Key("network")
	c.Confine = c.Confine || !confine.Given() || confine.Invalid()
	if c.Confine && len(c.Wrapper) == 0 {
		c.Network = c.Network || networkByDefault && !network.Given()
		l.checkPaths(at.Key("read"), c.Read)
		l.checkPaths(at.Key("write"), c.Write)
		return
	}

	reason := "has no effect with a wrapper, which alone decides what the program reaches"
	if c.Confine {
		l.checkArgv(at.Key("wrapper"), c.Wrapper)
	} else {
		reason = "has no effect with confine: false"
		refuseKeys(at, reason, "wrapper")
	}
	refuseKeys(at, reason, "read", "write")
	if !c.Network {
		refuseKeys(at, reason, "network")
	}
	c.Network = true
}

func refuseKeys(at *position, reason string, keys ...string) {
	for _, key := range keys {
		if at.Key(key).Given() {
			at.Key(key).Errorf("%s", reason)
		}
	}
}

// checkPaths makes each path absolute.
func (l *loader) checkPaths(at *position, paths []string) {
	for i, path := range paths {
		if !required(at.Index(i), path) {
			continue
		}
		paths[i] = l.absolute(path)
		if _, err := os.Stat(paths[i]); errors.Is(err, fs.ErrNotExist) && !l.isWorkspace(paths[i]) {
			at.Index(i).Warnf("%s does not exist, and the program cannot create it", paths[i])
		}
	}
}

// isWorkspace reports whether the gateway creates the folder at its start.
func (l *loader) isWorkspace(path string) bool {
	return path == l.AI.Tools.Workspace.Root || slices.ContainsFunc(l.AI.Venues, func(v Venue) bool { return v.Workspace.Root == path })
}

// checkRoutesAreProtected requires a token if a program may have network, which includes loopback.
func (l *loader) checkRoutesAreProtected(at *position) {
	token := l.root.Key("http").Key("token")
	if l.HTTP.Token != "" || token.Invalid() {
		return
	}
	var names []string
	var first *position
	add := func(section *position, name string, c Confinement) {
		if c.Network {
			if names = append(names, name); first == nil {
				first = section.Key(name)
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(l.AI.Tools.Commands)) {
		add(at.Key("commands"), name, l.AI.Tools.Commands[name].Confinement)
	}
	for _, name := range slices.Sorted(maps.Keys(l.AI.Tools.MCP)) {
		add(at.Key("mcp"), name, l.AI.Tools.MCP[name].Confinement)
	}
	for _, name := range slices.Sorted(maps.Keys(l.AI.Models)) {
		add(l.root.Key("ai").Key("models"), name, l.AI.Models[name].Confinement)
	}
	if first != nil {
		first.Errorf("a program that may have network (%s) could use the gateway's HTTP routes: set http.token, or confine it with network: false",
			strings.Join(names, ", "))
	}
}
