package config

import "github.com/greenroom/greenroom/agents"

// Operator speaks in a case where no user is named.
const Operator = "operator"

// Suite is a file of cases for greenroom eval.
type Suite struct {
	Cases []Case `koanf:"cases" yaml:"cases,omitempty"`
}

// Case is what people say, and what should come of it.
type Case struct {
	Name string `koanf:"name" yaml:"name,omitempty"`
	// Venue is empty for the first.
	Venue VenueID       `koanf:"venue" yaml:"venue,omitempty"`
	Say   []CaseMessage `koanf:"say" yaml:"say,omitempty"`
	// Copy is a folder that the workspace starts as a copy of. Workspace holds further files, by path.
	Copy      string            `koanf:"copy" yaml:"copy,omitempty"`
	Workspace map[string]string `koanf:"workspace" yaml:"workspace,omitempty" text:"verbatim"`
	// Tools holds the results of tools and remote agents, by name.
	Tools  map[string]CaseTool `koanf:"tools" yaml:"tools,omitempty"`
	Expect Expectation         `koanf:"expect" yaml:"expect,omitempty"`
}

// CaseMessage is one message of a case. It is sent once the work for those before it has ended or asks something.
type CaseMessage struct {
	Text string `koanf:"text" yaml:"text,omitempty"`
	User string `koanf:"user" yaml:"user,omitempty"`
	// Files holds the text of each attachment, by name.
	Files map[string]string `koanf:"files" yaml:"files,omitempty" text:"verbatim"`
	// ReplyTo and Thread count the case's messages from 1. ReplyToAnswer means the latest post.
	ReplyTo       int  `koanf:"replyTo" yaml:"replyTo,omitempty"`
	ReplyToAnswer bool `koanf:"replyToAnswer" yaml:"replyToAnswer,omitempty"`
	Thread        int  `koanf:"thread" yaml:"thread,omitempty"`
	// History only puts it in the chat, where agents can read it. Agent makes it that member's post.
	History bool        `koanf:"history" yaml:"history,omitempty"`
	Agent   agents.Name `koanf:"agent" yaml:"agent,omitempty"`
	// Interrupt sends it while the first model call for the message before it is in flight.
	Interrupt bool `koanf:"interrupt" yaml:"interrupt,omitempty"`
}

// CaseTool is what a tool returns, whatever its arguments. The other fields are for one that only an MCP server could describe.
type CaseTool struct {
	Result      string `koanf:"result" yaml:"result,omitempty" text:"verbatim"`
	Description string `koanf:"description" yaml:"description,omitempty"`
	Approval    bool   `koanf:"approval" yaml:"approval,omitempty"`
	// ExitCode is a command's.
	ExitCode int `koanf:"exitCode" yaml:"exitCode,omitempty"`
}

// Expectation is what a run of a case must show. What is left empty is not checked.
type Expectation struct {
	// Lead and Outcome are those of the last engagement.
	Lead    agents.Name `koanf:"lead" yaml:"lead,omitempty"`
	Outcome string      `koanf:"outcome" yaml:"outcome,omitempty"`
	// Silent, Contains and NotContains are about the answer to the last message.
	Silent        *bool         `koanf:"silent" yaml:"silent,omitempty"`
	Contains      []string      `koanf:"contains" yaml:"contains,omitempty,flow"`
	NotContains   []string      `koanf:"notContains" yaml:"notContains,omitempty,flow"`
	MaxModelCalls *int64        `koanf:"maxModelCalls" yaml:"maxModelCalls,omitempty"`
	Agents        []agents.Name `koanf:"agents" yaml:"agents,omitempty,flow"`
	NotAgents     []agents.Name `koanf:"notAgents" yaml:"notAgents,omitempty,flow"`
	Tools         []string      `koanf:"tools" yaml:"tools,omitempty,flow"`
	NotTools      []string      `koanf:"notTools" yaml:"notTools,omitempty,flow"`
	// Files holds texts that each file of the workspace must contain. Unchanged is about all its files.
	Files     map[string][]string `koanf:"files" yaml:"files,omitempty"`
	Unchanged bool                `koanf:"unchanged" yaml:"unchanged,omitempty"`
	// Judge holds sentences that a model checks.
	Judge []string `koanf:"judge" yaml:"judge,omitempty,flow"`
}

// Frozen is the outcome of a case whose last engagement waits for a person.
const Frozen = "Frozen"
