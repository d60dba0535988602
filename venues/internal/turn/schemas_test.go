package turn

import (
	"encoding/json"
	"reflect"
	"testing"

	"github.com/greenroom/greenroom/adapters/workspace"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/engagement/scenario"
)

func TestGeneratedSchemasMatchThoseThatProvidersAccept(t *testing.T) {
	files, err := workspace.New(workspace.Options{Root: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	s := newScene(t)
	s.Setting.Assignment = &event.Assignment{Repo: "acme/shop", Number: 1}
	s.Open("Triage it")
	got := s.prompt(scenario.Planner).Tools
	for _, tool := range files.Tools() {
		got = append(got, tool.Spec())
	}
	if len(got) != len(wantSchemas) {
		t.Fatalf("got %d tools, want %d", len(got), len(wantSchemas))
	}
	for i, want := range wantSchemas {
		var is, was any
		if json.Unmarshal(got[i].Parameters, &is) != nil || json.Unmarshal(want.Parameters, &was) != nil ||
			got[i].Name != want.Name || !reflect.DeepEqual(is, was) || len(got[i].Parameters) > len(want.Parameters) {
			t.Errorf("got %s %s, want %s %s", got[i].Name, got[i].Parameters, want.Name, want.Parameters)
		}
	}
}

var wantSchemas = []agents.ToolSpec{
	{
		Name:       engagement.ToolAgents,
		Parameters: []byte(`{"type":"object","properties":{}}`),
	},
	{
		Name: engagement.ToolAsk,
		Parameters: []byte(`{"type":"object","properties":{"agent":{"type":"string"},"question":{"type":"string"}},` +
			`"required":["agent","question"]}`),
	},
	{
		Name: engagement.ToolDelegate,
		Parameters: []byte(`{"type":"object","properties":{"agent":{"type":"string"},"brief":{"type":"string"},` +
			`"deliverable":{"type":"string"},` +
			`"budget":{"type":"object","description":"Omit for a fair share.","properties":{"modelCalls":{"type":"integer"},` +
			`"tokens":{"type":"integer"},"wallMs":{"type":"integer"},"sideEffects":{"type":"integer"}}},` +
			`"tools":{"type":"array","description":"Limit it to these tools: [] means none. Omit for no limit.","items":{"type":"string"}}},` +
			`"required":["agent","brief"]}`),
	},
	{
		Name: engagement.ToolTell,
		Parameters: []byte(`{"type":"object","properties":{"agent":{"type":"string"},"message":{"type":"string"}},` +
			`"required":["agent","message"]}`),
	},
	{
		Name: engagement.ToolFollowUp,
		Parameters: []byte(`{"type":"object","properties":{"mailId":{"type":"string"},"message":{"type":"string"}},` +
			`"required":["mailId","message"]}`),
	},
	{
		Name:       engagement.ToolCancel,
		Parameters: []byte(`{"type":"object","properties":{"mailId":{"type":"string"}},"required":["mailId"]}`),
	},
	{
		Name: engagement.ToolBoardRead,
		Parameters: []byte(`{"type":"object","properties":{"key":{"type":"string"},` +
			`"kind":{"type":"string","enum":["note","todo","artifact"]}}}`),
	},
	{
		Name: engagement.ToolBoardWrite,
		Parameters: []byte(`{"type":"object","properties":{"key":{"type":"string"},` +
			`"kind":{"type":"string","enum":["note","todo","artifact"]},"content":{"type":"string"},` +
			`"status":{"type":"string","enum":["pending","in_progress","done"]}},"required":["key"]}`),
	},
	{
		Name:       engagement.ToolReadChat,
		Parameters: []byte(`{"type":"object","properties":{"file":{"type":"string"}}}`),
	},
	{
		Name:       engagement.ToolEscalate,
		Parameters: []byte(`{"type":"object","properties":{"reason":{"type":"string"},"to":{"type":"string","enum":["person","admins"]},"options":{"type":"array","items":{"type":"string"}}},"required":["reason"]}`),
	},
	{
		Name: engagement.ToolResolveIssue,
		Parameters: []byte(`{"type":"object","properties":{` +
			`"status":{"type":"string","enum":["answered","accepted","rejected","done"]},` +
			`"issue":{"type":"string","enum":["done","ready","human"],` +
			`"description":"done closes it; ready leaves it for another agent to do; human leaves it for a person to decide."},` +
			`"nextStep":{"type":"string","description":"What the next reader should run or do. They have only GitHub, not this chat or your tools."}},"required":["status","issue"]}`),
	},
	{Name: "read_file", Parameters: []byte(`{"type":"object","properties":{"path":{"type":"string"},"offset":{"type":"integer","description":"First line, from 1"},` +
		`"limit":{"type":"integer","description":"Number of lines"}},"required":["path"]}`)},
	{Name: "list_files", Parameters: []byte(`{"type":"object","properties":{"path":{"type":"string"}}}`)},
	{Name: "attach_file", Parameters: []byte(`{"type":"object","properties":{"path":{"type":"string"}},"required":["path"]}`)},
	{Name: "write_file", Parameters: []byte(`{"type":"object","properties":{"path":{"type":"string"},"content":{"type":"string"}},"required":["path","content"]}`)},
	{Name: "search_files", Parameters: []byte(`{"type":"object","properties":{"pattern":{"type":"string","description":"RE2, for one line; (?i) ignores case"},` +
		`"path":{"type":"string"},"glob":{"type":"string","description":"Such as *.go or src/**/*.{js,ts}"}},"required":["pattern"]}`)},
	{Name: "edit_file", Parameters: []byte(`{"type":"object","properties":{"path":{"type":"string"},` +
		`"old":{"type":"string","description":"Exact text that occurs once"},"new":{"type":"string"}},"required":["path","old","new"]}`)},
}
