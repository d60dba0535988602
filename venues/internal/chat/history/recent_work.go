package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/search"
	"github.com/greenroom/greenroom/venues/internal/store"
	"github.com/greenroom/greenroom/venues/internal/turn"
	"github.com/greenroom/greenroom/venues/internal/wording"
)

const (
	requestsListed = 25
	// requestsRead bounds the search for them in a venue with many audiences.
	requestsRead                = 2000
	requestTokens, answerTokens = 80, 150
)

// RecentWork lists the engagements that are open, or have ended since a time. It implements turn.Recall.
// It shows only what the room saw of them: their requests, their last posts and how they stand.
func (h *History) RecentWork(ctx context.Context, s *engagement.State, args engagement.RecentWorkArguments) (none turn.Recalled, _ error) {
	spot, err := h.spotOf(s)
	if err != nil {
		return none, err
	}
	since, err := parseTime(args.Since, turn.ZoneOf(s), false)
	if err != nil {
		return none, err
	}
	if since.IsZero() {
		since = time.Now().Add(-24 * time.Hour)
	}
	rows, err := h.Store.Engagements(ctx, store.Filter{Venue: s.Venue, Limit: requestsRead})
	if err != nil {
		return none, h.unavailable(err)
	}
	var listed [][]event.HistoryLine
	got := turn.Recalled{Text: "These requests are open, or have ended since " + since.In(turn.ZoneOf(s)).Format("2006-01-02 15:04") + "."}
	for _, row := range rows {
		if row.ID == s.ID || row.Outcome == event.NoOp || !row.ClosedAt.IsZero() && row.ClosedAt.Before(since) {
			continue
		}
		lines, err := h.describeWork(ctx, spot, row)
		if err != nil {
			return none, h.unavailable(err)
		}
		if len(lines) > 0 && len(listed) == requestsListed {
			got.Text += fmt.Sprintf(" Only the latest %d are listed.", requestsListed)
			break
		} else if len(lines) > 0 {
			listed = append(listed, lines)
		}
	}
	if slices.Reverse(listed); len(listed) == 0 {
		got.Text = "No other request here is open, or has ended in that time."
	}
	got.Lines = slices.Concat(listed...)
	return got, nil
}

// describeWork returns nothing for an engagement of another audience.
func (h *History) describeWork(ctx context.Context, spot Spot, row store.Engagement) ([]event.HistoryLine, error) {
	opened, err := h.Store.Opened(ctx, row.ID)
	if err != nil {
		return nil, ignoreUnreadable(err)
	}
	at := opened.Origin.Location
	if ok, err := search.Readable(ctx, h.Store, at, spot.Location); !ok || !opened.External && !opened.IsFileSchedule() && !spot.Venue.Allows(opened.Principal) {
		return nil, err
	}
	journal, err := h.Store.Journal(ctx, row.ID)
	s, replayErr := engagement.Replay(row.ID, journal)
	if err != nil || replayErr != nil {
		return nil, ignoreUnreadable(err)
	}
	request, err := h.Store.Message(ctx, at, opened.Origin.Request)
	if ignoreNotFound(err) != nil || request.Deleted {
		return nil, err
	}
	heading := fmt.Sprintf("%s to %s: %s.", kindOf(s), s.Lead, standing(s))
	var lines []event.HistoryLine
	if h.recalls(spot, &request) {
		lines = append(lines, found(spot, &request, requestTokens))
		if link := h.link(ctx, spot, &request); link != "" {
			heading += " It is at " + link
		}
	}
	posts, err := h.postsOf(ctx, spot, s, request.Seq)
	shown := 1
	if s.Ending != nil && s.Visibility != event.Summary && wording.OutdatedChecks(s)+wording.Ending(s) != "" {
		shown = 2 // The ending is a post of its own, after the answer.
	}
	for _, post := range posts[max(len(posts)-shown, 0):] {
		lines = append(lines, found(spot, &post, answerTokens))
	}
	return slices.Insert(lines, 0, note(heading, event.Found)), err
}

func kindOf(s *engagement.State) string {
	switch {
	case s.Schedule != nil:
		return "A run of the schedule " + s.Schedule.ID
	case s.External:
		return "A request from GitHub"
	default:
		return "A request"
	}
}

// postsOf returns an engagement's posts, oldest first. It looks among the messages that follow the request or,
// if that is not stored, among the latest.
func (h *History) postsOf(ctx context.Context, spot Spot, s *engagement.State, request int64) ([]store.Message, error) {
	const lookAhead = 200
	read := func() ([]store.Message, error) { return h.Store.Following(ctx, s.Origin.Location, request, lookAhead) }
	if request == 0 {
		read = func() ([]store.Message, error) {
			return h.Store.Recent(ctx, s.Origin.Location, 0, math.MaxInt64, lookAhead)
		}
	}
	messages, err := read()
	var posts []store.Message
	for _, m := range messages {
		if m.Engagement == s.ID && h.recalls(spot, &m) {
			posts = append(posts, m)
		}
	}
	slices.SortFunc(posts, func(a, b store.Message) int { return cmp.Compare(a.Seq, b.Seq) })
	return posts, err
}

func ignoreUnreadable(err error) error {
	if _, unreadable := errors.AsType[*store.UnreadableError](err); unreadable {
		return nil
	}
	return ignoreNotFound(err)
}

// standing has no words of a person's or a model's, which a deletion would not reach.
func standing(s *engagement.State) (text string) {
	switch q := s.Asking(); {
	case s.Ending != nil && s.Ending.Outcome == event.Success:
		text = "done"
	case s.Ending != nil && s.Ending.Cause == event.CauseOpenPullRequest:
		text = "ended with the pull request " + s.PullRequest.URL + " , which may have been merged or closed since"
	case s.Ending != nil:
		text = fmt.Sprintf("ended as %s, by the cause %q", s.Ending.Outcome, s.Ending.Cause)
	case q != nil && q.Kind == event.Approval:
		text = "open, and waiting for an approval"
	case q != nil:
		text = "open, and waiting for an answer"
	default:
		text = "open, and being worked on"
	}
	left := 0
	for _, entry := range s.Board {
		if entry.Kind == event.Todo && entry.Status != event.Done {
			left++
		}
	}
	if left > 0 && s.Visibility == event.Visible {
		text += fmt.Sprintf("; todos not done: %d", left)
	}
	return text
}
