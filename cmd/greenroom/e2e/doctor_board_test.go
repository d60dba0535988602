package e2e

import (
	"fmt"
	"slices"
	"testing"

	"github.com/greenroom/greenroom/adapters/adaptertest/fakegithub"
	"github.com/greenroom/greenroom/adapters/adaptertest/fakemodel"
	"github.com/greenroom/greenroom/cmd/greenroom/internal/rig"
)

func TestDoctorChecksTheBoardAndTheTokensReach(t *testing.T) {
	t.Parallel()
	const board, peer = "inbox: {venue: room, project: 3}", "allowPublic: true, approval: never, peers: [other/platform]"
	fineGrained := fakegithub.User{Token: "github_pat_0123456789", ResourceOwner: "acme"}
	classic := func(scopes ...string) fakegithub.User {
		return fakegithub.User{Token: rig.GitHubToken, Scopes: scopes}
	}
	for name, c := range map[string]struct {
		user         fakegithub.User
		organization bool
		board        fakegithub.Board
		setting      string
		exit         int
		says         string
	}{
		"classic, a user's":               {user: classic("repo", "project"), setting: board, says: "ok    project 3 of acme"},
		"fine-grained, an organization's": {user: fineGrained, organization: true, setting: board, says: "ok    project 3 of acme"},
		"fine-grained, a user's":          {user: fineGrained, setting: board, exit: 1, says: "cannot reach a project that a user owns"},
		"a scope to read":                 {user: classic("repo", "read:project"), setting: board, exit: 1, says: "→ give it the scope project"},
		"no such board":                   {user: classic("repo", "project"), setting: "inbox: {venue: room, project: 4}", exit: 1, says: "→ check github.inbox.project"},
		"read only":                       {user: classic("repo", "project"), board: fakegithub.Board{ReadOnly: true}, setting: board, exit: 1, says: "write access to the project"},
		"a missing column":                {user: classic("repo", "project"), board: fakegithub.Board{Without: "In review"}, setting: board, exit: 1, says: `lacks "In Review"`},
		"no build order":                  {user: classic("repo", "project"), board: fakegithub.Board{Without: "Build order"}, setting: board, says: "in the board's order"},
		"fine-grained, two owners":        {user: fineGrained, setting: peer, exit: 1, says: "these belong to acme and other"},
		"classic, two owners":             {user: classic("repo"), setting: peer, says: "ok    other/platform issues"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			hub := rig.NewGitHub(t)
			c.user.Login = rig.GitHubLogin
			hub.AddUser(c.user)
			hub.AddRepo(fakegithub.Repo{Name: "other/platform", Public: true, Writers: []string{rig.GitHubLogin}})
			hub.SetBoard("acme", c.board)
			if c.organization {
				hub.AddOrganization("acme")
			}
			site := rig.NewSite(t, fmt.Sprintf("github: {repo: %s, token: %s, apiUrl: %q, %s}\n", rig.Repo, c.user.Token, hub.URL, c.setting)+
				rig.SandboxYAML(fakemodel.New(t, callsPing)))
			wantRun(t, runDoctorOn(t, site, c.user.Token), c.exit, c.says)
			if slices.ContainsFunc(hub.Requests(), fakegithub.Request.IsWrite) {
				t.Error("doctor wrote to GitHub")
			}
		})
	}
}
