package projection

import (
	"fmt"
	"strings"

	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/wording"
)

// summary is the one post of a closed engagement: the answer, then an account from the journal.
func (v view) summary() Post {
	var answers []string
	var files event.Files
	for _, r := range v.Journal {
		if result, ok := r.Event.(event.MailFinished); ok && v.MailByID(result.Mail).Kind == event.Human {
			answers, files = append(answers, result.Text), files.With(result.Files)
			answers = append(answers, v.Unreported(result.Mail)...)
		}
	}
	post := answer(v.Entry, paragraphs(answers...), files)
	end := v.ending()
	if actions := v.actions(); len(actions) > 0 {
		end, post.LinksIssue = v.account(actions), v.Recording.Repo != ""
	}
	if post.Text = paragraphs(post.Text, end); end != "" {
		post.EndAt = len(post.Text) - len(end)
	}
	return post
}

var pastVerbs = map[event.MailKind]string{
	event.Ask:      "asked",
	event.Delegate: "delegated to",
	event.Tell:     "told",
	event.FollowUp: "followed up with",
}

var statusWords = map[event.Status]string{
	event.Answered:     "answered",
	event.Failed:       "failed",
	event.LimitReached: "ran out of budget",
	event.Cancelled:    "cancelled",
}

// actions says who did what, without what they wrote.
func (v view) actions() (lines []string) {
	for _, r := range v.Journal {
		switch e := r.Event.(type) {
		case event.MailSent:
			if e.Kind == event.Human {
				continue
			}
			line := fmt.Sprintf("%s %s %s", e.From, pastVerbs[e.Kind], e.To)
			if m := v.MailByID(e.ID); m.WasCutOff() {
				line += ": cut off"
			} else if e.Kind.Returns() || m.Result.Status != event.Answered {
				line += ": " + statusWords[m.Result.Status]
			}
			lines = append(lines, line)
		case event.QuestionAnswered:
			verb := "denied"
			if e.Approved {
				verb = "approved"
			}
			if q := v.Asked(e.ID); q.Kind == event.Approval {
				lines = append(lines, wording.Plain(fmt.Sprintf("%s %s %s (%s)", wording.Person(e.By), verb, q.Tool, event.HumansDecision)))
			}
		}
	}
	return lines
}

// account lists each action once, then the checks, the outcome and the cost.
func (v view) account(actions []string) string {
	times := map[string]int{}
	for _, action := range actions {
		times[action]++
	}
	lines := []string{"**Who did what**"}
	for _, action := range actions {
		if n := times[action]; n > 1 {
			lines = append(lines, fmt.Sprintf("- %s (%d times)", action, n))
		} else if n == 1 {
			lines = append(lines, "- "+action)
		}
		delete(times, action)
	}
	for _, check := range engagement.DescribeChecks(v.Ending.Checks) {
		lines = append(lines, "- "+wording.Plain(check))
	}

	outcome := endingText(*v.Ending) + v.howToResume()
	if outcome == "" {
		outcome = fmt.Sprintf("**%s.**", v.Ending.Outcome)
	}
	outcome += " Cost: " + wording.Cost(v.Spent) + "."
	return paragraphs(strings.Join(lines, "\n"), outcome)
}
