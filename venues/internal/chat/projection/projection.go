// Package projection decides what the room sees of an engagement: it turns events into posts.
package projection

import (
	"strings"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/intake/address"
	"github.com/greenroom/greenroom/venues/internal/wording"
)

// Post is something that a member says in the engagement's thread.
type Post struct {
	// Seq is the event that it shows. No event has two posts with text.
	Seq   int
	Agent agents.Name
	// Text is Markdown.
	Text string
	// EndAt, if set, is where the part of Text begins that must be posted however long the rest is.
	EndAt       int
	Attachments []event.Attachment
	// File, if it has a name, is attached too.
	File File
	// LinksIssue asks for the link to the engagement's issue, after the Text.
	LinksIssue bool
	// Question is set if the post asks a person something. Only such a post pings.
	Question event.QuestionID
	// Preview is the model call whose preview the post replaces, if any. A blank post deletes it.
	Preview event.AttemptID
}

// File is a text that is too long to post.
type File struct{ Name, Text string }

// Posts returns the posts for the events that follow the Seq after.
func Posts(s *engagement.State, after int) []Post {
	v := view{s}
	var posts []Post
	for _, r := range s.Journal[after:] {
		post := v.post(r.Event)
		if _, member := s.Endpoints[post.Agent]; member && (post.Text != "" || len(post.Attachments) > 0) {
			post.Seq = r.Seq
			posts = append(posts, post)
		}
	}
	return v.replacePreviews(posts, after)
}

type view struct{ *engagement.State }

func (v view) post(e event.Event) Post {
	switch e := e.(type) {
	case event.MailSent:
		if v.Visibility == event.Visible && e.Kind != event.Human {
			return Post{Agent: e.From, Text: mailText(e)}
		}
	case event.ModelAnswered:
		return v.unreadNotice(e)
	case event.TurnEnded:
		if v.showsInterim(e) {
			return Post{Agent: v.Lead, Text: e.Reply}
		}
	case event.MailFinished:
		return v.result(v.MailByID(e.Mail))
	case event.QuestionPut:
		q := v.Asked(e.ID)
		speaker := v.speakerFor(q.Agent)
		if q.Kind == event.Approval {
			post := Approval(v.State, q, "")
			post.Agent = speaker
			return post
		}
		text := questionText(q, speaker, v.Lead, v.Principal)
		return Post{Agent: speaker, Text: text, EndAt: strings.LastIndex(text, "\n") + 1, Question: q.ID}
	case event.Closed:
		if v.Visibility == event.Summary {
			return v.summary()
		}
		return Post{Agent: v.speakerFor(e.Agent), Text: v.ending()}
	}
	return Post{}
}

// ending tells of a limit only if the person asked an agent for something, or an agent began work for them.
func (v view) ending() string {
	if v.Ending.Cause == event.CauseLimit && !v.Acted && !v.Private && !address.Rule(v.Rule).Explicit() {
		return ""
	}
	return paragraphs(wording.OutdatedChecks(v.State), wording.Ending(v.State)) + v.failedSchedule()
}

// failedSchedule says which run did not succeed, since no message above shows it. So a reminder still arrives.
func (v view) failedSchedule() string {
	if v.Schedule == nil || v.Ending.Reason == "" || v.Ending.Succeeded() || v.Ending.Cause == event.CauseStopped || v.Ending.Cause == event.CauseDeleted {
		return ""
	}
	return "\n\nThis was the schedule " + wording.Code(v.Schedule.ID) + ": " + wording.Plain(wording.Excerpt(v.Root().Text, 300))
}

// showsInterim reports whether the room sees a reply that the lead gave while work was still pending.
func (v view) showsInterim(reply event.TurnEnded) bool {
	if !reply.Interim || v.MailByID(reply.Mail).Kind != event.Human {
		return false
	}
	return v.Visibility == event.Visible || v.Visibility == event.Backstage && reply.Direct
}

func (v view) result(m *engagement.Mail) Post {
	switch {
	case m.Result.Status == event.Cancelled || v.Visibility == event.Summary:
	case m.Kind == event.Human:
		text := wording.WithoutErrors(v.State, m.Result.Text)
		if m.Result.Text == m.LastReply.Reply && v.showsInterim(m.LastReply) {
			text = ""
		}
		return answer(v.Lead, text, m.Result.Files)
	case m.Kind.Returns() && v.Visibility == event.Visible:
		return Post{Agent: m.To, Text: v.resultText(m)} // Its files reach the room with the lead's answer.
	}
	return Post{}
}

// speakerFor returns the member that tells the room about something that concerns an agent.
func (v view) speakerFor(concerned agents.Name) agents.Name {
	_, member := v.Endpoints[concerned]
	switch {
	case v.Visibility == event.Summary && v.Collaborated():
		return v.Entry
	case v.Visibility == event.Visible && member:
		return concerned
	default:
		return v.Lead
	}
}
