package e2e

import (
	"strings"
	"testing"
)

func TestForgetErasesNothingInAnotherTeamsGateway(t *testing.T) {
	t.Parallel()
	theirs, ours := openLobby(t), openLobby(t)
	theirs.as("ann").request("their words")
	ours.site.Configure(ours.site.Read("venues.yaml") + "http: {listen: \"" + strings.TrimPrefix(theirs.URL, "http://") + "\"}\n")
	if got := ours.site.Run("forget", "ann"); got.Exit == 0 || !strings.Contains(got.Stderr, "another database") {
		t.Errorf("got %+v", got)
	}
	theirs.expect("their chat", theirs.AwaitStatus("/api/venues/room/messages", 200), "their words")
}
