package projection

import (
	"slices"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
)

// Preview is a model call whose text the room may see while it is written.
type Preview struct {
	Attempt event.AttemptID
	// Speaker posts it, as they will the answer.
	Speaker agents.Name
	// To is set if the answer goes to another agent.
	To agents.Name
}

// Text returns the preview's Markdown for the words so far.
func (p Preview) Text(words string) string {
	if p.To != "" {
		words = headed("To "+string(p.To), words)
	}
	return words + " …"
}

// Previews returns the model calls in flight whose reply would be posted at once.
func Previews(s *engagement.State) (previews []Preview) {
	v := view{s}
	for _, member := range s.Members {
		if member.Turn == nil || member.Turn.ModelCall == nil || member.Turn.Outside.Run != nil || len(s.Unread(member.Agent)) > 0 {
			continue
		}
		p, m := Preview{Attempt: member.Turn.ModelCall.Attempt, Speaker: v.speakerFor(member.Agent)}, s.MailByID(member.Turn.Mail)
		_, isMember := s.Endpoints[member.Agent]
		interim, shown := s.RepliesEarly(member.Agent), false
		switch {
		case m.Kind != event.Human:
			p.To, shown = m.From, s.Visibility == event.Visible && m.Kind.Returns() && !interim
		case s.Visibility == event.Summary:
			shown = !slices.ContainsFunc(s.Mail, func(other *engagement.Mail) bool { return other.ID != m.ID && other.Result == nil }) && !interim
		default:
			shown = !interim || v.showsInterim(event.TurnEnded{Mail: m.ID, Interim: true, Direct: member.Turn.Result == 0})
		}
		if shown && isMember {
			previews = append(previews, p)
		}
	}
	return previews
}

// replacePreviews gives each preview whose call has ended to the post of its reply. One that has no such
// post is deleted, by a blank one.
func (v view) replacePreviews(posts []Post, after int) []Post {
	var deletions []Post
	for _, r := range v.Journal[after:] {
		agent, attempt := callEndedBy(r.Event)
		if attempt == 0 || !v.Shows(attempt) {
			continue
		}
		speaker, seq := v.speakerFor(agent), v.replyPost(r, agent, posts)
		if i := slices.IndexFunc(posts, func(p Post) bool { return p.Seq == seq && p.Agent == speaker }); i >= 0 {
			posts[i].Preview = attempt
		} else {
			deletions = append(deletions, Post{Seq: r.Seq, Agent: speaker, Preview: attempt})
		}
	}
	return append(posts, deletions...) // No answer or question waits behind them.
}

// replyPost returns the Seq of the post that shows a response as its agent's reply, or zero.
func (v view) replyPost(response event.Record, agent agents.Name, posts []Post) int {
	if answer, ok := response.Event.(event.ModelAnswered); !ok || len(answer.Calls) > 0 || answer.Superseded {
		return 0
	}
	var mail event.MailID
	for _, r := range v.Journal[response.Seq:] {
		shows := false
		switch e := r.Event.(type) {
		case event.ModelAnswered, event.ModelFailed:
			return 0
		case event.TurnEnded:
			if shows = e.Agent == agent && mail == 0; shows {
				mail = e.Mail
			}
		case event.MailFinished:
			shows = e.Mail == mail
		case event.Closed:
			shows = v.Visibility == event.Summary && agent == v.Lead
		}
		if shows && slices.ContainsFunc(posts, func(p Post) bool { return p.Seq == r.Seq }) {
			return r.Seq
		}
	}
	return 0
}

func callEndedBy(e event.Event) (agents.Name, event.AttemptID) {
	switch e := e.(type) {
	case event.ModelAnswered:
		return e.Agent, e.Attempt
	case event.ModelFailed:
		return e.Agent, e.Attempt
	default:
		return "", 0
	}
}
