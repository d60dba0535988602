package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/intake/address"
	"github.com/greenroom/greenroom/venues/internal/store"
	"github.com/greenroom/greenroom/venues/internal/wording"
)

// WriteCase writes a suite whose one case says what people said in an engagement, and expects what then happened.
func WriteCase(ctx context.Context, w io.Writer, db *store.Reader, s *engagement.State) error {
	x := exporter{ctx: ctx, db: db, state: s, seen: map[int64]bool{}}
	x.Name, x.Tools = cmp.Or(wording.Excerpt(s.Root().Text, 60), s.ID.Short()), map[string]config.CaseTool{}
	if !strings.Contains(s.Venue, "/") { // An exposed agent's venue is in no file.
		x.Venue = config.VenueID(s.Venue)
	}
	x.addHistory(s.History.Lines())
	running := map[event.CallID]string{}
	for _, r := range s.Journal {
		switch e := r.Event.(type) {
		case event.MailSent:
			if e.Kind == event.Human {
				x.addHistory(e.Refs)
				x.add(e.Text, e.Attachments, s.Principal, e.ID > 1).addressTo(e, s)
			}
		case event.Corrected:
			x.add(e.Text, e.Attachments, e.By, true)
		case event.QuestionAnswered:
			if s.Asked(e.ID).Kind == event.Approval {
				e.Text, e.By = strings.TrimSpace(map[bool]string{true: "!approve", false: "!deny "}[e.Approved]+e.Text), s.Principal
			}
			x.add(e.Text, nil, e.By, false).ReplyToAnswer = true
		case event.ToolStarted:
			running[e.Call] = e.Tool
		case event.ToolAnswered:
			x.supply(running[e.Call], e)
		case event.OutsideEnded:
			if e.Text != "" {
				x.Tools[string(e.Agent)] = config.CaseTool{Result: e.Text}
			}
		case event.ModelAnswered:
			if e.Remote != nil {
				x.Tools[string(e.Agent)] = config.CaseTool{Result: e.Text}
			}
		}
	}
	team, tools := used(s)
	x.Expect = config.Expectation{Lead: s.Lead, Outcome: outcomeOf(s), Agents: team, MaxModelCalls: &s.Spent.ModelCalls}
	x.Expect.Tools = slices.DeleteFunc(tools, func(name string) bool { _, supplied := x.Tools[name]; return !supplied && !config.IsOwnTool(name) })
	if x.err != nil {
		return x.err
	}
	fmt.Fprintf(w, "# From the engagement %s. It expects what happened there: change that to what should have.\n", s.ID.Short())
	for _, note := range slices.Compact(slices.Sorted(slices.Values(x.notes))) {
		fmt.Fprintln(w, "#", wording.Line(note))
	}
	encoder := yaml.NewEncoder(w)
	encoder.SetIndent(2)
	return errors.Join(encoder.Encode(config.Suite{Cases: []config.Case{x.Case}}), encoder.Close())
}

type exporter struct {
	config.Case
	ctx   context.Context
	db    *store.Reader
	state *engagement.State
	seen  map[int64]bool
	notes []string
	err   error
}

type message config.CaseMessage

// add makes the principal the operator.
func (x *exporter) add(text string, files []event.Attachment, by event.Person, interrupts bool) *message {
	m := config.CaseMessage{Text: cmp.Or(wording.Printable(text), "(no text)"), Files: map[string]string{}, Interrupt: interrupts}
	if by.ID != x.state.Principal.ID {
		m.User = cmp.Or(by.Name, string(by.ID))
	}
	for _, file := range files {
		data, err := x.db.Blob(x.ctx, file.Blob)
		if err != nil && !errors.Is(err, store.ErrNotFound) {
			x.err = err
		}
		if err == nil && utf8.Valid(data) && !slices.Contains(data, 0) {
			m.Files[file.Name] = string(data)
		} else {
			x.notes = append(x.notes, "The file "+file.Name+" is left out: it is not text, or was not kept.")
		}
	}
	x.Say = append(x.Say, m)
	return (*message)(&x.Say[len(x.Say)-1])
}

// addressTo names the agent, unless the entry took a message that named nobody. A platform's mention means nothing in the sandbox.
func (m *message) addressTo(mail event.MailSent, s *engagement.State) {
	name := "@" + string(mail.To)
	if (address.Rule(s.Rule).Explicit() || s.External || mail.To != s.Entry) && !strings.HasPrefix(strings.ToLower(m.Text), name+" ") {
		m.Text = name + " " + m.Text
	}
}

func (x *exporter) addHistory(lines []event.HistoryLine) {
	for _, line := range lines {
		m := store.Message{Content: store.Content{Text: line.Text, Agent: line.Agent, From: &event.Person{Name: line.Person}}}
		if x.seen[line.Message] || line.Message == 0 && line.Agent == "" && line.Person == "" {
			continue
		}
		if line.Message != 0 {
			var err error
			if m, err = x.db.MessageBySeq(x.ctx, line.Message); err != nil && !errors.Is(err, store.ErrNotFound) {
				x.err = err
			}
			x.seen[line.Message] = true
		}
		if m.Text != "" || len(m.Attachments) > 0 {
			added := x.add(m.Text, m.Attachments, *cmp.Or(m.From, m.OtherBot, &x.state.Principal), false)
			added.History, added.Agent = m.Agent == "", m.Agent
		}
	}
}

// supply keeps the last result of each tool that may reach outside.
func (x *exporter) supply(tool string, result event.ToolAnswered) {
	switch {
	case tool == "" || config.IsInnerTool(tool):
	case config.IsFileTool(tool):
		x.notes = append(x.notes, "The agents used the workspace. Give the case its files, with workspace or copy.")
	default:
		approval := slices.ContainsFunc(x.state.Journal, func(r event.Record) bool {
			q, ok := r.Event.(event.QuestionOpened)
			return ok && q.Tool == tool
		})
		x.Tools[tool] = config.CaseTool{Result: result.Text, Approval: approval, ExitCode: cmp.Or(result.Check, &event.Check{}).ExitCode}
	}
}
