package confine

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/greenroom/greenroom/adapters/internal/child"
)

// These first arguments make the executable act for this package, and never reach main.
const (
	probeArg    = "--greenroom-confine-probe"
	landlockArg = "--greenroom-confine-landlock"
	bridgeArg   = "--greenroom-confine-bridge"
)

const (
	probePassed  = "confined"
	probeTimeout = time.Minute
	// exitCannotRun is what a shell returns for a program that it cannot execute.
	exitCannotRun = 126
)

func init() {
	var err error
	switch {
	case len(os.Args) == 4 && os.Args[1] == probeArg:
		if err = checkConfined(os.Args[2], os.Args[3]); err == nil {
			fmt.Println(probePassed)
			os.Exit(0)
		}
	case len(os.Args) > 2 && os.Args[1] == landlockArg:
		err = execUnderLandlock(os.Args[2:])
	case len(os.Args) > 3 && os.Args[1] == bridgeArg:
		err = execBehindBridge(os.Args[2], os.Args[3:])
	default:
		return
	}
	fmt.Fprintln(os.Stderr, err)
	os.Exit(exitCannotRun)
}

// probes holds a func() error for each Method that has been asked about.
var probes sync.Map

// Probe runs a program under the method, and returns nil if that program could write its temporary
// folder, but could neither read a hidden file nor reach a loopback port. It runs once in a process.
func (m Method) Probe() error {
	once, _ := probes.LoadOrStore(m, sync.OnceValue(m.probe))
	return once.(func() error)()
}

func (m Method) probe() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "greenroom-probe-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	hidden := filepath.Join(dir, "hidden")
	if err := os.WriteFile(hidden, nil, 0o600); err != nil {
		return err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	defer listener.Close()

	ctx, cancel := context.WithTimeout(context.Background(), probeTimeout)
	defer cancel()
	policy := Policy{Read: []string{dir}, Gateway: Gateway{Files: []string{hidden}, Cache: filepath.Join(dir, "homes")}}
	exit, err := policy.runWith(ctx, m, Job{Program: child.Program{Argv: []string{self, probeArg, hidden, listener.Addr().String()}, Dir: dir}})
	switch {
	case err != nil:
		return err
	case exit.Code == 0 && strings.Contains(exit.Output, probePassed+"\n"):
		return nil
	}
	if line, _, _ := strings.Cut(strings.TrimSpace(exit.Output), "\n"); line != "" {
		return errors.New(line)
	}
	return fmt.Errorf("the probe ended with %s", exit.Status)
}

// checkConfined is the probe's confined half.
func checkConfined(hidden, address string) error {
	if err := os.WriteFile(filepath.Join(os.TempDir(), "probe"), nil, 0o600); err != nil {
		return fmt.Errorf("the probe could not write its temporary folder: %w", err)
	}
	if _, err := os.ReadFile(hidden); err == nil {
		return errors.New("the probe could read a hidden file")
	}
	if _, err := net.Dial("tcp", address); err == nil {
		return errors.New("the probe could reach the network")
	}
	return nil
}
