package e2e

import (
	"slices"
	"strings"
	"time"

	"github.com/greenroom/greenroom/adapters"
)

// auditApproval checks that the admin's choice counted once, and that the side effect ran only after it, and never twice.
func (c *crashTrial) auditApproval(r *crashRequest, j *crashJournal) {
	decided := r.deploys && r.stoppedAt == ""
	if len(j.decisions) != countIf(decided) || decided && (j.decisions[0].Approved == r.denied || j.decisions[0].By.ID != r.admin) {
		c.t.Errorf("request %d is %+v, and has the decisions %+v", r.n, r.crashStory, j.decisions)
	}
	if !r.deploys {
		return
	}
	if j.effect == nil {
		c.t.Errorf("request %d never came to deploy", r.n)
		return
	}
	approved, runs := decided && !r.denied, c.shop.take(j.effect.chosenBy)
	charged := int64(countIf(approved && !r.inRepo)) // What can change only a working copy is free.
	told := j.effect.done() && runs == 1 || j.effect.unknown() && runs <= 1
	if j.effect.starts != countIf(approved) || j.Budget.Spent.SideEffects != charged || approved && !told || !approved && runs > 0 {
		c.t.Errorf("request %d is %+v; its side effect ran %d times, and was charged %d: %+v", r.n, r.crashStory, runs, j.Budget.Spent.SideEffects, *j.effect)
	}
	c.tally.add("approvals decided", countIf(decided))
	c.tally.add("approvals decided by a click", countIf(decided && r.deciding.typed == ""))
	c.tally.add("side effects run", runs)
	c.tally.add("side effects reported as unknown", countIf(j.effect.unknown()))
}

// auditCorrection checks that a correction joined the work or, if that had ended, was a request of its own; and only one of these.
func (c *crashTrial) auditCorrection(r *crashRequest, j *crashJournal, late []*crashJournal, room *crashRooms) {
	if len(j.corrections)+len(late) != countIf(r.corrected) || slices.ContainsFunc(j.corrections, func(id adapters.MessageID) bool { return id != r.correction }) {
		c.t.Errorf("request %d got the correction %q; its journal has %q, and it opened %d engagements", r.n, r.correction, j.corrections, len(late))
	}
	for _, own := range late {
		if n, ok := c.auditShort(own); ok && len(j.finished) > 0 && n < j.held[j.finished[len(j.finished)-1].crashStep] {
			c.t.Errorf("the correction of request %d was a request of its own, while the work ran", r.n)
		}
	}
	room.notices[crashNotice{r.home, noticeOfCorrection}] -= len(j.corrections)
	c.tally.add("corrections that joined the work", len(j.corrections))
	c.tally.add("corrections that came after it", len(late))
}

// auditReminder checks that a reminder ran once if the room was told of it, as it must be if the agent was.
func (c *crashTrial) auditReminder(r *crashRequest, j *crashJournal, runs []*crashJournal, room *crashRooms) {
	promised := room.reminders[r.n]
	if r.reminds && !j.effect.done() && !j.effect.unknown() {
		c.t.Errorf("request %d set no reminder: %+v", r.n, j.effect)
	}
	if len(runs) != promised || promised > countIf(r.reminds) || promised < countIf(r.reminds && j.effect.done()) {
		c.t.Errorf("request %d: the room was told of %d reminders, and %d ran; the agent was told %+v", r.n, promised, len(runs), j.effect)
	}
	for _, run := range runs {
		c.auditShort(run)
	}
	c.tally.add("reminders run", len(runs))
}

// auditReports checks that a schedule ran once for each minute of the trial.
func (c *crashTrial) auditReports(room crashRoom, runs []*crashJournal) {
	started := map[int64]int{}
	for _, run := range runs {
		c.auditShort(run)
		if started[run.due.Unix()]++; started[run.due.Unix()] > 1 {
			c.t.Errorf("the report of %s for %v ran again", room.venue, run.due)
		}
	}
	for due := c.reportsFrom.Truncate(time.Minute).Add(time.Minute); room.reports && !due.After(c.reportsUntil); due = due.Add(time.Minute) {
		if started[due.Unix()] == 0 {
			c.t.Errorf("the report of %s for %v never ran", room.venue, due)
		}
	}
	c.tally.add("recurring runs", len(runs))
}

// auditShort checks an engagement whose script is one answer, and returns the number of that call.
func (c *crashTrial) auditShort(j *crashJournal) (call int, ok bool) {
	if j.Outcome != "Success" || len(j.finished) != 1 {
		c.t.Errorf("engagement %s, for %q, is %s %s after %d responses", j.ID, j.Mail[0].Text, j.State, j.Outcome, len(j.finished))
		return 0, false
	}
	return j.held[j.finished[0].crashStep], true
}

// auditEnding checks that the work ended as its story says, and that the room was told.
func (c *crashTrial) auditEnding(r *crashRequest, j *crashJournal, room *crashRooms) {
	outcome, cause, status := "Success", "answered", "Done"
	switch {
	case r.stoppedAt != "":
		outcome, cause, status = "Blocked", "stopped", "stopped it"
		room.notices[crashNotice{r.home, noticeOfStop}]--
		c.tally.add("requests stopped", 1)
		c.tally.add("requests stopped by a click", countIf(r.stopping.typed == ""))
	case r.denied || j.effect.unknown():
		outcome, cause, status = "Blocked", "not_done", "Not finished"
		room.notices[crashNotice{r.home, noticeOfNotDone}]--
	}
	if j.Outcome != outcome || j.cause != cause {
		c.t.Errorf("request %d in %v is %+v, and %s %s, as %s", r.n, r.home, r.crashStory, j.State, j.Outcome, j.cause)
	}
	if shown, exists := room.statuses[j.ID]; exists && !strings.Contains(shown, status+" · ") {
		c.t.Errorf("request %d ended as %s, and its status message says %q", r.n, j.cause, shown)
	}
}
