package config

import (
	"regexp"
	"slices"
	"strings"
)

func (l *loader) checkVenues(at *place) {
	if len(l.AI.Venues) == 0 && len(l.A2A.Mailbox.Expose) == 0 {
		at.Faultf("is required: list at least one venue")
	}
	var ids names[VenueID]
	bound := map[binding]*Venue{}
	for i := range l.AI.Venues {
		v, at := &l.AI.Venues[i], at.Index(i)
		if identifier(at.Key("id"), v.ID) && !ids.add(v.ID) {
			at.Key("id").Faultf("another venue is already called %q", v.ID)
		}
		v.Label = strings.Join(strings.Fields(v.Label), " ")
		l.checkConversation(at.Key("conversation"), &v.Conversation)
		l.checkMembers(at, v)
		l.bind(at.Key("conversation"), v, bound)
		l.checkAccess(at.Key("access"), v)
		l.checkVenueGitHub(at.Key("github"), &v.GitHub)
		checkManners(at, v)
	}
}

func (l *loader) anySandbox() bool {
	return slices.ContainsFunc(l.AI.Venues, func(v Venue) bool {
		return strings.EqualFold(string(v.Conversation.Platform), string(Sandbox))
	})
}

// sceneIDs has the usual shape of each platform's ids.
var sceneIDs = map[Platform]*regexp.Regexp{
	Discord: regexp.MustCompile(`^\d+$`),
	Slack:   regexp.MustCompile(`^[CDG][A-Z0-9]+$`),
}

func (l *loader) checkConversation(at *place, c *Conversation) {
	required(at.Key("platform"), c.Platform)
	oneOf(at.Key("platform"), &c.Platform, "", Sandbox, Discord, Slack)
	oneOf(at.Key("sceneType"), &c.SceneType, "", Private, Group, Channel)
	if l.standIn && c.Platform != Sandbox && c.Platform != "" {
		at.Key("platform").Faultf("a %s venue needs a real model: set ai.models.default, or pass --model", c.Platform)
	}

	scene, shape := at.Key("sceneId"), sceneIDs[c.Platform]
	switch {
	case !required(scene, c.SceneID):
	case c.SceneID == AnyScene:
		if c.SceneType != Private || c.ThreadID != "" {
			scene.Faultf(`"*" takes every direct chat, so it needs sceneType: private and no threadId`)
		}
	case shape == nil:
	case strings.HasPrefix(c.SceneID, "#"):
		scene.Faultf("%q is a channel's name: give its id", c.SceneID)
	case !shape.MatchString(c.SceneID):
		scene.Warnf("%q does not look like the id of a %s channel", c.SceneID, c.Platform)
	}
}

// binding is what only one venue may hold. Direct chats with different bots are different conversations.
type binding struct {
	platform      Platform
	scene, thread string
	bot           EndpointName
}

func (l *loader) bind(at *place, v *Venue, bound map[binding]*Venue) {
	c := v.Conversation
	if c.Platform == "" || c.SceneID == "" || at.Key("threadId").Unread() {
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
			at.Faultf("venue %q already has this conversation", other.ID)
			return
		}
		bound[key] = v
	}
}

func (l *loader) checkAccess(at *place, v *Venue) {
	a := &v.Access
	for _, list := range []struct {
		key string
		ids []string
	}{{"allow", a.Allow}, {"deny", a.Deny}, {"admins", a.Admins}} {
		for i, id := range list.ids {
			checkPersonID(at.Key(list.key).Index(i), id, v.Conversation.Platform)
		}
	}
	l.checkToolAccess(at.Key("tools").Key("everyone"), &a.Tools.Everyone)
	l.checkToolAccess(at.Key("tools").Key("admins"), &a.Tools.Admins)

	if v.Conversation.SceneType == Private || len(a.Admins)+len(a.Allow) > 0 || at.Key("admins").Unread() || at.Key("allow").Unread() {
		return
	}
	for _, agent := range l.reachable(v) {
		if l.tools.needsApproval(agent.Tools) {
			at.Faultf("must name admins or allow: %q has tools that need approval, and anyone in the room could approve their own request", agent.ID)
			return
		}
	}
}

// checkPersonID refuses what could never match, since a mistyped deny would silently let someone in.
func checkPersonID(at *place, id string, platform Platform) {
	switch {
	case !required(at, id):
	case id == "*":
		at.Faultf(`takes ids, not patterns; an empty allow means everyone`)
	case platform != Sandbox && strings.ContainsAny(id, "@<#, "):
		at.Faultf("%q is not an id: copy the id of one user or role", id)
	}
}

func (l *loader) checkToolAccess(at *place, patterns *[]string) {
	// With every item commented out, the default would grant all that the list was there to withhold.
	if at.Blank() {
		at.Faultf(`has no value: write [] for no tools, or ["*"] for all`)
	}
	if !at.Given() {
		*patterns = []string{"*"}
	}
	l.tools.check(at, *patterns)
}

// checkManners covers when a venue speaks, where, and how much.
func checkManners(at *place, v *Venue) {
	visibility := map[SceneType]Visibility{Private: Backstage, Group: Visible, Channel: Visible}[v.Conversation.SceneType]
	oneOf(at.Key("visibility"), &v.Visibility, visibility, Visible, Summary, Backstage)
	oneOf(at.Key("unaddressed"), &v.Unaddressed, ToEntry, ToEntry, ToTriggers, ToNobody)
	oneOf(at.Key("replyIn"), &v.ReplyIn, InChannel, InChannel, InThread)
	between(at.Key("historyTokens"), &v.HistoryTokens, 2000, 0, maxCount)

	limits := at.Key("limits")
	between(limits.Key("messagesPerMinute"), &v.Limits.MessagesPerMinute, 30, 0, maxCount)
	between(limits.Key("tokensPerPersonPerDay"), &v.Limits.TokensPerPersonPerDay, 0, 0, maxAmount)
	between(limits.Key("tokensPerDay"), &v.Limits.TokensPerDay, 0, 0, maxAmount)
}
