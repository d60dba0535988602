package adapters

import "context"

// Diagnoser is an adapter of any kind that can tell whether it is set up correctly.
// It is optional: greenroom doctor asks each adapter that has it.
type Diagnoser interface {
	// Diagnose posts and changes nothing, takes no traffic from a running gateway, and returns
	// promptly once ctx ends. Its findings are in a stable order, and hold no secret.
	Diagnose(ctx context.Context, required Requirements) []Finding
}

// Requirements are what a configuration asks of one adapter, which reads the fields that concern it.
type Requirements struct {
	Scenes []SceneRequirement
	Repos  []RepoRequirement
	// SlashCommand is set for the one bot of a platform that registers it.
	SlashCommand bool
}

// SceneRequirement is a conversation that a bot serves.
type SceneRequirement struct {
	// Location is zero for all of the bot's direct chats.
	Location Location
	// Personas is set if the bot posts there under other names than its own.
	Personas bool
	// StartsThreads is set if it answers a top-level request in a new thread.
	StartsThreads bool
	// SeveralBots is set if another bot serves it too.
	SeveralBots bool
}

// RepoRequirement is a repository that a Tracker writes to.
type RepoRequirement struct {
	Repo Repo
	// Private is set if part of the record would be withheld from a public repository.
	Private bool
}

// Finding is the outcome of one check.
type Finding struct {
	// Subject is what was checked, such as "token" or "#general".
	Subject string
	// Detail says what was found, if there is no Err.
	Detail string
	// Err is what is wrong. A *PermanentError gives the fix.
	Err error
	// Minor is set if the gateway does its work despite the Err.
	Minor bool
}
