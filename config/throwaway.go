package config

import (
	"crypto/rand"
	"path/filepath"
	"regexp"
	"slices"
)

var onlineKey = regexp.MustCompile(`^(http|endpoints|github|a2a\.mailbox\.expose|ai\.venues\[\d+]\.(github|schedules|conversation\.(platform|sceneId|threadId)))$`)

func (l *loader) takeOffline() {
	l.HTTP.Token = rand.Text()
	l.tools.add(messageTool, false)
	l.tools.add(readGitHubTool, false)
	for i := range l.AI.Venues {
		v := &l.AI.Venues[i]
		v.Conversation.Platform, v.Conversation.SceneID = Sandbox, string(v.ID)
	}
}

// Throwaway returns an Offline configuration with only the venue of a case. Its database and its workspace are in dir.
// It has no limits, and lets everyone in the case speak. Operator is an admin, unless the venue needs none.
func (c *Config) Throwaway(venue Venue, of Case, dir string) *Config {
	use := WorkspaceUse{Workspace: Workspace{Approval: venue.Workspace.Approval, AllowFiles: venue.Workspace.AllowFiles}}
	actual := c.WorkspaceOf(venue.ID, false)
	if use.Contained = actual.Contained; slices.Contains(use.Contained, WriteTools[0]) {
		use.Approval = ApprovalNever // Edits in a working copy do not wait either.
	}
	if actual.Root != "" || of.Workspace != nil || of.Copy != "" {
		use.Root = filepath.Join(dir, "work")
		use.RealRoot = realPath(use.Root)
	}
	venue.Workspace, venue.Limits, venue.ReplyIn = use.Workspace, Limits{}, InChannel
	a := &venue.Access
	if len(a.Admins) > 0 || len(a.Allow) == 0 && use.Root != "" {
		a.Admins = append(slices.Clip(a.Admins), Operator)
	}
	for _, m := range of.Say {
		if len(a.Allow) > 0 {
			a.Allow = append(slices.Clip(a.Allow), m.User)
		}
	}
	copied := *c
	copied.Workers = false
	copied.Database, copied.AI.Venues, copied.AI.Tools.Workspace = "sqlite:"+filepath.Join(dir, "greenroom.db"), []Venue{venue}, use.Workspace
	copied.workspaces = map[audience]WorkspaceUse{{}: use, {direct: true}: use}
	return &copied
}
