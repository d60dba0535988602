package config_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/greenroom/greenroom/config"
)

// withVenues is a project whose agent a has every tool, and b only reads. The venue vN is on line N+4.
func withVenues(tools string, venues ...string) files {
	var text strings.Builder
	fmt.Fprintf(&text, "ai:\n  tools: {%s}\n  venues:\n", tools)
	for i, settings := range venues {
		if !strings.Contains(settings, "conversation") {
			settings += fmt.Sprintf(", conversation: {platform: sandbox, sceneId: s%d}", i)
		}
		if !strings.Contains(settings, "members") {
			settings += ", members: [{agent: a}]"
		}
		fmt.Fprintf(&text, "    - {id: v%d, %s}\n", i, strings.TrimPrefix(settings, ", "))
	}
	return files{"venues.yaml": text.String(), "agents/a/agent.json": `{"tools": ["*"]}`, "agents/b/agent.json": `{"tools": ["read_file"]}`}
}

const (
	work      = "workspace: {root: work, approval: never}"
	everyChat = `conversation: {platform: sandbox, sceneType: private, sceneId: "*"}`
	oneChat   = "conversation: {platform: sandbox, sceneType: private, sceneId: ann}"
	allowAnn  = ", access: {allow: [ann]}"
)

func TestWorkspaceErrors(t *testing.T) {
	for name, c := range map[string]struct {
		files
		want string
	}{
		"holds the file":       {withVenues("workspace: {root: ., approval: never}", ""), "2: …holds this file"},
		"holds it by a link":   {withVenues(work, "workspace: {root: here}"), "4: …holds this file"},
		"holds the agents":     {withVenues(work, "workspace: {root: agents}"), "4: …holds the agents' folder"},
		"holds one agent":      {withVenues(work, "workspace: {root: agents/a}"), "4: …holds the folder of a"},
		"two writers":          {withVenues(work, work, ""), `5: …"v0" could both write`},
		"one inside another":   {withVenues(work, "", "workspace: {root: work/inner}"), "5: …side by side"},
		"chats inside a team":  {withVenues(work, "", everyChat+", workspace: {root: work/chats}"), "5: …side by side"},
		"a chat with no allow": {withVenues(work, everyChat+", "+work), "4: …access.allow"},
		"no root":              {withVenues("", "workspace: {approval: never}"), "4: …root: is required"},
		"a venue's approval":   {withVenues(work, "workspace: {approval: always}"), "4: …must name admins"},
		"a file outside":       {withVenues("workspace: {root: work, approval: never, allowFiles: [../.env]}", ""), "2: …not a path below"},
		"a program in chats":   {withVenues(work+", mcp: {disk: {argv: [x], network: false, read: [work-direct]}}", everyChat), "2: …folders of direct chats"},
	} {
		t.Run(name, func(t *testing.T) {
			project(t, c.files)
			if err := os.Symlink(".", "here"); err != nil {
				t.Skip(err)
			}
			_, err := config.Load("venues.yaml", config.Options{})
			wantErrors(t, err, "venues.yaml:"+c.want)
		})
	}
	given := withVenues(work, "")
	given["venues.yaml"] += "database: sqlite:work/data/g.db\n"
	project(t, given)
	_, err := config.Load("venues.yaml", config.Options{})
	wantErrors(t, err, "venues.yaml:2: …holds the database")
}

func TestWorkspaceOf(t *testing.T) {
	const disk = work + ", mcp: {disk: {argv: [x], network: false, approval: never, write: [work]}}"
	for name, c := range map[string]struct {
		files
		direct bool
		want   string
	}{
		"one writer and a reader":   {withVenues(work, "", "members: [{agent: b}]"), false, "work"},
		"shared on purpose":         {withVenues(work, work, work), false, "work"},
		"below an unused root":      {withVenues(work, "workspace: {root: work/a}", "workspace: {root: work/b}"), false, "work/a"},
		"none":                      {withVenues("", "", work), false, " read_file list_files write_file attach_file search_files edit_file"},
		"direct chats":              {withVenues(work, everyChat+allowAnn, ""), true, "work-direct/*"},
		"direct by the venue":       {withVenues(work, oneChat), false, "work-direct/*"},
		"direct by the platform":    {withVenues(work, work), true, "work-direct/*"},
		"chats in a named folder":   {withVenues(work, everyChat+", workspace: {root: chats}"), true, "chats/*"},
		"one chat's named folder":   {withVenues(work, oneChat+", workspace: {root: notes}"), true, "notes"},
		"the team's, with allow":    {withVenues(disk, everyChat+", "+work+allowAnn), true, "work"},
		"a program with the team's": {withVenues(disk, everyChat), true, "work-direct/* disk_*"},
	} {
		t.Run(name, func(t *testing.T) {
			cfg := load(t, c.files)
			use := cfg.WorkspaceOf("v0", c.direct)
			got := filepath.ToSlash(strings.TrimPrefix(use.Root, filepath.Dir(cfg.Path)+string(filepath.Separator)))
			if use.PerChat {
				got += "/*"
			}
			equal(t, strings.Join(append([]string{got}, use.Withheld...), " "), c.want)
		})
	}
}

func TestOrdinaryValuesAreNoSecrets(t *testing.T) {
	const text = "In production, postgres reads /srv/app/2026/settings with go1.26.0. "
	masker := load(t, files{"venues.yaml": "database: postgres://postgres:postgres@h/db\n" + minimal + `  tools:
    commands: {t: {argv: [x], env: {MODE: production, DIR: /srv/app/2026/settings, GO: go1.26.0, DB_PASS: swordfish, ID: 9f8e7d6c5b4a39281706, DB: "mysql://u:marlinfish@h/d"}}}
`}).Masker()
	equal(t, masker.Stars(text+"swordfish 9f8e7d6c5b4a39281706 marlinfish"), text+"*** *** ***")
}
