package agents

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/mask"
)

// Limits on what a tool returns.
const (
	// MaxAttachmentBytes is the size of the largest attachment.
	MaxAttachmentBytes = 25 << 20
	// MaxToolResultBytes is where the gateway cuts a result's text, with a note.
	MaxToolResultBytes = 256 << 10
)

// ErrOutsideAuthority is wrapped by a tool's error when a path leads out of Invocation.Files.
// The gateway journals it as a refusal.
var ErrOutsideAuthority = errors.New("outside the files that this request may use")

// Tool is an action that an agent can take besides sending mail. It is safe for concurrent use.
type Tool interface {
	Spec() ToolSpec
	// Run returns promptly once ctx ends. The model reads an error as the call's result,
	// so it says how to go on, and holds no secret.
	Run(ctx context.Context, call Invocation) (Result, error)
}

// Toolbox is a set of tools that may change while the gateway runs, such as an MCP server's.
type Toolbox interface {
	// Tools returns the tools known now, in a stable order. It does not block.
	Tools() []Tool
}

// Tools is a Toolbox that never changes.
type Tools []Tool

// Tools returns t.
func (t Tools) Tools() []Tool { return t }

// ToolSpec describes a tool to models and to the guard.
type ToolSpec struct {
	// Name has at most 64 letters, digits, underscores and hyphens.
	Name        string
	Description string
	// Parameters is the JSON Schema of the arguments, an object.
	Parameters json.RawMessage

	// SideEffect calls are paid for from the sideEffects budget, wait for a person's approval,
	// and are never repeated after a crash.
	SideEffect bool
	// SkipApproval lets a side effect run without approval.
	SkipApproval bool
	// ApprovalArgument, if set, names an argument. A call that leaves it out, or empty, needs no approval.
	ApprovalArgument string
	// Publishes is set if people outside the chat see what a call writes. "Allow for this task" is then not offered.
	Publishes bool
	// Repeatable side effects do no harm if they are done twice, so one that a crash cut off is run again.
	Repeatable bool
	// InWorkspace calls run one at a time in each workspace.
	InWorkspace bool
	// PathArgument names the argument, if any, that is a path in the workspace.
	// The guard refuses one outside the mail's authority before anyone is asked to approve it.
	PathArgument string

	// The gateway sets the rest.

	// Previews is set for a Previewer.
	Previews bool
	// InCopy is set if it is InWorkspace, and that is a working copy. Free side effects reach nothing
	// beyond that copy, and are not paid for.
	InCopy, Free bool
}

// VenueName is a venue's name in the configuration.
type VenueName string

// EngagementID is random, so a short prefix is enough to find it.
type EngagementID string

// Short is the prefix that is shown to people.
func (id EngagementID) Short() string { return string(id[:min(len(id), 8)]) }

// Owner says whose a tool call is.
type Owner struct {
	Venue      VenueName
	Thread     adapters.Location
	Engagement EngagementID
	// Chain is the first engagement of the request and its follow-ups.
	Chain EngagementID
	Agent Name
	// Person made the request. The id is unique on the thread's platform.
	Person adapters.UserID
	// Direct is set in a direct chat.
	Direct bool
}

// Invocation is one call of a tool.
type Invocation struct {
	Owner
	// Arguments is a JSON object with no repeated key, not yet checked against the tool's schema.
	Arguments json.RawMessage
	// Workspace is the folder that Files.Folder gave for the Owner; empty if the gateway has no Files.
	// A working copy is made only for a tool that is InWorkspace, or has a PathArgument.
	Workspace string
	// Files are the clean, slash-separated folders below Workspace that this call may use; "." is all.
	Files []string
	// Seen holds, for a side effect, the Version of each file as the agent last saw it, by its Path.
	Seen map[string]string
	// Repeated is set if a crash cut off an earlier run of this side effect, which may have been done.
	Repeated bool
	// Approved is the Fingerprint of the Preview that a person approved, or empty if there was none.
	// A tool whose call would now do something else must refuse it.
	Approved string
	// Mask is for a tool that cuts its text, or writes what a model has edited. The gateway masks every result.
	Mask *mask.Masker
}

// Result is what a tool hands back.
type Result struct {
	Text        string
	Attachments []Attachment
	// Check is set if a command ran. The gateway takes evidence from it, never from Text.
	Check *Check
	// Usage is what a provider billed for the call, even with an error. Nil is unknown.
	Usage *Usage
	// File is the file that the call read or wrote, even with an error. The gateway keeps it for Invocation.Seen.
	File *FileVersion
	// PullRequest is set if the call opened or updated one.
	PullRequest *adapters.Issue
}

// FileVersion is a file at one time.
type FileVersion struct {
	// Path is clean, and relative to the workspace.
	Path string
	// Version differs once the file has changed.
	Version string
}

// Check is a command's result.
type Check struct {
	// Evidence is L1, L2 or L3.
	Evidence string
	// ExitCode is -1 if the command was killed, or did not start.
	ExitCode int
	// NotStarted is set if it could not start, so that it says nothing of the code.
	NotStarted bool
}

// Attachment is a file that goes with a message. One of Data, URL and Path is its content.
type Attachment struct {
	Name      string
	MediaType string
	Data      []byte
	// URL is an http(s) address. It is passed on, and never fetched.
	URL string
	// Path is a local file. It is read only if the agent's authority would let it read_file that path.
	Path string
}

// Files chooses each tool call's workspace, and reads the files that tools attach by Path.
type Files interface {
	// Folder returns the absolute path of the owner's workspace, or "" if it has none. On an error the tool does not run,
	// and the model reads the error.
	Folder(ctx context.Context, owner Owner) (string, error)
	// Load reads the file at path, which is absolute or relative to call.Workspace, if it lies
	// below one of call.Files. Otherwise the error wraps ErrOutsideAuthority.
	Load(call Invocation, path string) (Attachment, error)
}

// ChatFolders are Files that give each direct chat a workspace of its own. Without it, forgetting a person deletes no folder.
type ChatFolders interface {
	// RemoveChatFolders deletes a person's folders on a platform or, if that is empty, on all. chats are the
	// scenes where they are known to have written. It returns how many it deleted, and is safe to repeat.
	RemoveChatFolders(platform string, person adapters.UserID, chats []adapters.Location) (int, error)
}
