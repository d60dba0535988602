package config

import (
	"regexp"
	"slices"
	"strings"

	"github.com/greenroom/greenroom/adapters"
)

func (l *loader) checkVenues(at *position) {
	if len(l.AI.Venues) == 0 && len(l.A2A.Mailbox.Expose) == 0 {
		at.Errorf("is required: list at least one venue")
	}
	var ids names[VenueID]
	bound := map[binding]*Venue{}
	for i := range l.AI.Venues {
		v, at := &l.AI.Venues[i], at.Index(i)
		if identifier(at.Key("id"), v.ID) && !ids.add(v.ID) {
			at.Key("id").Errorf("another venue is already called %q", v.ID)
		}
		v.Label = strings.Join(strings.Fields(v.Label), " ")
		l.checkConversation(at.Key("conversation"), &v.Conversation)
		l.checkMembers(at, v)
		l.bind(at.Key("conversation"), v, bound)
		l.checkAccess(at.Key("access"), v)
		l.checkVenueGitHub(at.Key("github"), &v.GitHub)
		l.checkLimits(at.Key("limits"), v)
		checkVenueOptions(at, v)
	}
}

func (l *loader) anySandbox() bool {
	return slices.ContainsFunc(l.AI.Venues, func(v Venue) bool {
		return strings.EqualFold(string(v.Conversation.Platform), string(Sandbox))
	})
}

func (l *loader) checkConversation(at *position, c *Conversation) {
	required(at.Key("platform"), c.Platform)
	checkPlatform(at.Key("platform"), &c.Platform)
	oneOf(at.Key("sceneType"), &c.SceneType, "", Private, Group, Channel)
	if l.scriptByDefault && c.Platform != Sandbox && c.Platform != "" {
		at.Key("platform").Errorf("a %s venue needs a real model: set ai.models.default, or pass --model", c.Platform)
	}

	scene, p := at.Key("sceneId"), c.Platform.Describe()
	switch {
	case !required(scene, c.SceneID):
	case c.SceneID == AnyScene:
		if c.SceneType != Private || c.ThreadID != "" {
			scene.Errorf(`"*" takes every direct chat, so it needs sceneType: private and no threadId`)
		}
	case p.SceneName != nil && p.SceneName.MatchString(c.SceneID):
		scene.Errorf("%q is a channel's name: give its id, such as %s", c.SceneID, p.SceneExample)
	case p.SceneID != nil && !p.SceneID.MatchString(c.SceneID):
		scene.Warnf("%q does not look like the id of a %s channel", c.SceneID, c.Platform)
	}
}

// binding identifies a conversation, which only one venue may have. Direct chats with different bots are different conversations.
type binding struct {
	platform      Platform
	scene, thread string
	bot           EndpointName
}

func (l *loader) bind(at *position, v *Venue, bound map[binding]*Venue) {
	c := v.Conversation
	if c.Platform == "" || c.SceneID == "" || at.Key("threadId").Invalid() {
		return
	}
	bots := []EndpointName{""}
	if c.SceneID == AnyScene {
		bots = nil
		for _, m := range v.Members {
			bots = append(bots, l.endpoints[m.BotEndpoint].Bot())
		}
	}
	for _, bot := range bots {
		key := binding{c.Platform, c.SceneID, c.ThreadID, bot}
		if other := bound[key]; other != nil && other != v {
			at.Errorf("venue %q already has this conversation", other.ID)
			return
		}
		bound[key] = v
	}
}

var gitHubPerson = regexp.MustCompile(`^` + GitHubPrefix + `[\w-]+(\[bot])?$`)

func (l *loader) checkAccess(at *position, v *Venue) {
	a := &v.Access
	for _, list := range []struct {
		key string
		ids []string
	}{{"allow", a.Allow}, {"deny", a.Deny}, {"admins", a.Admins}} {
		for i, id := range list.ids {
			if at := at.Key(list.key).Index(i); !strings.HasPrefix(strings.ToLower(id), GitHubPrefix) {
				checkPersonID(at, id, v.Conversation.Platform)
			} else if list.ids[i] = strings.ToLower(id); list.key != "deny" {
				at.Errorf("only deny takes a GitHub login; to trust one, use github.inbox.trusted")
			} else if !gitHubPerson.MatchString(list.ids[i]) {
				at.Errorf("%q is not a GitHub login: write it as github:octocat", id)
			}
		}
	}
	if allow := at.Key("allow"); allow.Blank() || allow.Given() && !allow.Invalid() && len(a.Allow) == 0 {
		allow.Errorf("is empty, which could mean everyone or nobody: remove it to allow everyone, or list the admins to allow only them")
		return
	}
	if p := v.Conversation.Platform.Describe(); p.OpenToAnyone && v.Conversation.SceneID == AnyScene && len(a.Allow) == 0 && !at.Key("allow").Invalid() {
		at.Key("allow").Errorf(`is required with sceneId "*", since anyone on %s can write to a bot: list the ids of those who may`, p.Title)
	}
	l.checkToolAccess(at.Key("tools").Key("everyone"), &a.Tools.Everyone)
	l.checkToolAccess(at.Key("tools").Key("admins"), &a.Tools.Admins)

	if v.Conversation.SceneType == Private || len(a.Admins)+len(a.Allow) > 0 || at.Key("admins").Invalid() || at.Key("allow").Invalid() {
		return
	}
	for _, agent := range l.reachable(v) {
		if l.tools.needsApproval(agent.Tools, l.workspaceApprovals(v)) {
			at.Errorf("must name admins or allow: %q has tools that need approval, and nobody could give it", agent.ID)
			return
		}
	}
}

// checkPersonID refuses what could never match, since a mistyped deny would silently let someone in.
func checkPersonID(at *position, id string, platform Platform) {
	switch shape := platform.Describe().PersonID; {
	case !required(at, id):
	case id == "*":
		at.Errorf(`takes ids, not patterns; without allow, everyone is allowed`)
	case shape != nil && !shape.MatchString(id):
		at.Errorf("%q is not an id: give one, such as %s", id, platform.Describe().PersonExample)
	}
}

func (l *loader) checkToolAccess(at *position, patterns *[]string) {
	// With every item commented out, the default would silently grant every tool.
	if at.Blank() {
		at.Errorf(`has no value: write [] for no tools, or ["*"] for all`)
	}
	if !at.Given() {
		*patterns = []string{"*"}
	}
	l.tools.check(at, *patterns)
}

func checkVenueOptions(at *position, v *Venue) {
	visibility := map[SceneType]Visibility{Private: Backstage, Group: Visible, Channel: Visible}[v.Conversation.SceneType]
	oneOf(at.Key("visibility"), &v.Visibility, visibility, Visible, Summary, Backstage)
	oneOf(at.Key("unaddressed"), &v.Unaddressed, ToEntry, ToEntry, ToTriggers, ToNobody)
	oneOf(at.Key("replyIn"), &v.ReplyIn, InChannel, InChannel, InThread)
	if p := v.Conversation.Platform.Describe(); v.ReplyIn == InThread && !p.StartsThreads() {
		at.Key("replyIn").Errorf("%s has no %s: remove this, and answers go where the request was written", p.Title, adapters.MessageThreads)
	}
	v.Live = v.Live || !at.Key("live").Given()
	between(at.Key("historyTokens"), &v.HistoryTokens, 2000, 0, maxCount)
}
