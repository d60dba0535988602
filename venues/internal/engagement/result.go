package engagement

import (
	"fmt"
	"slices"
	"strings"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
)

// receipt is the result of a tool that sends mail. An ask's also has the reply.
type receipt struct {
	MailID string       `json:"mailId"`
	Status event.Status `json:"status,omitempty"`
	Reply  string       `json:"reply,omitempty"`
	Error  string       `json:"error,omitempty"`
	Checks []string     `json:"checks,omitempty"`
	Files  string       `json:"attachments,omitempty"`
}

// finishMail finishes a mail that has no running turn, open delegation or unread result.
func (d *decision) finishMail() bool {
	for m := range d.OpenMail() {
		member := d.Member(m.To)
		if member.Turn != nil && member.Turn.Mail == m.ID || member.holds(m.ID) || d.awaitsChildren(m.ID) {
			continue
		}
		if m.Kind == event.Human && d.behind(m.To) && m == d.openRequest() {
			continue // The lead has yet to be woken.
		}
		if result := d.resultOf(m); m.Kind.Suspends() {
			d.resumeAsker(m, result)
		} else {
			d.emit(result)
		}
		return true
	}
	return false
}

// resumeAsker finishes an ask or a follow-up, and makes its result that of the call that sent it.
func (d *decision) resumeAsker(m *Mail, result event.MailFinished) {
	text := toJSON(receipt{
		MailID: m.ID.String(), Status: result.Status, Reply: cutReply(result.Text), Error: result.Error,
		Checks: DescribeChecks(result.Checks), Files: FilesNote(d.MailByID(m.CausedBy).Files, result.Files),
	})
	d.emit(result)
	d.emit(event.ToolAnswered{Agent: m.From, Call: m.Call, Text: text, IsError: result.Status == event.Failed})
}

// cutReply keeps a reply within the limit for a tool's result, and says so if it had to cut.
func cutReply(text string) string {
	const note = "\n[Cut here: a result is at most 256 KiB.]"
	if len(text) <= agents.MaxToolResultBytes {
		return text
	}
	return strings.ToValidUTF8(text[:agents.MaxToolResultBytes-len(note)], "") + note
}

// awaitsChildren reports whether the mail has an open ask or delegation.
func (s *State) awaitsChildren(id event.MailID) bool {
	for child := range s.Children(id) {
		if child.Result == nil && child.Kind.Returns() {
			return true
		}
	}
	return false
}

func (d *decision) resultOf(m *Mail) event.MailFinished {
	result := event.MailFinished{
		Mail: m.ID, Status: m.LastTurn.Status, Error: m.LastTurn.Error, Files: m.Files,
		Checks: d.lastChecks(func(r run) bool { return d.descends(r.mail, m.ID) }),
	}
	switch result.Status {
	case event.Answered:
		result.Text = m.LastReply.Reply
	case event.LimitReached:
		result.Text = d.partialResult(m)
	default:
	}
	return result
}

// partialResult is the result of a mail that reached a limit: its last reply, and the results that
// it could not afford to read.
func (d *decision) partialResult(m *Mail) string {
	var parts []string
	for child := range d.Children(m.ID) {
		if child.Kind.Returns() && !child.reported && child.Result.Status != event.Cancelled {
			parts = append(parts, child.describeResult())
		}
	}
	if len(parts) == 0 || m.LastReply.Status == event.LimitReached {
		parts = slices.Insert(parts, 0, m.LastReply.Reply)
	}
	return strings.Join(parts, "\n\n")
}

// Unreported describes the delegation results that a mail's receiver read but did not reply to.
func (s *State) Unreported(id event.MailID) (results []string) {
	if s.MailByID(id).Result.Status != event.Answered {
		return nil
	}
	for child := range s.Children(id) {
		if child.Kind == event.Delegate && !child.reported && child.Result.Text != "" {
			results = append(results, child.describeResult())
		}
	}
	return results
}

// describeResult describes a finished mail's result for someone other than its sender.
func (m *Mail) describeResult() string {
	switch {
	case m.Result.Status == event.Failed:
		return fmt.Sprintf("%s failed: %s", m.To, m.Result.Error)
	case IsSilence(m.Result.Text):
		return fmt.Sprintf("%s had nothing to add.", m.To)
	case m.WasCutOff():
		return fmt.Sprintf("From %s, cut off at the model's output limit:\n%s", m.To, m.Result.Text)
	case m.Result.Status == event.LimitReached:
		return strings.TrimSpace(fmt.Sprintf("%s reached the end of its budget.\n%s", m.To, m.Result.Text))
	default:
		return fmt.Sprintf("From %s:\n%s", m.To, m.Result.Text)
	}
}

// settleGrant settles a finished mail's grant, once its children have settled theirs.
func (d *decision) settleGrant() bool {
	for _, m := range slices.Backward(d.Mail) {
		if m.Settled || m.Kind == event.Human || m.Result == nil || d.hasUnsettledChild(m.ID) {
			continue
		}
		d.emit(event.Settled{Mail: m.ID})
		return true
	}
	return false
}

func (s *State) hasUnsettledChild(id event.MailID) bool {
	for child := range s.Children(id) {
		if !child.Settled {
			return true
		}
	}
	return false
}

// lastChecks returns the last run of each command, among the runs that count.
func (s *State) lastChecks(counts func(run) bool) []event.Check {
	var checks []event.Check
	for _, r := range s.runs {
		if counts(r) {
			checks = slices.DeleteFunc(checks, func(c event.Check) bool { return c.Tool == r.Tool })
			r.Stale = r.Content != "" && r.Content != s.content
			checks = append(checks, r.Check)
		}
	}
	return checks
}

// DescribeChecks describes each check with its evidence level, as "run_tests exited 0 (L1)".
func DescribeChecks(checks []event.Check) []string {
	var lines []string
	for _, c := range checks {
		lines = append(lines, fmt.Sprintf("%s exited %d (%s)%s", c.Tool, c.ExitCode, c.Evidence, c.Note()))
	}
	return lines
}

// FilesNote tells a model which files join those that its reply already has. It gives no
// path or URL, and is empty if there are none.
func FilesNote(have, added event.Files) string {
	all := have.With(added)
	var joined []string
	for i, a := range all.Attached {
		if slices.Contains(added.Attached, a) {
			joined = append(joined, fmt.Sprintf("[attachment %d] %s", i+1, a.Name))
		}
	}
	var note []string
	if len(joined) > 0 {
		note = append(note, "These go out with your reply, so do not repeat or fetch them: "+strings.Join(joined, ", ")+".")
	}
	if leftOut := all.LeftOut[len(have.LeftOut):]; len(leftOut) > 0 {
		note = append(note, fmt.Sprintf("Left out, as a reply takes at most %d: %s.", event.MaxAttachments, strings.Join(leftOut, ", ")))
	}
	return strings.Join(note, " ")
}
