// Package agents describes an agent, and the models and tools that it works with.
//
// The folders beside this file hold the example team.
package agents

import (
	"embed"
	"io/fs"
	"slices"
)

//go:embed planner builder reviewer
var team embed.FS

// StarterTeam returns the example team, as a folder for each agent.
func StarterTeam() fs.FS { return team }

// Name identifies an agent: it is the name of the agent's folder.
type Name string

// Human stands for any person where a sender is named. No agent may be called so.
const Human Name = "human"

// Agent is a folder's agent.json, with its defaults filled in and its prompt read.
type Agent struct {
	// ID is the folder's name.
	ID Name `json:"-"`
	// Dir is the folder's path.
	Dir string `json:"-"`
	// Prompt is the files of EntryPoints, joined in order.
	Prompt string `json:"-"`
	// Remote is set for an agent in another process. It has no folder, prompt, model or tools here.
	Remote bool `json:"-"`

	// DisplayName is for people to read, and may be any text.
	DisplayName   string        `json:"name"`
	Version       string        `json:"version"`
	Description   string        `json:"description"`
	Role          string        `json:"role"`
	EntryPoints   []string      `json:"entry_points"`
	TriggerRules  TriggerRules  `json:"trigger_rules"`
	Collaboration Collaboration `json:"collaboration"`
	// Model names an entry of ai.models; "default" if the manifest names none.
	Model string `json:"model"`
	// Tools are offered beside the collaboration tools. Each is a name or a path.Match pattern.
	Tools []string `json:"tools"`
	// OptionalTools are added to Tools on loading. It is no mistake if the venues file does not declare them.
	OptionalTools []string `json:"optional_tools"`
	// MaxIterations is the most model calls in one turn. Zero leaves that to the budget.
	MaxIterations int `json:"max_iterations"`
}

// TriggerRules say which unaddressed messages suit an agent.
type TriggerRules struct {
	Keywords []string `json:"keywords"`
	// FilePatterns match the files that a message attaches or names.
	FilePatterns []string `json:"file_patterns"`
}

// Collaboration limits an agent's work with others.
type Collaboration struct {
	Contacts []Name `json:"contacts"`
	// AcceptsFrom is nil if everyone may write to the agent.
	AcceptsFrom []Name    `json:"accepts_from"`
	Budget      Budget    `json:"budget"`
	Authority   Authority `json:"authority"`
}

// Accepts reports whether sender, an agent or Human, may write to the agent.
func (c Collaboration) Accepts(sender Name) bool {
	return c.AcceptsFrom == nil || slices.Contains(c.AcceptsFrom, sender)
}

// Budget is the most that one mail to the agent may cost.
type Budget struct {
	ModelCalls  int64 `json:"modelCalls"`
	Tokens      int64 `json:"tokens"`
	WallMs      int64 `json:"wallMs"`
	SideEffects int64 `json:"sideEffects"`
}

// Authority is a ceiling on what an agent may use or pass on.
// A nil list narrows nothing; an empty one allows nothing.
type Authority struct {
	// Tools are names or path.Match patterns.
	Tools []string `json:"tools"`
	// Files are clean, slash-separated folders below the workspace; "." is all of it.
	Files []string `json:"files"`
}
