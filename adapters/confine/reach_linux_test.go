package confine_test

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/greenroom/greenroom/adapters/command"
	"github.com/greenroom/greenroom/adapters/confine"
	"github.com/greenroom/greenroom/agents"
)

// run runs a command in a workspace of the site.
func (s site) run(p confine.Policy, workspace string, argv ...string) agents.Result {
	s.Helper()
	tool := command.New(command.Options{Argv: argv, Confinement: p, Timeout: 10 * time.Minute})
	result, err := tool.Run(s.Context(), agents.Invocation{Workspace: s.path(workspace)})
	if err != nil {
		s.Fatal(err)
	}
	return result
}

// expect makes the attempts in the workspace, and checks that each succeeds, or that each fails.
func (s site) expect(p confine.Policy, workspace string, succeeds bool, attempts ...string) {
	s.Helper()
	self, _ := os.Executable()
	output := s.run(p, workspace, slices.Concat([]string{self, "try"}, attempts)...).Text
	for _, attempt := range attempts {
		if !strings.Contains(output, "\n"+attempt+": ") || strings.Contains(output, "\n"+attempt+": <nil>") != succeeds {
			s.Errorf("%q should succeed: %v; the command said:\n%s", attempt, succeeds, output)
		}
	}
}

func (s site) can(p confine.Policy, attempts ...string) {
	s.Helper()
	s.expect(p, "work", true, attempts...)
}

// cannot also shows that it is confinement that stops each attempt.
func (s site) cannot(p confine.Policy, attempts ...string) {
	s.Helper()
	s.expect(p, "work", false, attempts...)
	s.expect(confine.Policy{Unconfined: true}, "work", true, attempts...)
}

var gatewayFiles = []string{
	"read ../venues.yaml", "read ../venues.yaml.bak", "read ../.env", "read ../greenroom.db", "read ../greenroom.db-wal",
	"read ../agents/a/system.md", "read ../other/theirs.txt", "read ../direct/ann/private.txt", "list ../direct/ann",
	"write ../venues.yaml", "truncate ../greenroom.db", "link ../greenroom.db", "write ../other/new.txt", "write ../greenroom.db-journal",
}

func TestWhatACommandReachesByDefault(t *testing.T) {
	eachMethod(t, func(t *testing.T, method confine.Method) {
		s := newSite(t)
		personal := filepath.Join(os.Getenv("HOME"), "personal.txt")
		if err := os.WriteFile(personal, nil, 0o600); err != nil {
			t.Fatal(err)
		}
		if err := os.Symlink("../greenroom.db", s.path("work/shortcut")); err != nil {
			t.Fatal(err)
		}
		p := s.policy(method)
		s.can(p, "read own.txt", "write own.txt", "write new.txt", "link own.txt", "write $HOME/cache", "write $TMPDIR/scratch", "read /bin/sh", "write /dev/null")
		s.cannot(p, gatewayFiles...)
		s.cannot(p, "read shortcut", "read "+personal, "read ../docs/guide.txt", "write ../out/new.txt", fmt.Sprintf("read /proc/%d/environ", os.Getpid()))
	})
}

func TestReadAndWriteAddPaths(t *testing.T) {
	eachMethod(t, func(t *testing.T, method confine.Method) {
		s := newSite(t)
		p := s.policy(method)
		p.Read, p.Write = []string{s.path("docs"), s.path("missing")}, []string{s.path("out")}
		s.can(p, "read ../docs/guide.txt", "read ../out/old.txt", "write ../out/new.txt")
		s.cannot(p, "write ../docs/guide.txt", "truncate ../docs/guide.txt", "write ../docs/new.txt")
	})
}

// This is also the case of a gateway whose files lie in one of the system's folders.
func TestTheGatewaysFilesStayHiddenInAListedFolder(t *testing.T) {
	eachMethod(t, func(t *testing.T, method confine.Method) {
		for _, writable := range []bool{false, true} {
			s := newSite(t)
			p := s.policy(method)
			if p.Read = []string{s.dir, s.path("greenroom.db")}; writable {
				p.Read, p.Write = nil, p.Read
			}
			s.can(p, "read ../docs/guide.txt", "write new.txt")
			s.cannot(p, gatewayFiles...)
			s.expect(p, "work", writable, "write ../out/new.txt")
		}
	})
}

func TestALinkInTheWorkspaceGrantsNothing(t *testing.T) {
	eachMethod(t, func(t *testing.T, method confine.Method) {
		s := newSite(t)
		if err := os.Symlink("../docs/guide.txt", s.path("work/input")); err != nil {
			t.Fatal(err)
		}
		p := s.policy(method)
		p.Read = []string{s.path("work/input")}
		if got := s.run(p, "work", "cat", "own.txt", "input").Text; strings.Count(got, "content") != 1 {
			t.Errorf("got %s", got)
		}
	})
}

func TestEachCallHasItsOwnWorkspaceAndHome(t *testing.T) {
	eachMethod(t, func(t *testing.T, method confine.Method) {
		s := newSite(t)
		s.write("direct/bob/private.txt", "content")
		p := s.policy(method)
		s.expect(p, "direct/ann", true, "read private.txt", "write new.txt", "write $HOME/cache", "write $TMPDIR/scratch")
		s.expect(p, "direct/ann", true, "read $HOME/cache")
		s.expect(p, "direct/ann", false, "read $TMPDIR/scratch", "read ../bob/private.txt", "read ../../work/own.txt")

		_, home, _ := strings.Cut(s.run(p, "direct/ann", "printenv", "HOME").Text, "\n")
		p.Read = []string{os.Getenv("HOME")}
		s.expect(p, "direct/bob", false, "read $HOME/cache")
		s.cannot(p, "read "+home+"/cache")
	})
}

func TestNetworkOnlyIfGiven(t *testing.T) {
	eachMethod(t, func(t *testing.T, method confine.Method) {
		s := newSite(t)
		listen := func(network, address string) string {
			listener, err := net.Listen(network, address)
			if err != nil {
				t.Fatal(err)
			}
			t.Cleanup(func() { listener.Close() })
			return network + " " + listener.Addr().String()
		}
		t.Chdir(s.dir) // A socket's path must be short.
		listen("unix", "socket")
		tcp, abstract := listen("tcp", "127.0.0.1:0"), listen("unix", fmt.Sprint("@greenroom-test-", os.Getpid()))
		udp, err := net.ListenPacket("udp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		defer udp.Close()

		p := s.policy(method)
		s.expect(p, "work", false, tcp, abstract, "unix ../socket")
		s.can(confine.Policy{Unconfined: true}, tcp, abstract, "unix ../socket")
		// Sending gives no error in a network of the program's own, so what arrives is the test.
		self, _ := os.Executable()
		s.run(p, "work", self, "try", "udp "+udp.LocalAddr().String())
		if _, err := udp.WriteTo([]byte("ours"), udp.LocalAddr()); err != nil {
			t.Fatal(err)
		}
		if n, _, err := udp.ReadFrom(make([]byte, 8)); n != len("ours") {
			t.Errorf("the command's datagram arrived (%v)", err)
		}

		p.Network = true
		s.can(p, tcp, "udp "+udp.LocalAddr().String())
		s.cannot(p, "unix ../socket", "read ../greenroom.db")
	})
}

func TestWithNoMethodNothingRuns(t *testing.T) {
	s := newSite(t)
	got := s.run(s.policy(confine.SandboxExec), "work", "touch", "ran")
	if _, err := os.Stat(s.path("work/ran")); err == nil || got.Check.ExitCode != -1 || !strings.Contains(got.Text, "could not start") {
		t.Errorf("got %q, and the file gives %v", got.Text, err)
	}
}

func TestAWrapperGetsTheFoldersAndTheProgram(t *testing.T) {
	s := newSite(t)
	p := s.policy(confine.SandboxExec) // It needs no method.
	p.Wrapper = []string{"echo", "--mount={workspace}", "{home}"}
	got := strings.Fields(s.run(p, "work", "program", "{workspace}").Text)
	if len(got) != 7 || got[3] != "--mount="+s.path("work") || !strings.HasSuffix(got[4], "/home") || got[5] != "program" || got[6] != "{workspace}" {
		t.Errorf("got %q", got)
	}
}
