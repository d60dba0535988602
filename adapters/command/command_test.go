package command_test

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/greenroom/greenroom/adapters/command"
	"github.com/greenroom/greenroom/adapters/confine"
	"github.com/greenroom/greenroom/agents"
)

// TestMain lets the test binary play the programs that the tests run.
func TestMain(m *testing.M) {
	if len(os.Args) > 2 && os.Args[1] == "play" {
		play(os.Args[2], os.Args[3:])
		return
	}
	cache, err := os.MkdirTemp("", "greenroom-homes-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(cache)
	os.Setenv("XDG_CACHE_HOME", cache) // The private homes go there.
	m.Run()
}

func play(role string, args []string) {
	switch role {
	case "fail":
		fmt.Printf("out %q\n", args)
		fmt.Fprintln(os.Stderr, "err \xff")
		os.Exit(3)
	case "look":
		input, _ := io.ReadAll(os.Stdin)
		marker, _ := os.ReadFile("marker")
		fmt.Printf("input=%q\n%s\n%s\n", input, marker, strings.Join(os.Environ(), "\n"))
	case "flood":
		fmt.Print("FIRST", strings.Repeat("€", 5<<20), "LAST")
	case "hang":
		time.Sleep(time.Hour)
	case "gateway":
		run(context.Background(), command.Options{Argv: argv("parent", args[0]), Confinement: policyNamed(args[1])})
	case "parent":
		// It exits with 0 when it is asked to stop, or when the test sends it a byte.
		stop := make(chan os.Signal, 1)
		signal.Notify(stop, syscall.SIGTERM)
		go func() { <-stop; os.Exit(0) }()
		// More than a pipe holds, so that by the next line whoever started us is reading, and has set up the group.
		fmt.Println("started", strings.Repeat(".", 1<<20))
		line, _ := net.Dial("tcp", args[0])
		kid := exec.Command(argv("")[0], "play", "stubborn", args[0])
		kid.Stdout = os.Stdout
		_ = kid.Start()
		_, _ = line.Read(make([]byte, 1))
	case "stubborn":
		signal.Ignore(syscall.SIGTERM)
		line, _ := net.Dial("tcp", args[0])
		_, _ = line.Read(make([]byte, 1))
	}
}

func argv(role string, args ...string) []string {
	self, _ := os.Executable()
	return append([]string{self, "play", role}, args...)
}

func run(ctx context.Context, o command.Options) agents.Result {
	result, err := command.New(o).Run(ctx, agents.Invocation{Arguments: json.RawMessage(`{}`)})
	if err != nil {
		panic(err)
	}
	return result
}

func expect(t *testing.T, got agents.Result, code int, texts ...string) {
	t.Helper()
	if got.Check == nil || got.Check.ExitCode != code {
		t.Errorf("got check %+v, want exit code %d", got.Check, code)
	}
	for _, text := range texts {
		if !strings.Contains(got.Text, text) {
			t.Errorf("want %q in %.300q", text, got.Text)
		}
	}
}

// family is a parent and its stubborn child, each known by a connection that closes when it dies.
type family struct {
	*testing.T
	policy   string
	listener net.Listener
	members  []net.Conn
}

const unconfined = "not confined"

func policyNamed(name string) confine.Policy {
	return confine.Policy{Network: true, Method: confine.Method(name), Unconfined: name == unconfined}
}

// eachFamily runs a test with no confinement, and with each method that works here.
func eachFamily(t *testing.T, test func(*testing.T, *family)) {
	policies := []string{unconfined}
	for _, method := range confine.Methods() {
		if method.Probe() == nil {
			policies = append(policies, string(method))
		}
	}
	for _, policy := range policies {
		t.Run(policy, func(t *testing.T) { test(t, newFamily(t, policy)) })
	}
}

func newFamily(t *testing.T, policy string) *family {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	return &family{T: t, policy: policy, listener: listener}
}

func (f *family) awaitBirths() {
	for range 2 {
		line, err := f.listener.Accept()
		if err != nil {
			f.Fatal(err)
		}
		f.Cleanup(func() { line.Close() })
		f.members = append(f.members, line)
	}
}

func (f *family) awaitDeaths() {
	for i, line := range f.members {
		_ = line.SetReadDeadline(time.Now().Add(time.Minute))
		if _, err := line.Read(make([]byte, 1)); os.IsTimeout(err) {
			f.Errorf("process %d of the family lives on", i)
		}
	}
}

func (f *family) start(ctx context.Context) <-chan agents.Result {
	done := make(chan agents.Result, 1)
	go func() {
		done <- run(ctx, command.Options{Argv: argv("parent", f.listener.Addr().String()), Confinement: policyNamed(f.policy)})
	}()
	f.awaitBirths()
	return done
}

func TestAFailingCommand(t *testing.T) {
	tool := command.New(command.Options{Name: "check", Argv: argv("fail", "$HOME; *"), Evidence: "L2"})
	if spec := tool.Spec(); spec.Name != "check" || !spec.SideEffect || !spec.InWorkspace || spec.SkipApproval {
		t.Errorf("got %+v", spec)
	}
	got, err := tool.Run(t.Context(), agents.Invocation{Arguments: json.RawMessage(`{"argv":["x"]}`)})
	want := "Exit code 3. It takes no arguments; yours were ignored.\nout [\"$HOME; *\"]\nerr \uFFFD"
	if err != nil || got.Text != want || *got.Check != (agents.Check{Evidence: "L2", ExitCode: 3}) {
		t.Errorf("got %q, %+v, %v", got.Text, got.Check, err)
	}
}

func TestACommandSeesOnlyWhatItIsGiven(t *testing.T) {
	t.Setenv("DISCORD_TOKEN", "hunter2")
	t.Setenv("LC_TOKEN", "hunter2")
	t.Setenv("LANG", "C")
	t.Setenv("TZ", "UTC")
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "marker"), []byte("in the folder"), 0o666); err != nil {
		t.Fatal(err)
	}
	got := run(t.Context(), command.Options{Argv: argv("look"), Dir: dir, Confinement: confine.Policy{Read: []string{dir}}, Env: map[string]string{"MODE": "ci", "TZ": "CET"}})
	expect(t, got, 0, `input=""`, "in the folder", "LANG=C", "MODE=ci", "TZ=CET", "PATH=")
	if strings.Contains(got.Text, "hunter2") || slices.Contains(strings.Fields(got.Text), "TZ=UTC") {
		t.Errorf("got %s", got.Text)
	}
}

func TestAFloodKeepsItsHeadAndTail(t *testing.T) {
	got := run(t.Context(), command.Options{Argv: argv("flood")})
	expect(t, got, 0, "FIRST€", fmt.Sprintf("[%d bytes left out]", 15<<20+9-32<<10), "€LAST")
	if len(got.Text) > 33<<10 || !utf8.ValidString(got.Text) {
		t.Errorf("got %d bytes; valid: %v", len(got.Text), utf8.ValidString(got.Text))
	}
}

func TestACommandThatCannotStart(t *testing.T) {
	missing := filepath.Join(t.TempDir(), "missing")
	for _, o := range []command.Options{{}, {Argv: []string{"greenroom-no-such-program"}}, {Argv: []string{missing}}, {Argv: argv("look"), Dir: missing}} {
		got := run(t.Context(), o)
		expect(t, got, -1, "could not start")
		if !got.Check.NotStarted {
			t.Errorf("%q counts as started", o.Argv)
		}
		if strings.Contains(got.Text, missing) {
			t.Errorf("the host's path shows: %s", got.Text)
		}
	}
}

func TestATimeoutIsAFailedCheck(t *testing.T) {
	expect(t, run(t.Context(), command.Options{Argv: argv("hang"), Timeout: 200 * time.Millisecond}), -1, "timed out after 200ms")
}

func TestAStopEndsTheGroupAndNeverPasses(t *testing.T) {
	eachFamily(t, func(t *testing.T, f *family) {
		ctx, stop := context.WithCancel(t.Context())
		done := f.start(ctx)
		stop()
		expect(t, <-done, -1, "was stopped", "started")
		f.awaitDeaths()
	})
}

func TestChildrenEndWithTheirParent(t *testing.T) {
	eachFamily(t, func(t *testing.T, f *family) {
		done := f.start(t.Context())
		if _, err := f.members[0].Write([]byte{0}); err != nil {
			t.Fatal(err)
		}
		expect(t, <-done, 0, "started")
		f.awaitDeaths()
	})
}

func TestTheGroupEndsWhenTheGatewayIsKilled(t *testing.T) {
	eachFamily(t, func(t *testing.T, f *family) {
		line := argv("gateway", f.listener.Addr().String(), f.policy)
		gateway := exec.Command(line[0], line[1:]...)
		if err := gateway.Start(); err != nil {
			t.Fatal(err)
		}
		f.awaitBirths()
		_ = gateway.Process.Kill()
		_ = gateway.Wait()
		f.awaitDeaths()
	})
}

func TestACommandRunsInTheWorkspaceOfItsCall(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(dir+"/marker", []byte("the call's own"), 0o600); err != nil {
		t.Fatal(err)
	}
	got, err := command.New(command.Options{Argv: argv("look"), Dir: t.TempDir()}).Run(t.Context(), agents.Invocation{Workspace: dir})
	if err != nil || !strings.Contains(got.Text, "the call's own") {
		t.Errorf("got %q, %v", got.Text, err)
	}
}
