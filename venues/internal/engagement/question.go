package engagement

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
)

// answerTimeout is how long a person has to answer.
const answerTimeout = 24 * time.Hour

type escalateArguments struct {
	Reason  string   `json:"reason"`
	To      string   `json:"to,omitempty" enum:"person,admins"`
	Options []string `json:"options,omitempty"`
}

func (d *decision) escalate(c toolCall, a escalateArguments) error {
	reason, err := required("reason", a.Reason)
	options, optionsErr := optionsOf(a.Options)
	switch to := strings.ToLower(strings.TrimSpace(a.To)); {
	case err != nil || optionsErr != nil:
		return cmp.Or(err, optionsErr)
	case to != "" && to != "person" && to != "admins":
		return errors.New(`the argument "to" must be person or admins`)
	case to == "admins" && len(d.policy.Admins) == 0:
		return errors.New("no admin can read this chat; say in your reply what to ask one")
	case !d.supersedeCall(c):
		if len(options) > 0 { // Not everyone who is asked sees buttons.
			reason += "\n\nOptions: " + strings.Join(options, " / ")
		}
		d.openQuestion(c, event.QuestionOpened{Kind: event.Question, Text: reason, Options: options, ForAdmins: to == "admins"})
	}
	return nil
}

// optionsOf returns each option once, as one line. Blank ones are left out.
func optionsOf(given []string) (options []string, _ error) {
	for _, option := range given {
		if option = strings.Join(strings.Fields(option), " "); option != "" && !slices.Contains(options, option) {
			options = append(options, option)
		}
		if len(options) > adapters.MaxButtons || utf8.RuneCountInString(option) > adapters.MaxButtonLabel {
			return nil, fmt.Errorf(`give at most %d "options", of at most %d characters each`, adapters.MaxButtons, adapters.MaxButtonLabel)
		}
	}
	return options, nil
}

func (d *decision) openQuestion(c toolCall, q event.QuestionOpened) {
	q.ID = event.QuestionID(fmt.Sprintf("%.5s-%d", d.ID, d.questionsOpened+1))
	q.Agent, q.Call = c.by, c.ID
	d.emit(q)
}

func (d *decision) putQuestion() bool {
	if len(d.Questions) == 0 || !d.Questions[0].PutAt.IsZero() {
		return false
	}
	d.emit(event.QuestionPut{ID: d.Questions[0].ID})
	return true
}

// Asking returns the question that a person has been asked, or nil.
func (s *State) Asking() *Question {
	if len(s.Questions) == 0 {
		return nil
	}
	return &s.Questions[0]
}

// ExpiresAt is when the question has waited too long, and an Expire closes the engagement.
func (q *Question) ExpiresAt() time.Time { return q.PutAt.Add(answerTimeout) }

func (d *decision) asking(id event.QuestionID, kind event.QuestionKind) (Question, bool) {
	if q := d.Asking(); q != nil && q.ID == id && q.Kind == kind {
		return *q, true
	}
	return Question{}, false
}

// Brackets keeps a name from saying what kind of speaker it is, or from posing as a note.
var Brackets = strings.NewReplacer("(", "[", ")", "]", "（", "[", "）", "]")

// Answer answers the question that was put. The caller has checked that the person may.
type Answer struct {
	Question event.QuestionID
	By       event.Person
	ByAdmin  bool
	// Narrows limits the rest of the work to the tools that match each list of patterns.
	Narrows [][]string
	Say
}

func (c Answer) decide(d *decision) {
	q, ok := d.asking(c.Question, event.Question)
	if !ok {
		return
	}
	d.emit(event.QuestionAnswered{ID: q.ID, By: c.By, Text: c.Text, Message: c.Message, Narrows: narrowed(nil, c.Narrows...)})
	d.topUp(c.Budget)
	name := Brackets.Replace(c.By.Name)
	if c.ByAdmin {
		name += " (admin)"
	}
	text := fmt.Sprintf("%s answered: %s", name, c.Text)
	if q.Rule.IsLoop() {
		text = fmt.Sprintf("This was not sent (%s): %s. A person was asked how to go on, and the counts start again. %s", q.Rule, q.Text, text)
	}
	if q.Call != "" {
		d.answer(q.Agent, q.Call, text)
	}
	if len(c.Attachments) > 0 { // A tool's result cannot carry files, so they go to the lead as mail.
		Say{Text: "These files go with the answer: " + c.Text, Attachments: c.Attachments, Message: c.Message, Budget: c.Budget}.decide(d)
	}
}

// AnswerApproval decides the approval that was put. The caller has checked that the person may.
// It grants nothing, so an approval adds no budget.
type AnswerApproval struct {
	Question event.QuestionID
	By       event.Person
	Approve  bool
	// ForTask approves the tool's later calls too, if the question allows that.
	ForTask bool
	// Remark is what came with a denial, in Message.
	Remark  string
	Message adapters.MessageID
}

func (c AnswerApproval) decide(d *decision) {
	q, ok := d.asking(c.Question, event.Approval)
	if !ok {
		return
	}
	answer := event.QuestionAnswered{ID: q.ID, By: c.By, Approved: c.Approve, ForTask: c.Approve && c.ForTask && q.MayAllow}
	if !c.Approve && c.Remark != "" {
		answer.Text, answer.Message = c.Remark, c.Message
	}
	switch d.emit(answer); {
	case c.Approve:
	case q.Call == "":
		d.endTurn(d.Member(q.Agent), event.TurnEnded{Status: event.Failed, Error: c.By.Name + " denied its start"})
	case c.Remark != "":
		d.fail(q.Agent, q.Call, Brackets.Replace(c.By.Name)+" denied this call, so it did not run. Call again only if you have met their remark: "+c.Remark)
	default:
		d.fail(q.Agent, q.Call, c.By.Name+" denied this call, so it did not run. Do not try it again; say so in your reply.")
	}
}

// Expire closes the engagement if its question has waited too long.
type Expire struct{}

func (Expire) decide(d *decision) {
	q := d.Asking()
	if q == nil || d.now.Before(q.ExpiresAt()) {
		return
	}
	end := event.Closed{Outcome: event.Blocked, Cause: event.CauseUnanswered, Agent: q.Agent}
	end.Reason = fmt.Sprintf("nobody answered the question from %s within 24 hours", q.Agent)
	switch {
	case q.Kind == event.Approval:
		end.Outcome, end.Reason = event.ApprovalRequired, fmt.Sprintf("nobody approved %s within 24 hours", q.Tool)
	case q.Rule.IsLoop():
		end.Outcome, end.Reason = event.Stalled, q.Text+"; nobody said how to go on within 24 hours"
	}
	d.closeEarly(end)
}
