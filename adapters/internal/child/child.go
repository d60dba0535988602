// Package child runs programs that inherit no secrets and leave no processes behind.
package child

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"runtime"
	"time"

	"github.com/greenroom/greenroom/adapters/mask"
)

const (
	// grace is how long a program has to clean up before it is killed.
	grace = time.Second
	// Linger is how long a pipe is worth reading after its program has ended.
	// Only a process that left the group can still be holding it open.
	Linger = 2 * time.Second
)

// Program is something to run, with no shell.
type Program struct {
	// Argv begins with a name on our own PATH, or a path, which may be relative to Dir.
	Argv []string
	Dir  string
	// Env is added to the few harmless variables that are inherited.
	Env map[string]string
	// Stdin, if nil, is empty. Stdout, if nil, joins the standard error in Exit.Output.
	// Run closes both.
	Stdin, Stdout *os.File
	// ExtraFiles are its files from number 3 on. The caller closes them.
	ExtraFiles []*os.File
	// Supervisor says that Argv runs the real program in a session of its own, and kills it at any
	// signal, as bwrap does. The request to stop then goes to that session.
	Supervisor bool
	// Mask keeps part of a secret out of an Exit.Output that is cut. The caller masks the rest.
	Mask   *mask.Masker
	Limits Limits
}

// Exit is how a program ended.
type Exit struct {
	// Code is -1 if the program was killed or stopped.
	Code int
	// Stopped says that the context ended first.
	Stopped bool
	// Exceeded, if set, is a clause that says which of its Limits the program was killed for.
	Exceeded string
	// Status is the system's description, such as "exit status 2" or "signal: killed".
	Status string
	// Output is valid UTF-8. If there was much, its middle is left out, with a note.
	Output string
}

// Run runs the program until it exits or ctx ends, and then ends every process in its group.
// An error means that it could not start, and names no folder.
func (p Program) Run(ctx context.Context) (Exit, error) {
	// Linux sends the parent-death signal when the thread that started a process ends.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()

	group := newGroup()
	cmd, pipe, err := p.start(ctx, group)
	if err != nil {
		group.kill()
		return Exit{}, StartError(err)
	}
	defer pipe.Close()

	out := output{mask: p.Mask}
	drained := make(chan struct{})
	go func() {
		defer close(drained)
		_, _ = io.Copy(&out, pipe) // What was read before an error is all that there is to show.
	}()
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		_ = cmd.Wait() // ProcessState tells the same.
	}()

	stopped, exceeded := false, ""
	select {
	case <-exited:
	case exceeded = <-p.Limits.watch(cmd.Process.Pid, exited):
	case <-ctx.Done():
		stopped = true
		if !p.Supervisor || !interruptChildren(cmd.Process.Pid) {
			group.interrupt()
		}
		await(exited, grace)
	}
	group.kill()
	_ = cmd.Process.Kill() // In case it has left the group.
	<-exited
	await(drained, Linger)
	pipe.Close()
	<-drained

	exit := Exit{Code: cmd.ProcessState.ExitCode(), Stopped: stopped, Exceeded: exceeded, Status: cmd.ProcessState.String(), Output: out.String()}
	if stopped || exceeded != "" {
		exit.Code = -1
	}
	return exit, nil
}

// start returns the running program and the pipe of its output.
func (p Program) start(ctx context.Context, g *group) (*exec.Cmd, *os.File, error) {
	defer p.Stdin.Close()
	defer p.Stdout.Close()
	if err := ctx.Err(); err != nil {
		return nil, nil, err
	}
	if len(p.Argv) == 0 {
		return nil, nil, errors.New("argv is empty")
	}
	r, w, err := os.Pipe()
	if err != nil {
		return nil, nil, err
	}
	defer w.Close()

	cmd := exec.Command(p.Argv[0], p.Argv[1:]...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = p.Dir, Environment(p.Env), g.attributes()
	cmd.Stdout, cmd.Stderr, cmd.ExtraFiles = w, w, p.ExtraFiles
	if p.Stdin != nil {
		cmd.Stdin = p.Stdin
	}
	if p.Stdout != nil {
		cmd.Stdout = p.Stdout
	}
	if err := cmd.Start(); err != nil {
		r.Close()
		return nil, nil, err
	}
	g.adopt(cmd.Process)
	return cmd, r, nil
}

// StartError keeps the cause of err and drops its paths.
func StartError(err error) error {
	if e, ok := errors.AsType[*exec.Error](err); ok {
		err = e.Err
	}
	if e, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("the program or its working folder: %w", e.Err)
	}
	return err
}

func await(done <-chan struct{}, limit time.Duration) {
	select {
	case <-done:
	case <-time.After(limit):
	}
}
