package fakeslack

import (
	"slices"

	"github.com/greenroom/greenroom/adapters"
)

type reaction struct {
	name string
	by   *app
}

// Working implements chattest.Platform. A reaction to a root counts for its thread too.
func (s *Server) Working(thread adapters.Location) bool {
	defer s.read()()
	return s.worked[thread]
}

// Reactions returns the names of the reactions that a message has now.
func (s *Server) Reactions(scene adapters.SceneID, id adapters.MessageID) (names []string) {
	defer s.read()()
	for _, r := range s.channels[scene].message(string(id)).reactions {
		names = append(names, r.name)
	}
	return names
}

func (s *Server) addReaction(r request) reply {
	m, refusal := s.target(r, "timestamp")
	added := reaction{r.Get("name"), r.app}
	switch {
	case m == nil:
		return refusal
	case added.name == "":
		return reply{Error: "invalid_name"}
	case slices.Contains(m.reactions, added):
		return reply{Error: "already_reacted"}
	}
	m.reactions = append(m.reactions, added)
	s.worked[m.thread()] = true
	s.worked[adapters.Location{Scene: m.in.id, Thread: adapters.ThreadID(m.TS)}] = true
	return reply{}
}

func (s *Server) removeReaction(r request) reply {
	m, refusal := s.target(r, "timestamp")
	if m == nil {
		return refusal
	}
	i := slices.Index(m.reactions, reaction{r.Get("name"), r.app})
	if i < 0 {
		return reply{Error: "no_reaction"}
	}
	m.reactions = slices.Delete(m.reactions, i, i+1)
	return reply{}
}

// React implements chattest.Platform.
func (s *Server) React(person adapters.UserID, scene adapters.SceneID, id adapters.MessageID, emoji string, add bool) {
	defer s.write()()
	event := marshal(map[string]any{
		"type": map[bool]string{true: "reaction_added", false: "reaction_removed"}[add], "user": person, "event_ts": s.now(),
		"reaction": map[string]string{"👍": "+1::skin-tone-4", "👎": "-1::skin-tone-4", "🎉": "tada"}[emoji],
		"item":     map[string]any{"type": "message", "channel": scene, "ts": id},
	})
	for _, a := range s.apps {
		if s.channels[scene].admits(a) && a.has("reactions:read") {
			s.dispatch(a, event)
		}
	}
}
