package config

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/config/internal/document"
)

// LoadSuite reads the cases at path, and checks their names against a configuration. Its errors are like those of Load.
func LoadSuite(path string, cfg *Config) (*Suite, error) {
	data, err := document.Read(os.Open, path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	var report document.Report
	suite, root := new(Suite), report.File(path)
	if document.Decode(root, data, suite, document.Options{Syntax: document.YAML, Tag: "koanf", Shorthand: true}) {
		if len(suite.Cases) == 0 {
			root.Key("cases").Errorf("is required: list at least one case")
		}
		s := suiteChecker{cfg: cfg, dir: filepath.Dir(path)}
		for _, v := range cfg.AI.Venues {
			s.venues.add(v.ID)
		}
		for _, name := range slices.Sorted(maps.Keys(cfg.Agents)) {
			s.agents.add(name)
		}
		for i := range suite.Cases {
			s.checkCase(root.Key("cases").Index(i), &suite.Cases[i])
		}
	}
	if errs := report.Errors(); len(errs) > 0 {
		return nil, errors.New(strings.Join(errs, "\n"))
	}
	return suite, nil
}

type suiteChecker struct {
	cfg    *Config
	dir    string
	cases  names[string]
	venues names[VenueID]
	agents names[agents.Name]
}

func (s *suiteChecker) checkCase(at *position, c *Case) {
	if required(at.Key("name"), c.Name) && !s.cases.add(c.Name) {
		at.Key("name").Errorf("another case is already called %q", c.Name)
	}
	if c.Venue != "" {
		s.venues.refer(at.Key("venue"), &c.Venue, "in ai.venues")
	}
	if len(c.Say) == 0 || c.Say[len(c.Say)-1].History || c.Say[len(c.Say)-1].Agent != "" {
		at.Key("say").Errorf("must end with a person's message that is not history")
	}
	for i := range c.Say {
		s.checkMessage(at.Key("say").Index(i), &c.Say[i], i)
	}
	if c.Copy != "" {
		c.Copy = resolve(s.dir, c.Copy)
		if info, err := os.Stat(c.Copy); err != nil || !info.IsDir() {
			at.Key("copy").Errorf("%s is not a folder", c.Copy)
		}
	}
	if at.Key("workspace").Given() && c.Workspace == nil {
		c.Workspace = map[string]string{}
	}
	checkLocalPaths(at.Key("workspace"), c.Workspace)
	for _, name := range slices.Sorted(maps.Keys(c.Tools)) {
		if identifier(at.Key("tools").Key(name), name) && IsInnerTool(name) {
			at.Key("tools").Key(name).Errorf("reaches nothing outside, so it always runs")
		}
	}
	s.checkExpectation(at.Key("expect"), c)
}

func checkLocalPaths[T any](at *position, files map[string]T) {
	for _, path := range slices.Sorted(maps.Keys(files)) {
		if !filepath.IsLocal(path) {
			at.Key(path).Errorf("is not a path below the workspace")
		}
	}
}

func (s *suiteChecker) checkMessage(at *position, m *CaseMessage, earlier int) {
	if len(m.Files) == 0 {
		required(at.Key("text"), m.Text)
	}
	if m.User == "" {
		m.User = Operator
	}
	if m.Agent != "" {
		m.History = s.agents.refer(at.Key("agent"), &m.Agent, "an agent")
	}
	for _, key := range []struct {
		name   string
		number int
	}{{"replyTo", m.ReplyTo}, {"thread", m.Thread}} {
		if at := at.Key(key.name); at.Given() && (key.number < 1 || key.number > earlier) {
			at.Errorf("must be the number of an earlier message, counted from 1")
		}
	}
	if earlier == 0 && (m.Interrupt || m.ReplyToAnswer) {
		at.Errorf("is the first message, so it cannot interrupt or reply")
	}
}

func (s *suiteChecker) checkExpectation(at *position, c *Case) {
	e := &c.Expect
	if reflect.ValueOf(*e).IsZero() {
		at.Errorf("is required, as in expect: {outcome: Success}")
	}
	if e.Lead != "" {
		s.agents.refer(at.Key("lead"), &e.Lead, "an agent")
	}
	oneOf(at.Key("outcome"), &e.Outcome, "", "Success", "No-op", "Exhausted", "Blocked", "Stalled", "Approval-required", Frozen)
	checkLocalPaths(at.Key("files"), e.Files)
	referEach(at.Key("agents"), e.Agents, &s.agents, "an agent")
	referEach(at.Key("notAgents"), e.NotAgents, &s.agents, "an agent")

	var tools names[string]
	known := slices.Concat(reservedTools, slices.Sorted(maps.Keys(s.cfg.AI.Tools.Commands)), slices.Sorted(maps.Keys(c.Tools)))
	for _, name := range known {
		tools.add(name)
	}
	const what = "a tool of Greenroom, a command, or in the case's tools"
	referEach(at.Key("tools"), e.Tools, &tools, what)
	referEach(at.Key("notTools"), e.NotTools, &tools, what)
}

func referEach[T ~string](at *position, list []T, known *names[T], what string) {
	for i := range list {
		known.refer(at.Index(i), &list[i], what)
	}
}
