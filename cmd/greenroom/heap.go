package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// Go lets the heap double between collections. That suits a small one, but a large one is mostly
// open engagements, which stay, so doubling it wastes hundreds of megabytes.
const (
	heapHeadroom      = 32 << 20
	minGCPercent      = 25
	defaultGCPercent  = 100
	liveHeapBytesName = "/gc/heap/live:bytes"
)

// tuneGC lets the heap grow by heapHeadroom between collections, within those percentages,
// unless GOGC says otherwise. It adjusts that after each collection.
func tuneGC() {
	if os.Getenv("GOGC") != "" {
		return
	}
	var adjust func(current int)
	adjust = func(current int) {
		live := []metrics.Sample{{Name: liveHeapBytesName}}
		metrics.Read(live)
		percent := int(min(max(100*heapHeadroom/(live[0].Value.Uint64()+1), minGCPercent), defaultGCPercent))
		if percent != current {
			debug.SetGCPercent(percent)
		}
		runtime.AddCleanup(new([16]*byte), adjust, percent) // The next collection finds it unreachable.
	}
	adjust(defaultGCPercent)
}
