package config

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/config/cron"
)

// ScheduleTool is the built-in tool with which people make schedules. A command of that name takes its place.
const ScheduleTool = "schedule"

// Schedule is a request that a venue makes of a member at set times.
type Schedule struct {
	// ID is unique in the venue, and in lower case.
	ID string `koanf:"id"`
	// Cron is read in the venue's time zone.
	Cron   string      `koanf:"cron"`
	Agent  agents.Name `koanf:"agent"`
	Prompt string      `koanf:"prompt"`
}

// scheduleID leaves the length out, since each repeat would hold a table of all letters.
var scheduleID = regexp.MustCompile(`^[\pL\pN_-]+$`)

func (l *loader) checkSchedules(venues *position) {
	for i := range l.AI.Venues {
		v, at := &l.AI.Venues[i], venues.Index(i).Key("schedules")
		if len(v.Schedules) > 0 && v.Conversation.SceneID == AnyScene {
			at.Errorf(`need one conversation to post in, and "*" is every direct chat: move them to another venue`)
		}
		var ids names[string]
		for j := range v.Schedules {
			s, at := &v.Schedules[j], at.Index(j)
			switch s.ID = strings.ToLower(s.ID); {
			case !required(at.Key("id"), s.ID):
			case !scheduleID.MatchString(s.ID) || utf8.RuneCountInString(s.ID) > 40:
				at.Key("id").Errorf(`has at most 40 letters, digits, "_" and "-"`)
			case !ids.add(s.ID):
				at.Key("id").Errorf("another schedule is already called %q", s.ID)
			}
			// A venue's zone that is wrong has its own error.
			if _, err := cron.Parse(s.Cron, "UTC"); required(at.Key("cron"), s.Cron) && err != nil {
				at.Key("cron").Errorf("%q: %v", s.Cron, err)
			}
			required(at.Key("prompt"), strings.TrimSpace(s.Prompt))
			l.checkScheduleAgent(at.Key("agent"), v, &s.Agent)
		}
	}
}

func (l *loader) checkScheduleAgent(at *position, v *Venue, agent *agents.Name) {
	var members names[agents.Name]
	for _, m := range v.Members {
		members.add(m.Agent)
	}
	if *agent == "" {
		*agent = v.Entry
	} else if members.refer(at, agent, "a member") && l.Agents[*agent] != nil && !l.Agents[*agent].Collaboration.Accepts(agents.Human) {
		at.Errorf(`%q gets the prompt as a request, so its accepts_from must have "human"`, *agent)
	}
}
