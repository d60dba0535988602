package confine

import "testing"

// LimitLandlock has Landlock act as on a kernel that offers at most that ABI version, until the test ends.
func LimitLandlock(t *testing.T, version int) {
	actual := landlockABI
	landlockABI = func() int { return min(actual(), version) }
	t.Cleanup(func() { landlockABI = actual })
}
