package engagement_test

import (
	"math"
	"slices"
	"strings"

	"pgregory.net/rapid"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/engagement/guard"
	"github.com/greenroom/greenroom/venues/internal/engagement/scenario"
)

// dice draws evenly, where rapid's own integers favour the small. Every draw shrinks towards zero.
type dice struct{ t *rapid.T }

var anyWord = rapid.Uint64()

func (d dice) upTo(most int) int {
	// Scattering two draws keeps rapid's favourite values from favouring a result.
	word := anyWord.Draw(d.t, "high")*0x9e3779b97f4a7c15 + anyWord.Draw(d.t, "low")*0xbf58476d1ce4e5b9
	return int(word>>33) % (most + 1)
}

func (d dice) percent(p int) bool { return d.upTo(99) >= 100-p }

func pick[V any](d dice, from ...V) V { return from[d.upTo(len(from)-1)] }

func some[V any](d dice, p int, from ...V) []V {
	return slices.DeleteFunc(append([]V{}, from...), func(V) bool { return !d.percent(p) })
}

func (d dice) text() string {
	return pick(d, "Go on", "Go on", "go on", "nul \x00 <&> \u2028", "broken \xff\xc3", strings.Repeat("long ", 300))
}

func (d dice) toolPatterns() []string {
	if d.percent(70) {
		return []string{"*"}
	}
	return some(d, 50, "*_file", scenario.ReadFile, scenario.RunTests, scenario.GenerateImage)
}

func (d dice) ceiling() (ceiling agents.Authority) {
	if d.percent(30) {
		ceiling.Tools = d.toolPatterns()
	}
	if d.percent(30) {
		ceiling.Files = some(d, 50, "src", "src/app", "docs")
	}
	return ceiling
}

var paths = []string{"a", "src/a", "src/app/a", "src2/a", "docs/a", "../a", "/a"}

func (w *world) castTeam() {
	w.team = []agents.Name{planner, builder, reviewer, "tester", "writer"}[:2+w.upTo(3)]
	w.Policy.Limits = guard.Limits{
		MaxDepth: 1 + w.upTo(3), MaxFanout: 2 + w.upTo(20), MaxPairRoundTrips: 1 + w.upTo(7), MaxDuplicates: 1 + w.upTo(2),
	}
	w.Policy.Allowed = w.toolPatterns()
	clear(w.Policy.Agents)
	w.Policy.Coding = map[agents.Name]engagement.CodingTerms{}
	w.Policy.IsAdmin, w.Policy.IsNamed = w.percent(70), w.percent(70)
	for _, name := range w.team {
		terms := agents.Collaboration{
			Contacts:  some(w.dice, 90, w.team...),
			Authority: w.ceiling(),
			Budget:    agents.Budget{ModelCalls: 64, Tokens: 500_000, WallMs: 600_000, SideEffects: 16},
		}
		if w.percent(25) {
			terms.Budget = agents.Budget{
				ModelCalls: int64(w.upTo(16)), Tokens: int64(w.upTo(30_000)), WallMs: int64(w.upTo(10_000)), SideEffects: int64(w.upTo(3)),
			}
		}
		if w.percent(15) {
			terms.AcceptsFrom = some(w.dice, 50, w.team...)
		}
		w.Policy.Agents[name] = &agents.Agent{ID: name, Tools: w.toolPatterns(), Collaboration: terms, Remote: w.percent(15)}
		if !w.Policy.Agents[name].Remote && w.percent(15) {
			w.Policy.Coding[name] = engagement.CodingTerms{Metered: w.percent(70), Confined: w.percent(70)}
		}
		w.Policy.PromptTokens[name] = int64(w.upTo(500))
	}
}

func (w *world) reconfigure() {
	agent := w.Policy.Agents[pick(w.dice, w.team...)]
	switch n := w.upTo(6); {
	case n < 2 || agent == nil:
		w.Policy.Allowed = some(w.dice, 50, "*", scenario.ReadFile)
	case n < 4:
		agent.Collaboration.Authority = w.ceiling()
	case n < 6:
		agent.Tools = w.toolPatterns()
	default:
		delete(w.Policy.Agents, agent.ID)
	}
}

// finishCall ends the agent's model call or tool run, in any way that one can end.
func (w *world) finishCall(agent agents.Name) scenario.Step {
	if call := w.Member(agent).Turn.RunningCall(); call != nil {
		report := engagement.Report{Text: w.text(), IsError: w.percent(10), Attachments: some(w.dice, 30, files(12)...)}
		if call.Name == scenario.RunTests {
			report.Check = scenario.Exited(w.upTo(1)).Check
		}
		return w.Reports(agent, report)
	}
	if run := w.Member(agent).Turn.Outside.Run; run != nil && run.Kind == event.RemoteAgent {
		return w.moveRemote(agent)
	} else if run != nil {
		return w.moveCodingAgent(agent, run)
	}
	if w.percent(5) {
		return w.Fails(agent, pick(w.dice, event.Overflow, event.Overflow, event.ProviderError, event.OutOfTime), providerError+w.text())
	}

	response := engagement.Respond{Usage: event.Usage{Input: int64(w.upTo(1000)), Output: int64(w.upTo(200))}, Truncated: w.percent(1)}
	if w.percent(3) {
		response.Usage = pick(w.dice, event.Usage{}, event.Usage{Input: 40_000}, event.Usage{Output: 400_000})
	}
	if w.percent(w.eagerness) {
		for range 1 + w.upTo(3) {
			response.Calls = append(response.Calls, w.toolCall(agent))
		}
	} else {
		response.Text = pick(w.dice, w.text(), w.text(), w.text(), w.text(), engagement.Silence, "")
	}
	return w.Responds(agent, response)
}

// moveRemote has an agent in another process take a call, or end it with any report of its cost.
func (w *world) moveRemote(agent agents.Name) scenario.Step {
	switch {
	case !w.Member(agent).Turn.Outside.Taken && w.percent(70):
		return accepts(w.Play, agent)
	case w.percent(10):
		return w.Do(engagement.Return{Attempt: w.Attempt(agent), State: agents.TaskFailed, Text: providerError + w.text(), Unreached: true})
	}
	result := engagement.Return{
		Attempt: w.Attempt(agent), Text: pick(w.dice, w.text(), ""), Attachments: some(w.dice, 30, files(8)...),
		State: pick(w.dice, agents.TaskAnswered, agents.TaskAnswered, agents.TaskAsking, agents.TaskExhausted, agents.TaskFailed, agents.TaskCancelled),
	}
	if w.percent(70) {
		amount := func() int64 { return pick[int64](w.dice, 0, 1, 2, 3, 900, -1, math.MinInt64, math.MaxInt64) }
		result.Spent = &agents.Budget{ModelCalls: amount(), Tokens: amount(), SideEffects: amount()}
	}
	return w.Do(result)
}

// moveCodingAgent has a coding agent make a call of any kind, or end its run, also while a call is open.
func (w *world) moveCodingAgent(agent agents.Name, run *event.OutsideStarted) scenario.Step {
	end := engagement.Return{
		Attempt: run.Attempt, Text: pick(w.dice, w.text(), engagement.Silence, ""),
		State: pick(w.dice, agents.TaskAnswered, agents.TaskAnswered, agents.TaskAnswered, agents.TaskWorking, agents.TaskExhausted, agents.TaskFailed),
	}
	var use engagement.UseTool
	switch turn := w.Member(agent).Turn; {
	case turn.ModelCall != nil && w.percent(95):
		return w.Do(engagement.Settle{Attempt: turn.ModelCall.Attempt, Usage: event.Usage{Input: int64(w.upTo(1000)), Output: 50}, Error: pick(w.dice, "", "", "", "no")})
	case !turn.Outside.Taken && w.percent(90):
		return w.Do(engagement.Accept{Attempt: run.Attempt, Context: "session"})
	case turn.ModelCall != nil || w.percent(20):
		return w.Do(end)
	case w.percent(10):
		return w.Do(engagement.ReportProgress{Attempt: run.Attempt, Progress: agents.Progress{Activity: w.text()}})
	case run.Metered && w.percent(40):
		return w.Do(engagement.Reserve{Attempt: run.Attempt, InputTokens: int64(w.upTo(9000)), Text: w.text()})
	case w.percent(40):
		use.Permission = &agents.Permission{Kind: pick(w.dice, "edit", "execute", "fetch"), Title: w.text(), Paths: some(w.dice, 20, paths...)}
	default:
		call := w.toolCall(agent)
		use.Name, use.Arguments = call.Name, call.Arguments
	}
	use.Attempt = run.Attempt
	step := w.Do(use)
	if w.InFlight(run.Attempt) && w.percent(20) {
		w.check(step)
		return w.Do(end)
	}
	return step
}

func (w *world) toolCall(by agents.Name) event.ToolCall {
	to, text := pick(w.dice, w.team...), w.text()
	if to == by {
		to = pick(w.dice, w.team...) // Mail to oneself is the rarer case.
	}
	switch n := w.upTo(39); {
	case n < 8:
		return ask(to, text)
	case n < 13:
		return delegate(to, text)
	case n < 16:
		return scenario.Call(engagement.ToolDelegate, scenario.Args{
			"agent": to, "brief": text, "tools": w.toolPatterns(),
			"budget": scenario.Args{pick(w.dice, "modelCalls", "tokens", "sideEffects", "wallMs"): pick(w.dice, 3, 5000, 0, -1, math.MaxInt64)},
		})
	case n < 20:
		return tell(to, text)
	case n < 23:
		return scenario.FollowUp(w.earlierMail(by), text)
	case n < 27:
		return scenario.Cancel(w.earlierMail(by))
	case n < 29:
		return scenario.Escalate(text)
	case n < 33:
		return scenario.Call(pick(w.dice, scenario.ReadFile, scenario.WriteFile), scenario.Args{"path": pick(w.dice, paths...)})
	case n < 37:
		return scenario.Call(pick(w.dice, scenario.RunTests, scenario.RunTests, scenario.GenerateImage), nil)
	default:
		return pick(w.dice, lookUp, scenario.BoardWrite(pick(w.dice, "a", "b"), event.Note, text), scenario.Call(engagement.ToolBoardRead, nil),
			ask("nobody", text), event.ToolCall{Name: text}, event.ToolCall{Name: engagement.ToolAsk, Arguments: text})
	}
}

// earlierMail is the agent's own more often than chance would have it.
func (w *world) earlierMail(by agents.Name) event.MailID {
	for _, m := range slices.Backward(w.Mail) {
		if m.From == by && w.percent(60) {
			return m.ID
		}
	}
	return event.MailID(w.upTo(len(w.Mail) + 1))
}
