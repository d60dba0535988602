package gitignore_test

import (
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/greenroom/greenroom/adapters/internal/gitignore"
)

func TestWalkAgreesWithGit(t *testing.T) {
	dir := t.TempDir()
	files := map[string]string{
		".gitignore":     "\uFEFF*.log\r\n!keep.log\n# note\n/top\nbuild/\ndoc/*.txt\n**/gen/x\nout/**\n!out/kept\n\\#hash\n{a,b}\nspace\\ \nsoft  \n[0-9].c\na/**/z\n",
		"sub/.gitignore": "!*.log\n/only\n*.tmp\n",
	}
	for name := range strings.SplitSeq("a.log,keep.log,sub/b.log,top,sub/top,build/x,build/keep.log,sub/build,doc/a.txt,doc/d/a.txt,gen/x,sub/gen/x,"+
		"out/o,out/kept,out/d/o,#hash,# note,b,space ,space,soft,1.c,11.c,a/z,a/m/n/z,only,sub/only,sub/d/only,x.tmp,sub/d/x.tmp", ",") {
		files[name] = ""
	}
	for name, text := range files {
		_ = os.MkdirAll(filepath.Join(dir, path.Dir(name)), 0o777)
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	if err := exec.Command("git", "init", "-q", dir).Run(); err != nil {
		t.Skip("git is needed: ", err)
	}
	listed, err := exec.Command("git", "-C", dir, "ls-files", "-z", "--others", "--exclude-per-directory=.gitignore").Output()
	if err != nil {
		t.Fatal(err)
	}
	want := strings.Split(strings.TrimSuffix(string(listed), "\x00"), "\x00")

	root, err := os.OpenRoot(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer root.Close()
	var got []string
	err = gitignore.Walk{Visit: func(_ *os.Root, folder string, files []fs.DirEntry) error {
		for _, f := range files {
			got = append(got, path.Join(folder, f.Name()))
		}
		return nil
	}}.From(t.Context(), root, ".", nil)
	if slices.Sort(got); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q (%v),\ngit lists %q", got, err, want)
	}
}
