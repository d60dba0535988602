package record

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/envelope"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
)

// GitHubMessage holds the arguments of github_message.
type GitHubMessage struct {
	Kind     envelope.Kind   `json:"kind" enum:"platform-request,verdict,upgrade-available,breaking-change,finding,handoff,blocked"`
	To       []adapters.Repo `json:"to,omitempty" jsonschema:"Each owner/name to open an issue in."`
	Title    string          `json:"title,omitempty" jsonschema:"Of a new issue."`
	Ref      string          `json:"ref,omitempty" jsonschema:"owner/name#number, to reply there instead. A platform-request with ref joins that request."`
	Text     string          `json:"text"`
	NextStep string          `json:"nextStep" jsonschema:"What the reader should run or do. They have only GitHub, not this chat or your tools."`
	Status   envelope.Status `json:"status,omitempty" enum:"open,answered,accepted,rejected,blocked,done" jsonschema:"A verdict needs it."`
	Outcome  event.Outcome   `json:"outcome,omitempty" enum:"Success,No-op,Blocked,Stalled,Exhausted,Approval-required" jsonschema:"A verdict, handoff or blocked needs it."`

	Reproduction      string `json:"reproduction,omitempty" jsonschema:"A finding needs it."`
	Done              string `json:"done,omitempty" jsonschema:"A handoff needs it, and the next three."`
	NotDone           string `json:"notDone,omitempty"`
	StoppedBecause    string `json:"stoppedBecause,omitempty"`
	ChangedAssertions string `json:"changedAssertions,omitempty" jsonschema:"Each test assertion that was changed and why, or: none."`
	WatchOut          string `json:"watchOut,omitempty"`

	// Issues are the destinations. One with no number is a new issue.
	Issues []adapters.Issue `json:"-"`
}

// The limits on a GitHubMessage's text and on each of its lines. Together they fit in one comment.
const (
	maxMessageText = 24_000
	maxMessageLine = shortQuote
)

var outcomes = []event.Outcome{event.Success, event.NoOp, event.Blocked, event.Stalled, event.Exhausted, event.ApprovalRequired}

// ParseGitHubMessage reads the arguments of a call. The error tells the model everything that it must fix.
func ParseGitHubMessage(arguments []byte) (l GitHubMessage, err error) {
	if err := json.Unmarshal(arguments, &l); err != nil {
		return l, fmt.Errorf("the arguments do not fit the tool's schema: %w", err)
	}
	l.Kind, l.Status = envelope.Kind(strings.ToLower(string(l.Kind))), envelope.Status(strings.ToLower(string(l.Status)))
	if l.Kind == envelope.KindBlocked {
		l.Status = envelope.StatusBlocked
	} else if l.Kind != envelope.KindVerdict {
		l.Status = cmp.Or(l.Status, envelope.StatusOpen)
	}
	return l, errors.Join(l.checkEnvelope(), l.address(), l.checkOutcome(), l.checkTexts())
}

func (l *GitHubMessage) checkEnvelope() error {
	opening := envelope.Envelope{Kind: l.Kind, From: "sender", Status: l.Status}
	read, err := envelope.Parse(opening.String())
	if err == nil && read != opening {
		return errors.New(`"kind" and "status" must each be one word`)
	}
	return err
}

func (l *GitHubMessage) address() error {
	repo, digits, _ := strings.Cut(l.Ref, "#")
	number, err := strconv.ParseUint(digits, 10, 31)
	switch {
	case l.Ref != "" && (err != nil || number == 0):
		return errors.New(`"ref" must be owner/name#number`)
	case l.Ref != "" && slices.ContainsFunc(l.To, func(to adapters.Repo) bool { return !SameRepo(to, adapters.Repo(repo)) }):
		return errors.New(`a reply goes only to the issue that "ref" names: leave out "to"`)
	case l.Ref != "":
		l.Issues = []adapters.Issue{{Repo: adapters.Repo(repo), Number: int(number)}}
	case l.Kind == envelope.KindVerdict:
		return errors.New(`a verdict needs "ref", the issue that it answers`)
	case len(l.To) == 0 || strings.TrimSpace(l.Title) == "":
		return errors.New(`give "to" and "title" to open an issue, or "ref" to reply on one`)
	default:
		for _, to := range l.To {
			if !slices.ContainsFunc(l.Issues, func(i adapters.Issue) bool { return SameRepo(i.Repo, to) }) {
				l.Issues = append(l.Issues, adapters.Issue{Repo: to})
			}
		}
	}
	return nil
}

// SameRepo compares two names as GitHub does.
func SameRepo(a, b adapters.Repo) bool { return strings.EqualFold(string(a), string(b)) }

func (l *GitHubMessage) checkOutcome() error {
	needsOutcome := l.Kind == envelope.KindVerdict || l.Kind == envelope.KindHandoff || l.Status != envelope.StatusOpen
	i := slices.IndexFunc(outcomes, func(o event.Outcome) bool { return strings.EqualFold(string(o), string(l.Outcome)) })
	if i >= 0 {
		l.Outcome = outcomes[i]
	} else if needsOutcome || l.Outcome != "" {
		return fmt.Errorf(`this message needs "outcome", one of %q`, outcomes)
	}
	return nil
}

func (l *GitHubMessage) checkTexts() error {
	texts := map[string]string{
		"text": l.Text, "nextStep": l.NextStep, "reproduction": l.Reproduction, "done": l.Done, "notDone": l.NotDone,
		"stoppedBecause": l.StoppedBecause, "watchOut": l.WatchOut, "changedAssertions": l.ChangedAssertions,
	}
	needed := append([]string{"text", "nextStep"}, map[envelope.Kind][]string{
		envelope.KindFinding: {"reproduction"},
		envelope.KindHandoff: {"done", "notDone", "stoppedBecause", "changedAssertions"},
	}[l.Kind]...)
	var errs []error
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		limit := maxMessageLine
		if name == "text" {
			limit = maxMessageText
		}
		if utf8.RuneCountInString(texts[name]) > limit {
			errs = append(errs, fmt.Errorf("%q is over the limit of %d characters", name, limit))
		} else if strings.TrimSpace(texts[name]) == "" && slices.Contains(needed, name) {
			errs = append(errs, fmt.Errorf("this message needs %q", name))
		}
	}
	return errors.Join(errs...)
}
