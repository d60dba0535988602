package agents

import (
	"context"
	"io"
	"net/http"
	"time"
)

// Limits on what is stored of a working copy for workers.
const (
	// MaxStoredBytes and MaxStoredFiles bound the files that differ from its base.
	MaxStoredBytes = 100 << 20
	MaxStoredFiles = 20_000
	// MaxBaseBytes bounds the files of the base itself.
	MaxBaseBytes = 1 << 30
)

// StoredCopy is a working copy as the database holds it: a commit, and the files that differ from that.
type StoredCopy struct {
	// Users are the engagements that it is ready for. The first is the one that it was made for.
	Users []EngagementID
	// Base is the commit.
	Base string
	// State is the Copies' own. It is empty if there is no copy.
	State []byte
	// Unsaved, if set, is a worker's word on why its latest changes are not stored.
	Unsaved string
}

// StoredFile is a file of a stored copy.
type StoredFile struct {
	Name string
	// Mode is git's, or empty if the file was deleted.
	Mode string
	// Ignored is set on a file that an agent wrote, and that no commit is to have.
	Ignored bool
	Data    []byte
}

// CopyStore holds the working copies that workers use. It waits for a database that is away, until ctx ends.
type CopyStore interface {
	Copy(ctx context.Context, chain EngagementID) (StoredCopy, error)
	// Files returns what workers have written. Nothing in it has been checked, but for the limits above.
	Files(ctx context.Context, chain EngagementID) ([]StoredFile, error)
	// Put stores a copy and some of its files in one commit. With replace, it has no others.
	Put(ctx context.Context, chain EngagementID, c StoredCopy, files []StoredFile, replace bool) error
	// PutBase stores what write writes, unless the commit is stored already.
	PutBase(ctx context.Context, commit string, write func(io.Writer) error) error
	// Unused lists the copies that were last used before a time, and Remove removes one if that is still so.
	Unused(ctx context.Context, before time.Time) ([]EngagementID, error)
	Remove(ctx context.Context, chain EngagementID, before time.Time) (removed bool, err error)
}

// StorableCopies are Copies that workers can use.
type StorableCopies interface {
	Copies
	// StoreIn keeps the copies in a store from now on, and runs no program in them. Files.Folder then
	// makes a copy ready for its owner, and gives no folder. Call it before any other method.
	StoreIn(CopyStore)
}

// Replica is a worker's folder for a stored copy. One goroutine uses it at a time.
type Replica interface {
	// Dir is its folder.
	Dir() string
	// Fill writes the files that CopyStore.PutBase stored, and runs the workspace's setup.
	Fill(ctx context.Context, base io.Reader) error
	// Apply brings in what others have stored since the last Apply or Stored. files are all that the copy has.
	Apply(c StoredCopy, files []StoredFile) error
	// Changes returns what there is to store. written is a file that is kept even if it is ignored, or "".
	Changes(ctx context.Context, written string) (ReplicaChanges, error)
	Remove() error
}

// ReplicaChanges bring a stored copy up to date.
type ReplicaChanges struct {
	Put []StoredFile
	// Reverted names the stored files that are as in the base again.
	Reverted []string
	// Content is that of Copies.Content.
	Content string
	// Stored must be called once they are.
	Stored func()
}

// RelayedAgent is a CodingAgent whose program can run on a worker, while the gateway keeps its model's key.
type RelayedAgent interface {
	CodingAgent
	// Via is nil if the program makes its model calls itself.
	Via() *Via
	// CallModel makes a call for the program within a reservation, and writes the answer.
	// An error is the Supervisor's, and then nothing was written.
	CallModel(ctx context.Context, s Supervisor, call ModelCall, w http.ResponseWriter) error
}

// Via is what a coding agent's program is told of its model.
type Via struct {
	API, Model                     string
	MaxOutputTokens, ContextTokens int64
}

// ModelCall is a program's request to its model.
type ModelCall struct {
	API    string
	Header http.Header
	Body   []byte
	// Said is what the agent has said last.
	Said string
}

// ModelRelay is the gateway's model, as a run on a worker reaches it.
type ModelRelay struct {
	Via
	// Call is RelayedAgent.CallModel, on the gateway.
	Call func(ctx context.Context, call ModelCall, w http.ResponseWriter) error
}
