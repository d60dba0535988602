package timeline

import (
	"errors"
	"io"
	"regexp"
	"strings"
	"testing"

	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/ledger"
	"github.com/greenroom/greenroom/venues/internal/engagement/scenario"
	"github.com/greenroom/greenroom/venues/internal/timeline/timelinetest"
)

type view func(io.Writer, Subject, Style) error

func unstyled(write func(io.Writer, Subject) error) view {
	return func(w io.Writer, s Subject, _ Style) error { return write(w, s) }
}

var views = []view{Graph, Text, unstyled(Mermaid), unstyled(WriteJSON)}

func show(t *testing.T, v view, s Subject, style Style) string {
	t.Helper()
	var b strings.Builder
	if err := v(&b, s, style); err != nil {
		t.Fatal(err)
	}
	return b.String()
}

func TestGolden(t *testing.T) {
	timelinetest.Each(t, func(t *testing.T, example string, p *scenario.Play) {
		s := Subject{State: p.State}
		if example == "busy" {
			s.IssueURL = "https://github.com/acme/shop/issues/12"
		}
		text := show(t, Text, s, Style{})
		timelinetest.Golden(t, example+".txt", text)
		timelinetest.Golden(t, example+".mmd", show(t, unstyled(Mermaid), s, Style{}))
		if graph := show(t, Graph, s, Style{}); !strings.HasPrefix(text, graph+"\nHops\n") {
			t.Errorf("the report does not begin with the graph:\n%s", graph)
		}
	})
}

func TestEveryMomentCanBeShown(t *testing.T) {
	timelinetest.Each(t, func(t *testing.T, _ string, p *scenario.Play) {
		for _, step := range p.Steps {
			for _, v := range views {
				timelinetest.Harmless(t, show(t, v, Subject{State: step.After, IssueURL: timelinetest.Hostile, Parked: timelinetest.Hostile}, Style{}))
			}
			var sum ledger.Amount
			for _, h := range Build(step.After).Hops {
				sum = sum.Plus(h.Spent)
			}
			if sum != step.After.Spent {
				t.Errorf("the hops cost %+v, but the engagement %+v", sum, step.After.Spent)
			}
		}
	})
}

func TestColorAddsOnlyColor(t *testing.T) {
	sequence := regexp.MustCompile("\x1b\\[[0-9;]+m")
	timelinetest.Each(t, func(t *testing.T, _ string, p *scenario.Play) {
		s := Subject{State: p.State}
		colored, plain := show(t, Text, s, Style{Color: true}), show(t, Text, s, Style{})
		if colored == plain || sequence.ReplaceAllString(colored, "") != plain {
			t.Errorf("in colour:\n%q", colored)
		}
	})
}

func TestLinesFitTheTerminal(t *testing.T) {
	timelinetest.Each(t, func(t *testing.T, _ string, p *scenario.Play) {
		s := Subject{State: p.State}
		for _, width := range []int{60, 80} {
			for line := range strings.SplitSeq(show(t, Text, s, Style{Width: width}), "\n") {
				if cells(line) > width {
					t.Errorf("wider than %d: %s", width, line)
				}
			}
		}
		if show(t, Text, s, Style{Width: 1}) == "" {
			t.Error("a narrow terminal gets nothing")
		}
	})
}

func TestReportKeepsTheWholeText(t *testing.T) {
	p := scenario.New(t)
	p.Open(strings.Repeat("ж жж\n\n"+strings.Repeat("ж", 297), 50))
	_, hops, _ := strings.Cut(show(t, Text, Subject{State: p.State}, Style{}), "\nHops\n")
	if got := strings.Count(hops, "ж"); got != 300*50 {
		t.Errorf("%d letters are shown", got)
	}
}

func TestUnreadableJournal(t *testing.T) {
	s := Subject{State: engagement.New("0a1b2c3d4e"), Parked: "event 7 is unknown"}
	for _, v := range views {
		if got := show(t, v, s, Style{}); !strings.Contains(got, s.Parked) || strings.Contains(got, "null") {
			t.Errorf("shown as:\n%s", got)
		}
	}
}

func TestMermaidHasOnlyItsOwnSyntax(t *testing.T) {
	statement := regexp.MustCompile(`^    ((actor|participant) p\d as|(Note over p\d(,p\d)?|p\d(->>|-->>|-\)|-x|--x)p\d):) ([^#;:%<>&"{}$\x60]|#\d+;)+$`)
	timelinetest.Each(t, func(t *testing.T, _ string, p *scenario.Play) {
		source := show(t, unstyled(Mermaid), Subject{State: p.State, Parked: timelinetest.Hostile}, Style{})
		for _, line := range strings.Split(strings.TrimSpace(source), "\n")[1:] {
			if !statement.MatchString(line) {
				t.Errorf("not a statement: %s", line)
			}
		}
	})
}

func TestWriteErrorsAreReturned(t *testing.T) {
	r, w := io.Pipe()
	r.Close()
	for i, v := range views {
		if err := v(w, Subject{State: timelinetest.Play(t, "silent").State}, Style{}); !errors.Is(err, io.ErrClosedPipe) {
			t.Errorf("view %d returns %v", i, err)
		}
	}
}

func TestList(t *testing.T) {
	var rows []Row
	for _, example := range []string{"running", "frozen", "busy", "silent", "exhausted", "stalled", "failed", "hostile"} {
		s := timelinetest.Play(t, example).State
		e := JSON(Subject{State: s})
		rows = append(rows, Row{e.ID, e.Venue, string(e.State), e.Outcome, e.PrincipalName, e.Lead, s.Root().Text, e.OpenedAt, s.Spent, s.Money(), example == "failed"})
	}
	list := func(rows []Row) string {
		return show(t, func(w io.Writer, _ Subject, style Style) error { return List(w, rows, style) }, Subject{}, Style{})
	}
	timelinetest.Harmless(t, list(rows))
	timelinetest.Golden(t, "list.txt", list(rows[:7])+"\n"+list(rows[7:])+"\n"+list(nil))
}
