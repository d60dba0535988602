package e2e

import (
	"testing"

	"golang.org/x/sys/unix"

	"github.com/greenroom/greenroom/cmd/greenroom/internal/rig"
)

// A limit on the size of the process's files fails its writes as a full disk does, and needs no privilege.
func TestAFullDiskLosesNothing(t *testing.T) {
	t.Parallel()
	var usual unix.Rlimit
	if err := unix.Getrlimit(unix.RLIMIT_FSIZE, &usual); err != nil {
		t.Fatal(err)
	}
	limitTo := func(bytes uint64) func(*rig.Gateway) {
		return func(g *rig.Gateway) {
			if err := unix.Prlimit(g.PID(), unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: bytes, Max: usual.Max}, nil); err != nil {
				t.Fatal(err)
			}
		}
	}
	survivesOutage(t, "", rig.DiscordPersonas, limitTo(0), limitTo(usual.Cur))
}
