package repo

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/greenroom/greenroom/adapters/internal/child"
)

// passedOn are the variables by which an operator's git reaches a server.
var passedOn = []string{
	"SSH_AUTH_SOCK", "GIT_SSH", "GIT_SSH_COMMAND", "GIT_SSL_CAINFO", "GIT_SSL_CAPATH", "SSL_CERT_FILE", "SSL_CERT_DIR", "XDG_CONFIG_HOME",
	"GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM",
	"http_proxy", "https_proxy", "all_proxy", "no_proxy", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY",
}

// settings win over the operator's own.
var settings = [][2]string{
	{"core.hooksPath", os.DevNull},
	{"core.fsmonitor", "false"},
	{"core.autocrlf", "false"},
	{"core.splitIndex", "false"},
	{"gc.autoDetach", "false"},
	{"maintenance.auto", "false"},
	{"submodule.recurse", "false"},
	{"push.followTags", "false"},
	{"push.gpgSign", "false"},
	{"http.lowSpeedLimit", "1"},
	{"http.lowSpeedTime", "60"},
}

// gitRun is one run of git.
type gitRun struct {
	args     []string
	env      map[string]string
	settings [][2]string
	input    io.Reader
}

// git runs in the mirror.
func (s *Source) git(ctx context.Context, input io.Reader, args ...string) ([]byte, error) {
	return gitRun{args: args, input: input, env: map[string]string{"GIT_DIR": s.mirror()}}.output(ctx)
}

// remote is git for a command that reaches the repository. The token is in no file and no argument.
func (s *Source) remote(ctx context.Context, args ...string) ([]byte, error) {
	g := gitRun{args: args, env: map[string]string{"GIT_DIR": s.mirror()}}
	if s.Token != nil {
		token, err := s.Token(ctx)
		if err != nil {
			return nil, err
		}
		header := "Authorization: Basic " + base64.StdEncoding.EncodeToString([]byte("x-access-token:"+token))
		g.settings = [][2]string{{"http." + s.URL + ".extraHeader", header}, {"http.followRedirects", "false"}, {"credential.helper", ""}}
	}
	return g.output(ctx)
}

func (g gitRun) output(ctx context.Context) (out []byte, err error) {
	program := child.Program{
		Argv: append([]string{"git"}, g.args...), Dir: os.TempDir(),
		Env: map[string]string{"LC_ALL": "C", "GIT_TERMINAL_PROMPT": "0", "GIT_NO_REPLACE_OBJECTS": "1"},
	}
	for _, name := range passedOn {
		if value, set := os.LookupEnv(name); set {
			program.Env[name] = value
		}
	}
	all := slices.Concat(g.settings, settings)
	program.Env["GIT_CONFIG_COUNT"] = strconv.Itoa(len(all))
	for i, setting := range all {
		program.Env[fmt.Sprint("GIT_CONFIG_KEY_", i)], program.Env[fmt.Sprint("GIT_CONFIG_VALUE_", i)] = setting[0], setting[1]
	}
	maps.Copy(program.Env, g.env)

	var pipes sync.WaitGroup
	var from, to *os.File
	if from, program.Stdout, err = os.Pipe(); err != nil {
		return nil, err
	}
	defer from.Close()
	if g.input != nil {
		if program.Stdin, to, err = os.Pipe(); err != nil {
			program.Stdout.Close()
			return nil, err
		}
		pipes.Go(func() {
			defer to.Close()
			_, _ = io.Copy(to, g.input) // If git stops reading, it says why.
		})
	}
	var readErr error
	pipes.Go(func() { out, readErr = io.ReadAll(from) })
	exit, err := program.Run(ctx)
	pipes.Wait()
	switch {
	case err != nil:
		return nil, fmt.Errorf("git could not start: %w", err)
	case exit.Stopped:
		return nil, fmt.Errorf("git %s: %w", g.args[0], ctx.Err())
	case exit.Code != 0:
		return nil, fmt.Errorf("git %s: %.600s", g.args[0], cmp.Or(strings.Join(strings.Fields(exit.Output), " "), exit.Status))
	}
	return out, readErr
}
