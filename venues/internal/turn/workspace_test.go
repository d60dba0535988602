package turn

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/greenroom/greenroom/adapters/workspace"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/engagement/scenario"
)

// folders gives each known owner a workspace of its own.
type folders struct {
	*workspace.Workspace
	byOwner map[agents.Owner]string
}

func (f folders) Folder(_ context.Context, owner agents.Owner) (string, error) {
	if dir, known := f.byOwner[owner]; known {
		return dir, nil
	}
	return "", errors.New("unknown owner")
}

func TestToolsUseTheWorkspaceOfTheirOwner(t *testing.T) {
	root := t.TempDir()
	shared, err := workspace.New(workspace.Options{Root: root, SkipApproval: true})
	if err != nil {
		t.Fatal(err)
	}
	files := folders{shared, map[agents.Owner]string{}}
	for _, person := range []event.Person{scenario.Ada, scenario.Grace, {ID: "stranger"}} {
		s, dir := newScene(t), t.TempDir()
		s.Files, s.Toolboxes, s.Setting.Principal, s.Setting.Lead = files, []agents.Toolbox{shared}, person, scenario.Builder
		s.Setting.Origin.Thread, s.Policy.Tools = "7", s.Specs()
		run := func(tool string, args scenario.Args) engagement.Report {
			s.Calls(scenario.Builder, scenario.Call(tool, args))
			report := s.RunTool(t.Context(), s.State, s.Policy, *s.Member(scenario.Builder).Turn.RunningCall().Run)
			s.Do(report)
			return report.(engagement.Report)
		}
		s.Open("Write it")
		write := scenario.Args{"path": "a.txt", "content": person.Name}
		if person.Name == "" {
			wantIn(t, run("write_file", write).Text, "did not run", "unknown owner")
			continue
		}
		files.byOwner[agents.Owner{Venue: "product-room", Thread: s.Origin.Location, Engagement: s.ID, Chain: s.ID, Agent: scenario.Builder, Person: person.ID}] = dir
		wantIn(t, run("list_files", nil).Text, "empty")
		run("write_file", write)
		wantIn(t, run("read_file", scenario.Args{"path": "a.txt"}).Text, person.Name)
		attached, _ := s.Blobs.Blob(t.Context(), run("attach_file", scenario.Args{"path": "a.txt"}).Attachments[0].Blob)
		if written, _ := os.ReadFile(filepath.Join(dir, "a.txt")); string(written) != person.Name || string(attached) != person.Name {
			t.Errorf("%s's folder holds %q, and %q was attached", person.Name, written, attached)
		}
	}
	if left, err := os.ReadDir(root); err != nil || len(left) > 0 {
		t.Errorf("the root holds %v (%v)", left, err)
	}
}
