package address

// Rule names what decided a message's route. Rules are stored, so their values never change.
type Rule string

// The rules that give a message to someone, in the order that they are tried.
const (
	Addressed  Rule = "address"
	Reply      Rule = "reply"
	Frozen     Rule = "frozen"
	Continued  Rule = "last_addressed"
	ThreadRoot Rule = "thread_root"
	Direct     Rule = "direct_chat"
	OwnWork    Rule = "own_work"
	Entry      Rule = "entry"
	Trigger    Rule = "trigger"
)

// The rules that give a message to nobody.
const (
	NoTrigger Rule = "no_trigger"
	Ignored   Rule = "unaddressed"
	ForPeople Rule = "for_people"
)

var explanations = map[Rule]string{
	Addressed:  "it was addressed by name",
	Reply:      "it replied to that member's post, or to a request that it got",
	Frozen:     "that member's work here was waiting for the sender",
	Continued:  "the sender last addressed that member here",
	ThreadRoot: "the thread is under that member's post, or the sender's request to it",
	Direct:     "it came in a direct chat with that member's bot",
	OwnWork:    "it named no member, and that member was at work for the sender here",
	ForPeople:  "it replied to another person, or named only other people",
	Entry:      "it named no member, and that member takes such messages here",
	Trigger:    "it named no member, and matched that member's keywords best",
	NoTrigger:  "it named no member, and matched nobody's keywords",
	Ignored:    "it named no member, and such messages get no answer here",
}

// Explain returns a plain clause about the message, fit to follow "because".
// An unknown rule gives its own name.
func (r Rule) Explain() string {
	if clause, ok := explanations[r]; ok {
		return clause
	}
	return string(r)
}

// Explicit reports whether the sender chose the receiver, rather than the venue's settings.
func (r Rule) Explicit() bool {
	switch r {
	case Entry, Trigger, NoTrigger, Ignored, ForPeople:
		return false
	default:
		return true
	}
}
