package event

import "testing"

// SetUpgrades gives an event type later versions until the test ends, as a later release would.
func SetUpgrades[E Event](t *testing.T, upgrades ...upgrade) {
	f := formatOf[E](upgrades...)
	was := formats[f.name]
	formats[f.name] = f
	t.Cleanup(func() { formats[f.name] = was })
}
