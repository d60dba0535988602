// Package jobs carries work between the gateway and its workers, through PostgreSQL. River queues, claims and
// cancels the jobs. Our own tables hold their requests and results, the workspaces, and which workers are alive.
//
// A row's worker column is its fence. The gateway clears it by deleting a worker that has been silent
// for too long, and every write of a worker's requires it. A job's row lasts until its result is in the journal.
package jobs

import (
	"fmt"
	"time"

	"github.com/greenroom/greenroom/agents"
)

const (
	// Term is how long a worker may be silent before its work is taken from it.
	Term = 15 * time.Second
	// heartbeatInterval is how often a worker reports. One that cannot gives up before the Term is over.
	heartbeatInterval, giveUpAfter = 2 * time.Second, Term - 3*time.Second
	// Protocol is raised when an older worker could not run a request as it is meant.
	Protocol = 2
	// maxResultBytes leaves room for the largest attachment, in base64.
	maxResultBytes = agents.MaxAttachmentBytes*4/3 + 8<<20
)

// RebuiltNotice is for an agent whose working copy is no longer in the folder that it last used.
const RebuiltNotice = "Your working copy was made again on a worker, with the stored changes. " +
	"Files that programs made and that .gitignore lists, such as build output, are gone."

// ID names a job by the attempt that it makes.
type ID string

// IDOf returns the id of an attempt's job.
func IDOf(engagement agents.EngagementID, attempt int) ID {
	return ID(fmt.Sprint(engagement, "/", attempt))
}

// Kind is one of a worker's queues. A coding agent waits for commands, and an edit should not wait for a build.
type Kind string

// The kinds of job.
const (
	Files    Kind = "files"
	Commands Kind = "commands"
	Agents   Kind = "agents"
)

// Job is a call for a worker.
type Job struct {
	ID      ID
	Kind    Kind
	Request Request
}

// Request is what a worker is to do. It names a tool or a coding agent of the worker's own configuration.
type Request struct {
	Protocol int `json:"protocol"`
	// Owner has no Thread and no Person.
	Owner agents.Owner `json:"owner"`
	// Files are those of agents.Invocation. A coding agent that has none has no workspace.
	Files []string `json:"files"`
	// Setup is the gateway's config.Workspace.SetupFingerprint. A worker that has another refuses the job.
	Setup string `json:"setup,omitempty"`
	// WorkedBefore is set if the agent has had a job in this engagement's copy before.
	WorkedBefore bool `json:"workedBefore,omitzero"`
	// One of these is set.
	Tool   *ToolRequest   `json:"tool,omitempty"`
	Coding *CodingRequest `json:"coding,omitempty"`
}

// ToolRequest is the rest of an agents.Invocation.
type ToolRequest struct {
	Name      string            `json:"name"`
	Arguments string            `json:"arguments"`
	Preview   bool              `json:"preview,omitzero"`
	Seen      map[string]string `json:"seen,omitempty"`
	Repeated  bool              `json:"repeated,omitzero"`
	Approved  string            `json:"approved,omitempty"`
	Timeout   time.Duration     `json:"timeout"`
	// Command is the gateway's config.Command.Fingerprint, for a declared command. A worker that has another refuses the job.
	Command string `json:"command,omitempty"`
}

// CodingRequest is the rest of an agents.CodingRun.
type CodingRequest struct {
	// Entry is its name in ai.models.
	Entry   string            `json:"entry"`
	Write   bool              `json:"write,omitzero"`
	Session string            `json:"session,omitempty"`
	Tools   []agents.ToolSpec `json:"tools"`
	Via     *agents.Via       `json:"via,omitempty"`
}

// Result is a worker's word. The gateway bounds and masks all of it.
type Result struct {
	// NotStarted is set if the gateway took the job back before a worker began it.
	NotStarted bool   `json:"notStarted,omitzero"`
	Text       string `json:"text,omitempty"`
	Error      string `json:"error,omitempty"`
	// CouldNotStart is set if the worker refused the call, or could not start its workspace or its declared command.
	CouldNotStart bool `json:"couldNotStart,omitzero"`
	// Denied is set if the Error is an agents.ErrOutsideAuthority.
	Denied bool `json:"denied,omitzero"`
	// ExitCode is a declared command's.
	ExitCode *int                `json:"exitCode,omitempty"`
	File     *agents.FileVersion `json:"file,omitempty"`
	// Attachment has both its Path and its Data.
	Attachment *agents.Attachment `json:"attachment,omitempty"`
	Preview    agents.Preview     `json:"preview,omitzero"`
	// Before and After are the copy's content, as agents.Copies gives it, if that is known.
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`
	// Unsaved, if set, is why the copy's changes are not stored. The call itself may have worked.
	Unsaved string `json:"unsaved,omitempty"`
	// Rebuilt is set if the agent is to be given the RebuiltNotice.
	Rebuilt bool `json:"rebuilt,omitzero"`
	// Truncated is a coding agent's.
	Truncated bool `json:"truncated,omitzero"`
}

// riverArgs are all that River stores of a job.
type riverArgs struct {
	Job ID `json:"job"`
}

func (riverArgs) Kind() string { return "greenroom" }

// queueOf names a worker's queue. No worker serves that of the worker "".
func queueOf(worker string, kind Kind) string {
	if worker == "" {
		return "waiting"
	}
	return worker + "_" + string(kind)
}
