package projection

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/wording"
)

var mailVerbs = map[event.MailKind]string{
	event.Ask:      "Asks",
	event.Delegate: "Delegates to",
	event.Tell:     "Tells",
	event.FollowUp: "Follows up with",
}

func mailText(m event.MailSent) string {
	text := headed(fmt.Sprintf("%s %s", mailVerbs[m.Kind], m.To), m.Text)
	if m.Deliverable != "" {
		text = paragraphs(text, headed("Deliverable", m.Deliverable))
	}
	return text
}

func (v view) resultText(m *engagement.Mail) string {
	heading, text := "To "+string(m.From), wording.WithoutErrors(v.State, m.Result.Text)
	switch status := m.Result.Status; {
	case status == event.Failed:
		return headed(heading, "I could not answer, because "+wording.Failure(m)+".")
	case engagement.IsSilence(text):
		return headed(heading, "I have nothing to add.")
	case m.WasCutOff():
		return headed(heading+", cut off because it is too long", text)
	case status == event.LimitReached && text == "":
		return headed(heading, "My budget ran out before I could answer.")
	case status == event.LimitReached:
		return headed(heading+", at the end of my budget", text)
	default:
		return headed(heading, text)
	}
}

func answer(by agents.Name, text string, files event.Files) Post {
	if len(files.LeftOut) > 0 {
		text = paragraphs(text, sentence(fmt.Sprintf("Left out, as a reply takes at most %d files: %s",
			event.MaxAttachments, strings.Join(files.LeftOut, ", "))))
	}
	return Post{Agent: by, Text: text, Attachments: files.Attached}
}

func questionText(q event.QuestionOpened, speaker, lead agents.Name, asker event.Person) string {
	switch {
	case q.Rule.IsLoop():
		return "I paused because this looks like a loop: " + wording.Refusal(q.Rule) + ". Reply to say how to go on, or say `!stop`."
	case q.ForAdmins:
		return paragraphs(headed("Question for an admin, about "+wording.Plain(wording.Person(asker))+"'s request", q.Text), fmt.Sprintf("An admin can answer by replying to this, or by addressing `@%s` here.", lead))
	case q.Agent != speaker:
		return paragraphs(headed("Question from "+string(q.Agent), q.Text), howToAnswer(lead))
	default:
		return paragraphs(headed("Question", q.Text), howToAnswer(q.Agent))
	}
}

func howToAnswer(agent agents.Name) string {
	return fmt.Sprintf("To answer, reply to this or address `@%s`.", agent)
}

// headed puts a bold heading before Markdown: on the same line, unless the text opens with a block.
func headed(heading, text string) string {
	gap := "\n\n"
	if first, _ := utf8.DecodeRuneInString(text); unicode.IsLetter(first) {
		gap = " "
	}
	return "**" + heading + ":**" + gap + text
}

// sentence turns plain text, which may hold anyone's words, into Markdown that ends with a full stop.
func sentence(plain string) string {
	return wording.Plain(strings.TrimRight(plain, ". \n")) + "."
}

// paragraphs joins Markdown texts. A code block that one leaves open, as an answer that was cut off
// may, is closed before the next.
func paragraphs(texts ...string) (joined string) {
	for _, text := range texts {
		switch {
		case joined == "":
			joined = text
		case text != "":
			joined += closingFence(joined) + "\n\n" + text
		}
	}
	return joined
}

var fenceLine = regexp.MustCompile("(?m)^( {0,3})(`{3,}|~{3,})([^`\n]*)$")

// closingFence returns the line that would close the text's open code block, if it has one.
func closingFence(text string) string {
	var indent, open string
	for _, line := range fenceLine.FindAllStringSubmatch(text, -1) {
		switch fence, info := line[2], line[3]; {
		case open == "":
			indent, open = "\n"+line[1], fence
		case strings.HasPrefix(fence, open) && strings.TrimSpace(info) == "":
			indent, open = "", ""
		}
	}
	return indent + open
}
