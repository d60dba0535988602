// Package chatcmd reads the commands that people type in a chat, and words the answers that come
// from the configuration and the journal. Answers are Markdown, in which others' text stays text.
package chatcmd

import (
	"slices"
	"strings"
	"unicode"

	"github.com/greenroom/greenroom/adapters"
)

// Name is a command's word, without its "!".
type Name string

// The commands.
const (
	Agents   Name = "agents"
	Help     Name = "help"
	Status   Name = "status"
	Why      Name = "why"
	Details  Name = "details"
	Stop     Name = "stop"
	Continue Name = "continue"
	Approve  Name = "approve"
	Deny     Name = "deny"
	New      Name = "new"

	Schedules  Name = "schedules"
	Unschedule Name = "unschedule"
	Memory     Name = "memory"
	Forget     Name = "forget"
)

// All has every command, in the order of !help.
var All = []struct {
	Name           Name
	Argument, Does string
}{
	{Status, "", "who is working on what here, and the budget left"},
	{Details, "", "what the agents said to each other about your last request"},
	{Why, "", "why your last message went where it did"},
	{Stop, "", "end your requests here at once"},
	{Continue, "", "go on with work that ran out or was stopped"},
	{New, "", "start your next request with no history or notes"},
	{Approve, " ID", "allow an action that waits for approval"},
	{Deny, " ID", "refuse that action"},
	{Schedules, "", "the reminders and recurring work here"},
	{Unschedule, " ID", "remove one of those"},
	{Memory, "", "what I remember for your requests here"},
	{Forget, " N", "remove one of those"},
	{Forget, " me", "erase all that I keep of you"},
	{Agents, "", "the team"},
	{Help, "", "this message"},
}

// Slash has the commands that can also follow the slash command.
var Slash = []Name{Status, Why, Details, Stop, Agents, Help}

// Subcommands describes Slash to a platform.
func Subcommands() (all []adapters.Subcommand) {
	for _, entry := range All {
		if slices.Contains(Slash, entry.Name) {
			all = append(all, adapters.Subcommand{Name: string(entry.Name), Description: entry.Does})
		}
	}
	return all
}

// Command is a message that the gateway answers itself.
type Command struct {
	Name Name
	// Argument is the rest of the message as it was typed, without the blank space around it.
	Argument string
	// Asks is set for "!approve?".
	Asks bool
}

// Parse reads a message that starts with a command, in any letter case. Any other "!word" is text.
func Parse(text string) (Command, bool) {
	word, ok := strings.CutPrefix(strings.TrimFunc(text, isBlank), "!")
	if !ok {
		return Command{}, false
	}
	var argument string
	if end := strings.IndexFunc(word, isBlank); end >= 0 {
		word, argument = word[:end], strings.TrimFunc(word[end:], isBlank)
	}
	for _, entry := range All {
		// Phones end a word with a full stop, and people in a hurry with "!".
		if strings.EqualFold(strings.TrimRight(word, ".,!?"), string(entry.Name)) {
			return Command{Name: entry.Name, Argument: argument, Asks: entry.Name == Approve && strings.Contains(word, "?")}, true
		}
	}
	return Command{}, false
}

// isBlank includes the invisible characters that come with pasted text.
func isBlank(r rune) bool { return unicode.IsSpace(r) || unicode.Is(unicode.Cf, r) }
