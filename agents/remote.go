package agents

import (
	"context"
	"errors"
	"time"
)

// Remote is an agent in another process. It is safe for concurrent use.
// Its errors are shown to people, so each is one short clause and holds no secret.
type Remote interface {
	// Card returns what the agent last said of itself, which may be nothing. It does not block,
	// and may start a refresh.
	Card() Card
	// Send returns as soon as the agent has accepted the message, or has answered it at once.
	// It tries again only where that cannot make the agent do the work twice.
	Send(ctx context.Context, message RemoteMessage) (Task, error)
	// Await returns a task once it is no longer TaskWorking. It retries across the agent's restart.
	Await(ctx context.Context, taskID string) (Task, error)
	Cancel(ctx context.Context, taskID string) error
}

// Host is the gateway, as other processes' agents reach it. It is safe for concurrent use.
// A Caller sees only its own tasks: for any other id, the error is ErrNoTask.
type Host interface {
	// Card describes an exposed agent.
	Card(agent Name) Card
	// Authenticate returns who holds a token for an exposed agent.
	Authenticate(agent Name, token string) (Caller, bool)

	// Take stores a message. One with a Task answers or adds to that task; any other opens one.
	// A repeated ID counts once.
	Take(ctx context.Context, caller Caller, message RemoteMessage) (Task, error)
	Task(ctx context.Context, caller Caller, taskID string) (Task, error)
	// Await returns a task once it is no longer TaskWorking.
	Await(ctx context.Context, caller Caller, taskID string) (Task, error)
	Cancel(ctx context.Context, caller Caller, taskID string) (Task, error)
}

// TaskLister is a Host that also lists tasks, as the gateway does.
type TaskLister interface {
	// ListTasks returns a page of the caller's own tasks, the latest UpdatedAt first.
	ListTasks(ctx context.Context, caller Caller, query TaskQuery) (TaskPage, error)
}

// TaskQuery chooses tasks. An empty Context, States or Since chooses all.
type TaskQuery struct {
	Context string
	States  []TaskState
	// Since is the earliest UpdatedAt.
	Since time.Time
	// PageSize is at least 1. A page of large tasks has fewer.
	PageSize int
	// PageToken is the previous page's NextPageToken, or empty for the first page.
	PageToken string
	// HistoryLength is how many of each task's latest messages are wanted. It is not negative.
	HistoryLength int
	// WithAnswers asks for the Text and Attachments of the tasks that have an answer.
	WithAnswers bool
}

// TaskPage is part of a list of tasks.
type TaskPage struct {
	Tasks []Task
	// NextPageToken is empty on the last page.
	NextPageToken string
	// Total counts the tasks of all pages.
	Total int
}

// Errors of a Host that the caller must fix. Any other is transient.
var (
	ErrNoTask       = errors.New("there is no such task")
	ErrTaskEnded    = errors.New("the task has ended")
	ErrBadMessage   = errors.New("the message is invalid")
	ErrBadPageToken = errors.New("the page token is invalid")
)

// Caller is one holder of a token for an exposed agent.
type Caller struct {
	Agent Name
	Name  string
}

// Card is how an agent describes itself.
type Card struct {
	Name        string
	Version     string
	Description string
	Keywords    []string
}

// RemoteMessage is a message to an agent in another process.
type RemoteMessage struct {
	// ID is the same whenever the message is sent again.
	ID string
	// Context groups tasks that build on each other. If it is empty, the receiver starts one.
	Context string
	// Task is set to answer a task's question.
	Task        string
	Text        string
	Attachments []Attachment
	// Bounds is nil if the sender gave none.
	Bounds *Bounds
}

// Bounds narrow what the receiver would otherwise allow itself.
type Bounds struct {
	Budget Budget `json:"budget"`
	// Tools holds lists of path.Match patterns. A tool may be used only if it matches in every list.
	Tools [][]string `json:"tools"`
	// Files are the folders of the workspace that may be used; "." is all of it, and so is nil.
	Files []string `json:"files"`
	// Depth is how many times the work has been handed on since a person spoke.
	Depth int `json:"depth"`
}

// Task is work that an agent has taken from another process.
type Task struct {
	// ID is empty if the agent answered at once.
	ID      string
	Context string
	State   TaskState
	// Step grows as a Host's task advances, which tells identical questions apart.
	Step int
	// Text is the answer, the question, or why it failed.
	Text string
	// Attachments have Data or a URL.
	Attachments []Attachment
	// Spent is the task's cost so far. It is nil unless the agent reports it, as a Greenroom does.
	Spent *Budget
	// UpdatedAt is when a Host's task came to its State, or to its question.
	UpdatedAt time.Time
	// History is what the caller and a Host's agent have said on the way to the answer, oldest first.
	History []TaskMessage
}

// TaskMessage is the text of a caller's message, or of an agent's question.
type TaskMessage struct {
	// Step is the task's Step when it was said.
	Step      int
	FromAgent bool
	Text      string
}

// TaskState is where a Task stands.
type TaskState string

// The states of a Task.
const (
	TaskWorking TaskState = "working"
	// TaskAsking waits for a message that answers its question.
	TaskAsking   TaskState = "asking"
	TaskAnswered TaskState = "answered"
	// TaskExhausted has as much of an answer as its budget allowed.
	TaskExhausted TaskState = "exhausted"
	TaskFailed    TaskState = "failed"
	TaskCancelled TaskState = "cancelled"
)
