package schedule

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/config/cron"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/authority"
	"github.com/greenroom/greenroom/venues/internal/engine"
	"github.com/greenroom/greenroom/venues/internal/store"
	"github.com/greenroom/greenroom/venues/internal/wording"
)

const (
	// maxPerPerson is how many schedules a person may have in a venue.
	maxPerPerson   = 10
	maxPromptBytes = 2000
)

var errTooMany = fmt.Errorf("this person has %d schedules, which is the most; they can list them with !schedules, and remove one with !unschedule ID", maxPerPerson)

type arguments struct {
	Prompt string `json:"prompt" jsonschema:"The request to be made then, complete in itself"`
	At     string `json:"at,omitempty" jsonschema:"Once: YYYY-MM-DD HH:MM in the turn's zone, or a wait such as 1h30m or 2d"`
	Cron   string `json:"cron,omitempty" jsonschema:"Or recurring: five fields. Needs approval"`
}

var spec = agents.ToolSpec{
	Name: config.ScheduleTool, Description: "Schedule a reminder or work for the person. The gateway posts the time.",
	Parameters: agents.SchemaOf[arguments](), SideEffect: true, ApprovalArgument: "cron",
}

// Tools returns the schedule tool, if an agent lists it and no command has its name.
func (s *Scheduler) Tools(cfg *config.Config) agents.Tools {
	_, taken := cfg.AI.Tools.Commands[spec.Name]
	for _, agent := range cfg.Agents {
		if !taken && authority.Matches(agent.Tools, spec.Name) {
			return agents.Tools{tool{s}}
		}
	}
	return nil
}

type tool struct{ *Scheduler }

func (tool) Spec() agents.ToolSpec { return spec }

// Preview shows three times, from which a person can tell whether the expression is what they meant.
func (t tool) Preview(ctx context.Context, call agents.Invocation) (agents.Preview, error) {
	one, _, err := t.plan(call)
	if err != nil {
		return agents.Preview{}, err
	}
	times, err := cron.Parse(one.Cron, one.TimeZone)
	if err != nil {
		return agents.Preview{}, err
	}
	if err := t.Engine.Store.Write(ctx, func(tx *store.Tx) error { return checkCount(tx, one) }); err != nil {
		return agents.Preview{}, err
	}
	lines := []string{fmt.Sprintf("Ask %s this at %s, until it is removed:", one.Agent, agents.Code(one.Cron)), agents.CodeBlock(one.Prompt), "The first times are:"}
	for i, at := 0, one.Next; i < 3; i, at = i+1, times.Next(at) {
		lines = append(lines, "- "+cron.Format(at, one.TimeZone))
	}
	return agents.Preview{Summary: strings.Join(lines, "\n"), Fingerprint: fingerprint(one)}, nil
}

func fingerprint(one store.Schedule) string {
	return agents.Fingerprint(one.Cron, one.TimeZone, one.Prompt)
}

// Run stores the schedule in the commit of its confirmation. The same call again adds nothing.
func (t tool) Run(ctx context.Context, call agents.Invocation) (agents.Result, error) {
	one, request, err := t.plan(call)
	if err != nil {
		return agents.Result{}, err
	}
	if one.Cron != "" && call.Approved != fingerprint(one) {
		return agents.Result{}, errors.New("this is not the schedule that was approved; call again")
	}
	stored, err := t.Engine.Store.Schedule(ctx, one.Venue, one.ID)
	if errors.Is(err, store.ErrNotFound) {
		stored, err = one, t.add(ctx, one, request)
	}
	if err != nil {
		return agents.Result{}, err
	}
	return agents.Result{Text: fmt.Sprintf("Scheduled as %s, next on %s. The gateway has told the person, so do not repeat it.",
		stored.ID, cron.Format(stored.Next, stored.TimeZone))}, nil
}

func (t tool) add(ctx context.Context, one store.Schedule, request *engagement.State) error {
	when := "once, on"
	if one.Cron != "" {
		when = "at " + wording.Code(one.Cron) + ", next on"
	}
	text := fmt.Sprintf("**Scheduled** %s %s: %s\n`!unschedule %s` removes it.", when, cron.Format(one.Next, one.TimeZone), wording.Plain(wording.Excerpt(one.Prompt, 120)), one.ID)
	defer t.Engine.Scheduled.Notify(struct{}{})
	return t.Engine.Begin(time.Now()).Commit(ctx, func(tx *store.Tx) error {
		if err := checkCount(tx, one); err != nil {
			return err
		}
		return tx.AddSchedule(one)
	}, engine.NoticeIn(request, fmt.Sprint(request.ID, "/scheduled/", one.ID, "/", len(request.Journal)), text))
}

func checkCount(tx *store.Tx, one store.Schedule) error {
	n, err := tx.CountSchedules(one.Venue, one.Creator.Person.ID)
	if n >= maxPerPerson {
		return errTooMany
	}
	return err
}

// plan returns the schedule that a call asks for, and the engagement that the call is part of.
func (t tool) plan(call agents.Invocation) (one store.Schedule, request *engagement.State, err error) {
	request, v := t.Engine.State(call.Engagement), t.Engine.Roster().ByID[string(call.Venue)]
	if request == nil || v == nil || request.External || request.Schedule != nil {
		return one, nil, errors.New("only a person's request in a chat can make a schedule")
	}
	var args arguments
	if json.Unmarshal(call.Arguments, &args) != nil {
		return one, nil, errors.New("prompt, at and cron are strings; call again")
	}
	one = store.Schedule{
		Venue: request.Venue, ID: agents.Fingerprint(string(request.ID), args.Prompt, args.At, args.Cron)[:8], Agent: request.Lead,
		Prompt: call.Mask.Text(strings.TrimSpace(args.Prompt)), Cron: strings.Join(strings.Fields(args.Cron), " "), TimeZone: v.TimeZone,
		Creator: &store.Creator{
			Person: request.Principal, Location: request.Origin.Location, Channel: request.Channel, Bot: request.Origin.Bot,
			Private: request.IsDirect(), DecisionsOnly: request.Recording.DecisionsOnly,
		},
	}
	if request.Origin.NewThread { // The person asked at the top level.
		one.Creator.Location = request.Origin.TopLevel()
	}
	switch at := strings.TrimSpace(args.At); {
	case one.Prompt == "" || len(one.Prompt) > maxPromptBytes:
		err = fmt.Errorf("prompt is required, and has at most %d bytes", maxPromptBytes)
	case (at == "") == (one.Cron == ""):
		err = errors.New("give either at or cron")
	case at != "":
		one.Next, err = parseTime(at, v.TimeZone)
	default:
		times, err := cron.Parse(one.Cron, v.TimeZone)
		if err != nil {
			return one, nil, fmt.Errorf("cron is wrong: %w", err)
		}
		one.Next = times.Next(time.Now())
	}
	return one, request, err
}

// parseTime reads a time to come: as the clock in a zone shows it, with its own offset, or as a wait.
func parseTime(text, zoneName string) (time.Time, error) {
	zone, err := time.LoadLocation(zoneName)
	if err != nil {
		return time.Time{}, err
	}
	var at time.Time
	now := time.Now()
	if wait, err := time.ParseDuration(text); err == nil {
		at = now.Add(wait)
	} else if days, err := strconv.ParseUint(strings.TrimSuffix(text, "d"), 10, 12); err == nil && strings.HasSuffix(text, "d") {
		at = now.In(zone).AddDate(0, 0, int(days))
	}
	for _, layout := range []string{"2006-01-02T15:04", "2006-01-02T15:04:05", "2006-01-02T15:04Z07:00", time.RFC3339} {
		if parsed, err := time.ParseInLocation(layout, strings.Replace(text, " ", "T", 1), zone); err == nil {
			at = parsed
		}
	}
	switch {
	case at.IsZero():
		return at, errors.New("write at as YYYY-MM-DD HH:MM, or as a wait such as 1h30m or 2d")
	case !at.After(now):
		return at, fmt.Errorf("that time has passed: it is now %s", cron.Format(now, zoneName))
	default:
		return at.Add(time.Millisecond - 1).Truncate(time.Millisecond), nil // As the store keeps it.
	}
}
