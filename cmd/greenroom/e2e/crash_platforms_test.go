package e2e

import (
	"cmp"
	"testing"

	"github.com/greenroom/greenroom/adapters/adaptertest/dendrite"
	"github.com/greenroom/greenroom/cmd/greenroom/internal/rig"
)

func TestCrashesOnTelegram(t *testing.T) {
	t.Parallel()
	runCrashTrials(t, cmp.Or(*crashKills, 6), rig.TelegramSetups...)
}

// Each trial has a real homeserver of its own, since one is too slow for them all.
func TestCrashesOnMatrix(t *testing.T) {
	t.Parallel()
	runCrashTrials(t, cmp.Or(*crashKills, 6), rig.Setup{Platform: "matrix", OwnServer: true}, rig.Setup{Platform: "matrix", Personas: true, OwnServer: true})
}

func TestCrashesInEncryptedRooms(t *testing.T) {
	t.Parallel()
	dendrite.NeedsEncryption(t)
	runCrashTrials(t, cmp.Or(*crashKills, 4), rig.Setup{Platform: "matrix", Personas: true, Encrypted: true}, rig.Setup{Platform: "matrix", Encrypted: true})
}
