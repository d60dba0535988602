package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"time"
)

// Go lets the heap double between collections. A small heap under load is then collected many times
// a second. A large one is mostly open engagements, which stay, so doubling it wastes hundreds of megabytes.
const (
	// heapHeadroom is the most that the heap grows between collections, unless that is below minGCPercent.
	heapHeadroom = 32 << 20
	minGCPercent = 25
	// smallestHeap is what Go takes a smaller heap for, when it applies the percentage.
	smallestHeap = 4 << 20
	// busyInterval is the time between collections below which a small heap gets more room.
	busyInterval = 500 * time.Millisecond
	// quietInterval is the time with no collection after which free memory goes back to the system.
	// Go itself keeps what the heap may grow into.
	quietInterval = 5 * time.Second
)

// tuneGC fits the collector to the heap's size and to the load, unless GOGC is set.
func tuneGC() {
	if os.Getenv("GOGC") != "" {
		return
	}
	t := &gcTuner{at: time.Now(), allocated: readHeap().allocated}
	t.quiet = time.AfterFunc(quietInterval, t.release)
	t.awaitCollection()
}

type gcTuner struct {
	quiet *time.Timer

	mu sync.Mutex
	// at is the time of the last collection, and allocated is the total until then.
	at        time.Time
	allocated uint64
	// released is the total when memory last went back.
	released uint64
}

func (t *gcTuner) awaitCollection() {
	runtime.AddCleanup(new([16]*byte), (*gcTuner).collected, t) // The next collection finds it unreachable.
}

func (t *gcTuner) collected() {
	t.mu.Lock()
	defer t.mu.Unlock()
	heap := readHeap()
	debug.SetGCPercent(gcPercent(heap.live, heap.allocated-t.allocated, time.Since(t.at)))
	t.at, t.allocated = time.Now(), heap.allocated
	if heap.allocated-t.released > heap.live/2 { // Less would not pay for a collection.
		t.quiet.Reset(quietInterval)
	}
	t.awaitCollection()
}

func (t *gcTuner) release() {
	t.mu.Lock()
	t.released = readHeap().allocated
	t.mu.Unlock()
	debug.FreeOSMemory()
}

// gcPercent returns the GOGC for a heap that has just been collected, after that much was allocated in
// that time. The room at most doubles each time, so that a short burst, such as the start, adds none.
func gcPercent(live, allocated uint64, took time.Duration) int {
	forLoad := uint64(float64(allocated) * float64(busyInterval) / float64(max(took, busyInterval/2)))
	room := min(max(live, smallestHeap, forLoad), heapHeadroom)
	return int(max(100*room/max(live, smallestHeap), minGCPercent))
}

// heapBytes are the bytes that the last collection left, and all that were ever allocated.
type heapBytes struct{ live, allocated uint64 }

func readHeap() heapBytes {
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(samples)
	return heapBytes{samples[0].Value.Uint64(), samples[1].Value.Uint64()}
}
