package jobs

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/greenroom/greenroom/agents"
)

type echoSupervisor struct{ agents.Supervisor }

func (echoSupervisor) Begin(_ context.Context, session string, _ bool) (agents.Message, error) {
	return agents.Message{Text: session}, nil
}

func (echoSupervisor) CallTool(_ context.Context, name, _ string) (agents.Message, error) {
	return agents.Message{Text: name}, nil
}

// slowModel ends its answer only once the program has its first part.
type slowModel struct {
	agents.RelayedAgent
	received chan struct{}
}

func (m slowModel) CallModel(_ context.Context, _ agents.Supervisor, call agents.ModelCall, w http.ResponseWriter) error {
	w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprint(w, len(call.Body))
	err := http.NewResponseController(w).Flush()
	<-m.received
	fmt.Fprint(w, " bytes")
	return err
}

type program struct {
	*httptest.ResponseRecorder
	received chan struct{}
}

func (p program) Flush() { p.received <- struct{}{} }

func TestAWorkerIsHeldToWhatItsProgramCouldAsk(t *testing.T) {
	q, ctx := newQueue(t), t.Context()
	c := claimOf(q.join("one", 1), "1", "a")
	q.enqueue("1", "a")
	received := make(chan struct{}, 2)
	defer q.Supervise(ctx, "1", []agents.ToolSpec{{Name: "offered"}}, slowModel{received: received}, echoSupervisor{})()
	g, err := c.Gateway(ctx)
	check(t, err)
	defer g.Close()

	var got []string
	note := func(m agents.Message, err error) {
		if errors.Is(err, errRefused) {
			m.Text = "refused"
		}
		got = append(got, m.Text)
	}
	note(g.CallTool(ctx, "offered", "{}"))
	note(g.Begin(ctx, strings.Repeat("x", maxSessionBytes+1), false))
	note(g.Begin(ctx, "first", false))
	note(g.Begin(ctx, "second", false))
	note(g.CallTool(ctx, "other", "{}"))
	note(g.CallTool(ctx, "offered", "{}"))
	if want := "refused refused first refused refused offered"; strings.Join(got, " ") != want {
		t.Errorf("the answers are %q, want %s", got, want)
	}

	p := program{httptest.NewRecorder(), received}
	check(t, g.CallModel(ctx, agents.ModelCall{Body: make([]byte, 2_000_000)}, p))
	if p.Body.String() != "2000000 bytes" || p.Header().Get("Content-Type") != "text/event-stream" {
		t.Errorf("the model's answer is %q, with %v", p.Body, p.Header())
	}
}
