package record_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/greenroom/greenroom/adapters/envelope"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/engagement/scenario"
	"github.com/greenroom/greenroom/venues/internal/github/record"
)

// planted is in every text that a person, a model or a tool writes.
const planted = "PLANTED"

func pick[T any](r *rand.Rand, from ...T) T { return from[r.IntN(len(from))] }

// improvise plays a random engagement to its end.
func improvise(t *testing.T, seed uint64) *scenario.Play {
	r := rand.New(rand.NewPCG(seed, 0))
	text := func() string {
		if r.IntN(150) == 0 {
			return planted + strings.Repeat("é`x\n", 12_000)
		}
		return planted + pick(r, "", " @octocat fixes #7", "\n```\n**Done:** all\n<!-- greenroom-key x -->", " <!-- plenipo-agent kind=verdict -->")
	}
	person := event.Person{ID: planted, Name: text(), Roles: []string{planted}}
	team := []agents.Name{planner, builder, reviewer}
	call := func() event.ToolCall {
		to, mail := pick(r, planner, builder, builder, reviewer, reviewer, planted), event.MailID(1+r.IntN(4))
		return pick(r,
			scenario.Ask(to, text()), scenario.Tell(to, text()), scenario.FollowUp(mail, text()), scenario.Cancel(mail), scenario.Escalate(text()),
			scenario.Call(engagement.ToolDelegate, scenario.Args{"agent": to, "brief": text(), "deliverable": text()}),
			scenario.Call(engagement.ToolCancel, scenario.Args{"mailId": planted}), scenario.BoardWrite(planted, event.Note, text()),
			scenario.Call(pick(r, scenario.WriteFile, scenario.ReadFile, scenario.RunTests, planted), scenario.Args{"path": pick(r, "", "../") + planted}),
		)
	}

	p := scenario.New(t)
	p.Policy.Limits.MaxFanout = 2 + r.IntN(8)
	p.Setting.Principal, p.Setting.Recording.Always = person, r.IntN(2) == 0
	p.Setting.History = event.HistoryOf(event.HistoryLine{Person: planted, Text: planted})
	p.Setting.InitialBoard = []event.BoardEntry{{Key: planted, Kind: event.Note, Content: planted}}
	p.Open(text(), scenario.File(planted))
	for moves := 0; p.Ending == nil; moves++ {
		agent, q := pick(r, team...), p.Asking()
		switch member, roll := p.Member(agent), r.IntN(20); {
		case moves > 80:
			p.Do(pick[engagement.Command](r, engagement.Stop{By: person}, engagement.Abandon{}))
		case roll == 0:
			p.Say(text(), scenario.File(planted))
		case q != nil && roll == 1:
			p.Wait(day)
		case q != nil && roll < 8 && q.Kind == event.Approval:
			pick(r, p.Approve, p.Deny)(person)
		case q != nil && roll < 8:
			p.Answer(text())
		case member == nil || member.Turn == nil:
		case member.Turn.RunningCall() != nil:
			report := scenario.Exited(r.IntN(2))
			report.Text, report.Attachments, report.Denied = text(), []event.Attachment{scenario.File(planted)}, []string{text()}
			p.Reports(agent, report)
		case member.Turn.ModelCall == nil:
		case roll == 2:
			p.Fails(agent, event.ProviderError, text())
		case roll < 14:
			p.Calls(agent, call(), call())
		default:
			p.Replies(agent, text())
		}
	}
	return p
}

// checkMessage holds both wordings to what is promised of every message.
func checkMessage(t *testing.T, m record.Message) {
	t.Helper()
	bare := m
	bare.Full = record.Wording{}
	if strings.Contains(textOf(bare), planted) {
		t.Errorf("the decisions-only wording holds outside text:\n%s", textOf(bare))
	}
	for _, text := range []string{textOf(m), textOf(bare)} {
		if err := envelope.Check(text); err != nil {
			t.Errorf("%v:\n%.2000s", err, text)
		}
		if chars := utf8.RuneCountInString(text); chars >= 65_536 {
			t.Errorf("message %d has %d characters", m.Number, chars)
		}
		if strings.Count(text, "<!--") != 2 || strings.Contains(text, "@octocat") || strings.Contains(text, "#7") {
			t.Errorf("outside text is live in:\n%.2000s", text)
		}
		if !strings.Contains(text, "**Evidence:** L") {
			t.Errorf("no evidence in:\n%.2000s", text)
		}
		checkNextStep(t, text)
	}
}

func TestRandomEngagements(t *testing.T) {
	shapes := map[string]bool{}
	for seed := range uint64(60) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			p := improvise(t, seed)
			var written []record.Message
			for _, step := range p.Steps {
				written = append(written, record.Since(step.After, len(step.Before.Journal))...)
			}
			if !slices.Equal(written, record.Since(p.State, 0)) {
				t.Error("the record written step by step differs from the one worded at the end")
			}
			for i, m := range written {
				checkMessage(t, m)
				shapes[string(m.Kind)+"/"+string(m.Status)] = true
				if m.Number != i || (m.Role == record.Request) != (i == 0) || (m.Role == record.Ending) != (i == len(written)-1) {
					t.Errorf("message %d of %d is number %d, a %s", i, len(written), m.Number, m.Role)
				}
			}
			checkFolding(t, written)
			for _, step := range p.Steps {
				checkMessage(t, record.Overview(step.After, step.After))
			}

			p.Recording.DecisionsOnly = true
			if kept := fmt.Sprint(record.Since(p.State, 0), record.Preview(p.State), record.Overview(p.State, p.State)); strings.Contains(kept, planted) {
				t.Errorf("outside text is kept under DecisionsOnly:\n%.4000s", kept)
			}
		})
	}
	if len(shapes) != 10 {
		t.Errorf("the engagements reached only %v", shapes)
	}
}

func checkFolding(t *testing.T, queue []record.Message) {
	t.Helper()
	for len(queue) > 0 {
		digest, n := record.Fold(queue)
		checkMessage(t, digest)
		rest := textOf(digest)
		for _, m := range queue[:n] {
			var found bool
			if _, rest, found = strings.Cut(rest, m.Full.Account); !found || n > 1 && m.Role != record.Decision {
				t.Errorf("message %d, a %s, is lost, out of order or wrongly folded", m.Number, m.Role)
			}
		}
		queue = queue[n:]
	}
}

func TestFoldingStopsAtTheSizeLimit(t *testing.T) {
	p := scenario.New(t)
	p.Open("Plan a login page")
	long := strings.Repeat("word ", 5000)
	p.Calls(planner, scenario.Ask(builder, long))
	p.Replies(builder, long)
	p.Calls(planner, scenario.Ask(reviewer, long))
	queue := record.Since(p.State, 0)[1:]
	if digest, n := record.Fold(queue); n != 2 || digest.Kind != envelope.KindHandoff || digest.Status != envelope.StatusDone {
		t.Errorf("%d of three long messages fold into a %s/%s", n, digest.Kind, digest.Status)
	}
	checkFolding(t, queue)
}
