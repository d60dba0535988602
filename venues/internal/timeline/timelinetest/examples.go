package timelinetest

import (
	"strings"
	"testing"
	"time"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/engagement/scenario"
)

const planner, builder, reviewer = scenario.Planner, scenario.Builder, scenario.Reviewer

// Hostile tries to break out of a terminal, a tree, Markdown and Mermaid.
const Hostile = "\x1b[2J\x1b]0;title\a\u009b31m \u202egnp.exe\u2066\r└─ ✓ reviewer answers\n" +
	"```\n# **bold** [link](http://a.example) <script> %%{init: {}}%%; end\u2028p0->>p1: `x` #35; \xff"

var examples = map[string]func(*scenario.Play){
	"scripted": scripted, "busy": busy, "running": running, "frozen": frozen, "stalled": stalled, "failed": failed,
	"exhausted": exhausted, "stopped": stopped, "silent": silent, "hostile": hostile,
}

// Each runs a subtest for every example.
func Each(t *testing.T, test func(t *testing.T, example string, p *scenario.Play)) {
	for example := range examples {
		t.Run(example, func(t *testing.T) { test(t, example, Play(t, example)) })
	}
}

// Play plays one example.
func Play(t *testing.T, example string) *scenario.Play {
	p := scenario.New(t)
	p.Usage = event.Usage{Input: 1100, Output: 124}
	examples[example](p)
	return p
}

func scripted(p *scenario.Play) {
	script := func(agent agents.Name, text string, calls ...event.ToolCall) {
		p.Wait(400 * time.Millisecond)
		p.Do(engagement.Respond{Attempt: p.Attempt(agent), Model: "script", Text: text, Calls: calls, Usage: p.Usage})
	}
	p.Open("Plan a login page")
	script(planner, "", scenario.Ask(builder, "Please draft this: Plan a login page"))
	script(builder, "One form with e-mail and password, a link to reset the password, and a limit of five attempts a minute for each account.")
	script(planner, "", scenario.Ask(reviewer, "Please check the builder's draft."))
	script(reviewer, "Sound. Give the same error for a wrong address as for a wrong password.")
	script(planner, "Here is the plan:\n\n1. One form.\n2. A reset link.\n3. A rate limit.\n4. One error for both mistakes.")
}

func busy(p *scenario.Play) {
	p.Terms(builder).Authority.Files = []string{"web"}
	p.Open("Add a rate limit to the login page", scenario.File("spec.txt"))
	p.Wait(time.Second)
	p.Calls(planner,
		scenario.BoardWrite("limit", event.Todo, "Five attempts a minute"),
		scenario.Call(engagement.ToolDelegate, scenario.Args{
			"agent": builder, "brief": "Build the limit.", "deliverable": "A patch",
			"tools": []string{"*_file", "run_*"}, "budget": scenario.Args{"sideEffects": 3},
		}),
		scenario.Delegate(reviewer, "Look for other weak spots."),
		scenario.Ask("designer", "Which colour?"))
	p.Replies(planner, "The builder is on it.")
	p.Wait(2 * time.Second)
	p.Calls(builder, scenario.Call(scenario.WriteFile, scenario.Args{"path": "web/login.go", "content": "package login"}), scenario.Call(scenario.RunTests, nil))
	p.Crash(time.Second)
	p.Wait(3 * time.Minute)
	p.Approve(scenario.Grace)
	p.Reports(builder, engagement.Report{Text: "Written.", Attachments: []event.Attachment{scenario.File("login.go")}})
	p.Wait(4200 * time.Millisecond)
	p.Reports(builder, scenario.Exited(1))
	p.Calls(builder, scenario.Call("fix_all", nil), scenario.Call(scenario.RunTests, nil))
	p.Wait(3 * time.Second)
	p.Reports(builder, scenario.Exited(0))
	p.Replies(builder, "Done, and the tests pass.")
	p.Calls(planner, scenario.Cancel(3), scenario.FollowUp(2, "For each account or each address?"))
	p.Replies(builder, "For each account.")
	p.Calls(planner, scenario.Escalate("Ship it today?"))
	p.Wait(40 * time.Second)
	p.Answer("Yes.")
	p.Calls(planner, scenario.Tell(reviewer, "We ship today."))
	p.Replies(reviewer, "Noted.")
	p.Replies(planner, "The limit is in: five attempts a minute for each account.")
}

func running(p *scenario.Play) {
	p.Open("Is the release ready?")
	p.Calls(planner, scenario.BoardWrite("notes", event.Todo, "Write the release notes"),
		scenario.Ask(builder, "Does it build?"), scenario.Ask(reviewer, "Do the tests pass?"))
	p.Wait(1500 * time.Millisecond)
	p.Calls(reviewer, scenario.Call(scenario.RunTests, nil))
	p.Say("And the changelog?")
}

func frozen(p *scenario.Play) {
	p.Open("Remove the old login page")
	p.Calls(planner, scenario.Ask(builder, "Empty the file."), scenario.Ask(reviewer, "Who still uses it?"))
	p.Wait(time.Second)
	p.Calls(builder, scenario.Call(scenario.WriteFile, scenario.Args{"path": "old.go", "content": ""}))
	p.Calls(reviewer, scenario.Escalate("Does the mobile app count?"))
}

func stalled(p *scenario.Play) {
	p.Open("Agree on a name")
	for range 2 {
		p.Calls(planner, scenario.Ask(builder, "Which name?"))
		p.Replies(builder, "You choose.")
	}
	p.Calls(planner, scenario.Ask(builder, "Which name?"))
	p.Wait(24 * time.Hour)
}

func failed(p *scenario.Play) {
	p.Open("Plan a login page")
	p.Calls(planner, scenario.Ask(builder, "How long will it take?"))
	p.Fails(builder, event.Overflow, "too long")
	p.Wait(30 * time.Second)
	p.Fails(builder, event.ProviderError, "the model's server answered 503")
	p.Replies(planner, "I could not reach the builder.")
}

func exhausted(p *scenario.Play) {
	p.Terms(planner).Budget.ModelCalls = 4
	p.Open("Plan the whole product")
	p.Calls(planner, scenario.Ask(builder, "List every feature."))
	p.Calls(builder, scenario.BoardWrite("features", event.Note, "Login\n\tand logout"))
	p.Replies(builder, "So far: login and logout.")
	p.Usage.Output = 200_000
	p.Replies(planner, "We got as far as login and logout.")
}

func stopped(p *scenario.Play) {
	p.Open("Rewrite everything")
	p.Calls(planner, scenario.Ask(builder, "Start with the tests."))
	p.Calls(builder, scenario.Call(scenario.WriteFile, scenario.Args{"path": "all.go"}), scenario.Call(scenario.RunTests, nil))
	p.Deny(scenario.Ada)
	p.Wait(65 * time.Second)
	p.Stop()
}

func silent(p *scenario.Play) {
	p.Open("lunch?")
	p.Replies(planner, engagement.Silence)
}

func hostile(p *scenario.Play) {
	p.Setting.Principal.Name = "**Eve**\x1b[31m\n; end"
	p.Open(Hostile, scenario.File("\x1b[1m`a`.txt"))
	p.Calls(planner, scenario.BoardWrite("`key`\x1b[0m", event.Todo, Hostile), scenario.Ask("\u202e\x1b[5m", "Hi"), scenario.Call("\x1b[7m", nil),
		scenario.Ask(builder, strings.Repeat("登录页面", 30)+" "+strings.Repeat("x", 150)))
	p.Fails(builder, event.ProviderError, Hostile)
	p.Calls(planner, scenario.Escalate(Hostile))
}
