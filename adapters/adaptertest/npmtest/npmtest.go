// Package npmtest runs the Node programs that tests use as independent implementations of a protocol.
//
// GREENROOM_TEST_NPM names the folder where they are installed (npm install --prefix DIR),
// and the node on PATH must be version 24 or later.
package npmtest

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/greenroom/greenroom/adapters/adaptertest/ports"
)

// Port stands, in the arguments of Serve, for the port that the server is to use.
const Port = "{port}"

// Bin returns the path of an installed program. If it is absent the test is skipped,
// or fails under GREENROOM_TEST_ALL=1.
func Bin(tb testing.TB, name string) string {
	tb.Helper()
	absent := tb.Skipf
	if os.Getenv("GREENROOM_TEST_ALL") == "1" {
		absent = tb.Fatalf
	}
	dir := os.Getenv("GREENROOM_TEST_NPM")
	if dir == "" {
		absent("needs %s: set GREENROOM_TEST_NPM to the folder where npm installed it", name)
	}
	path := filepath.Join(dir, "node_modules", ".bin", name)
	for _, program := range []string{path, "node"} {
		if _, err := exec.LookPath(program); err != nil {
			absent("needs %s: %v", name, err)
		}
	}
	return path
}

// Serve starts an installed server, waits until it listens, and ends it with the test.
// The arguments must bind it to 127.0.0.1 and Port. It returns http://127.0.0.1:PORT.
func Serve(tb testing.TB, name string, args ...string) string {
	tb.Helper()
	cmd := exec.CommandContext(tb.Context(), Bin(tb, name))
	port, release, err := ports.Reserve()
	if err != nil {
		tb.Fatal(err)
	}
	defer release()
	for _, arg := range args {
		cmd.Args = append(cmd.Args, strings.ReplaceAll(arg, Port, strconv.Itoa(port)))
	}
	var output bytes.Buffer
	cmd.Stdout, cmd.Stderr = &output, &output
	cmd.Dir = tb.TempDir()
	cmd.WaitDelay = time.Second
	if err := cmd.Start(); err != nil {
		tb.Fatal(err)
	}
	exited := make(chan struct{})
	go func() {
		defer close(exited)
		_ = cmd.Wait() // It is killed when the test ends.
	}()
	tb.Cleanup(func() {
		<-exited
		if tb.Failed() {
			tb.Logf("%s wrote:\n%s", name, &output)
		}
	})

	addr := ports.Address(port)
	deadline := time.After(2 * time.Minute)
	for !ports.ServesHTTP(port) {
		select {
		case <-exited:
			tb.Fatalf("%s ended before it listened on %s", name, addr)
		case <-deadline:
			tb.Fatalf("%s does not listen on %s", name, addr)
		case <-time.After(25 * time.Millisecond):
		}
	}
	return "http://" + addr
}
