// Package spectest finds the services' published specifications, which are kept outside the
// repository.
package spectest

import (
	"os"
	"path/filepath"
	"testing"
)

// Path returns the path of a file, such as "github/rest-subset.openapi.json", under
// ../shared/platforms/specs beside the repository's root. It skips the test if the file is absent.
func Path(t testing.TB, name string) string {
	t.Helper()
	path := filepath.Join(root(t), "..", "shared", "platforms", "specs", name)
	if _, err := os.Stat(path); err != nil {
		t.Skipf("this test needs the specification %s: %v", name, err)
	}
	return path
}

func root(t testing.TB) string {
	t.Helper()
	dir, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			return dir
		}
	}
	t.Fatal("no go.mod above the test's folder")
	return ""
}
