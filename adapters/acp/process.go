package acp

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/greenroom/greenroom/adapters/confine"
	"github.com/greenroom/greenroom/adapters/internal/child"
	"github.com/greenroom/greenroom/agents"
)

const (
	// maxLineBytes is the SDK's limit.
	maxLineBytes = 10 << 20
	// exitGrace is how long a program has to save its session, once its input has ended.
	exitGrace = 2 * time.Second
)

// process is one run of the program.
type process struct {
	*Agent
	run     agents.CodingRun
	dir     string
	client  *client
	server  *server
	conn    *sdk.ClientSideConnection
	stdin   *os.File
	stdout  *os.File
	reading sync.WaitGroup

	// alive ends with the program's first fault. Ending it ends the program.
	alive context.Context
	fail  context.CancelCauseFunc
	// exited is closed once exit and startErr are set.
	exited   chan struct{}
	exit     child.Exit
	startErr error
}

func (a *Agent) start(ctx context.Context, run agents.CodingRun, s agents.Supervisor) (_ *process, err error) {
	p := &process{Agent: a, run: run, exited: make(chan struct{})}
	p.alive, p.fail = context.WithCancelCause(context.WithoutCancel(ctx))
	p.client = newClient(ctx, s, a.opts.IdleTimeout, p.fail)
	defer func() {
		if err != nil {
			p.client.close()
			p.fail(err)
		}
	}()
	if p.server, err = listen(a.relayFor(run, s), p.client, run.Tools); err != nil {
		return nil, err
	}
	policy, job, err := p.job()
	if err == nil {
		job.Stdin, p.stdin, err = os.Pipe()
	}
	if err == nil {
		if p.stdout, job.Stdout, err = os.Pipe(); err != nil {
			job.Stdin.Close()
			p.stdin.Close()
		}
	}
	if err != nil {
		p.server.close()
		return nil, err
	}
	p.client.program, p.client.dir, p.client.tools = a.program, p.dir, run.Tools
	go func() {
		p.exit, p.startErr = policy.Run(p.alive, job)
		close(p.exited)
		p.stdin.Close() // A write to a program that has ended must not block.
		_ = p.stdout.SetReadDeadline(time.Now().Add(child.Linger))
	}()
	messages, checked := io.Pipe()
	p.reading.Go(func() { checked.CloseWithError(p.read(checked)) })
	context.AfterFunc(p.alive, func() { messages.Close() })
	p.conn = sdk.NewClientSideConnection(p.client, p.stdin, messages)
	p.conn.SetLogger(slog.New(slog.DiscardHandler))
	return p, nil
}

// job makes the program's home, and says what it may reach.
func (p *process) job() (confine.Policy, confine.Job, error) {
	policy, run := p.opts.Confinement, p.run
	home, err := policy.Gateway.OwnHome(fmt.Sprintf("%q %q %q", p.opts.Name, run.Engagement, run.Agent))
	if err != nil {
		return policy, confine.Job{}, err
	}
	if p.opts.LimitsOf != nil {
		policy.Limits = p.opts.LimitsOf(run.Owner)
	}
	setup := p.program.setupFor(p.server.endpoint())
	if err := setup.write(home); err != nil {
		return policy, confine.Job{}, fmt.Errorf("its settings could not be written: %w", child.StartError(err))
	}
	job := confine.Job{Home: home, Bridge: &confine.Bridge{Port: p.server.port, Serve: p.server.http.Serve}}
	job.Argv, job.Env, job.Mask = slices.Clone(p.opts.Argv), setup.env, p.opts.Mask
	for i, arg := range job.Argv { // It runs in the workspace, where a file of that name is not the operator's.
		if info, err := os.Stat(filepath.Join(p.opts.Dir, arg)); i > 0 && err == nil && info.Mode().IsRegular() {
			job.Argv[i] = filepath.Join(p.opts.Dir, arg)
		}
	}
	if policy.BuiltIn() || p.server.via != nil { // Otherwise its login is in the user's own home.
		job.Env["HOME"] = home
	}
	maps.Copy(job.Env, p.opts.Env)

	var folders []string
	for _, folder := range run.Files {
		folders = append(folders, filepath.Join(run.Workspace, filepath.FromSlash(folder)))
	}
	switch whole := slices.Contains(run.Files, "."); {
	case run.Workspace == "":
		job.Dir = filepath.Join(home, "work")
	case run.Write && whole:
		job.Dir, job.Workspace = run.Workspace, run.Workspace
	case !policy.BuiltIn():
		return policy, job, errors.New("this request may not change its whole workspace, and only the gateway's own confinement can hold it to that")
	case run.Write:
		job.Dir, policy.Write = run.Workspace, slices.Concat(policy.Write, folders)
	default:
		job.Dir, policy.Read = run.Workspace, slices.Concat(policy.Read, folders)
	}
	if p.dir, err = filepath.EvalSymlinks(job.Dir); err != nil {
		return policy, job, child.StartError(err)
	}
	return policy, job, nil
}

// read passes the program's messages on, until it prints something else.
func (p *process) read(to io.Writer) error {
	lines := bufio.NewScanner(p.stdout)
	lines.Buffer(nil, maxLineBytes)
	for lines.Scan() {
		line := bytes.TrimSpace(lines.Bytes())
		if len(line) == 0 {
			continue
		}
		var message struct{ JSONRPC string }
		if json.Unmarshal(line, &message) != nil || message.JSONRPC == "" {
			p.fail(fmt.Errorf("its program printed something that is not the Agent Client Protocol: %.120q", p.opts.Mask.Text(string(line))))
			break
		}
		p.client.silence.reset()
		if _, err := fmt.Fprintf(to, "%s\n", line); err != nil {
			break
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		p.fail(errors.New("its program printed a line of over 10 MiB"))
	}
	return io.EOF
}

// stop ends the program and the server. It returns the cause behind err, the conversation's error.
func (p *process) stop(err error) error {
	fault, lost := context.Cause(p.alive), isClosed(p.conn.Done()) || isClosed(p.exited)
	p.client.close()
	p.stdin.Close()
	select {
	case <-p.exited:
	case <-time.After(exitGrace):
	}
	p.fail(context.Canceled)
	<-p.exited
	p.stdout.Close()
	p.reading.Wait()
	p.server.close()
	p.client.wait()

	switch _, answered := errors.AsType[refusal](err); {
	case err == nil:
		return nil
	case fault != nil:
		return fault
	case p.startErr != nil:
		return fmt.Errorf("its program could not start: %w", p.startErr)
	case p.exit.Exceeded != "":
		return errors.New("its program ended, as " + p.exit.Exceeded)
	case !lost && (answered || p.exit.Code <= 0):
		return err
	}
	if output := strings.TrimSpace(p.opts.Mask.Text(p.exit.Output)); output != "" {
		return fmt.Errorf("its program ended (%s), having said: %.200s", p.exit.Status, lastWords(output))
	}
	return fmt.Errorf("its program ended (%s)", p.exit.Status)
}

// lastWords returns the last line that names an error, or else the last line.
func lastWords(output string) string {
	lines := strings.Split(output, "\n")
	for _, line := range slices.Backward(lines) {
		if strings.Contains(strings.ToLower(line), "error") {
			return strings.TrimSpace(line)
		}
	}
	return lines[len(lines)-1]
}

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
