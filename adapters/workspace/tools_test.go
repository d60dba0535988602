package workspace_test

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/greenroom/greenroom/agents"
)

func (b bench) want(tool, arguments, want string) {
	b.Helper()
	result, err := b.raw(everything, tool, arguments)
	if err != nil && !strings.Contains(err.Error(), want) || err == nil && result.Text != want {
		b.Errorf("%s %s gave %q (%v), want %q", tool, arguments, result.Text, err, want)
	}
}

func longFile() string {
	var text strings.Builder
	for i := range 2600 {
		fmt.Fprintf(&text, "\ttotal%d := add(total, values[%[1]d])\n", i+1)
	}
	return text.String()
}

func TestPagesAddUpToTheFile(t *testing.T) {
	b := newBench(t)
	b.put("long.go", longFile())
	var all strings.Builder
	for offset, more := 1, true; more; {
		result, err := b.raw(everything, "read_file", fmt.Sprintf(`{"path":"long.go","offset":%d}`, offset))
		must(t, err)
		page, note, _ := strings.Cut(result.Text, "[Lines ")
		all.WriteString(page)
		if _, note, more = strings.Cut(note, "Go on with offset "); more {
			_, _ = fmt.Sscanf(note, "%d", &offset)
		}
	}
	if all.String() != longFile() {
		t.Error("the pages differ from the file")
	}
	b.put("short", "a\nb\nc")
	b.want("read_file", `{"path":"short","offset":3,"limit":9}`, "c\n[Lines 3 to 3 of 3. Writing this back would lose the rest: use edit_file.]")
	b.want("read_file", `{"path":"short","offset":4}`, "past the last line that can be read, which is 3")
	b.want("read_file", `{"path":"short","limit":-1}`, "must not be negative")
}

func TestAOneLineChangeToALongFileTakesUnder4000Tokens(t *testing.T) {
	b, bytes := newBench(t), 0
	b.put("long.go", longFile())
	for _, call := range [][2]string{
		{"read_file", `{"path":"long.go"}`},
		{"search_files", `{"pattern":"total1300 "}`},
		{"read_file", `{"path":"long.go","offset":1280,"limit":40}`},
		{"edit_file", `{"path":"long.go","old":"total1300 := add(","new":"total1300 := subtract("}`},
	} {
		result, err := b.raw(everything, call[0], call[1])
		must(t, err)
		bytes += len(call[0]) + len(call[1]) + len(result.Text)
	}
	b.holds("long.go", strings.Replace(longFile(), "total1300 := add(", "total1300 := subtract(", 1))
	if t.Logf("%d bytes", bytes); bytes/3 >= 4000 {
		t.Errorf("it took %d bytes, which is over 4,000 tokens of 3 bytes", bytes)
	}
}

func TestEditKeepsTheRestOfTheFile(t *testing.T) {
	for before, after := range map[string]string{
		"a\nb\nc\n":                     "a\nx\ny\nz\n",
		"\uFEFFa\r\nb\r\nc":             "\uFEFFa\r\nx\r\ny\r\nz",
		"caf\xe9\r\nb\nc\r\n":           "caf\xe9\r\nx\ny\nz\r\n",
		"\xff\xfeb\x00\n\x00c\x00!\x00": "\xff\xfex\x00\n\x00y\x00\n\x00z\x00!\x00",
	} {
		b := newBench(t)
		b.put("f", before)
		must(t, os.Chmod(b.at("f"), 0o750))
		was, _ := os.Stat(b.at("f"))
		_, err := b.raw(everything, "edit_file", `{"path":"f","old":"b\nc","new":"x\ny\nz"}`)
		must(t, err)
		b.holds("f", after)
		if is, _ := os.Stat(b.at("f")); is.Mode() != was.Mode() {
			t.Errorf("the mode went from %v to %v", was.Mode(), is.Mode())
		}
	}
}

func TestEditSaysWhyNot(t *testing.T) {
	b := newBench(t)
	b.put("f", "aaa\n\tb c\naaa\n")
	b.want("edit_file", `{"path":"f","old":"aa","new":""}`, "first on line 1 and last on line 3")
	b.want("edit_file", `{"path":"f","old":"  b c","new":""}`, "only if spaces and tabs are ignored")
	b.want("edit_file", `{"path":"f","old":"z","new":""}`, "not in the file")
	b.want("edit_file", `{"path":"f","old":"b"}`, "new is missing")
	b.want("edit_file", `{"path":"g","old":"b","new":""}`, "no such file")
	b.holds("f", "aaa\n\tb c\naaa\n")
}

func TestSearch(t *testing.T) {
	b, key := newBench(t), "ghp_"+strings.Repeat("aB3", 12)
	b.put(".gitignore", "*.log\n")
	b.put("src/a.go", "x\r\nfunc Mean() {}\r\n")
	b.put("src/deep/b.py", "def mean():\ntoken = "+key)
	for _, skipped := range []string{"src/c.log", ".git/config", ".env"} {
		b.put(skipped, "mean")
	}
	b.put("binary", "mean\x00")
	b.want("search_files", `{"pattern":"(?i)MEAN"}`, "src/a.go:2:func Mean() {}\nsrc/deep/b.py:1:def mean():")
	b.want("search_files", `{"pattern":"mean|\\{\\}$","path":"src","glob":"*.{go,log}"}`, "src/a.go:2:func Mean() {}")
	b.want("search_files", `{"pattern":"^\\w$","path":"src/a.go"}`, "src/a.go:1:x")
	b.want("search_files", `{"pattern":"ghp_aB"}`, "[No match. Binary files, and those that git ignores, are skipped.]")
	b.want("search_files", `{"pattern":"mean("}`, `put \ before`)
	if result, err := b.raw(public, "search_files", `{"pattern":"."}`); result.Text != "public/a.txt:1:hello" {
		t.Errorf("a search within public gave %q (%v)", result.Text, err)
	}
	b.put("long.go", longFile())
	if result, _ := b.raw(everything, "search_files", `{"pattern":"total"}`); strings.Count(result.Text, "\n") != 100 {
		t.Errorf("a search with many matches gave %s", result.Text)
	}
}

func TestAnApprovalHoldsForWhatItsPreviewShowed(t *testing.T) {
	b := newBench(t)
	tool := b.Tools()[slices.IndexFunc(b.Tools(), func(t agents.Tool) bool { return t.Spec().Name == "write_file" })].(agents.Previewer)
	call := agents.Invocation{Arguments: json.RawMessage(`{"path":"f","content":"a\nc\n"}`), Files: everything}
	b.put("f", "a\nb\n")
	preview, err := tool.Preview(t.Context(), call)
	if err != nil || preview.Summary != "Change `f`." || preview.Diff != "--- a/f\n+++ b/f\n@@ -1,2 +1,2 @@\n a\n-b\n+c\n" {
		t.Fatalf("the preview is %+v (%v)", preview, err)
	}
	call.Approved = preview.Fingerprint
	b.put("f", "another's work")
	if _, err := tool.Run(t.Context(), call); err == nil {
		t.Error("it wrote over what the preview did not show")
	}
	b.put("f", "a\nb\n")
	_, err = tool.Run(t.Context(), call)
	must(t, err)
	b.holds("f", "a\nc\n")
}

func TestAnEditKeepsOthersChangesAndIsMadeOnce(t *testing.T) {
	b := newBench(t)
	b.put("f", "a\nanother's line\n")
	call := agents.Invocation{Arguments: json.RawMessage(`{"path":"f","old":"a\n","new":"a\nb\n"}`), Files: everything, Seen: map[string]string{"f": "older"}}
	call.Repeated = true
	result, err := b.Tools()[5].Run(t.Context(), call)
	if err != nil || result.File != nil {
		t.Errorf("the edit gave %+v (%v), and must not count as a reading", result, err)
	}
	_, err = b.Tools()[5].Run(t.Context(), call)
	must(t, err)
	b.holds("f", "a\nb\nanother's line\n")
}
