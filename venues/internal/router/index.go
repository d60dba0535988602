package router

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
)

// index finds the open engagements. It is safe for concurrent use, and its zero value is empty.
type index struct {
	mu    sync.Mutex
	added int
	byID  map[event.EngagementID]*live
	// shelves holds each engagement with the order of its adding.
	shelves map[shelf]map[*live]int
}

// shelf is a venue's engagements in a thread: one principal's or, with none, everyone's.
type shelf struct {
	venue     string
	place     adapters.Location
	principal adapters.UserID
}

func shelvesOf(l *live) []shelf {
	s := l.state.Load()
	shelves := []shelf{{s.Venue, l.place, ""}, {s.Venue, l.place, s.Principal.ID}}
	if s.Origin.NewThread { // Its thread may not exist yet, so commands reach it from where it was asked for too.
		shelves = append(shelves, shelf{venue: s.Venue, place: adapters.Location{Platform: l.place.Platform, Scene: l.place.Scene}})
	}
	return shelves
}

func (x *index) add(l *live) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.byID == nil {
		x.byID, x.shelves = map[event.EngagementID]*live{}, map[shelf]map[*live]int{}
	}
	x.byID[l.id] = l
	x.added++
	for _, key := range shelvesOf(l) {
		if x.shelves[key] == nil {
			x.shelves[key] = map[*live]int{}
		}
		x.shelves[key][l] = x.added
	}
}

func (x *index) remove(l *live) {
	x.mu.Lock()
	defer x.mu.Unlock()
	delete(x.byID, l.id)
	for _, key := range shelvesOf(l) {
		if delete(x.shelves[key], l); len(x.shelves[key]) == 0 {
			delete(x.shelves, key)
		}
	}
}

func (x *index) find(id event.EngagementID) *live {
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.byID[id]
}

// on returns a shelf's engagements, oldest first.
func (x *index) on(key shelf) []*live {
	x.mu.Lock()
	defer x.mu.Unlock()
	order := x.shelves[key]
	return slices.SortedFunc(maps.Keys(order), func(a, b *live) int { return cmp.Compare(order[a], order[b]) })
}

func (x *index) all() []*live {
	x.mu.Lock()
	defer x.mu.Unlock()
	return slices.Collect(maps.Values(x.byID))
}

func (x *index) count() int {
	x.mu.Lock()
	defer x.mu.Unlock()
	return len(x.byID)
}
