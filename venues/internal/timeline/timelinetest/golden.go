// Package timelinetest has example engagements of every kind, and the checks that all views of them share.
package timelinetest

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

var update = flag.Bool("update", false, "rewrite the golden files")

// Golden compares got with a file of testdata. The flag -update rewrites the file.
func Golden(t *testing.T, name, got string) {
	t.Helper()
	path := filepath.Join("testdata", name)
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if got != strings.ReplaceAll(string(want), "\r\n", "\n") {
		t.Errorf("%s differs; -update accepts this:\n%s", path, got)
	}
}

// Harmless fails if text holds anything that a terminal would act on, but line feeds.
func Harmless(t *testing.T, text string) {
	t.Helper()
	acts := func(r rune) bool {
		return r != '\n' && unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
	}
	for line := range strings.Lines(text) {
		if !utf8.ValidString(line) || strings.ContainsFunc(line, acts) {
			t.Errorf("a terminal would act on %+q", line)
		}
	}
}
