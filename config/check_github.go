package config

import (
	"cmp"
	"math"
	"path"
	"regexp"
	"strings"
	"time"
)

func (l *loader) checkGitHub(at *position) {
	g := &l.GitHub
	l.checkRepo(at.Key("repo"), g.Repo)
	credential(at.Key("token"), g.Token)
	checkURL(at.Key("apiUrl"), g.APIURL)
	oneOf(at.Key("record"), &g.Record, RecordCollaborations, RecordCollaborations, RecordAll, RecordOff)
	oneOf(at.Key("content"), &g.Content, ContentFull, ContentFull, ContentDecisions)
	if interval := at.Key("writeInterval"); !interval.Given() {
		g.WriteInterval = time.Second
	} else if g.WriteInterval < 0 {
		interval.Errorf("must not be negative")
	}
	positiveDuration(at.Key("pollInterval"), &g.PollInterval, 30*time.Second)
	l.checkApp(at.Key("app"), &g.App)
	l.checkPeers(at)
}

func (l *loader) checkVenueGitHub(at *position, g *VenueGitHub) {
	l.checkRepo(at.Key("repo"), g.Repo)
	g.Repo = cmp.Or(g.Repo, l.GitHub.Repo)
	oneOf(at.Key("record"), &g.Record, l.GitHub.Record, RecordCollaborations, RecordAll, RecordOff)
	oneOf(at.Key("content"), &g.Content, "", ContentFull, ContentDecisions)
}

var repoName = regexp.MustCompile(`^\w[\w-]*/[\w.-]*[\w-][\w.-]*$`)

// IsRepoName reports whether text is owner/name.
func IsRepoName(text string) bool { return repoName.MatchString(text) }

func (l *loader) checkRepo(at *position, repo string) {
	if repo == "" {
		return
	}
	if !repoName.MatchString(repo) {
		at.Errorf("must be owner/name, with no address around it")
	}
	if l.GitHub.Token != "" || l.GitHub.App != (GitHubApp{}) {
		return
	}
	if token := l.root.Key("github").Key("token"); token.Given() {
		token.Errorf("must not be empty, since a repository is named")
	} else {
		at.Errorf("needs github.token, or github.app")
	}
}

func (l *loader) checkApp(at *position, app *GitHubApp) {
	if *app == (GitHubApp{}) {
		return
	}
	if l.GitHub.Token != "" {
		at.Errorf("cannot be used with github.token: keep one of them")
	}
	required(at.Key("id"), app.ID)
	if id := at.Key("installationId"); id.Given() {
		between(id, &app.InstallationID, 0, 1, math.MaxInt64)
	} else {
		id.Errorf("is required")
	}
	if file := at.Key("privateKeyFile"); strings.Contains(app.PrivateKeyFile, "PRIVATE KEY") {
		file.Errorf("must be the name of the key's file, not the key")
	} else if required(file, app.PrivateKeyFile) {
		app.PrivateKeyFile = l.absolute(app.PrivateKeyFile)
	}
}

func (l *loader) checkPeers(github *position) {
	g, at := &l.GitHub, github.Key("peers")
	checkApproval(github, &g.Approval)
	if len(g.Peers) == 0 {
		return
	}
	l.tools.add(messageTool, g.Approval == ApprovalAlways)
	if g.Repo == "" {
		at.Errorf("needs github.repo, which messages name as their sender")
	}
	named := map[string]string{strings.ToLower(path.Base(g.Repo)): g.Repo}
	for i, peer := range g.Peers {
		name := strings.ToLower(path.Base(peer))
		if !repoName.MatchString(peer) {
			at.Index(i).Errorf("must be owner/name, with no address around it")
		} else if other, taken := named[name]; taken {
			at.Index(i).Errorf("%q has the same name as %q, and envelopes do not include the owner", peer, other)
		}
		named[name] = peer
	}
}

var login = regexp.MustCompile(`^[\w-]+(\[bot\])?$`)

func (l *loader) checkInbox(at *position) {
	inbox := &l.GitHub.Inbox
	between(at.Key("project"), &inbox.Project, 0, 0, maxCount)
	for i, name := range inbox.Trusted {
		if inbox.Trusted[i] = strings.ToLower(strings.TrimPrefix(name, "@")); !login.MatchString(inbox.Trusted[i]) {
			at.Key("trusted").Index(i).Errorf("%q is not the login of one account", name)
		}
	}
	if inbox.Venue == "" {
		if inbox.Project != 0 {
			at.Key("project").Errorf("needs github.inbox.venue")
		}
		return
	}
	if l.GitHub.Repo == "" {
		at.Errorf("needs github.repo, whose issues it reads")
	}
	var venues names[VenueID]
	for _, v := range l.AI.Venues {
		venues.add(v.ID)
	}
	if venues.refer(at.Key("venue"), &inbox.Venue, "in ai.venues") {
		l.checkInboxVenue(at.Key("venue"), l.Venue(inbox.Venue))
	}
}

func (l *loader) checkInboxVenue(at *position, v *Venue) {
	if v.Conversation.SceneID == AnyScene {
		at.Errorf("%q takes every direct chat, so it has no single channel to post the work in", v.ID)
	}
	for _, agent := range l.reachable(v) {
		if len(v.Access.Admins) == 0 && l.tools.needsApproval(agent.Tools, l.workspaceApprovals(v)) {
			at.Errorf("%q must name access.admins: %q has tools that need approval, which nobody can give on GitHub", v.ID, agent.ID)
			return
		}
	}
}
