package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/adaptertest/fakegithub"
	"github.com/greenroom/greenroom/adapters/envelope"
	"github.com/greenroom/greenroom/cmd/greenroom/internal/rig"
	"github.com/greenroom/greenroom/migrations/testdata/dbtest"
)

// The size of the script: its model calls, and its comments on GitHub.
const crashScriptCalls, crashScriptDecisions = 8, 7

// audit checks the promise against what the fakes received.
func (c *crashTrial) audit(g *rig.Gateway) {
	var list struct{ Engagements []struct{ ID, Title string } }
	g.Get("/api/engagements?limit=500", &list)
	opened := map[int][]string{}
	for _, e := range list.Engagements {
		if marks := crashMarksIn(e.Title); len(marks) == 1 {
			opened[marks[0].request] = append(opened[marks[0].request], e.ID)
		} else {
			c.t.Errorf("engagement %s was opened by %q, which is no request", e.ID, e.Title)
		}
	}

	seen, statuses := map[int][]string{}, map[string]int{}
	for _, post := range c.people.posts() {
		if slices.ContainsFunc(post.Buttons, func(b adapters.Button) bool { return b.Label != "Details" }) || strings.HasSuffix(post.Text, "…") {
			c.t.Errorf("a post is still live, with the buttons %v: %.80q", post.Buttons, post.Text)
		}
		if strings.HasPrefix(post.Text, "Done · ") && len(post.Buttons) == 1 {
			if statuses[post.Buttons[0].Value]++; statuses[post.Buttons[0].Value] > 1 {
				c.t.Errorf("an engagement has two status messages: %+v", post)
			}
			c.tally.add("status messages", 1)
			continue
		}
		marks := crashMarksIn(post.Text)
		if len(marks) == 0 || post.Location != c.people.requests[marks[0].request].home {
			c.t.Errorf("a post is not in the script, or not in its thread: %v: %.80q", post.Location, post.Text)
		}
		for _, mark := range marks {
			seen[mark.request] = append(seen[mark.request], fmt.Sprint(strings.ToLower(post.Name), ":", mark))
		}
		c.tally.add("posts", 1)
	}

	var finished []*crashCall
	for n, request := range c.people.requests {
		c.tally.add("requests", 1)
		if len(opened[n]) != 1 {
			c.t.Errorf("request %d in %v opened the engagements %q", n, request.home, opened[n])
			continue
		}
		e := g.Engagement(opened[n][0])
		var want []string
		for _, call := range c.auditJournal(n, e) {
			finished = append(finished, call)
			for _, mark := range call.says {
				want = append(want, fmt.Sprint(call.agent, ":", mark))
			}
		}
		if !slices.Equal(seen[n], want) {
			c.t.Errorf("request %d in %v: the room saw\n%q, want\n%q", n, request.home, seen[n], want)
		}
		c.auditRecord(n, c.auditChanges(request, e))
	}
	g.Stop()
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

// auditJournal returns the calls whose responses an engagement's journal holds, in its order.
func (c *crashTrial) auditJournal(request int, e rig.Engagement) (finished []*crashCall) {
	calls := c.team.received()
	held := map[crashStep]int{}
	board := map[string]string{}
	reserved := map[int]int64{}
	var charged, tokens, heard int64
	for _, event := range e.Events {
		var data struct {
			Attempt     int
			InputTokens int64
			Kind        string
		}
		if err := json.Unmarshal(event.Data, &data); err != nil {
			c.t.Fatal(err)
		}
		switch {
		case event.Type == "model_called":
			reserved[data.Attempt] = data.InputTokens
			charged++
		case event.Type == "shown_live" && data.Attempt > 0:
			c.tally.add("previews", 1)
		case event.Type == "model_retried":
			tokens += reserved[data.Attempt]
		case event.Type == "model_failed":
			tokens += reserved[data.Attempt]
			c.tally.add("model calls cut off, and made again", 1)
		case event.Type == "model_answered":
			n := crashMarksIn(string(event.Data))[0].call
			held[calls[n].crashStep], finished = n, append(finished, calls[n])
			tokens += calls[n].usage.InputTokens + calls[n].usage.OutputTokens
			maps.Copy(board, calls[n].writes)
			c.tally.add("model calls finished", 1)
		case event.Type == "question_answered", event.Type == "mail_sent" && data.Kind == "human":
			heard++
		}
	}
	if e.Outcome != "Success" || len(finished) != crashScriptCalls || len(held) != crashScriptCalls || heard != 2 {
		c.t.Errorf("request %d in %v is %s %s, with %d responses to %d steps, and %d of the person's 2 messages",
			request, c.people.requests[request].home, e.State, e.Outcome, len(finished), len(held), heard)
		return finished
	}

	made := c.auditCalls(request, calls, held)
	if spent := e.Budget.Spent; spent.ModelCalls != charged || charged < made || spent.Tokens != tokens {
		c.t.Errorf("request %d spent %+v; it reserved %d calls, made %d, and used %d tokens", request, spent, charged, made, tokens)
	}
	kept := map[string]string{}
	for _, entry := range e.Board {
		kept[entry.Key] = entry.Content
	}
	if !maps.Equal(kept, board) {
		c.t.Errorf("request %d has the board %v, want %v", request, kept, board)
	}
	return finished
}

// auditCalls checks that no call followed the one whose response the journal holds for its step, and
// that no prompt was built on a response which the journal has since lost. It returns how many calls
// were made, apart from a process's retries.
func (c *crashTrial) auditCalls(request int, calls []*crashCall, held map[crashStep]int) int64 {
	type attempt struct {
		crashStep
		life int
	}
	made := map[attempt]bool{}
	for n, call := range calls {
		if call.request != request {
			continue
		}
		made[attempt{call.crashStep, call.life}] = true
		if last := held[call.crashStep]; call.life > calls[last].life || call.life == calls[last].life && n > last {
			c.t.Errorf("%+v was finished by process %d, and made again by process %d", call.crashStep, calls[last].life, call.life)
		}
		for _, earlier := range call.buildsOn {
			if step := calls[earlier].crashStep; held[step] != earlier {
				c.t.Errorf("the response to %+v was built on, and then replaced", step)
			}
		}
	}
	return int64(len(made))
}

// auditChanges checks that each edit and deletion reached a message and its journal together or, on a
// platform while the gateway was down, not at all. It returns the request's text.
func (c *crashTrial) auditChanges(r *crashRequest, e rig.Engagement) string {
	stored := map[adapters.MessageID]string{}
	rows, err := dbtest.Connect(c.t, c.site.Database()).Query("SELECT id, data FROM messages WHERE venue = '" + e.Venue + "'")
	for err == nil && rows.Next() {
		var id adapters.MessageID
		var data []byte
		var m struct{ Text string }
		err = cmp.Or(rows.Scan(&id, &data), json.Unmarshal(data, &m))
		stored[id] = cmp.Or(m.Text, "[deleted]")
	}
	if err != nil {
		c.t.Fatal(err)
	}
	var answer struct {
		Text    string
		Message adapters.MessageID
	}
	for _, event := range e.Events {
		if event.Type == "question_answered" && json.Unmarshal(event.Data, &answer) != nil {
			c.t.Fatalf("unreadable: %s", event.Data)
		}
	}
	if !r.answered { // Only the gateway knows which of the clicks counted.
		r.answer = answer.Message
		c.tally.add("questions answered by a click", 1)
	}
	deleted := answer.Text == "[deleted]"
	if e.Mail[0].Text != stored[r.id] || answer.Text != stored[r.answer] || r.community == nil && (stored[r.id] != r.text || deleted != r.answerDeleted) {
		c.t.Errorf("%+v: the journal has %q and %q, and the messages %q and %q", r, e.Mail[0].Text, answer.Text, stored[r.id], stored[r.answer])
	}
	if deleted {
		c.tally.add("answers deleted in their journals", 1)
	}
	return stored[r.id]
}

var decisionHeading = regexp.MustCompile(`(?m)^### (\d+)\. `)

func (c *crashTrial) auditRecord(request int, text string) {
	issues := slices.DeleteFunc(c.hub.Issues(rig.Repo), func(issue fakegithub.Issue) bool {
		return crashMarksIn(issue.Body)[0].request != request
	})
	if len(issues) != 1 {
		c.t.Errorf("request %d has %d issues", request, len(issues))
		return
	}
	issue := issues[0]
	if !strings.Contains(issue.Body, strings.TrimPrefix(text, "@")) { // The record defuses an @.
		c.t.Errorf("request %d is now %q, but its issue has:\n%s", request, text, issue.Body)
	}
	var got, want []string
	for _, comment := range issue.Comments {
		for _, heading := range decisionHeading.FindAllStringSubmatch(comment.Body, -1) {
			got = append(got, heading[1])
		}
	}
	for n := range crashScriptDecisions {
		want = append(want, fmt.Sprint(n+1))
	}
	if !slices.Equal(got, want) || !issue.Closed || !labelledOnly(envelope.LabelDone)(issue) {
		c.t.Errorf("request %d: issue %d has the decisions %v and the labels %q; closed: %v", request, issue.Number, got, issue.Labels, issue.Closed)
	}
	c.tally.add("issues", 1)
	c.tally.add("comments", len(issue.Comments))
}
