package confine_test

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/greenroom/greenroom/adapters/confine"
)

const (
	// insideVariable is set in the process that runs the tests.
	insideVariable = "GREENROOM_TEST_CONFINE"
	nobody         = 65534
)

// TestMain runs the tests as an ordinary user, who has Go and Node under their home folder.
// It also lets the test binary play a program that tries things.
func TestMain(m *testing.M) {
	switch {
	case len(os.Args) > 1 && os.Args[1] == "try":
		for _, attempt := range os.Args[2:] {
			fmt.Printf("%s: %v\n", attempt, try(attempt))
		}
	case os.Getenv(insideVariable) != "":
		m.Run()
	default:
		if err := runAsOrdinaryUser(); err != nil {
			fmt.Fprintln(os.Stderr, err)
			os.Exit(1)
		}
	}
}

// try does what "ACTION TARGET" says.
func try(attempt string) (err error) {
	action, target, _ := strings.Cut(os.ExpandEnv(attempt), " ")
	switch action {
	case "read":
		_, err = os.ReadFile(target)
	case "list":
		_, err = os.ReadDir(target)
	case "write":
		err = os.WriteFile(target, []byte("written"), 0o600)
	case "truncate":
		err = os.Truncate(target, 0)
	case "link":
		if err = os.Link(target, "linked"); err == nil {
			err = os.Remove("linked")
		}
	default:
		var conn net.Conn
		if conn, err = net.Dial(action, target); err == nil {
			_, err = conn.Write([]byte("x"))
		}
	}
	return err
}

func runAsOrdinaryUser() error {
	dir, err := os.MkdirTemp("", "confine-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	self, _ := os.Executable()
	home, temp := filepath.Join(dir, "home"), filepath.Join(dir, "tmp")
	goRoot, err := exec.Command("go", "env", "GOROOT").Output()
	if err != nil {
		return err
	}
	copies := map[string]string{self: filepath.Join(dir, "confine.test"), strings.TrimSpace(string(goRoot)): filepath.Join(home, "sdk/go")}
	env := []string{
		insideVariable + "=1", "HOME=" + home, "TMPDIR=" + temp, "GREENROOM_TEST_ALL=" + os.Getenv("GREENROOM_TEST_ALL"), "GORACE=atexit_sleep_ms=0",
		"PATH=" + home + "/sdk/go/bin:" + home + "/bin:" + os.Getenv("PATH"),
	}
	if err := errors.Join(os.MkdirAll(home+"/bin", 0o700), os.Mkdir(temp, 0o700)); err != nil {
		return err
	}
	if npm := os.Getenv("GREENROOM_TEST_NPM"); npm != "" {
		copies[npm] = filepath.Join(home, "npm")
		env = append(env, "GREENROOM_TEST_NPM="+copies[npm])
		node, _ := exec.LookPath("node")
		if node, _ = filepath.EvalSymlinks(node); filepath.IsAbs(node) && !strings.HasPrefix(node, "/usr/") {
			copies[filepath.Dir(filepath.Dir(node))] = filepath.Join(home, "node")
			if err := os.Symlink("../node/bin/node", home+"/bin/node"); err != nil {
				return err
			}
		}
	}
	for from, to := range copies {
		if err := copyTree(from, to); err != nil {
			return err
		}
	}

	// The files that these flags name are the first user's.
	args := slices.DeleteFunc(os.Args[1:], func(arg string) bool {
		return strings.HasPrefix(arg, "-test.testlogfile") || strings.HasPrefix(arg, "-test.gocoverdir") || strings.HasPrefix(arg, "-test.coverprofile")
	})
	tests := exec.Command(copies[self], args...)
	tests.Dir, tests.Env, tests.Stdout, tests.Stderr = dir, env, os.Stdout, os.Stderr
	if os.Geteuid() == 0 {
		tests.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
		// Only folders, since each file is a hard link to the original.
		err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.IsDir() {
				err = os.Chown(path, nobody, nobody)
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return tests.Run()
}

// copyTree makes hard links where it can, and leaves out the folders that no program needs to run.
func copyTree(from, to string) error {
	from, err := filepath.EvalSymlinks(from)
	if err != nil {
		return err
	}
	return filepath.WalkDir(from, func(path string, entry fs.DirEntry, err error) error {
		copied := to + strings.TrimPrefix(path, from)
		switch {
		case err != nil:
			return err
		case entry.IsDir() && (entry.Name() == "testdata" || slices.Contains([]string{"/test", "/include", "/src/cmd"}, copied[len(to):])):
			return fs.SkipDir
		case entry.IsDir():
			return os.MkdirAll(copied, 0o755)
		}
		if info, err := entry.Info(); err == nil && info.Mode()&0o004 != 0 && os.Link(path, copied) == nil {
			return nil
		}
		if target, err := os.Readlink(path); err == nil {
			return os.Symlink(target, copied)
		}
		data, err := os.ReadFile(path)
		return errors.Join(err, os.WriteFile(copied, data, 0o755), os.Chmod(copied, 0o755))
	})
}

// eachMethod runs a test under each method, and under Landlock as Debian 12's kernel offers it.
func eachMethod(t *testing.T, test func(*testing.T, confine.Method)) {
	if os.Geteuid() == 0 {
		t.Fatal("the tests run as root")
	}
	run := func(t *testing.T, method confine.Method) {
		if err := method.Probe(); err != nil && os.Getenv("GREENROOM_TEST_ALL") == "1" {
			t.Fatal(err)
		} else if err != nil {
			t.Skip(err)
		}
		test(t, method)
	}
	for _, method := range confine.Methods() {
		t.Run(string(method), func(t *testing.T) { run(t, method) })
	}
	t.Run("Landlock 2", func(t *testing.T) {
		confine.LimitLandlock(t, 2)
		run(t, confine.Landlock)
	})
}

// site is a gateway's folder, which holds its files and the workspaces work, other and direct/ann.
type site struct {
	*testing.T
	dir string
}

func newSite(t *testing.T) site {
	s := site{t, t.TempDir()}
	for _, name := range []string{
		"venues.yaml", "venues.yaml.bak", ".env", "greenroom.db", "greenroom.db-wal", "agents/a/system.md",
		"work/own.txt", "other/theirs.txt", "direct/ann/private.txt", "docs/guide.txt", "out/old.txt",
	} {
		s.write(name, "content")
	}
	return s
}

func (s site) path(name string) string { return filepath.Join(s.dir, name) }

func (s site) write(name, content string) {
	s.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(s.path(name)), 0o700), os.WriteFile(s.path(name), []byte(content), 0o700)); err != nil {
		s.Fatal(err)
	}
}

func (s site) policy(method confine.Method) confine.Policy {
	return confine.Policy{Method: method, Gateway: confine.Gateway{
		Files: []string{s.path("venues.yaml"), s.path("greenroom.db")}, Folders: []string{s.path("agents")},
		Workspaces: []string{s.path("work"), s.path("other"), s.path("direct")},
	}}
}
