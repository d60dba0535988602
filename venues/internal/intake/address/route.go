// Package address decides which members of a venue get a person's message. It does no I/O, and
// its cost is linear in the message.
package address

import (
	"slices"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/config"
)

// Member is an agent that people can address.
type Member struct {
	Agent agents.Name
	// Names are what it answers to: the agent, its aliases, its endpoint and its persona's name.
	// Of members that share a name, the first listed gets it.
	Names []string
	// Account is the bot whose mention addresses this member, if any. Of members that share
	// one, the first listed gets it.
	Account adapters.UserID
	// PostsAs is the bot that posts for it, which may post for others too.
	PostsAs  adapters.UserID
	Triggers agents.TriggerRules
}

// Room is the part of a venue that routing depends on.
type Room struct {
	Members     []Member
	Entry       agents.Name
	Unaddressed config.Unaddressed
	// HasMentions is set if the platform marks mentions of people. A typed "@word" within a sentence is then no person.
	HasMentions bool
}

// Context is what is known of a message beyond its text. A name that is empty, or no longer a
// member's, is passed over.
type Context struct {
	// RepliedTo is the member whose post the message replies to.
	RepliedTo agents.Name
	// ToPerson is set if it opens with another person's name, or is under their message and not about any work.
	ToPerson bool
	// Private is set if the sender is alone with the agents.
	Private bool
	// Working leads the sender's open work here.
	Working agents.Name
	// Continues is set in a private scene, or a thread below the bound conversation.
	// The fields that follow count only there.
	Continues bool
	// Frozen leads the sender's frozen engagement in this thread.
	Frozen agents.Name
	// LastAddressed is the member that the sender last addressed in this thread.
	LastAddressed agents.Name
	// RootAuthor is the member whose post the thread hangs under.
	RootAuthor agents.Name
	// DirectBot is the member whose bot this direct chat is with.
	DirectBot agents.Name
}

// Decision says who gets a message, and why.
type Decision struct {
	// To names each member once, in the order addressed. It is empty if nobody gets the message.
	To   []agents.Name
	Rule Rule
	// Aside is set if the message seems to be for another person, and only a trigger sent it on.
	Aside bool
}

// Route decides who gets a message that is no chat command. The first rule that applies wins.
func Route(room Room, m adapters.Message, c Context) Decision {
	text := read(room, m)
	opening, _ := text.openingRun()
	addressed, mentionsOthers := text.firstAddress(room.HasMentions)
	forPeople := (mentionsOthers || c.ToPerson) && !c.Private
	continues := c.Continues && !forPeople

	switch {
	case len(opening) > 0:
		return Decision{To: opening, Rule: Addressed}
	case addressed != "":
		return give(addressed, Addressed)
	case room.has(c.RepliedTo):
		return give(c.RepliedTo, Reply)
	case continues && room.has(c.Frozen):
		return give(c.Frozen, Frozen)
	case continues && room.has(c.LastAddressed):
		return give(c.LastAddressed, Continued)
	case continues && room.has(c.RootAuthor):
		return give(c.RootAuthor, ThreadRoot)
	case continues && room.has(c.DirectBot):
		return give(c.DirectBot, Direct)
	case room.Unaddressed == config.ToNobody:
		return Decision{Rule: Ignored}
	case room.Unaddressed == config.ToTriggers:
		decision := byTriggers(room, m)
		decision.Aside = forPeople
		return decision
	case forPeople:
		return Decision{Rule: ForPeople}
	case room.has(c.Working):
		return give(c.Working, OwnWork)
	default:
		return give(room.Entry, Entry)
	}
}

// AfterAddresses returns the text after the run of addresses that opens it, so that
// "@planner !stop" can be read as a command. With no such run, it returns the whole text.
func AfterAddresses(room Room, m adapters.Message) string {
	_, rest := read(room, m).openingRun()
	return m.Text[rest:]
}

func give(agent agents.Name, rule Rule) Decision {
	return Decision{To: []agents.Name{agent}, Rule: rule}
}

func (r Room) has(agent agents.Name) bool {
	return slices.ContainsFunc(r.Members, func(m Member) bool { return m.Agent == agent })
}

// owner returns the member that a mention of an account addresses, or "".
func (r Room) owner(account adapters.UserID) agents.Name {
	for _, m := range r.Members {
		if account != "" && m.Account == account {
			return m.Agent
		}
	}
	return ""
}
