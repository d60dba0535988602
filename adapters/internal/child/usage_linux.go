package child

import (
	"os"
	"strconv"
	"strings"
)

// CanLimit says whether Limits hold on this system.
const CanLimit = true

// usageOf adds up a process, its descendants, and the orphans in its group. Resource limits
// would not do: they are for one process or for a whole user, and root is exempt from some.
func usageOf(pid int) (memoryBytes int64, processes int) {
	type process struct {
		parent, group string
		pages         int64
	}
	all := map[string]process{}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if name := entry.Name(); '1' <= name[0] && name[0] <= '9' {
			stat, _ := os.ReadFile("/proc/" + name + "/stat") // It may have ended.
			if fields := strings.Fields(string(stat[strings.LastIndexByte(string(stat), ')')+1:])); len(fields) > 21 {
				pages, _ := strconv.ParseInt(fields[21], 10, 64)
				all[name] = process{fields[1], fields[2], pages}
			}
		}
	}
	top, children := strconv.Itoa(pid), map[string][]string{}
	var next []string
	for id, p := range all {
		if children[p.parent] = append(children[p.parent], id); id == top || p.group == all[top].group && id != p.group {
			next = append(next, id)
		}
	}
	for ; len(next) > 0; next = next[1:] {
		if p, uncounted := all[next[0]]; uncounted {
			delete(all, next[0])
			memoryBytes, processes, next = memoryBytes+p.pages*int64(os.Getpagesize()), processes+1, append(next, children[next[0]]...)
		}
	}
	return memoryBytes, processes
}
