package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/adaptertest/fakegithub"
	"github.com/greenroom/greenroom/adapters/envelope"
	"github.com/greenroom/greenroom/cmd/greenroom/internal/rig"
)

// The size of the plain script: its model calls, and its comments on GitHub.
const crashScriptCalls, crashScriptDecisions = 8, 7

// audit checks the promise against what the fakes received.
func (c *crashTrial) audit(g *rig.Gateway) {
	c.db.SetMaxIdleConns(1)
	var list struct{ Engagements []struct{ ID, Title string } }
	g.Get("/api/engagements?limit=500", &list)
	journals, calls := map[crashJob][]*crashJournal{}, c.team.received()
	var finished []*crashCall
	for _, e := range slices.Backward(list.Engagements) {
		job, known := crashJobOf(e.Title)
		if !known {
			c.t.Errorf("engagement %s was opened by %q, which is no request", e.ID, e.Title)
			continue
		}
		j := c.readJournal(g.Engagement(e.ID), calls)
		journals[job], finished = append(journals[job], j), append(finished, j.finished...)
	}
	g.Stop()
	c.auditWorkers()

	room, stored, issues := c.readRooms(calls, journals), c.storedMessages(), c.hub.Issues(rig.Repo)
	for n, r := range c.people.requests {
		c.tally.add("requests", 1)
		opened := journals[crashJob{kindRequest, n}]
		if len(opened) != 1 {
			c.t.Errorf("request %d in %v opened %d engagements", n, r.home, len(opened))
			continue
		}
		j := opened[0]
		c.auditCalls(r, j, calls)
		c.auditApproval(r, j)
		c.auditFiles(r, j)
		c.auditCorrection(r, j, journals[crashJob{kindCorrection, n}], room)
		c.auditReminder(r, j, journals[crashJob{kindReminder, n}], room)
		c.auditEnding(r, j, room)
		c.auditRecord(r, j, c.auditChanges(r, j, stored), issues)
	}
	for n, reporter := range c.people.rooms {
		c.auditReports(reporter, journals[crashJob{kindReport, n}])
	}
	c.auditRooms(room, journals)
	if len(issues) != len(c.people.requests) {
		c.t.Errorf("%d requests have %d issues", len(c.people.requests), len(issues))
	}
	if len(c.shop.runs) > 0 {
		c.t.Errorf("these model calls led to side effects that no journal accounts for: %v", c.shop.runs)
	}
	c.auditUsage(finished)
}

// auditUsage checks greenroom usage against the provider's own count. What it served and no process heard must be among what is assumed.
func (c *crashTrial) auditUsage(finished []*crashCall) {
	tokensOf := func(calls []*crashCall) (sum int64) {
		for _, call := range calls {
			sum += call.usage.InputTokens + call.usage.OutputTokens
		}
		return sum
	}
	served, total := c.team.received(), runJSON[usageReport](c.t, c.site, "usage", "--since", "2d").Total
	if total.Calls != int64(len(finished)) || total.Tokens != tokensOf(finished) {
		c.t.Errorf("usage has %+v; the provider's answers that arrived are %d, with %d tokens", total, len(finished), tokensOf(finished))
	}
	if total.Calls+total.AssumedCalls < int64(len(served)) || total.Tokens+total.AssumedTokens < tokensOf(served) {
		c.t.Errorf("usage has %+v; the provider got %d calls, with %d tokens", total, len(served), tokensOf(served))
	}
	c.tally.add("attempts that usage assumes", int(total.AssumedCalls))
	c.tally.add("attempts that the provider got, and whose answer never arrived", len(served)-len(finished))
}

// crashJournal is what the audit takes from an engagement's journal.
type crashJournal struct {
	rig.Engagement
	// finished holds the calls whose responses it has, in its order, and held their numbers.
	finished []*crashCall
	held     map[crashStep]int
	// says is what the room should see.
	says []crashSaying
	// again counts the responses that a correction made necessary.
	again int
	// corrections holds the messages that it took as such.
	corrections []adapters.MessageID
	// answers holds those to the question, and decisions those on the approval.
	answers, decisions []crashEvent
	// effect is the builder's call of a tool with a side effect, if a correction did not set it aside.
	effect *crashEffect
	// editedBy is the model call that last chose to edit a file, and read what the builder found there.
	editedBy int
	read     string
	// comments is how many of its events GitHub should get.
	comments int
	due      time.Time
	cause    string
}

type crashEffect struct {
	// chosenBy is the number of the model call.
	chosenBy, starts int
	result           crashEvent
}

// done reports whether the agent was told that it worked, and unknown whether it was told that nobody knows.
func (e *crashEffect) done() bool { return e != nil && e.result.Text != "" && !e.result.IsError }

func (e *crashEffect) unknown() bool {
	return e != nil && strings.Contains(e.result.Text, "outcome is unknown")
}

// crashEvent has the fields of all the events that the audit reads.
type crashEvent struct {
	Attempt                              int
	InputTokens                          int64
	Kind, Call, Text, Cause, Status      string
	Message                              adapters.MessageID
	Superseded, Woken, Approved, IsError bool
	By                                   struct{ ID adapters.UserID }
	Calls                                []struct{ ID, Name string }
	Schedule                             struct{ Due time.Time }
	ID, Mail                             json.RawMessage
}

// readJournal also checks what holds for any engagement: its budget, its board, and what each prompt had of its corrections.
func (c *crashTrial) readJournal(e rig.Engagement, calls []*crashCall) *crashJournal {
	j := &crashJournal{Engagement: e, held: map[crashStep]int{}}
	board, effects, approvals := map[string]string{}, map[string]*crashEffect{}, map[string]bool{}
	reserved, shown, previewed := map[int]int64{}, map[int]int{}, map[int]int{}
	var tokens int64
	var reading string
	var request json.RawMessage
	for _, event := range e.Events {
		var data crashEvent
		if err := json.Unmarshal(event.Data, &data); err != nil {
			c.t.Fatalf("%s: %v: %s", event.Type, err, event.Data)
		}
		switch event.Type {
		case "opened":
			j.due = data.Schedule.Due
		case "model_called":
			reserved[data.Attempt], shown[data.Attempt] = data.InputTokens, len(j.corrections)
		case "shown_live":
			previewed[data.Attempt] = len(j.says)
			c.tally.add("previews", min(data.Attempt, 1))
		case "model_retried":
			tokens += reserved[data.Attempt]
		case "model_failed":
			tokens += reserved[data.Attempt]
			c.tally.add("model calls cut off", 1)
		case "model_answered":
			n := crashMarksIn(string(event.Data))[0].call
			call := calls[n]
			j.held[call.crashStep], j.finished = n, append(j.finished, call)
			tokens += call.usage.InputTokens + call.usage.OutputTokens
			maps.Copy(board, call.writes)
			c.tally.add("model calls finished", 1)
			if call.corrections != shown[data.Attempt] {
				c.t.Errorf("%+v followed %d corrections, and its prompt had %d", call.crashStep, shown[data.Attempt], call.corrections)
			}
			if data.Superseded {
				j.again++
				c.tally.add("answers held back for a correction", 1)
				continue
			}
			if call.hasResult && call.corrections != len(j.corrections) {
				c.t.Errorf("%+v was taken as the answer, without the correction", call.crashStep)
			}
			for i, mark := range call.says {
				after, hadPreview := previewed[data.Attempt]
				if !hadPreview || i > 0 {
					after = len(j.says)
				}
				j.says = append(j.says, crashSaying{fmt.Sprint(call.agent, ":", mark), after})
			}
			for _, tool := range data.Calls {
				switch tool.Name {
				case crashDeployTool, "run", "schedule":
					j.effect = &crashEffect{chosenBy: n}
					effects[tool.ID] = j.effect
				case "edit_file":
					j.editedBy = n
				case "read_file":
					reading = tool.ID
				}
			}
		case "tool_started":
			if effect := effects[data.Call]; effect != nil {
				effect.starts++
			}
		case "tool_answered":
			if effect := effects[data.Call]; effect != nil && data.Superseded {
				j.says = j.says[:len(j.says)-len(calls[effect.chosenBy].says)]
				j.effect = nil
			} else if effect != nil {
				effect.result = data
			} else if data.Call == reading {
				j.read = data.Text
			}
			j.again += countIf(data.Superseded)
			c.tally.add("side effects held back for a correction", countIf(data.Superseded))
		case "turn_started":
			if data.Woken {
				j.again++
			}
		case "corrected":
			j.corrections, j.comments = append(j.corrections, data.Message), j.comments+1
		case "question_opened":
			approvals[string(data.ID)] = data.Kind == "approval"
		case "question_answered":
			if j.comments++; approvals[string(data.ID)] {
				j.decisions = append(j.decisions, data)
			} else {
				j.answers = append(j.answers, data)
			}
		case "mail_sent":
			if request == nil {
				request = data.ID
			} else {
				j.comments++
			}
		case "mail_finished":
			if data.Status == "answered" && !slices.Equal(data.Mail, request) {
				j.comments++
			}
		case "question_put":
			j.comments++
		case "closed":
			j.cause, j.comments = data.Cause, j.comments+1
		}
	}
	if spent := e.Budget.Spent; e.State == "closed" && (spent.ModelCalls != int64(len(reserved)) || spent.Tokens != tokens) {
		c.t.Errorf("engagement %s spent %+v; it reserved %d calls, and used %d tokens", e.ID, spent, len(reserved), tokens)
	}
	kept := map[string]string{}
	for _, entry := range e.Board {
		kept[entry.Key] = entry.Content
	}
	if len(j.finished) > 0 && j.finished[0].kind == kindRequest && !maps.Equal(kept, board) { // The others may take one over.
		c.t.Errorf("engagement %s has the board %v, want %v", e.ID, kept, board)
	}
	return j
}

// auditCalls checks that the script was played once, that no call followed the one whose response the journal holds
// for its step, that each was charged, and that no prompt was built on a response which the journal has since lost.
func (c *crashTrial) auditCalls(r *crashRequest, j *crashJournal, calls []*crashCall) {
	if want := crashScriptCalls + crashRepoCalls*countIf(r.inRepo) + j.again; len(j.held) != len(j.finished) || len(j.finished) > want || len(j.finished) < want && r.stoppedAt == "" {
		c.t.Errorf("request %d has %d responses to %d steps, want %d", r.n, len(j.finished), len(j.held), want)
	}
	type attempt struct {
		crashStep
		life int
	}
	made := map[attempt]bool{} // A process's retries are one call.
	for n, call := range calls {
		if call.crashJob != (crashJob{kindRequest, r.n}) {
			continue
		}
		made[attempt{call.crashStep, call.life}] = true
		switch last, finished := j.held[call.crashStep]; {
		case !finished && r.stoppedAt == "":
			c.t.Errorf("%+v was called by process %d, and never finished", call.crashStep, call.life)
		case finished && (call.life > calls[last].life || call.life == calls[last].life && n > last):
			c.t.Errorf("%+v was finished by process %d, and made again by process %d", call.crashStep, calls[last].life, call.life)
		}
		for _, earlier := range call.buildsOn {
			if step := calls[earlier].crashStep; j.held[step] != earlier {
				c.t.Errorf("the response to %+v was built on, and then replaced", step)
			}
		}
	}
	if charged := j.Budget.Spent.ModelCalls; charged < int64(len(made)) {
		c.t.Errorf("request %d made %d calls, and was charged %d", r.n, len(made), charged)
	}
}

func (c *crashTrial) storedMessages() map[[2]string]string {
	rows, err := c.db.Query("SELECT venue, id, data FROM messages")
	if err != nil {
		c.t.Fatal(err)
	}
	defer rows.Close()
	stored := map[[2]string]string{}
	for err == nil && rows.Next() {
		var key [2]string
		var data []byte
		var m struct{ Text string }
		err = cmp.Or(rows.Scan(&key[0], &key[1], &data), json.Unmarshal(data, &m))
		stored[key] = cmp.Or(m.Text, "[deleted]")
	}
	if err := cmp.Or(err, rows.Err()); err != nil {
		c.t.Fatal(err)
	}
	return stored
}

// auditChanges checks that the question has one answer, and that each edit and deletion reached a message and its journal
// together or, on a platform while the gateway was down, not at all. It returns the request's text.
func (c *crashTrial) auditChanges(r *crashRequest, j *crashJournal, stored map[[2]string]string) string {
	textOf := func(id adapters.MessageID) string { return stored[[2]string{r.venue, string(id)}] }
	text := textOf(r.id)
	if j.Mail[0].Text != text || r.community == nil && text != r.text {
		c.t.Errorf("request %d was last %q; the journal has %q, and the message %q", r.n, r.text, j.Mail[0].Text, text)
	}
	asked := r.stoppedAt != crashQuestion && (r.stoppedAt != crashApproval || r.n%2 == 0)
	if len(j.answers) != countIf(asked) {
		c.t.Errorf("request %d has the answers %+v", r.n, j.answers)
	}
	for _, answer := range j.answers {
		deleted := answer.Text == "[deleted]"
		said := textOf(cmp.Or(r.answering.typed, answer.Message)) // Only the gateway knows which of the clicks counted.
		if answer.Text != said || !deleted && !strings.HasSuffix(said, "Blue") || deleted != r.answerDeleted && (deleted || r.community == nil) {
			c.t.Errorf("request %d: the journal has the answer %q, and the message %q; deleted: %v", r.n, answer.Text, said, r.answerDeleted)
		}
		c.tally.add("questions answered by a click", countIf(r.answering.typed == ""))
		c.tally.add("answers deleted in their journals", countIf(deleted))
	}
	return text
}

func countIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

var decisionHeading = regexp.MustCompile(`(?m)^### (\d+)\. `)

func (c *crashTrial) auditRecord(r *crashRequest, j *crashJournal, text string, all []fakegithub.Issue) {
	issues := slices.DeleteFunc(slices.Clone(all), func(issue fakegithub.Issue) bool {
		job, _ := crashJobOf(issue.Body)
		return job != crashJob{kindRequest, r.n}
	})
	if len(issues) != 1 {
		c.t.Errorf("request %d has %d issues", r.n, len(issues))
		return
	}
	issue := issues[0]
	if _, words, _ := strings.Cut(text, string(kindRequest)); !strings.Contains(issue.Body, string(kindRequest)+words) { // The record defuses an @.
		c.t.Errorf("request %d is now %q, but its issue has:\n%s", r.n, text, issue.Body)
	}
	if want := crashScriptDecisions + 2*countIf(r.deploys) + len(j.corrections); r.stoppedAt == "" && j.comments != want {
		c.t.Errorf("request %d has %d decisions in its journal, want %d", r.n, j.comments, want)
	}
	var got, want []string
	for _, comment := range issue.Comments {
		for _, heading := range decisionHeading.FindAllStringSubmatch(comment.Body, -1) {
			got = append(got, heading[1])
		}
	}
	for n := range j.comments {
		want = append(want, fmt.Sprint(n+1))
	}
	label := envelope.LabelDone
	if j.cause == "not_done" {
		label = envelope.LabelBlocked
	}
	if !slices.Equal(got, want) || issue.Closed != (label == envelope.LabelDone) || !labelledOnly(label)(issue) {
		c.t.Errorf("request %d: issue %d has the decisions %v of %d, and the labels %q; closed: %v", r.n, issue.Number, got, j.comments, issue.Labels, issue.Closed)
	}
	c.tally.add("issues", 1)
	c.tally.add("comments", len(issue.Comments))
}
