//go:build unix

package child

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
)

// watchScript reads the name of one more group, and waits for the end of its input, which comes
// when we die. It then kills that group and its own.
const watchScript = `trap '' HUP INT TERM; read -r other; read -r _; kill -s KILL -- $other 0`

// group is a program and its descendants.
type group struct {
	// watcher leads the group, and ends it if we are killed. It starts first, so that the program
	// is never unwatched. It is nil on a system without a shell.
	watcher *exec.Cmd
	input   io.Writer
	// ids are the watcher's process group, and the one that the program may start, as timeout(1) does.
	ids []int
}

func newGroup() *group {
	watcher := exec.Command("/bin/sh", "-c", watchScript)
	watcher.Env = []string{}
	watcher.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	input, err := watcher.StdinPipe()
	if err != nil || watcher.Start() != nil {
		return &group{input: io.Discard}
	}
	return &group{watcher: watcher, input: input, ids: []int{watcher.Process.Pid}}
}

// attributes start a program in the group.
func (g *group) attributes() *syscall.SysProcAttr {
	attributes := &syscall.SysProcAttr{Setpgid: true}
	if g.watcher != nil {
		attributes.Pgid = g.watcher.Process.Pid
	}
	killOnParentDeath(attributes)
	return attributes
}

func (g *group) adopt(program *os.Process) {
	g.ids = append(g.ids, program.Pid)
	_, _ = fmt.Fprintln(g.input, -program.Pid) // It fails if the program has killed the watcher.
}

func (g *group) interrupt() { g.signal(syscall.SIGTERM) }

func (g *group) kill() {
	g.signal(syscall.SIGKILL)
	if g.watcher != nil {
		_ = g.watcher.Wait() // It reports the signal just sent.
	}
}

func (g *group) signal(s syscall.Signal) {
	for _, id := range g.ids {
		_ = syscall.Kill(-id, s) // It fails if the group is empty.
	}
}
