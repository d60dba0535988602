package timeline

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/engagement/scenario"
	"github.com/greenroom/greenroom/venues/internal/timeline/timelinetest"
)

// nodes returns the syntax nodes of one type in the files that match a pattern.
func nodes[N ast.Node](t *testing.T, pattern string) (found []N) {
	t.Helper()
	paths, _ := filepath.Glob(pattern)
	for _, path := range paths {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		for n := range ast.Preorder(file) {
			if match, ok := n.(N); ok {
				found = append(found, match)
			}
		}
	}
	return found
}

func TestEveryEventTypeIsShownOrLeftOutOnPurpose(t *testing.T) {
	var declared, handled []string
	method := reflect.TypeFor[event.Event]().Method(0).Name
	for _, f := range nodes[*ast.FuncDecl](t, "../engagement/event/*.go") {
		if f.Recv != nil && f.Name.Name == method {
			declared = append(declared, "event."+types.ExprString(f.Recv.List[0].Type))
		}
	}
	for _, typeSwitch := range nodes[*ast.TypeSwitchStmt](t, "build.go") {
		for _, clause := range typeSwitch.Body.List {
			for _, name := range clause.(*ast.CaseClause).List {
				handled = append(handled, types.ExprString(name))
			}
		}
	}
	if !slices.Contains(declared, "event.Opened") {
		t.Fatalf("the event types were not found: %v", declared)
	}
	for _, name := range declared {
		if !slices.Contains(handled, name) {
			t.Errorf("%s has no case in builder.read: add an entry for it, or list it with those that have none", name)
		}
	}
}

func TestEveryEntryIsInTheTreeOnce(t *testing.T) {
	timelinetest.Each(t, func(t *testing.T, _ string, p *scenario.Play) {
		for _, step := range p.Steps {
			entries, parents := Build(step.After).Entries, map[*Entry]int{}
			for _, e := range entries {
				if e.Kind == MailSent && e.Hop.Kind == event.Human {
					parents[e]++
				}
				for _, child := range e.Children {
					parents[child]++
				}
			}
			for _, e := range entries {
				if parents[e] != 1 {
					t.Errorf("%s %s is in the tree %d times", e.Who, e.Verb, parents[e])
				}
			}
		}
	})
}
