package e2e

import (
	"strings"
	"testing"

	"github.com/greenroom/greenroom/adapters/adaptertest/fakemodel"
	"github.com/greenroom/greenroom/cmd/greenroom/internal/rig"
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

func TestForgetTakesTheNameOutOfTheUsage(t *testing.T) {
	t.Parallel()
	c := rig.NewCommunity(t, rig.SlackPersonas)
	site := rig.NewSite(t, c.YAML(fakemodel.New(t, rig.Standard)))
	g := site.Serve()
	c.Write(c.Channel, "Plan a login page")
	g.AwaitLog("engagement closed", 1)
	was := runJSON[usageReport](t, site, "usage").Rows[0]
	for _, platform := range []string{"discord", "slack"} {
		site.Run("forget", was.Key, "--platform", platform, "--url", g.URL)
		is := runJSON[usageReport](t, site, "usage").Rows[0]
		if erased := is.Name == is.Key; was.Name == was.Key || erased != (platform == "slack") || is.Tokens != was.Tokens {
			t.Errorf("forgotten on %s, the row went from %+v to %+v", platform, was, is)
		}
	}
}
