package config

import "slices"

// Workspace is the folder of the file tools and the commands.
type Workspace struct {
	// Root is empty if there is none or, in a venue, if the venue names none.
	Root     string   `koanf:"root"`
	Approval Approval `koanf:"approval"`
	// AllowFiles are path.Match patterns for the .env and key files that the file tools may use.
	AllowFiles []string `koanf:"allowFiles"`
}

// WorkspaceUse is the workspace of some engagements, and the tools that go with it.
type WorkspaceUse struct {
	Workspace
	// PerChat is set if Root only holds a folder for each person's direct chat.
	PerChat bool
	// Withheld are patterns for the tools that would reach another workspace, or need one and have none.
	Withheld []string
}

type audience struct {
	venue  VenueID
	direct bool
}

// WorkspaceOf returns the workspace of a venue's engagements. direct is set if the platform says that
// the chat is a direct one. An exposed agent, which is in no venue of the file, gets the file-wide workspace.
func (c *Config) WorkspaceOf(venue VenueID, direct bool) WorkspaceUse {
	if use, known := c.workspaces[audience{venue, direct}]; known {
		return use
	}
	return c.workspaces[audience{direct: direct}]
}

// WorkspaceRoots lists, in order, each folder that is a workspace or holds those of direct chats.
func (c *Config) WorkspaceRoots() []string {
	var roots []string
	for _, use := range c.workspaces {
		if use.Root != "" {
			roots = append(roots, use.Root)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(roots)))
}
