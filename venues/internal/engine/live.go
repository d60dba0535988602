package engine

import (
	"fmt"
	"slices"
	"time"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/config"
	"github.com/greenroom/greenroom/venues/internal/chat/buttons"
	"github.com/greenroom/greenroom/venues/internal/chat/delivery"
	"github.com/greenroom/greenroom/venues/internal/chat/projection"
	"github.com/greenroom/greenroom/venues/internal/chat/status"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/store"
)

// The journal says what the room is shown live. So the commit that ends a model call or the work also
// queues the edit that ends its preview or its status message, whichever process makes that commit.

func previewCause(s *engagement.State, attempt event.AttemptID) string {
	return fmt.Sprint(s.ID, "/answer/", attempt)
}

func editBy(s *engagement.State, speaker agents.Name, cause, text string) delivery.Post {
	return delivery.Post{
		Cause: cause, Route: routeOf(s), Edit: true,
		Content: store.Content{Text: text, Agent: speaker, Endpoint: s.Endpoints[speaker], Engagement: s.ID, OutsideHistory: true},
	}
}

// PreviewPost returns the live post for the words of an answer so far.
func PreviewPost(s *engagement.State, p projection.Preview, words string) delivery.Post {
	post := editBy(s, p.Speaker, previewCause(s, p.Attempt), p.Text(words))
	post.Live = true
	return post
}

// StatusPost returns an engagement's status message as of a time. It is live while the work runs.
func StatusPost(s *engagement.State, now time.Time) delivery.Post {
	post := editBy(s, s.Lead, string(s.ID)+"/status", status.Text(s, now))
	post.Status, post.Live, post.Buttons = true, s.Phase() == engagement.Running, buttons.ForStatus(s)
	post.OnlyEdits = !post.Live && !inSandbox(s)
	return post
}

// LiveStatus is StatusPost with what the journal does not say: that the work waits for a worker.
func (e *Engine) LiveStatus(s *engagement.State) delivery.Post {
	post := StatusPost(e.WithWorkerWaits(s), time.Now())
	if e.LacksWorker(s) {
		post.Text += "\n\n" + status.NoWorker
	}
	return post
}

// inSandbox reports whether an engagement's live posts are only in memory, until they are finished.
func inSandbox(s *engagement.State) bool { return s.Origin.Platform == string(config.Sandbox) }

// statusEdits returns the edit of a status message whose work has just ended, or begun to wait for a person.
func statusEdits(before, s *engagement.State, now time.Time) []delivery.Post {
	waits := s.Asking() != nil && (before.Asking() == nil || before.Asking().ID != s.Asking().ID) && !inSandbox(s)
	if !s.Shows(0) || s.Ending == nil && !waits {
		return nil
	}
	return []delivery.Post{StatusPost(s, now)}
}

// parkedEdits ends all that may be live of an engagement that is parked.
func parkedEdits(s *engagement.State) []delivery.Post {
	post := StatusPost(s, time.Now())
	post.Text, post.Buttons, post.Live, post.OnlyEdits = status.Parked, nil, false, true
	edits := []delivery.Post{post}
	for _, member := range s.Members {
		if member.Turn != nil && member.Turn.ModelCall != nil && s.Shows(member.Turn.ModelCall.Attempt) {
			edits = append(edits, editBy(s, s.Lead, previewCause(s, member.Turn.ModelCall.Attempt), ""))
		}
	}
	return edits
}

// decided returns the question whose buttons a step's events have made void, if it had been put before them.
func decided(before, s *engagement.State) *engagement.Question {
	if q := before.Asking(); q != nil && buttons.Offered(q.QuestionOpened) && (s.Asking() == nil || s.Asking().ID != q.ID) {
		return q
	}
	return nil
}

// decisionEdits returns the edit that replaces a question's buttons with who decided.
func decisionEdits(before, s *engagement.State) []delivery.Post {
	q := decided(before, s)
	if q == nil {
		return nil
	}
	put := slices.IndexFunc(s.Journal, func(r event.Record) bool { return r.Event == event.Event(event.QuestionPut{ID: q.ID}) })
	return buttonEdits(postsOf(s, put, nil), func(p delivery.Post) bool { return p.Question == q.ID })
}

// ContinuedEdits returns the edit that replaces the Continue button of an engagement's last post with who used it.
func ContinuedEdits(s *engagement.State, by event.Person) []delivery.Post {
	edits := buttonEdits(postsOf(s, 0, nil), func(p delivery.Post) bool { return p.Question == "" && len(p.Buttons) > 0 })
	for i := range edits {
		edits[i].Buttons, edits[i].Decision = buttons.ForEnding(s, true), buttons.DecidedBy("Continued", by)
	}
	return edits
}

func buttonEdits(posts []delivery.Post, chosen func(delivery.Post) bool) (edits []delivery.Post) {
	for _, post := range posts {
		if chosen(post) {
			post.Edit, post.OnlyEdits, post.OnlyButtons = true, true, true
			post.Ping, post.AlsoPing, post.File, post.Fallback = "", nil, delivery.File{}, nil
			edits = append(edits, post)
		}
	}
	return edits
}
