package projection

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/wording"
)

const (
	gistRunes = 200
	todoRunes = 80
	maxTodos  = 5
)

// summary is the one post of a closed engagement: the answer, then an account from the journal.
// The answer of an agent that worked alone is its own post, with no account.
func (v view) summary() Post {
	var answers []string
	var files event.Files
	for _, r := range v.Journal {
		if result, ok := r.Event.(event.MailFinished); ok && v.MailByID(result.Mail).Kind == event.Human {
			answers, files = append(answers, result.Text), files.With(result.Files)
			answers = append(answers, v.Unreported(result.Mail)...)
		}
	}
	post := answer(v.speakerFor(v.Lead), wording.WithoutErrors(v.State, paragraphs(answers...)), files)
	end := v.ending()
	if did := slices.Concat(v.contributions(), v.decisions()); len(did) > 0 {
		account := "- " + strings.Join(slices.Concat(did, v.checks(), v.todos()), "\n- ")
		end, post.LinksIssue = paragraphs(account, wording.Ending(v.State)+v.failedSchedule(), "Cost: "+wording.Spent(v.State)+"."), v.Recording.Repo != ""
	}
	if post.Text = paragraphs(post.Text, end); end != "" {
		post.EndAt = len(post.Text) - len(end)
	}
	return post
}

// contributions has a line for each agent that another wrote to, from its latest result.
func (v view) contributions() (lines []string) {
	latest := map[agents.Name]*engagement.Mail{}
	for _, m := range v.Mail {
		if m.Kind.Returns() || m.Kind == event.Tell && latest[m.To] == nil {
			latest[m.To] = m
		}
	}
	for _, member := range v.Members {
		if m := latest[member.Agent]; m != nil {
			lines = append(lines, v.contribution(m))
		}
	}
	return lines
}

func (v view) contribution(m *engagement.Mail) string {
	text := wording.Plain(gist(wording.WithoutErrors(v.State, m.Result.Text)))
	switch status := m.Result.Status; {
	case status == event.Failed:
		return fmt.Sprintf("**%s** could not answer.", m.To)
	case text == "" || engagement.IsSilence(m.Result.Text) || m.Kind == event.Tell:
		return fmt.Sprintf("**%s** %s.", m.To, wording.Finished(m))
	case status == event.LimitReached:
		return fmt.Sprintf("**%s** (unfinished): %s", m.To, text)
	default:
		return fmt.Sprintf("**%s:** %s", m.To, text)
	}
}

var (
	codeBlock  = regexp.MustCompile("(?ms)^ {0,3}(```|~~~).*?(^ {0,3}(```|~~~)[`~]*[ \t]*$|\\z)")
	lineMarker = regexp.MustCompile(`(?m)^[ \t]*(#{1,6}|[-*>]) +`)
	emphasis   = regexp.MustCompile("\\B\\*\\*([^*\n]+)\\*\\*\\B|`([^`\n]+)`")
)

// gist is the start of a result's prose as one line, without its Markdown. It ends with a sentence if it can.
func gist(markdown string) string {
	prose := cmp.Or(strings.TrimSpace(codeBlock.ReplaceAllString(markdown, "")), fenceLine.ReplaceAllString(markdown, ""))
	prose = wording.Line(emphasis.ReplaceAllString(lineMarker.ReplaceAllString(prose, ""), "$1$2"))
	start := wording.Excerpt(prose, gistRunes)
	if end := strings.LastIndex(start, ". "); start != prose && end > len(start)/2 {
		return start[:end+1] + " …"
	}
	return start
}

// decisions says who approved or denied which tools, each once.
func (v view) decisions() (lines []string) {
	var deciders []string
	tools := map[string][]string{}
	for _, r := range v.Journal {
		e, ok := r.Event.(event.QuestionAnswered)
		if !ok || v.Asked(e.ID).Kind != event.Approval {
			continue
		}
		who, tool := wording.Plain(wording.Person(e.By))+" denied ", wording.Code(v.Asked(e.ID).Tool)
		if e.Approved {
			who = wording.Plain(wording.Person(e.By)) + " approved "
		}
		if tools[who] == nil {
			deciders = append(deciders, who)
		}
		if !slices.Contains(tools[who], tool) {
			tools[who] = append(tools[who], tool)
		}
	}
	for _, who := range deciders {
		lines = append(lines, who+wording.Series(tools[who])+".")
	}
	return lines
}

func (v view) checks() []string {
	var checks []string
	for _, c := range v.Ending.Checks {
		checks = append(checks, wording.Code(c.Tool)+" "+wording.Verdict(c))
	}
	return labelled("Checks", checks)
}

// todos lists the board's todos that are not done.
func (v view) todos() []string {
	var left []string
	for _, e := range v.Board {
		if e.Kind == event.Todo && e.Status != event.Done {
			left = append(left, wording.Plain(strings.TrimSuffix(wording.Excerpt(cmp.Or(e.Content, e.Key), todoRunes), ".")))
		}
	}
	if extra := len(left) - maxTodos; extra > 0 {
		left = append(left[:maxTodos], fmt.Sprintf("and %d more", extra))
	}
	return labelled("Left to do", left)
}

// labelled returns one line, or none if there are no items.
func labelled(label string, items []string) []string {
	if len(items) == 0 {
		return nil
	}
	return []string{"**" + label + ":** " + strings.Join(items, "; ") + "."}
}
