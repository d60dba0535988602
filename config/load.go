package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/config/internal/document"
)

// Options are the settings from the program and its command line, which win over the file's.
type Options struct {
	// Model replaces ai.models.default: one of ModelFlagForms.
	Model string
	// Listen replaces http.listen.
	Listen string
	// Tools are added by a program that embeds the gateway, so that agents may list them.
	Tools []agents.ToolSpec
	// Offline puts every venue in the sandbox, and leaves out the endpoints, GitHub, HTTP and exposed agents, with their secrets.
	Offline bool
}

// Load reads the venues file at path, and the agents that it names. It uses no network.
// A platform other than the sandbox is valid only if the program imports its adapter.
//
// The error has a line for every mistake, as "file:line: cause", and holds no secret.
func Load(path string, opts Options) (*Config, error) {
	l, err := read(path, func(key string) bool {
		return key == "ai.models.default" && opts.Model != "" || key == "http.listen" && opts.Listen != "" || opts.Offline && onlineKey.MatchString(key)
	})
	if err != nil {
		return nil, err
	}
	if opts.Offline {
		l.takeOffline()
	}
	ai, mailbox := l.root.Key("ai"), l.root.Key("a2a").Key("mailbox")

	// Each section may rely on those before it.
	l.checkDatabase(l.root.Key("database"))
	positiveDuration(l.root.Key("retention"), &l.Retention, 720*time.Hour)
	l.checkHTTP(l.root.Key("http"), opts.Listen)
	l.checkEndpoints(l.root.Key("endpoints"))
	l.checkGitHub(l.root.Key("github"))
	l.checkModels(ai.Key("models"), opts.Model)
	l.checkGuard(ai.Key("guard"))
	l.checkTools(ai.Key("tools"))
	for _, tool := range opts.Tools {
		l.tools.add(tool.Name, tool.SideEffect && !tool.SkipApproval)
	}
	l.findAgents(ai.Key("agentsDir"))
	l.checkRemotes(mailbox.Key("remotes"))
	l.checkVenues(ai.Key("venues"))
	l.checkCodingAgentsCanStart(ai.Key("venues"))
	l.checkTimeZones(l.root)
	l.checkSchedules(ai.Key("venues"))
	l.checkInbox(l.root.Key("github").Key("inbox"))
	l.checkExposures(mailbox.Key("expose"))
	l.checkWorkspaces(ai.Key("tools"), ai.Key("venues"))
	l.checkWorkers(l.root.Key("workers"))

	if err := l.err(); err != nil {
		return nil, err
	}
	l.Warnings = l.redact(l.report.Warnings())
	return l.Config, nil
}

// Database returns the Config.Database of the file at path. It needs no other setting to be
// valid, and no variable that only another setting uses.
func Database(path string) (string, error) {
	l, err := read(path, func(key string) bool { return key != "database" })
	if err != nil {
		return "", err
	}
	l.checkDatabase(l.root.Key("database"))
	if err := l.err(); err != nil {
		return "", err
	}
	return l.Database, nil
}

type position = document.Position

// loader fills in a Config's defaults and finds its errors, a section at a time.
type loader struct {
	*Config
	report document.Report
	root   *position
	// dir is the file's folder as the user gave it, which keeps the paths in errors short.
	dir string

	endpointNames names[EndpointName]
	endpoints     map[EndpointName]Endpoint
	modelNames    names[string]
	// scriptByDefault is set if the script model is used because the file names no other.
	scriptByDefault bool
	tools           toolCatalog
	// asksForEdits holds the venues whose workspace says approval: always in so many words.
	asksForEdits map[VenueID]bool
	// agentsDir is AI.AgentsDir, relative in the way that dir is.
	agentsDir  string
	agentNames names[agents.Name]
	// agentsListed is false if agentsDir is invalid; missing agents are then not reported one by one.
	agentsListed bool
}

// read decodes the file, leaving out the keys for which skip is true.
func read(path string, skip func(key string) bool) (*loader, error) {
	data, err := document.Read(os.Open, path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	abs, err := filepath.Abs(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	l := &loader{Config: &Config{Path: abs}, dir: filepath.Dir(path)}
	l.root = l.report.File(path)
	opts := document.Options{Syntax: document.YAML, Tag: "koanf", LookupEnv: l.lookupEnv, Skip: skip}
	if !document.Decode(l.root, data, l.Config, opts) {
		return nil, l.err()
	}
	return l, nil
}

func (l *loader) err() error {
	if errs := l.report.Errors(); len(errs) > 0 {
		return errors.New(strings.Join(l.redact(errs), "\n"))
	}
	return nil
}

// absolute resolves a path that the file gives.
func (l *loader) absolute(path string) string { return resolve(filepath.Dir(l.Path), path) }

func resolve(dir, path string) string {
	if rest, found := strings.CutPrefix(path, "~/"); found {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, rest)
		}
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}
