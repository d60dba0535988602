package mcp_test

import (
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/greenroom/greenroom/adapters/confine"
	"github.com/greenroom/greenroom/adapters/mcp"
)

func TestAProgramSeesNoSecrets(t *testing.T) {
	t.Setenv("DISCORD_TOKEN", "hunter2")
	b := start(t, mcp.Options{Argv: argv("server"), Env: map[string]string{"MODE": "ci"}})
	if env := b.says("s_env", `{}`, "MODE=ci").Text; strings.Contains(env, "hunter2") {
		t.Errorf("got %s", env)
	}
}

func TestAProgramThatDiesComesBackAndTheCallIsNotRepeated(t *testing.T) {
	dir := t.TempDir()
	b := start(t, mcp.Options{Argv: argv("server"), Dir: dir, Confinement: confine.Policy{Write: []string{dir}}})
	tools := len(b.Tools())
	b.fails("s_crash", `{}`, "may or may not have taken effect")
	if len(b.Tools()) != tools {
		t.Errorf("%d of %d tools are listed while it is down", len(b.Tools()), tools)
	}
	b.says("s_echo", `{}`, `{}`)
	if tally, _ := os.ReadFile(filepath.Join(dir, "tally")); string(tally) != "x" {
		t.Errorf("it was called %d times", len(tally))
	}
}

func TestAProgramThatCannotServeIsExplainedInTheLog(t *testing.T) {
	for want, argv := range map[string][]string{
		"(exit status 7), having said: refused the key [redacted]": argv("broken"),
		"could not start: executable file not found":               {"greenroom-no-such-program"},
	} {
		b := start(t, mcp.Options{Argv: argv, Env: map[string]string{"KEY": "hunter2"}})
		if log := b.stop(); len(b.Tools()) != 0 || !strings.Contains(log, want) {
			t.Errorf("want %q in %s", want, log)
		}
	}
}

func TestRunEndsEveryProcess(t *testing.T) {
	for _, role := range []string{"parent", "mute"} {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		defer listener.Close()
		b := launch(t, mcp.Options{Argv: argv(role, listener.Addr().String())})
		line, err := listener.Accept()
		if err != nil {
			t.Fatal(err)
		}
		defer line.Close()
		b.stop()
		<-b.Ready()
		_ = line.SetReadDeadline(time.Now().Add(time.Minute))
		if _, err := line.Read(make([]byte, 1)); os.IsTimeout(err) {
			t.Errorf("%s: a process lives on", role)
		}
	}
}

func TestAProgramThatStopsReadingIsReplaced(t *testing.T) {
	b := start(t, mcp.Options{Argv: argv("server"), Timeout: time.Second})
	answers := func(tool string) func() bool {
		return func() bool { _, err := b.call(tool, `{}`); return err == nil }
	}
	b.eventually("deafness", answers("s_deafen"))
	b.fails("s_echo", `{"more than a pipe holds":"`+strings.Repeat("x", 1<<20)+`"}`, "no answer within 1s")
	b.eventually("a new process", answers("s_echo"))
}

func TestAProgramThatFloodsIsReplaced(t *testing.T) {
	b := start(t, mcp.Options{Argv: argv("server")})
	b.fails("s_endless", `{}`, "over 36 MiB")
	b.fails("s_chatter", `{}`, "a flood")
	b.says("s_echo", `{}`, `{}`)
}
