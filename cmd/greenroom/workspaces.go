package main

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/greenroom/greenroom/adapters/confine"
	"github.com/greenroom/greenroom/adapters/workspace"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues"
)

// openWorkspaces creates the venues' folders, and adds the workspaces' tools.
func openWorkspaces(o *venues.Options) error {
	for _, use := range workspacesInUse(o.Config) {
		if use.PerChat || use.Repo != "" {
			continue // It is made with the first chat's folder, or the first copy.
		}
		if err := os.MkdirAll(use.Root, 0o777); err != nil {
			return fmt.Errorf("workspace: %w", err)
		}
	}
	addWorkspaceTools(o)
	o.Confined = o.Copies != nil && (o.Config.Workers || confine.Contains()) // A worker does not start where that is false.
	return nil
}

// addWorkspaceTools also sets o.Files and o.Copies. It creates nothing.
func addWorkspaceTools(o *venues.Options) {
	if len(o.Config.WorkspaceRoots()) == 0 {
		return
	}
	files := fileTools(o.Config)
	boxes := []agents.Toolbox{files}
	if o.Files = files; usesRepos(o.Config) {
		copies := newCopies(o.Config, o.Tracker)
		boxes, o.Copies, o.Files = append(boxes, copies), copies, filesAndCopies{files, copies}
	}
	o.Tools, o.Files = slices.Concat(boxes, o.Tools), chatFolders{o.Files, o.Config}
}

// workspacesInUse lists each folder once, the file-wide one first.
func workspacesInUse(cfg *config.Config) (uses []config.WorkspaceUse) {
	for _, v := range append([]config.Venue{{}}, cfg.AI.Venues...) {
		use := cfg.WorkspaceOf(v.ID, false)
		if use.Root != "" && !slices.ContainsFunc(uses, func(u config.WorkspaceUse) bool { return u.Root == use.Root }) {
			uses = append(uses, use)
		}
	}
	return uses
}

// teamWorkspace is the folder in which doctor looks for what a command needs, or "" if there is none.
func teamWorkspace(cfg *config.Config) string {
	for _, use := range workspacesInUse(cfg) {
		if !use.PerChat && use.Repo == "" {
			return use.Root
		}
	}
	return ""
}

func fileTools(cfg *config.Config) *workspace.Workspace {
	return workspace.NewPerOwner(func(owner agents.Owner) workspace.Folder {
		use := cfg.WorkspaceOf(config.VenueID(owner.Venue), owner.Direct)
		if use.Repo != "" {
			use.Root = "" // Each call brings its copy.
		} else if use.PerChat {
			use.Root = filepath.Join(use.Root, chatFolder(owner))
		}
		return workspace.Folder{Path: use.Root, Private: use.PerChat, AllowFiles: use.AllowFiles}
	})
}

var unsafeInName = regexp.MustCompile(`[^\w-]`)

// chatFolder is a stored name. It shows the person's id, and its hash keeps apart their chats, and ids that look alike.
func chatFolder(owner agents.Owner) string {
	hash := sha256.Sum256(fmt.Appendf(nil, "%q%q%q", owner.Thread.Platform, owner.Thread.Scene, owner.Person))
	return fmt.Sprintf("%s-%.40s-%x", owner.Thread.Platform, unsafeInName.ReplaceAllString(string(owner.Person), "_"), hash[:12])
}
