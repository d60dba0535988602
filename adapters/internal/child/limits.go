package child

import (
	"context"
	"fmt"
	"time"
)

// limitInterval is how often a program is measured against its Limits.
const limitInterval = 100 * time.Millisecond

// Limits bound a program and its descendants together. Zero is no limit. They hold only where CanLimit is set.
type Limits struct {
	MemoryBytes int64
	Processes   int
}

// watch measures a program until done is closed. It sends what the program has exceeded, if anything.
func (l Limits) watch(pid int, done <-chan struct{}) <-chan string {
	if l == (Limits{}) || !CanLimit {
		return nil
	}
	exceeded := make(chan string, 1)
	go func() {
		for {
			select {
			case <-done:
				return
			case <-time.After(limitInterval):
			}
			if memory, processes := usageOf(pid); l.MemoryBytes > 0 && memory > l.MemoryBytes {
				exceeded <- fmt.Sprintf("it used over %d MiB of memory", l.MemoryBytes>>20)
				return
			} else if l.Processes > 0 && processes > l.Processes {
				exceeded <- fmt.Sprintf("it had over %d processes", l.Processes)
				return
			}
		}
	}()
	return exceeded
}

// Summary tells a model how a command ended. ctx is the caller's, without the timeout.
func (e Exit) Summary(ctx context.Context, timeout time.Duration) string {
	switch {
	case e.Exceeded != "":
		return fmt.Sprintf("The command was killed, as %s.", e.Exceeded)
	case e.Stopped && ctx.Err() != nil:
		return "The command was stopped before it finished."
	case e.Stopped:
		return fmt.Sprintf("The command timed out after %s, and was killed.", timeout)
	case e.Code < 0:
		return fmt.Sprintf("The command died (%s).", e.Status)
	default:
		return fmt.Sprintf("Exit code %d.", e.Code)
	}
}
