//go:build !race

// This test compiles part of the standard library, and has nothing for the race detector to see.

package confine_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/greenroom/greenroom/adapters/command"
	"github.com/greenroom/greenroom/adapters/confine"
)

func TestGoTestWithADependencyAndAToolchainUnderHome(t *testing.T) {
	s := newSite(t) // The methods share its workspace, and so the build cache in its private home.
	const goMod = "module example.test/answer\n"
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	source, err := w.Create("example.test/answer@v1.0.0/answer.go")
	if err != nil {
		t.Fatal(err)
	}
	fmt.Fprintln(source, "package answer\nconst Value = 42")
	w.Close()
	s.write("proxy/example.test/answer/@v/v1.0.0.zip", archive.String())
	s.write("proxy/example.test/answer/@v/v1.0.0.mod", goMod)
	s.write("work/go.mod", "module example.test/app\ngo 1.26\nrequire example.test/answer v1.0.0\n")
	s.write("work/app_test.go", `package app
import ("testing"; "example.test/answer")
func TestAnswer(t *testing.T) { t.Log("the answer is", answer.Value, "in", t.TempDir()) }
`)
	download := exec.Command("go", "mod", "tidy", "-modcacherw")
	download.Dir, download.Env = s.path("work"), append(os.Environ(), "GOPROXY=file://"+s.path("proxy"), "GOSUMDB=off")
	if out, err := download.CombinedOutput(); err != nil || !strings.HasPrefix(download.Path, os.Getenv("HOME")) {
		t.Fatalf("%s: %v\n%s", download.Path, err, out)
	}

	argv, modules := []string{"go", "test", "-v", "-count=1", "-vet=off", "./..."}, filepath.Join(os.Getenv("HOME"), "go/pkg/mod")
	eachMethod(t, func(t *testing.T, method confine.Method) {
		s, p := site{t, s.dir}, s.policy(method)
		wantAdvice(t, command.New(command.Options{Argv: argv, Workspace: s.path("work"), Confinement: p}), modules)
		p.Read = []string{modules}
		wantNoError(t, command.New(command.Options{Argv: argv, Workspace: s.path("work"), Confinement: p}))
		if got := s.run(p, "work", argv...); got.Check.ExitCode != 0 || !strings.Contains(got.Text, "the answer is 42") {
			t.Errorf("got %s", got.Text)
		}
	})
}
