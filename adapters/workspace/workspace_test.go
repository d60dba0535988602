package workspace_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/greenroom/greenroom/adapters/workspace"
	"github.com/greenroom/greenroom/agents"
)

var (
	everything = []string{"."}
	public     = []string{"public"}
)

// bench is a workspace at host/work, with files beside it that no call may reach.
type bench struct {
	*testing.T
	*workspace.Workspace
	host string
}

func newBench(t *testing.T) bench {
	host := t.TempDir()
	w, err := workspace.New(workspace.Options{Root: filepath.Join(host, "work")})
	must(t, err)
	b := bench{t, w, host}
	b.put("../outside.txt", "secret")
	b.put("private/plan.txt", "secret")
	b.put("public-not/plan.txt", "secret")
	b.put("public/a.txt", "hello")
	return b
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (b bench) at(name string) string { return filepath.Join(b.host, "work", name) }

func (b bench) put(name, content string) {
	must(b.T, os.MkdirAll(filepath.Dir(b.at(name)), 0o777))
	must(b.T, os.WriteFile(b.at(name), []byte(content), 0o666))
}

func (b bench) holds(name, want string) {
	b.Helper()
	if got, err := os.ReadFile(b.at(name)); err != nil || string(got) != want {
		b.Errorf("%s holds %q (%v), want %q", name, got, err, want)
	}
}

// raw runs a tool, and checks that what it says does not show where the workspace is.
func (b bench) raw(roots []string, tool, arguments string) (agents.Result, error) {
	b.Helper()
	for _, t := range b.Tools() {
		if t.Spec().Name == tool {
			result, err := t.Run(b.Context(), agents.Invocation{Arguments: json.RawMessage(arguments), Files: roots})
			if said := fmt.Sprint(result, err); strings.Contains(said, b.host) {
				b.Errorf("%s %s shows the host's path: %s", tool, arguments, said)
			}
			return result, err
		}
	}
	panic("no tool " + tool)
}

// call runs a tool on a path. What write_file writes is "new".
func (b bench) call(roots []string, tool, path string) (agents.Result, error) {
	b.Helper()
	arguments := map[string]string{"path": path}
	if tool == "write_file" {
		arguments["content"] = "new"
	}
	if tool == "search_files" {
		arguments["pattern"] = "."
	}
	text, _ := json.Marshal(arguments)
	return b.raw(roots, tool, string(text))
}

func (b bench) text(roots []string, tool, path string) string {
	b.Helper()
	result, err := b.call(roots, tool, path)
	must(b.T, err)
	return result.Text
}

func (b bench) fails(tool, path, want string) {
	b.Helper()
	_, err := b.call(public, tool, path)
	if err == nil || !strings.Contains(err.Error(), want) || errors.Is(err, agents.ErrOutsideAuthority) {
		b.Errorf("%s %.40q: got %v, want a plain error with %q", tool, path, err, want)
	}
}

// refuses checks that every way to a path is closed.
func (b bench) refuses(roots []string, path string) {
	b.Helper()
	for _, tool := range b.Tools() {
		if result, err := b.call(roots, tool.Spec().Name, path); !errors.Is(err, agents.ErrOutsideAuthority) {
			b.Errorf("%s %q within %q: got %+v, %v", tool.Spec().Name, path, roots, result, err)
		}
	}
	if _, err := b.Load(agents.Invocation{Files: roots}, path); !errors.Is(err, agents.ErrOutsideAuthority) || strings.Contains(err.Error(), b.host) {
		b.Errorf("Load %q within %q: got %v", path, roots, err)
	}
	for _, secret := range []string{"../outside.txt", "private/plan.txt", "public-not/plan.txt"} {
		b.holds(secret, "secret")
	}
}

func TestOnlyWritingIsASideEffect(t *testing.T) {
	w, err := workspace.New(workspace.Options{Root: filepath.Join(t.TempDir(), "new", "folder"), SkipApproval: true})
	must(t, err)
	for _, tool := range w.Tools() {
		spec := tool.Spec()
		writes := spec.Name == "write_file" || spec.Name == "edit_file"
		if spec.SideEffect != writes || spec.InWorkspace != writes || spec.SkipApproval != writes || spec.PathArgument != "path" || !json.Valid(spec.Parameters) {
			t.Errorf("got %+v", spec)
		}
	}
}

func TestPathsOutsideTheRoots(t *testing.T) {
	b := newBench(t)
	for _, path := range []string{
		"..", "../outside.txt", "public/../../outside.txt", "public/../private/plan.txt", "private", "private/missing",
		"public-not/plan.txt", "/public/a.txt", b.at("../outside.txt"), b.at("private/plan.txt"),
	} {
		b.refuses(public, path)
	}
	b.refuses(everything, "../outside.txt")
	b.refuses(everything, b.at("../outside.txt"))
	b.refuses(nil, "public/a.txt")
	if _, err := b.call(public, "read_file", b.at("public/a.txt")); !errors.Is(err, agents.ErrOutsideAuthority) {
		t.Errorf("a model's absolute path: got %v", err)
	}
}

func TestRead(t *testing.T) {
	b := newBench(t)
	for content, want := range map[string]string{
		"é\r\nb": "é\r\nb", "\uFEFFhi": "hi", "\xff\xfeh\x00i\x00": "hi", "a": "a", "": "[The file is empty.]",
	} {
		b.put("public/f", content)
		if got := b.text(public, "read_file", "./public//x/../f"); got != want {
			t.Errorf("%q reads as %q, want %q", content, got, want)
		}
	}
	for _, content := range []string{"a\x00b", "\x89PNG"} {
		b.put("public/f", content)
		b.fails("read_file", "public/f", "attach_file")
	}
	for _, shift := range []string{"", "a", "aa"} {
		b.put("public/f", shift+strings.Repeat("€", 100_000))
		got := b.text(public, "read_file", "public/f")
		if len(got) > agents.MaxToolResultBytes || !utf8.ValidString(got) || !strings.Contains(got, "€\n[Only the start of line 1") {
			t.Errorf("a long file reads as %d bytes, ending %q", len(got), got[len(got)-150:])
		}
	}
}

func TestWrite(t *testing.T) {
	b := newBench(t)
	b.text(public, "write_file", "public/a.txt")
	b.holds("public/a.txt", "new")
	b.text([]string{"fresh/root"}, "write_file", "fresh/root/x/y.txt")
	b.holds("fresh/root/x/y.txt", "new")
	if got := b.text(public, "list_files", "public"); got != "a.txt (3 bytes)" {
		t.Errorf("after a write the folder holds %q", got)
	}
}

func TestReadersNeverSeeHalfAWrite(t *testing.T) {
	b := newBench(t)
	long := strings.Repeat("x", 200_000)
	done := make(chan struct{})
	go func() {
		defer close(done)
		for range 20 {
			if _, err := b.raw(public, "write_file", `{"path":"public/a.txt","content":"`+long+`"}`); err != nil {
				t.Error(err)
			}
		}
	}()
	for {
		if got, _ := b.raw(public, "read_file", `{"path":"public/a.txt","limit":1}`); got.Text != "hello" && got.Text != long {
			t.Errorf("read %d bytes", len(got.Text))
		}
		select {
		case <-done:
			return
		default:
		}
	}
}

func TestBadCallsSayHowToGoOn(t *testing.T) {
	b := newBench(t)
	b.put("public/dir/f", "")
	b.fails("read_file", "", "path is missing")
	b.fails("read_file", "public/\x00", "not valid")
	b.fails("read_file", "public/"+strings.Repeat("a/", 5000), "4096")
	b.fails("read_file", "public/nope", "list_files shows")
	b.fails("attach_file", "public/dir", "a folder")
	b.fails("list_files", "public/a.txt", "not a folder")
	b.fails("write_file", "public/a.txt/b", `"public/a.txt/b"`)
	for _, folder := range []string{"public", "public/dir", "public/new/"} {
		b.fails("write_file", folder, "a folder")
	}
	for _, arguments := range []string{
		`{"path":"public/a.txt"}`, `{"path":"public/a.txt","content":null}`, `{"path":"public/a.txt","content":1}`,
		`{"path":"public/a.txt","content":"x","append":true}`, `[]`, `{`,
	} {
		if _, err := b.raw(public, "write_file", arguments); err == nil || !strings.Contains(err.Error(), "content") {
			t.Errorf("%s: got %v", arguments, err)
		}
	}
	b.holds("public/a.txt", "hello")
}

func TestList(t *testing.T) {
	b := newBench(t)
	for _, c := range []struct {
		roots      []string
		path, want string
	}{
		{everything, "", "private/\npublic/\npublic-not/"},
		{[]string{"public", "out"}, "", "Folders that you may use:\npublic/\nout/"},
		{public, ".", "Folders that you may use:\npublic/"},
		{nil, "", "This request may use no files."},
		{public, "public/", "a.txt (5 bytes)"},
		{[]string{"out"}, "out", "[The folder is empty.]"},
	} {
		if got := b.text(c.roots, "list_files", c.path); got != c.want {
			t.Errorf("%q within %q: got %q, want %q", c.path, c.roots, got, c.want)
		}
	}
	for i := range 600 {
		b.put(fmt.Sprint("public/", i), "")
	}
	if lines := strings.Split(b.text(public, "list_files", "public"), "\n"); len(lines) != 501 || !strings.Contains(lines[500], "Only 500") {
		t.Errorf("got %d lines, ending %q", len(lines), lines[len(lines)-1])
	}
}

func TestAttachAndLoad(t *testing.T) {
	b := newBench(t)
	b.put("public/data.json", "{}")
	result, err := b.call(public, "attach_file", "./public/data.json")
	must(t, err)
	if want := []agents.Attachment{{Name: "data.json", Path: "public/data.json"}}; !reflect.DeepEqual(result.Attachments, want) {
		t.Errorf("got %+v", result.Attachments)
	}
	for _, path := range []string{"public/data.json", b.at("public/data.json")} {
		got, err := b.Load(agents.Invocation{Files: public}, path)
		if want := (agents.Attachment{Name: "data.json", MediaType: "application/json", Data: []byte("{}")}); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, %v", got, err)
		}
	}

	b.put("public/big", "GIF89a")
	must(t, os.Truncate(b.at("public/big"), agents.MaxAttachmentBytes))
	if got, err := b.Load(agents.Invocation{Files: public}, "public/big"); err != nil || len(got.Data) != agents.MaxAttachmentBytes || got.MediaType != "image/gif" {
		t.Errorf("at the limit: got %d bytes of %s, %v", len(got.Data), got.MediaType, err)
	}
	must(t, os.Truncate(b.at("public/big"), agents.MaxAttachmentBytes+1))
	b.fails("attach_file", "public/big", "25 MiB")
	if _, err := b.Load(agents.Invocation{Files: public}, "public/big"); err == nil || !strings.Contains(err.Error(), "25 MiB") {
		t.Errorf("past the limit: got %v", err)
	}
}

func TestAVanishedWorkspaceKeepsItsPathToItself(t *testing.T) {
	b := newBench(t)
	must(t, os.RemoveAll(b.at(".")))
	b.fails("write_file", "public/a.txt", "does not exist")
}
