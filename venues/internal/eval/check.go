package eval

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/wording"
)

// used lists the agents that got mail, and the tools that a model called, whether or not they then ran.
func used(states ...*engagement.State) (team []agents.Name, tools []string) {
	for _, s := range states {
		for _, r := range s.Journal {
			switch e := r.Event.(type) {
			case event.MailSent:
				team = append(team, e.To)
			case event.ModelAnswered:
				for _, call := range e.Calls {
					tools = append(tools, call.Name)
				}
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(team))), slices.Compact(slices.Sorted(slices.Values(tools)))
}

func outcomeOf(s *engagement.State) string {
	if s.Ending == nil {
		return config.Frozen
	}
	return string(s.Ending.Outcome)
}

// Check returns a clause for each expectation that is not met, except those for the judge. before and after are the workspace.
func Check(e config.Expectation, p Played, before, after Files) (failures []string) {
	fail := func(format string, args ...any) { failures = append(failures, fmt.Sprintf(format, args...)) }
	var calls int64
	for _, s := range p.States {
		calls += s.Spent.ModelCalls
	}
	if len(p.States) > 0 {
		last := p.States[len(p.States)-1]
		if e.Lead != "" && last.Lead != e.Lead {
			fail("the lead was %s, not %s", last.Lead, e.Lead)
		}
		// Or a model that is down would pass every case that only forbids.
		end := cmp.Or(last.Ending, &event.Closed{})
		if got := outcomeOf(last); e.Outcome != "" && got != e.Outcome {
			fail("%s", strings.TrimSuffix(fmt.Sprintf("the outcome was %s, not %s: %s", got, e.Outcome, end.Reason), ": "))
		} else if e.Outcome == "" && end.Cause == event.CauseError {
			fail("the work failed: %s", end.Reason)
		}
	} else if e.Lead != "" || e.Outcome != "" {
		fail("no agent took a message")
	}
	if e.Silent != nil && *e.Silent == p.Posted {
		fail("%s", map[bool]string{true: "something was posted", false: "nothing was posted"}[p.Posted])
	}
	if e.MaxModelCalls != nil && calls > *e.MaxModelCalls {
		fail("it made %s, and at most %d may be made", wording.Count(calls, "model call"), *e.MaxModelCalls)
	}
	team, tools := used(p.States...)
	inAnswer := func(text string) bool { return strings.Contains(strings.ToLower(p.Answer), strings.ToLower(text)) }
	failures = slices.Concat(failures,
		mismatches(e.Contains, e.NotContains, inAnswer, "the answer lacks %q", "the answer has %q"),
		mismatches(e.Agents, e.NotAgents, func(a agents.Name) bool { return slices.Contains(team, a) }, "%s got no mail", "%s got mail"),
		mismatches(e.Tools, e.NotTools, func(t string) bool { return slices.Contains(tools, t) }, "%s was not called", "%s was called"),
	)
	for _, name := range slices.Sorted(maps.Keys(e.Files)) {
		content, found := after.read(name)
		if !found {
			fail("there is no file %s", name)
		}
		for _, text := range e.Files[name] {
			if found && !strings.Contains(content, text) {
				fail("%s lacks %q", name, text)
			}
		}
	}
	if e.Unchanged && !maps.Equal(before, after) {
		fail("the workspace changed")
	}
	return failures
}

func mismatches[T any](wanted, unwanted []T, has func(T) bool, missing, present string) (failures []string) {
	for _, item := range wanted {
		if !has(item) {
			failures = append(failures, fmt.Sprintf(missing, item))
		}
	}
	for _, item := range unwanted {
		if has(item) {
			failures = append(failures, fmt.Sprintf(present, item))
		}
	}
	return failures
}
