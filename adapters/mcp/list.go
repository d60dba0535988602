package mcp

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/greenroom/greenroom/agents"
)

const (
	maxTools     = 1000
	maxListBytes = 4 << 20
	maxNameBytes = 64
)

var notInName = regexp.MustCompile(`[^A-Za-z0-9_-]`)

// listTools returns the server's tools in the order of its names for them.
func (s *Server) listTools(ctx context.Context, c *connection) ([]agents.Tool, error) {
	byRemote := map[string]*tool{}
	count, size := 0, 0
	for listed, err := range c.session.Tools(ctx, nil) {
		if err != nil {
			return nil, err
		}
		t, err := s.toolOf(listed)
		if err != nil {
			return nil, err
		}
		count++
		size += len(listed.Name) + len(t.spec.Description) + len(t.spec.Parameters)
		if count > maxTools || size > maxListBytes {
			return nil, fmt.Errorf("the server lists over %d tools, or %d MiB of them", maxTools, maxListBytes>>20)
		}
		byRemote[listed.Name] = t
	}

	remotes := slices.Sorted(maps.Keys(byRemote))
	tools := make([]agents.Tool, len(remotes))
	for i, name := range localNames(s.opts.Name, remotes) {
		t := byRemote[remotes[i]]
		t.spec.Name, tools[i] = name, t
	}
	return tools, nil
}

// toolOf fills in all but the name that models see.
func (s *Server) toolOf(listed *sdk.Tool) (*tool, error) {
	flat, err := flattenTop(listed.InputSchema)
	if err != nil {
		return nil, err
	}
	schema, renamed := repairSchema(flat)
	parameters, err := json.Marshal(schema)
	return &tool{server: s, remote: listed.Name, renamed: renamed, spec: agents.ToolSpec{
		Description:  cmp.Or(listed.Description, listed.Title),
		Parameters:   parameters,
		SideEffect:   listed.Annotations == nil || !listed.Annotations.ReadOnlyHint,
		SkipApproval: s.opts.SkipApproval,
	}}, err
}

// localNames returns a valid, unique name for each of a server's distinct tools. One that is too long, or
// has come to equal another, ends in a hash of the original, so that it means the same tool in every listing.
func localNames(server string, remotes []string) []string {
	names := make([]string, len(remotes))
	uses := map[string]int{}
	for i, remote := range remotes {
		names[i] = notInName.ReplaceAllString(server+"_"+remote, "_")
		uses[names[i]]++
	}
	for i, remote := range remotes {
		name := names[i]
		if len(name) <= maxNameBytes && (uses[name] == 1 || !notInName.MatchString(remote)) {
			continue
		}
		for hash := sha256.Sum256([]byte(remote)); uses[names[i]] > 0; hash = sha256.Sum256(hash[:]) {
			suffix := fmt.Sprintf("_%x", hash[:4])
			names[i] = name[:min(len(name), maxNameBytes-len(suffix))] + suffix
		}
		uses[names[i]]++
	}
	return names
}
