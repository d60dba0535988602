package turn

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"unicode/utf8"

	"github.com/greenroom/greenroom/adapters/workspace"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/engagement/scenario"
)

type toolFunc func(context.Context) (agents.Result, error)

func (toolFunc) Spec() agents.ToolSpec { return agents.ToolSpec{Name: scenario.GenerateImage} }

func (f toolFunc) Run(ctx context.Context, _ agents.Invocation) (agents.Result, error) { return f(ctx) }

// use has the builder call a tool for the planner.
func (s scene) use(tool toolFunc) engagement.Report {
	s.Toolboxes = []agents.Toolbox{agents.Tools{tool}}
	s.Open("Build it")
	s.Calls(scenario.Planner, scenario.Ask(scenario.Builder, "Please"))
	s.Calls(scenario.Builder, scenario.Call(scenario.GenerateImage, nil))
	return s.RunTool(s.t.Context(), s.State, s.Policy, *s.Member(scenario.Builder).Turn.RunningCall().Run).(engagement.Report)
}

func yields(files ...agents.Attachment) toolFunc {
	return func(context.Context) (agents.Result, error) { return agents.Result{Attachments: files}, nil }
}

func TestWhatAModelReadsOfAResult(t *testing.T) {
	nearlyFull := strings.Repeat("x", agents.MaxToolResultBytes-5)
	for name, c := range map[string]struct {
		text string
		err  error
		want string
	}{
		"blank space":         {text: "\n  a\n", want: "\n  a\n"},
		"nothing":             {want: "Done, with no output."},
		"an error":            {text: "Half", err: errors.New("bad key " + secret), want: "Half\nbad key " + masked},
		"bad bytes":           {text: "a\xffb", want: "a\uFFFDb"},
		"a secret at the cut": {text: nearlyFull + secret, want: nearlyFull + masked[:5] + cutNote(agents.MaxToolResultBytes, len(nearlyFull+masked))},
		"a flood":             {text: nearlyFull + "éééé", want: nearlyFull + "éé\n[Cut here: the limit is 256 KiB, and 3 bytes were left out.]"},
	} {
		got := newScene(t).use(func(context.Context) (agents.Result, error) { return agents.Result{Text: c.text}, c.err })
		if got.Text != c.want || got.IsError != (c.err != nil) {
			t.Errorf("%s: got one that ends in %q (IsError %t)", name, got.Text[max(len(got.Text)-100, 0):], got.IsError)
		}
	}
}

func TestAHungToolEndsWithTheBudget(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		got := newScene(t).use(func(ctx context.Context) (agents.Result, error) {
			<-ctx.Done()
			return agents.Result{}, ctx.Err()
		})
		wantIn(t, got.Text, "the time in the budget ran out", "outcome is unknown")
	})
}

func TestAttachmentsAreJudged(t *testing.T) {
	dir := t.TempDir()
	files, err := workspace.New(workspace.Options{Root: dir})
	err = errors.Join(err, os.Mkdir(filepath.Join(dir, "own"), 0o750),
		os.WriteFile(filepath.Join(dir, "own", "a.txt"), []byte("a"), 0o600), os.WriteFile(filepath.Join(dir, "b.txt"), []byte("b"), 0o600))
	if err != nil {
		t.Fatal(err)
	}
	const denied, dropped = "denied", "dropped"
	own := agents.Attachment{Path: "own/a.txt"}
	for name, c := range map[string]struct {
		file   agents.Attachment
		change func(scene)
		want   string
	}{
		"bytes":                    {file: agents.Attachment{Name: "../" + secret + ".txt", Data: []byte("x")}, want: masked + ".txt stored"},
		"too many bytes":           {file: agents.Attachment{Data: make([]byte, agents.MaxAttachmentBytes+1)}, want: dropped},
		"a link":                   {file: agents.Attachment{URL: "https://files.test/a.png?q=> b"}, want: "a.png https://files.test/a.png?q=%3E%20b"},
		"a link with a secret":     {file: agents.Attachment{URL: "https://files.test/a?key=" + secret}, want: "a https://files.test/a?key=" + masked},
		"an endless link":          {file: agents.Attachment{URL: "https://files.test/" + strings.Repeat("a", 9000)}, want: dropped},
		"a file link":              {file: agents.Attachment{URL: "file://" + dir + "/b.txt"}, want: dropped},
		"a link with no host":      {file: agents.Attachment{URL: "https:a"}, want: dropped},
		"its own file":             {file: own, want: "a.txt stored"},
		"its own by a full path":   {file: agents.Attachment{Path: filepath.Join(dir, own.Path)}, want: "a.txt stored"},
		"a missing file":           {file: agents.Attachment{Path: "own/none"}, want: dropped},
		"the asker's file":         {file: agents.Attachment{Path: "b.txt"}, want: denied},
		"a way out":                {file: agents.Attachment{Path: "own/../b.txt"}, want: denied},
		"no workspace":             {own, func(s scene) { s.Files = nil }, denied},
		"a mail with no read_file": {own, func(s scene) { s.Policy.Allowed = []string{scenario.GenerateImage} }, denied},
		"an agent with none":       {own, func(s scene) { s.Policy.Agents[scenario.Builder].Tools = []string{scenario.GenerateImage} }, denied},
	} {
		s := newScene(t)
		s.Files, s.Terms(scenario.Builder).Authority.Files = files, []string{"own"}
		if c.change != nil {
			c.change(s)
		}
		report := s.use(yields(c.file))
		var got []string
		for _, a := range report.Attachments {
			if got = append(got, a.Name, a.URL); a.Blob != "" {
				got[1] = "stored"
			}
		}
		if len(report.Denied) > 0 {
			got = append(got, denied)
		}
		if strings.Contains(report.Text, "not attached") {
			got = append(got, dropped)
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %+v, want %s", name, report, c.want)
		}
	}
}

func TestOnlyAMediaTypeIsKeptAsOne(t *testing.T) {
	const sniffed = "text/plain; charset=utf-8"
	for given, want := range map[string][2]string{
		"text/csv; charset=utf-8":           {"text/csv; charset=utf-8", "text/csv; charset=utf-8"},
		"Image/PNG":                         {"image/png", "image/png"},
		"a picture":                         {sniffed, ""},
		"text/" + strings.Repeat("x", 1000): {sniffed, ""},
	} {
		got := newScene(t).use(yields(
			agents.Attachment{MediaType: given, Data: []byte("a,b")}, agents.Attachment{MediaType: given, URL: "https://files.test/a"},
		)).Attachments
		if kept := [2]string{got[0].MediaType, got[1].MediaType}; kept != want {
			t.Errorf("%.40q became %.40q, want %q", given, kept, want)
		}
	}
}

func TestAFileAttachedAgainGoesOutOnce(t *testing.T) {
	files, err := workspace.New(workspace.Options{Root: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	tools := files.Tools()
	write := tools[slices.IndexFunc(tools, func(t agents.Tool) bool { return t.Spec().Name == scenario.WriteFile })]
	s := newScene(t)
	s.Files = files
	s.Open("Build it")
	s.Calls(scenario.Planner, scenario.Ask(scenario.Builder, "Please"))
	for _, f := range [][2]string{{"a/main.go", "broken"}, {"b/main.go", "other"}, {"a/main.go", "fixed"}} {
		arguments := fmt.Appendf(nil, `{"path":%q,"content":%q}`, f[0], f[1])
		if _, err := write.Run(t.Context(), agents.Invocation{Arguments: arguments, Files: []string{"."}}); err != nil {
			t.Fatal(err)
		}
		s.Toolboxes = []agents.Toolbox{agents.Tools{yields(agents.Attachment{Path: f[0]})}}
		s.Calls(scenario.Builder, scenario.Call(scenario.GenerateImage, nil))
		s.Do(s.RunTool(t.Context(), s.State, s.Policy, *s.Member(scenario.Builder).Turn.RunningCall().Run))
	}
	var got []string
	for _, a := range s.MailByID(2).Files.Attached {
		got = append(got, string(s.Blobs.(memoryBlobs)[a.Blob]))
	}
	if want := []string{"fixed", "other"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestOnlyFilesThatFitAReplyAreStored(t *testing.T) {
	files := slices.Repeat([]agents.Attachment{{Name: "same", Data: []byte("same")}}, event.MaxAttachments)
	for i := range 100 {
		files = append(files, agents.Attachment{Name: fmt.Sprint(i), Data: []byte{byte(i)}})
	}
	s := newScene(t)
	report := s.use(yields(files...))
	wantIn(t, report.Text, "44 more files were dropped")
	s.Do(report)
	attached := s.MailByID(2).Files.Attached
	empty := slices.ContainsFunc(attached, func(a event.Attachment) bool { return a.Blob == "" })
	if stored := len(s.Blobs.(memoryBlobs)); len(attached) != event.MaxAttachments || stored != event.MaxAttachments || empty {
		t.Errorf("%d files are stored for %+v", stored, attached)
	}
}

func TestFileName(t *testing.T) {
	for name, want := range map[string]string{
		`C:\notes\a b.txt`:                "a b.txt",
		"../..":                           "file",
		"":                                "file",
		"two\nlines.txt":                  "two lines.txt",
		"a\u202efdp.exe":                  "a" + string(utf8.RuneError) + "fdp.exe",
		strings.Repeat("é", 200) + ".txt": strings.Repeat("é", 96) + ".txt",
	} {
		if got := FileName(name); got != want {
			t.Errorf("%q became %q, want %q", name, got, want)
		}
	}
}
