// Package pulltool is the open_pull_request tool. Each of its steps can be repeated, so a call that
// a crash cuts off is run again, and makes one commit and one pull request.
package pulltool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/cenkalti/backoff/v5"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/envelope"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/github/record"
	"github.com/greenroom/greenroom/venues/internal/github/recorder"
	"github.com/greenroom/greenroom/venues/internal/store"
)

const (
	// maxWork is how many engagements of a copy are read for their requests and evidence.
	maxWork = 50
	// retryTime is how long a failure of GitHub is retried, and recordWait how long the record's issue is waited for.
	retryTime, recordWait = time.Minute, 10 * time.Second
)

type arguments struct {
	Title string `json:"title"`
	Body  string `json:"body" jsonschema:"What changed and why, for the whole branch. The checks and the review are added."`
}

var spec = agents.ToolSpec{
	Name: "open_pull_request", Parameters: agents.SchemaOf[arguments](), SideEffect: true, Publishes: true, Repeatable: true, InWorkspace: true,
	Description: "Commit all changes, push the branch, and open or update its pull request, once a person approves. Run the checks first.",
}

// Tool is open_pull_request.
type Tool struct {
	Config *config.Config
	Copies agents.Copies
	// Tracker and Recorder are nil if there is no GitHub.
	Tracker  adapters.PullRequestTracker
	Recorder *recorder.Recorder
	Store    *store.Store
	// State returns an open engagement, or nil.
	State func(agents.EngagementID) *engagement.State
}

// Spec implements agents.Tool.
func (Tool) Spec() agents.ToolSpec { return spec }

// proposal is all that a call would publish.
type proposal struct {
	agents.Change
	text  record.PullRequest
	title string
	state *engagement.State
	// repo is empty if only the branch is pushed.
	repo adapters.Repo
}

func (p proposal) fingerprint() string {
	return agents.Fingerprint(p.Content, p.Branch, p.Base, string(p.repo), p.title, p.text.Account(p.repo))
}

func (t Tool) propose(ctx context.Context, call agents.Invocation) (p proposal, err error) {
	a, err := agents.ParseArguments[arguments](spec, call)
	switch p.state = t.State(call.Engagement); {
	case err != nil:
		return p, err
	case strings.TrimSpace(a.Title) == "":
		return p, errors.New("title is missing; give one line that says what the change does")
	case utf8.RuneCountInString(a.Body) > record.MaxPullRequestChars:
		return p, fmt.Errorf("body is over the limit of %d characters; call again with less", record.MaxPullRequestChars)
	case p.state == nil:
		return p, errors.New("the work has ended")
	}
	if p.Change, err = t.Copies.Change(ctx, call); err != nil {
		return p, err
	}
	p.title, p.text = envelope.QuoteTitle(a.Title), record.PullRequest{Author: call.Agent, Text: a.Body, Content: p.Content}
	if p.text.Work, err = t.workSince(ctx, p.state, p.Since); err != nil {
		return p, err
	}
	if t.Tracker != nil {
		p.repo = adapters.Repo(t.Config.GitHubRepoOf(config.VenueID(call.Venue)))
	}
	p.text.Full = p.repo != "" && !slices.ContainsFunc(p.text.Work, func(s *engagement.State) bool { return s.Recording.DecisionsOnly })
	if p.text.Full && !t.Config.GitHub.AllowPublic {
		p.text.Full, err = retry(ctx, func() (bool, error) { return t.Tracker.IsPrivate(ctx, p.repo) })
	}
	return p, err
}

// workSince returns a chain's engagements from one on, oldest first, as far as retention has kept them.
func (t Tool) workSince(ctx context.Context, s *engagement.State, first agents.EngagementID) ([]*engagement.State, error) {
	work := []*engagement.State{s}
	for s.ID != first && s.Follows != nil && len(work) < maxWork {
		journal, err := t.Store.Journal(ctx, s.Follows.Previous)
		if errors.Is(err, store.ErrUnavailable) || ctx.Err() != nil {
			return nil, errors.New("the gateway's database is unavailable; call again")
		}
		if s, err = engagement.Replay(s.Follows.Previous, journal); err != nil {
			break
		}
		work = append(work, s)
	}
	slices.Reverse(work)
	return work, nil
}

// Preview implements agents.Previewer.
func (t Tool) Preview(ctx context.Context, call agents.Invocation) (agents.Preview, error) {
	p, err := t.propose(ctx, call)
	if err != nil {
		return agents.Preview{}, err
	}
	return agents.Preview{Summary: p.summary(), Diff: p.Diff, Fingerprint: p.fingerprint()}, nil
}

// Run implements agents.Tool.
func (t Tool) Run(ctx context.Context, call agents.Invocation) (agents.Result, error) {
	p, err := t.propose(ctx, call)
	if err != nil {
		return agents.Result{}, err
	}
	if p.fingerprint() != call.Approved {
		return agents.Result{}, errors.New("the files, the checks, the review or the request have changed since the approval, so nothing was published; call again")
	}
	switch patch, err := t.Copies.Push(ctx, call, p.Content, p.title); {
	case p.repo == "" && len(patch) > 0:
		return agents.Result{
			Text:        fmt.Sprintf("The branch could not be pushed (%v), so the change goes with your reply as a patch, for git apply.", err),
			Attachments: []agents.Attachment{{Name: p.Since.Short() + ".patch", MediaType: "text/x-diff", Data: patch}},
		}, nil
	case err != nil:
		return agents.Result{}, err
	case p.repo == "":
		return agents.Result{Text: fmt.Sprintf("Pushed the branch %s. There is no github.repo, so no pull request was opened.", p.Branch)}, nil
	}
	pull, err := t.open(ctx, p)
	if err != nil {
		return agents.Result{}, fmt.Errorf("the branch %s is pushed, but: %w", p.Branch, err)
	}
	return agents.Result{Text: "The pull request is " + pull.URL + " . The room gets that link after your reply. Only a person merges it.", PullRequest: &pull}, nil
}

// open saves the pull request, and has the inbox watch it.
func (t Tool) open(ctx context.Context, p proposal) (adapters.Issue, error) {
	draft := adapters.PullRequestDraft{Branch: p.Branch, Base: p.Base, Title: p.title, Body: p.text.Body(p.repo, t.recordLink(ctx, p))}
	pull, err := retry(ctx, func() (pull adapters.Issue, err error) {
		err = t.Recorder.Write(ctx, func() (err error) {
			pull, err = t.Tracker.SavePullRequest(ctx, p.repo, draft)
			return err
		})
		return pull, err
	})
	if err != nil {
		return pull, err
	}
	s := p.state
	watch := store.Watch{Repo: pull.Repo, Number: pull.Number, Engagement: s.ID, Pull: &store.Pull{
		URL: pull.URL, Chain: s.FirstID(), Branch: p.Branch, PushedAt: time.Now(), Venue: s.Venue, Origin: s.Origin,
		Lead: s.Lead, Tools: s.ToolPatterns(), Private: s.IsPrivate(), DecisionsOnly: s.Recording.DecisionsOnly,
	}}
	if s.OwesVerdict() && !s.Assignment.PullRequest {
		watch.Pull.Assignment = s.Assignment
	}
	// The pull request exists, even if the work has just been stopped.
	return pull, t.Store.Write(context.WithoutCancel(ctx), func(tx *store.Tx) error { return tx.AddWatch(watch) })
}

// recordLink returns the address of the engagement's record, or "". The approval has begun one, so it is on its way.
func (t Tool) recordLink(ctx context.Context, p proposal) string {
	if p.state.Recording.Repo == "" {
		return ""
	}
	link, _ := backoff.Retry(ctx, func() (string, error) {
		row, err := t.Store.Engagement(ctx, p.state.ID)
		if row.Issue.URL == "" {
			err = cmp.Or(err, store.ErrNotFound)
		}
		return row.Issue.URL, err
	}, backoff.WithBackOff(backoff.NewConstantBackOff(100*time.Millisecond)), backoff.WithMaxElapsedTime(recordWait))
	return link
}

// retry repeats a request after a transient failure, which would otherwise cost a person another approval.
func retry[T any](ctx context.Context, request func() (T, error)) (T, error) {
	return backoff.Retry(ctx, func() (T, error) {
		result, err := request()
		if _, refused := errors.AsType[*adapters.PermanentError](err); refused {
			err = backoff.Permanent(err)
		} else if limit, ok := errors.AsType[*adapters.RateLimitError](err); ok {
			err = errors.Join(err, &backoff.RetryAfterError{Duration: limit.RetryAfter})
		}
		return result, err
	}, backoff.WithMaxElapsedTime(retryTime))
}
