// Package messagetool is the github_message tool. A call only checks its message.
// The outbox sends it once the call's success is stored.
package messagetool

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/github/record"
	"github.com/greenroom/greenroom/venues/internal/github/recorder"
)

// lookupTimeout is how long a call waits to learn whether its repositories are private.
const lookupTimeout = 5 * time.Second

var parameters = agents.SchemaOf[record.GitHubMessage]()

// Tool is github_message.
type Tool struct {
	GitHub    config.GitHub
	Addresses recorder.Addresses
	Tracker   adapters.Tracker
}

// Spec implements agents.Tool.
func (t Tool) Spec() agents.ToolSpec {
	return agents.ToolSpec{
		Name: engagement.ToolGitHubMessage, Parameters: parameters,
		Description: fmt.Sprintf("Leave a message for another repository's agents, who have none of your context: open an issue in one "+
			"or several of %s, or reply on an issue there or in %s. Any answer reaches the chat later, so do not wait for it.",
			strings.Join(t.GitHub.Peers, ", "), t.GitHub.Repo),
		SideEffect: true, Publishes: true, SkipApproval: t.GitHub.Approval == config.ApprovalNever,
	}
}

// Run implements agents.Tool.
func (t Tool) Run(ctx context.Context, call agents.Invocation) (agents.Result, error) {
	message, err := record.ParseGitHubMessage(call.Arguments)
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	for _, to := range message.Issues {
		if err == nil {
			err = t.check(ctx, to)
		}
	}
	if err != nil {
		return agents.Result{}, fmt.Errorf("nothing was sent:\n%w", err)
	}
	return agents.Result{Text: "The message is queued. Its link, and any answer, will be posted in the chat."}, nil
}

// check passes a message while GitHub is down, because delivery checks again.
func (t Tool) check(ctx context.Context, to adapters.Issue) error {
	if err := t.Addresses.Check(to); err != nil || t.GitHub.AllowPublic {
		return err
	}
	private, err := t.Tracker.IsPrivate(ctx, to.Repo)
	if _, refused := errors.AsType[*adapters.PermanentError](err); refused {
		return err
	}
	if err == nil && !private {
		return recorder.NotPrivate(to.Repo)
	}
	return nil
}
