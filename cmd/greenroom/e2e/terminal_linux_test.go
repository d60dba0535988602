package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/greenroom/greenroom/cmd/greenroom/internal/rig"
)

// keyboard is a person at a pseudo-terminal.
type keyboard struct {
	t      *testing.T
	pty    *os.File
	chat   *exec.Cmd
	unread string
}

func startChat(l *lobby, args ...string) *keyboard {
	l.t.Helper()
	must := func(err error) {
		l.t.Helper()
		if err != nil {
			l.t.Fatal(err)
		}
	}
	// Opened so, the file takes a deadline.
	fd, err := unix.Open("/dev/ptmx", unix.O_RDWR|unix.O_NOCTTY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		l.t.Skipf("needs a pseudo-terminal: %v", err)
	}
	k := &keyboard{t: l.t, pty: os.NewFile(uintptr(fd), "pty")}
	l.t.Cleanup(func() { k.pty.Close() })
	must(unix.IoctlSetPointerInt(fd, unix.TIOCSPTLCK, 0))
	must(unix.IoctlSetWinsize(fd, unix.TIOCSWINSZ, &unix.Winsize{Row: 24, Col: 80}))
	number, err := unix.IoctlGetInt(fd, unix.TIOCGPTN)
	must(err)
	tty, err := os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	must(err)
	defer tty.Close()

	k.chat = exec.CommandContext(l.t.Context(), rig.Binary(l.t), append([]string{"chat"}, args...)...)
	k.chat.Dir, k.chat.Env = l.site.Dir, []string{"TERM=xterm", "GORACE=atexit_sleep_ms=0"}
	k.chat.Stdin, k.chat.Stdout, k.chat.Stderr = tty, tty, tty
	k.chat.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	must(k.chat.Start())
	l.t.Cleanup(func() { k.exit() })
	must(k.pty.SetDeadline(time.Now().Add(rig.Timeout)))
	return k
}

// press types keys, and waits for each text to appear, in order.
func (k *keyboard) press(keys string, texts ...string) {
	k.t.Helper()
	if _, err := k.pty.WriteString(keys); err != nil {
		k.t.Fatal(err)
	}
	buffer := make([]byte, 4096)
	for _, text := range texts {
		for !strings.Contains(k.unread, text) {
			n, err := k.pty.Read(buffer)
			if err != nil {
				k.t.Fatalf("%q did not appear in %q: %v", text, k.unread, err)
			}
			k.unread += string(buffer[:n])
		}
		_, k.unread, _ = strings.Cut(k.unread, text)
	}
}

func (k *keyboard) exit() int {
	_ = k.chat.Wait() // The status says it all.
	return k.chat.ProcessState.ExitCode()
}

const ctrlC, ctrlD = "\x03", "\x04"

func TestAPersonTypesWhileTheAgentsWork(t *testing.T) {
	t.Parallel()
	l := planLobby(t, nil)
	k := startChat(l)
	k.press("", "Ctrl-D exits", "operator> ")
	k.press("\n", "operator> ")
	k.press(strings.Repeat("wrapping ", 9)+"\n", "planner heard: ", "wrapping \r\n  wrapping wrapping\r\n", "operator> ")
	k.press("hold\n", "Working…")
	l.held()
	k.press("!status\n", "\x1b[1;36mplanner (planner-bot)\x1b[0m", "is thinking")
	k.press("!stop\n", "operator stopped this request", "operator> ")

	k.press("hold again\n"+ctrlD, "Working…")
	l.held().release()
	k.press("", "planner heard: hold again")
	l.equal("the exit", k.exit(), 0)
}

func TestCtrlCLeavesChatAndSaysWhatGoesOn(t *testing.T) {
	t.Parallel()
	l := openLobby(t)
	k := startChat(l, "--url", l.URL)
	k.press("", "operator> ")
	l.as("bob").request("hello")
	k.press("", "bob", "planner heard: hello", "operator> ")
	k.press(ctrlC)
	l.equal("the exit with nothing open", k.exit(), 0)

	k = startChat(l, "--url", l.URL)
	k.press("hold\n", "Working…")
	k.press(ctrlC, "the gateway carries on with the work")
	l.equal("the exit with work open", k.exit(), 1)
}

func TestChatShowsWorkLive(t *testing.T) {
	t.Parallel()
	l := planLobby(t, nil)
	k := startChat(l)
	k.press("hold\n", "Working · ", "planner is thinking")
	l.held().release()
	k.press("", "planner heard: hold", "operator> ")
}
