package config

import (
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"
)

func (l *loader) checkTools(at *position) {
	t := &l.AI.Tools
	l.checkWorkspaceKeys(at.Key("workspace"), l.root.Key("ai").Key("venues"))
	l.checkImage(at.Key("image").Key("model"), &t.Image)
	for _, name := range RecallTools {
		l.tools.add(name, false)
	}
	commands, servers := slices.Sorted(maps.Keys(t.Commands)), slices.Sorted(maps.Keys(t.MCP))
	for _, name := range commands {
		t.Commands[name] = l.checkCommand(at.Key("commands").Key(name), name, t.Commands[name])
	}
	l.tools.add(ScheduleTool, false) // Where nobody may approve, it still makes the schedules that run once.
	taken := slices.Concat(l.reservedTools(), commands, servers)
	for _, name := range servers {
		t.MCP[name] = l.checkMCPServer(at.Key("mcp").Key(name), name, t.MCP[name], taken)
	}
	l.checkRoutesAreProtected(at)
}

func (l *loader) reservedTools() []string {
	if l.namesRepo() {
		return slices.Concat(reservedTools, repoTools)
	}
	return reservedTools
}

func (l *loader) checkImage(at *position, image *Image) {
	if image.Model == "" && !at.Invalid() {
		return
	}
	l.tools.add(imageTool, false)
	if !l.modelNames.refer(at, &image.Model, "in ai.models") {
		return
	}
	if api := l.AI.Models[image.Model].API; api != OpenAI && api != OpenAIResponses && api != "" {
		at.Errorf("%q has api: %s, but images need api: openai", image.Model, api)
	}
}

// toolName is what model providers accept.
var toolName = regexp.MustCompile(`^[\w-]{1,64}$`)

func (l *loader) checkCommand(at *position, name string, c Command) Command {
	if !toolName.MatchString(name) {
		at.Errorf(`a tool's name has at most 64 letters, digits, "_" and "-"`)
	}
	if slices.Contains(l.reservedTools(), name) {
		at.Errorf("%q is a built-in tool: choose another name", name)
	}
	l.checkProgram(at, c.Argv, c.Env)
	c.Fingerprint = l.fingerprint(at.Key("argv"), c.Argv)
	l.checkConfinement(at, &c.Confinement, false)
	oneOf(at.Key("evidence"), &c.Evidence, "L1", "L1", "L2", "L3")
	positiveDuration(at.Key("timeout"), &c.Timeout, 2*time.Minute)
	checkApproval(at, &c.Approval)
	l.tools.add(name, c.Approval == ApprovalAlways)
	return c
}

var (
	// serverName leaves room in a tool's name for the server's own part of it.
	serverName = regexp.MustCompile(`^[\w-]{1,32}$`)
	headerName = regexp.MustCompile("^[\\w!#$%&'*+.^`|~-]+$")
)

func (l *loader) checkMCPServer(at *position, name string, s MCPServer, taken []string) MCPServer {
	if !serverName.MatchString(name) {
		at.Errorf(`a server's name has at most 32 letters, digits, "_" and "-"`)
	}
	// Whoever is given NAME_* must get this server's tools, and no others.
	if i := slices.IndexFunc(taken, func(other string) bool { return strings.HasPrefix(other, name+"_") }); i >= 0 {
		at.Errorf("its tools are called %s_*, which also matches %s: choose another name", name, taken[i])
	}
	isProgram, isRemote := len(s.Argv) > 0 || at.Key("argv").Invalid(), s.URL != "" || at.Key("url").Invalid()
	switch {
	case isProgram == isRemote:
		at.Errorf("needs either argv or url")
	case isProgram:
		l.checkProgram(at, s.Argv, s.Env)
		l.checkConfinement(at, &s.Confinement, true)
		if len(s.Headers) > 0 {
			at.Key("headers").Errorf("go with url; a program takes env")
		}
	default:
		checkURL(at.Key("url"), s.URL)
		if len(s.Env) > 0 {
			at.Key("env").Errorf("goes with argv; a url takes headers")
		}
		refuseKeys(at, "goes with argv; a server at a url cannot be confined", "confine", "network", "read", "write", "wrapper")
	}
	checkHeaders(at.Key("headers"), s.Headers)
	positiveDuration(at.Key("timeout"), &s.Timeout, 2*time.Minute)
	checkApproval(at, &s.Approval)
	l.tools.addServer(name, s.Approval == ApprovalAlways)
	return s
}

func checkHeaders(at *position, headers map[string]string) {
	for header, value := range headers {
		if !headerName.MatchString(header) || strings.ContainsAny(value, "\r\n\x00") {
			at.Errorf("a header's name must be one word, and its value one line")
		}
	}
}

func (l *loader) checkProgram(at *position, argv []string, env map[string]string) {
	l.checkArgv(at.Key("argv"), argv)
	checkEnv(at.Key("env"), env)
}

func checkEnv(at *position, env map[string]string) {
	for name := range env {
		if name == "" || strings.ContainsAny(name, "=\x00") {
			at.Errorf(`a variable's name must not be empty, or hold "="`)
		}
	}
}

// checkArgv makes a program's path absolute. A bare name is left for PATH to find.
func (l *loader) checkArgv(at *position, argv []string) {
	switch {
	case len(argv) == 0:
		at.Errorf("is required: the program, then each argument")
	case !required(at.Index(0), argv[0]):
	case hasArguments(argv[0]):
		at.Errorf("no shell splits the words: list each by itself, as in [go, test, ./...]")
	case strings.Contains(filepath.ToSlash(argv[0]), "/"):
		argv[0] = l.absolute(argv[0])
	}
}

// hasArguments tells "go test ./..." from a path with a space in it.
func hasArguments(program string) bool {
	first, _, found := strings.Cut(filepath.ToSlash(program), " ")
	return found && !strings.Contains(first, "/")
}

func checkApproval(in *position, a *Approval) {
	oneOf(in.Key("approval"), a, ApprovalAlways, ApprovalAlways, ApprovalNever)
}
