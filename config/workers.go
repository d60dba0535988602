package config

import (
	"cmp"
	"crypto/rand"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/greenroom/greenroom/agents"
)

func (l *loader) checkWorkers(at *position) {
	switch {
	case !l.Workers, l.root.Key("database").Invalid():
	case !strings.HasPrefix(l.Database, "postgres"):
		at.Errorf("needs PostgreSQL, through which workers get their jobs: set database to postgres://…, or leave this out")
	case !l.namesRepo():
		at.Warnf("workers run only the workspaces that have repo, and this file has none")
	}
}

// fingerprint lets a worker compare an argv with the gateway's. It is of the words as they are written,
// since a variable, or a path from the file's folder, rightly differs between machines.
func (l *loader) fingerprint(at *position, argv []string) string {
	if !l.Workers || len(argv) == 0 {
		return ""
	}
	written := make([]string, len(argv))
	for i := range argv {
		written[i] = at.Index(i).Written()
	}
	return agents.Fingerprint(written...)
}

// RunsOnWorkers reports whether workers run a tool, where the workspace is a repository.
func (c *Config) RunsOnWorkers(tool string) bool {
	_, isCommand := c.AI.Tools.Commands[tool]
	return c.Workers && (isCommand || tool == RunTool || IsFileTool(tool))
}

// workerKey matches the keys that a worker reads, and gatewayModelKey those of ai.models that it does not.
var (
	workerKey       = regexp.MustCompile(`^(database|workers|ai(\.agentsDir|\.tools|\.venues(\[\d+](\.id)?)?)?|ai\.(models|tools\.(workspace|commands)|venues\[\d+]\.workspace)([.[].*)?)$`)
	gatewayModelKey = regexp.MustCompile(`^ai\.models\..+\.(baseUrl|apiKey|headers|model|reasoning|timeout|maxOutputTokens|contextTokens|maxTools|price|fallback|concurrency)$`)
)

// LoadWorker reads what a worker needs of a venues file: the database, the workspaces that have a repository, the
// commands and the coding agents. It reads no agent, and no variable that only another setting uses.
func LoadWorker(path string) (*Config, error) {
	l, err := read(path, func(key string) bool {
		return !workerKey.MatchString(key) || gatewayModelKey.MatchString(key) && !strings.Contains(key, ".env.")
	})
	if err != nil {
		return nil, err
	}
	l.ForWorker, l.HTTP.Token = true, rand.Text() // The gateway checks that it has a token.
	ai := l.root.Key("ai")
	l.checkDatabase(l.root.Key("database"))
	for name := range l.AI.Models {
		l.modelNames.add(name)
	}
	for _, name := range slices.Sorted(maps.Keys(l.AI.Models)) {
		if api := l.apiOf(name); api == ACP {
			l.AI.Models[name] = l.checkCodingAgent(ai.Key("models").Key(name), l.AI.Models[name])
		} else { // It is never called. Each job names the real model, and doctor starts a program with this one.
			l.AI.Models[name] = Model{API: api, Model: name, MaxOutputTokens: modelDefaults.MaxOutputTokens}
		}
	}
	l.AI.AgentsDir = l.absolute(cmp.Or(l.AI.AgentsDir, "agents")) // If it is there, programs must not read it.
	l.checkTools(ai.Key("tools"))
	l.workspaces = map[audience]WorkspaceUse{}
	for _, v := range append(slices.Clip(l.AI.Venues), Venue{Workspace: l.AI.Tools.Workspace}) {
		var use WorkspaceUse
		if l.hasRepo(&v) {
			use = l.repoFor(&v, false) // The gateway decides whether a direct chat gets it.
		}
		l.workspaces[audience{v.ID, false}], l.workspaces[audience{v.ID, true}] = use, use
	}
	switch at := l.root.Key("workers"); {
	case !l.Workers && !at.Invalid():
		at.Errorf("must be true for a worker to run, here and in the gateway's file")
	case !l.namesRepo():
		at.Errorf("workers run only the workspaces that have repo, and this file has none")
	default:
		l.checkWorkers(at)
	}
	if err := l.err(); err != nil {
		return nil, err
	}
	l.Warnings = l.redact(l.report.Warnings())
	return l.Config, nil
}
