package config

import (
	"slices"
	"time"
)

// Workspace is the folder of the file tools and the commands.
type Workspace struct {
	// Root is empty if there is none or, in a venue, if the venue names none.
	Root     string   `koanf:"root"`
	Approval Approval `koanf:"approval"`
	// AllowFiles are path.Match patterns for the .env and key files that the file tools may use.
	AllowFiles []string `koanf:"allowFiles"`

	// Repo is a git address or an absolute path, in place of Root. The fields below go with it.
	Repo string `koanf:"repo" empty:"omit" secret:"url"`
	// Base is empty for the repository's default branch.
	Base  string   `koanf:"base" empty:"omit"`
	Setup []string `koanf:"setup" empty:"omit" text:"verbatim"`
	// SetupFingerprint stands for Setup as the file has it. It is empty without workers, or without Setup.
	SetupFingerprint string `koanf:"-"`
	// Network and Timeout are those of run. Read, Write and Env are also setup's.
	Network bool              `koanf:"network" empty:"omit"`
	Timeout time.Duration     `koanf:"timeout" empty:"omit"`
	Read    []string          `koanf:"read" empty:"omit"`
	Write   []string          `koanf:"write" empty:"omit"`
	Env     map[string]string `koanf:"env" empty:"omit" text:"verbatim" secret:"maybe"`
	// MemoryMB and Processes bound each program that runs in a copy.
	MemoryMB  int64 `koanf:"memoryMb" empty:"omit"`
	Processes int   `koanf:"processes" empty:"omit"`
	// Copies is the folder for mirrors and working copies.
	Copies string `koanf:"copies" empty:"omit"`
}

// WorkspaceUse is the workspace of some engagements, and the tools that go with it.
type WorkspaceUse struct {
	// With a Repo, its Root is the folder of that repository's mirror and copies.
	Workspace
	// RealRoot is Root with its links followed.
	RealRoot string
	// Contained names the tools that reach nothing beyond a working copy, if confinement works.
	Contained []string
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

// WorkspaceRoots lists, in order, each folder that is a workspace or holds those of direct chats, or working copies.
func (c *Config) WorkspaceRoots() []string {
	var roots []string
	for _, use := range c.workspaces {
		if use.Root != "" {
			roots = append(roots, use.Root)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(roots)))
}

// ReadsGitHub reports whether the file declares read_github: it has a workspace, and a repository on GitHub.
func (c *Config) ReadsGitHub() bool { return c.readsGitHub }

// GitHubRepoOf returns a venue's github.repo, or "". An exposed agent gets the file's.
func (c *Config) GitHubRepoOf(venue VenueID) string {
	if v := c.Venue(venue); v != nil {
		return v.GitHub.Repo
	}
	return c.GitHub.Repo
}
