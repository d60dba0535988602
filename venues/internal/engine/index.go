package engine

import (
	"maps"
	"slices"
	"sync"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
)

// index finds the open engagements. It is safe for concurrent use.
type index struct {
	mu    sync.Mutex
	added int
	byID  map[event.EngagementID]*instance
	// byKey holds each engagement with the order in which it was added.
	byKey   map[indexKey]map[*instance]int
	inVenue map[string]int
}

type indexKey struct {
	venue     string
	location  adapters.Location
	principal adapters.UserID
	// below stands for all threads of the location.
	below bool
}

func keysOf(in *instance) []indexKey {
	s := in.state.Load()
	keys := []indexKey{{s.Venue, s.Origin.Location, "", false}, {s.Venue, s.Origin.Location, s.Principal.ID, false}}
	if s.Origin.NewThread {
		keys = append(keys, indexKey{s.Venue, s.Origin.TopLevel(), "", false})
	} else if s.Origin.Thread != "" {
		keys = append(keys, indexKey{s.Venue, s.Origin.TopLevel(), s.Principal.ID, true})
	}
	return keys
}

func (x *index) add(in *instance) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.byID[in.id] = in
	x.added++
	x.inVenue[in.state.Load().Venue]++
	for _, key := range keysOf(in) {
		if x.byKey[key] == nil {
			x.byKey[key] = map[*instance]int{}
		}
		x.byKey[key][in] = x.added
	}
}

func (x *index) remove(in *instance) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.byID[in.id] == nil { // It closed in the step that opened it.
		return
	}
	delete(x.byID, in.id)
	x.inVenue[in.state.Load().Venue]--
	for _, key := range keysOf(in) {
		if delete(x.byKey[key], in); len(x.byKey[key]) == 0 {
			delete(x.byKey, key)
		}
	}
}

func (x *index) find(id event.EngagementID) *instance {
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.byID[id]
}

func (x *index) all() []*instance {
	x.mu.Lock()
	defer x.mu.Unlock()
	return slices.Collect(maps.Values(x.byID))
}

// State returns an open engagement as it was last committed, or nil. It never waits for a change.
func (e *Engine) State(id event.EngagementID) *engagement.State {
	if in := e.open.find(id); in != nil {
		return in.state.Load()
	}
	return nil
}

// OpenAt returns a principal's open engagements in a thread, oldest first. With no principal it returns
// everyone's, and at a top level also those that started a thread there, which may not exist yet.
func (e *Engine) OpenAt(venue string, at adapters.Location, principal adapters.UserID) []*engagement.State {
	return e.openUnder(indexKey{venue, at, principal, false})
}

// OpenBelow returns a principal's open engagements in those threads of a top level that OpenAt leaves out.
func (e *Engine) OpenBelow(venue string, at adapters.Location, principal adapters.UserID) []*engagement.State {
	return e.openUnder(indexKey{venue, at, principal, true})
}

func (e *Engine) openUnder(key indexKey) (states []*engagement.State) {
	e.open.mu.Lock()
	defer e.open.mu.Unlock()
	order := e.open.byKey[key]
	for _, in := range slices.SortedFunc(maps.Keys(order), func(a, b *instance) int { return order[a] - order[b] }) {
		states = append(states, in.state.Load())
	}
	return states
}

// OpenIn returns a venue's open engagements, in no order.
func (e *Engine) OpenIn(venue string) (states []*engagement.State) {
	for _, in := range e.open.all() {
		if s := in.state.Load(); s.Venue == venue {
			states = append(states, s)
		}
	}
	return states
}

// MaxOpen is the most engagements that may be open in all venues together.
const MaxOpen = 10_000

// Capacity returns how many more engagements a venue may open. Half of MaxOpen is divided among
// the venues, and none can take another's part.
func (e *Engine) Capacity(venue string) int {
	venues := e.Roster().ByID
	e.open.mu.Lock()
	defer e.open.mu.Unlock()
	free := MaxOpen - len(e.open.byID)
	for id := range venues {
		if id != venue {
			free -= max(MaxOpen/2/len(venues)-e.open.inVenue[id], 0)
		}
	}
	return free
}

// OpenCount is the number of open engagements.
func (e *Engine) OpenCount() int {
	e.open.mu.Lock()
	defer e.open.mu.Unlock()
	return len(e.open.byID)
}
