package recorder_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/greenroom/greenroom/adapters"
)

var (
	errTransient = errors.New("GitHub answered 502")
	// errLost is a failure after which the call has still had its effect.
	errLost    = errors.New("the answer was lost")
	errRefused = &adapters.PermanentError{Cause: "GitHub answered 401", Fix: "replace the token"}
)

// tracker is a repository in memory. Read its fields only while the recorder is blocked.
type tracker struct {
	mu     sync.Mutex
	public bool
	issues []*issue
	calls  []call
	// failure, if set, is asked before each call.
	failure func(context.Context, call) error
	// lag is how long a write stays out of the lists.
	lag time.Duration
}

type issue struct {
	title string
	// posts are the body, then the comments.
	posts []post
	state adapters.IssueState
}

type post struct {
	text string
	at   time.Time
}

type call struct {
	name  string
	issue int
	at    time.Time
}

func (c call) writes() bool {
	return c.name == "open" || c.name == "comment" || c.name == "state" || c.name == "body"
}

func (t *tracker) do(ctx context.Context, name string, number int, effect func()) (err error) {
	c := call{name, number, time.Now()}
	t.mu.Lock()
	t.calls = append(t.calls, c)
	failure := t.failure
	t.mu.Unlock()
	if failure != nil {
		err = failure(ctx, c)
	}
	if err == nil || errors.Is(err, errLost) {
		t.change(effect)
	}
	return err
}

func (t *tracker) change(change func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	change()
}

func (t *tracker) failWith(failure func(context.Context, call) error) {
	t.change(func() { t.failure = failure })
}

// fail makes the next calls of one name fail, or all of them if times is negative.
func (t *tracker) fail(name string, times int, err error) {
	t.failWith(func(_ context.Context, c call) error {
		if c.name != name || times == 0 {
			return nil
		}
		times--
		return err
	})
}

func (t *tracker) callsOf(names ...string) (calls []call) {
	t.change(func() {
		calls = slices.DeleteFunc(slices.Clone(t.calls), func(c call) bool { return !slices.Contains(names, c.name) })
	})
	return calls
}

func (t *tracker) lists(p post, marker string, since time.Time) bool {
	return strings.HasSuffix(p.text, "\n"+marker) && !p.at.Before(since) && time.Since(p.at) >= t.lag
}

func (t *tracker) IsPrivate(ctx context.Context, _ adapters.Repo) (private bool, err error) {
	err = t.do(ctx, "private", 0, func() { private = !t.public })
	return private, err
}

func (t *tracker) OpenIssue(ctx context.Context, repo adapters.Repo, d adapters.Draft) (adapters.Issue, error) {
	opened := adapters.Issue{Repo: repo}
	if err := t.do(ctx, "open", 0, func() {
		t.issues = append(t.issues, &issue{d.Title, []post{{d.Body, time.Now()}}, adapters.IssueState{Label: d.Labels[0]}})
		opened.Number = len(t.issues)
	}); err != nil {
		return adapters.Issue{}, err
	}
	return opened, nil
}

func (t *tracker) FindIssue(ctx context.Context, repo adapters.Repo, marker string, since time.Time) (adapters.Issue, bool, error) {
	at := adapters.Issue{Repo: repo}
	err := t.do(ctx, "find", 0, func() {
		at.Number = 1 + slices.IndexFunc(t.issues, func(i *issue) bool { return t.lists(i.posts[0], marker, since) })
	})
	return at, at.Number > 0, err
}

func (t *tracker) Comment(ctx context.Context, at adapters.Issue, body string) error {
	return t.do(ctx, "comment", at.Number, func() {
		i := t.issues[at.Number-1]
		i.posts = append(i.posts, post{body, time.Now()})
	})
}

func (t *tracker) FindComment(ctx context.Context, at adapters.Issue, marker string, since time.Time) (found bool, err error) {
	err = t.do(ctx, "find", at.Number, func() {
		found = slices.ContainsFunc(t.issues[at.Number-1].posts[1:], func(p post) bool { return t.lists(p, marker, since) })
	})
	return found, err
}

func (t *tracker) SetState(ctx context.Context, at adapters.Issue, state adapters.IssueState) error {
	return t.do(ctx, "state", at.Number, func() { t.issues[at.Number-1].state = state })
}

func (t *tracker) EditIssue(ctx context.Context, at adapters.Issue, d adapters.Draft) error {
	return t.do(ctx, "body", at.Number, func() { t.issues[at.Number-1].posts[0].text = d.Body })
}

func (i *issue) text() string {
	texts := []string{i.title}
	for _, p := range i.posts {
		texts = append(texts, p.text)
	}
	return strings.Join(texts, "\n")
}
