// Package rig drives the built binary, as an operator and the people in a chat would.
package rig

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/greenroom/greenroom/adapters/adaptertest/dendrite"
)

// Timeout is how long the rig waits for anything. Only a failing test uses it up.
const Timeout = 90 * time.Second

var buildDir string

// Main runs a package's tests, and then removes the binary that they built and the homeserver that they share.
func Main(m *testing.M) {
	dir, err := os.MkdirTemp("", "greenroom-build-")
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	buildDir = dir
	code := m.Run()
	dendrite.StopShared()
	_ = os.RemoveAll(dir) // It is only a temporary folder.
	os.Exit(code)
}

// Root is the repository's top folder.
var Root = sync.OnceValue(func() string {
	goMod, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		panic(err)
	}
	return filepath.Dir(strings.TrimSpace(string(goMod)))
})

// Binary returns the path of greenroom, built once, with the tests' build tags, and the race detector if they have it.
func Binary(tb testing.TB) string {
	tb.Helper()
	path, err := build()
	if err != nil {
		tb.Fatal(err)
	}
	return path
}

// BinaryWithoutTags is Binary as a plain "go install" makes it.
func BinaryWithoutTags(tb testing.TB) string {
	tb.Helper()
	if buildSetting("-tags") == "" {
		return Binary(tb)
	}
	path, err := buildWithoutTags()
	if err != nil {
		tb.Fatal(err)
	}
	return path
}

var (
	build            = sync.OnceValues(func() (string, error) { return buildAs("greenroom.exe", buildSetting("-tags")) })
	buildWithoutTags = sync.OnceValues(func() (string, error) { return buildAs("greenroom-plain.exe", "") })
)

// buildSetting returns a flag that the tests were built with, or "".
func buildSetting(key string) string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range info.Settings {
			if setting.Key == key {
				return setting.Value
			}
		}
	}
	return ""
}

func buildAs(name, tags string) (string, error) {
	if err := noteSources(); err != nil {
		return "", err
	}
	path := filepath.Join(buildDir, name)
	args := []string{"build", "-ldflags=-s -w", "-tags=" + tags, "-o", path} // Linking debug symbols takes seconds.
	if buildSetting("-race") == "true" {
		args = append(args, "-race")
	}
	command := exec.Command("go", append(args, "./cmd/greenroom")...)
	command.Dir = Root()
	if out, err := command.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build: %w\n%s", err, out)
	}
	return path, nil
}

// noteSources lists every source folder, so that go test does not serve a cached result after the
// binary has changed.
func noteSources() error {
	return filepath.WalkDir(Root(), func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && strings.HasPrefix(entry.Name(), ".") {
			return fs.SkipDir
		}
		return err
	})
}
