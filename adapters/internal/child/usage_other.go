//go:build !linux

package child

// CanLimit says whether Limits hold on this system.
const CanLimit = false

func usageOf(int) (memoryBytes int64, processes int) { return 0, 0 }
