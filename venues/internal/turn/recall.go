package turn

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
)

// Recall runs the recall tools. The model reads an error as the call's result.
type Recall interface {
	SearchHistory(context.Context, *engagement.State, engagement.SearchArguments) (Recalled, error)
	Remember(context.Context, *engagement.State, engagement.RememberArguments) (Recalled, error)
	RecentWork(context.Context, *engagement.State, engagement.RecentWorkArguments) (Recalled, error)
}

// Recalled is a recall tool's result. Text is the gateway's own: all that people wrote is in the messages that Lines refer to.
type Recalled struct {
	Text  string
	Lines []event.HistoryLine
}

// recallTool returns nil for any other tool.
func recallTool(name string) *agents.ToolSpec {
	if i := slices.IndexFunc(engagement.RecallTools, func(t agents.ToolSpec) bool { return t.Name == name }); i >= 0 {
		return &engagement.RecallTools[i]
	}
	return nil
}

func (r *Runner) recall(ctx context.Context, s *engagement.State, run event.ToolStarted, spec agents.ToolSpec) engagement.Command {
	ctx, cancel := context.WithTimeout(ctx, run.Timeout.Duration())
	defer cancel()
	call := agents.Invocation{Arguments: []byte(engagement.ArgumentsOf(s.Member(run.Agent).Turn.RunningCall().ToolCall))}
	var got Recalled
	var err error
	switch run.Tool {
	case engagement.ToolSearchHistory:
		got, err = withArguments(ctx, s, spec, call, r.Recall.SearchHistory)
	case engagement.ToolRemember:
		got, err = withArguments(ctx, s, spec, call, r.Recall.Remember)
	default:
		got, err = withArguments(ctx, s, spec, call, r.Recall.RecentWork)
	}
	if err != nil {
		return engagement.Report{Attempt: run.Attempt, Text: r.sanitize(err.Error()), IsError: true}
	}
	return engagement.Report{Attempt: run.Attempt, Text: got.Text, Chat: got.Lines}
}

func withArguments[A any](
	ctx context.Context, s *engagement.State, spec agents.ToolSpec, call agents.Invocation, run func(context.Context, *engagement.State, A) (Recalled, error),
) (Recalled, error) {
	arguments, err := agents.ParseArguments[A](spec, call)
	if err != nil {
		return Recalled{}, err
	}
	return run(ctx, s, arguments)
}

// notes quotes each note on one line, so none can pose as another or as a rule.
func notes(lines []*ChatLine, s *engagement.State) string {
	var texts []string
	for _, line := range lines {
		if line.Gone || line.Withheld {
			continue
		}
		about := ""
		if line.Personal {
			about = ", about themselves"
		}
		texts = append(texts, fmt.Sprintf("(note %d, from %q%s, %s) %q",
			line.KeptNote, line.Person, about, line.At.In(ZoneOf(s)).Format("2006-01-02"), line.Text))
	}
	return strings.Join(texts, "\n")
}
