package authority_test

import (
	"reflect"
	"testing"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement/authority"
)

func TestACeilingOnlyNarrows(t *testing.T) {
	tools, folders := []string{"read_file", "docs_search"}, []string{"src", "docs/api"}
	for name, tt := range map[string]struct {
		ceiling agents.Authority
		want    authority.Authority
	}{
		"absent":         {agents.Authority{}, authority.Authority{Tools: tools, Files: folders}},
		"empty":          {agents.Authority{Tools: []string{}, Files: []string{}}, authority.Authority{}},
		"wider":          {agents.Authority{Tools: []string{"*", "deploy"}, Files: []string{"."}}, authority.Authority{Tools: tools, Files: folders}},
		"a pattern":      {agents.Authority{Tools: []string{"docs_*", "[read"}}, authority.Authority{Tools: tools[1:], Files: folders}},
		"nested folders": {agents.Authority{Files: []string{"docs", "src/app", "src2"}}, authority.Authority{Tools: tools, Files: []string{"docs/api", "src/app"}}},
	} {
		if got := (authority.Authority{Tools: tools, Files: folders}).Under(tt.ceiling); !reflect.DeepEqual(got, tt.want) {
			t.Errorf("%s: got %+v, want %+v", name, got, tt.want)
		}
	}
}

func TestAllowsPath(t *testing.T) {
	for _, tt := range []struct {
		root, name string
		want       bool
	}{
		{"src", "src", true},
		{"src", "./src//a/../b", true},
		{"src", "src2/a", false},
		{"src", "src/../a", false},
		{".", "..a", true},
		{".", "..", false},
		{".", "a/../../b", false},
		{".", "/a", false},
	} {
		if got := (authority.Authority{Files: []string{tt.root}}).AllowsPath(tt.name); got != tt.want {
			t.Errorf("%q below %q: got %t", tt.name, tt.root, got)
		}
	}
}
