package turn

import (
	"context"
	"slices"
	"sync"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/venues/internal/engagement"
)

// Queue admits a number of calls at once. People who wait take turns, so one person's many calls
// delay another's by at most one each. The nil Queue admits all.
type Queue struct {
	size int

	mu   sync.Mutex
	used int
	// turns holds the people who wait, next first, and waiting their calls, oldest first.
	turns   []Person
	waiting map[Person][]chan struct{}
}

// Person is whose call it is.
type Person struct {
	Platform string
	ID       adapters.UserID
}

// PersonOf returns the person whom an engagement works for.
func PersonOf(s *engagement.State) Person { return Person{s.Origin.Platform, s.Principal.ID} }

// NewQueue returns a queue with a number of slots.
func NewQueue(size int) *Queue { return &Queue{size: size, waiting: map[Person][]chan struct{}{}} }

// TryEnter takes a slot if one is free.
func (q *Queue) TryEnter() bool {
	if q == nil {
		return true
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	return q.take()
}

func (q *Queue) take() bool {
	if q.used == q.size {
		return false
	}
	q.used++
	return true
}

// Enter waits for a slot, and reports whether it got one before ctx ended.
func (q *Queue) Enter(ctx context.Context, p Person) bool {
	if q == nil {
		return true
	}
	q.mu.Lock()
	if q.take() {
		q.mu.Unlock()
		return true
	}
	granted := make(chan struct{})
	if _, inLine := q.waiting[p]; !inLine {
		q.turns = append(q.turns, p)
	}
	q.waiting[p] = append(q.waiting[p], granted)
	q.mu.Unlock()

	select {
	case <-granted:
		return true
	case <-ctx.Done():
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	if i := slices.Index(q.waiting[p], granted); i >= 0 {
		q.waiting[p] = slices.Delete(q.waiting[p], i, i+1)
	} else {
		q.passOn()
	}
	return false
}

// Leave releases a slot.
func (q *Queue) Leave() {
	if q != nil {
		q.mu.Lock()
		defer q.mu.Unlock()
		q.passOn()
	}
}

// passOn gives a slot to the next person's oldest call, or frees it.
func (q *Queue) passOn() {
	for len(q.turns) > 0 {
		p := q.turns[0]
		calls := q.waiting[p]
		q.turns = q.turns[1:]
		delete(q.waiting, p)
		if len(calls) > 1 {
			q.turns, q.waiting[p] = append(q.turns, p), calls[1:]
		}
		if len(calls) > 0 {
			close(calls[0])
			return
		}
	}
	q.used--
}
