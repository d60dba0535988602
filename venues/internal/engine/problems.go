package engine

import (
	"fmt"
	"time"

	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/store"
	"github.com/greenroom/greenroom/venues/internal/wording"
)

// reportInterval is the least time between two reports to a venue's admins on one topic.
const reportInterval = time.Hour

// TellAdmins sends a venue's admins the details of a problem, in Markdown, of which its room gets only
// plain words. It does not block. A crash can lose the report, so the details must be stored or logged too.
// A shared room in the sandbox has no direct chats, and its admins have the console.
func (e *Engine) TellAdmins(venue, topic, text string) {
	r, now := e.Roster(), time.Now()
	v := r.ByID[venue]
	if v == nil || len(v.Access.Admins) == 0 {
		return
	}
	private := v.Conversation.SceneType == config.Private || v.Location.Scene == config.AnyScene
	if v.Conversation.Platform == config.Sandbox && !private {
		return
	}
	key := venue + "/problem/" + topic
	if last, known := e.reported.LoadOrStore(key, now); known && (now.Sub(last.(time.Time)) < reportInterval || !e.reported.CompareAndSwap(key, last, now)) {
		return
	}
	name := wording.Plain(v.DisplayName())
	hint := fmt.Sprintf("There is a problem in %s for an admin to look at. The details are in the gateway's log.", name)
	posts := tellAdmins(r, v, private, adminNotice{
		// With the hour in its key, a report that follows a restart edits the earlier one.
		cause:   fmt.Sprint(key, "/", now.Truncate(reportInterval).Unix()),
		Content: store.Content{Text: fmt.Sprintf("**A problem in %s.** %s", name, r.Mask.Text(text))}, inRoom: hint, hint: hint,
	})
	e.background.start(func() {
		if err := e.retry("", func() error { return e.Begin(now).Commit(e.ctx, nil, posts...) }); err != nil {
			e.Logger.Error("a venue's admins could not be told of a problem", "venue", venue, "error", err)
		}
	})
}

// reportEnding tells admins of an ending that a change of the configuration may prevent next time.
func (e *Engine) reportEnding(s *engagement.State) {
	const maxReasonRunes = 600
	if end := s.Ending; end != nil && (end.Cause == event.CauseError || end.Cause == event.CauseBudget) {
		e.TellAdmins(s.Venue, string(end.Cause), fmt.Sprintf("A request ended as %s: %s. %s",
			end.Outcome, wording.Plain(wording.Excerpt(end.Reason, maxReasonRunes)), howToTrace(s.ID)))
	}
}

func howToTrace(id event.EngagementID) string {
	return fmt.Sprintf("For more, run `greenroom trace %s`, or open it in the console.", id.Short())
}
