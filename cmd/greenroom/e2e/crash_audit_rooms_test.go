package e2e

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/adaptertest/chattest"
	"github.com/greenroom/greenroom/cmd/greenroom/internal/rig"
)

// The words of the posts that no model writes.
const (
	noticeOfCorrection = "will read that"
	noticeOfStop       = "stopped this request"
	noticeOfNotDone    = "Not everything was done"
	noticeOfReminder   = "!unschedule"
)

type crashNotice struct {
	in    adapters.Location
	words string
}

// crashRooms is what people see at the end of a trial.
type crashRooms struct {
	// said holds the marks of each job's posts, with their authors.
	said map[crashJob][]string
	// notices counts those that were posted. The audit takes away those that are due.
	notices map[crashNotice]int
	// reminders counts those that each request was promised.
	reminders map[int]int
	// statuses holds the text of each engagement's status message.
	statuses map[string]string
}

func isLive(post chattest.Post) bool {
	return isPreview(post) || slices.ContainsFunc(post.Buttons, func(b adapters.Button) bool { return b.Label != "Details" && b.Label != "Continue" })
}

// readRooms also checks that each post is finished, is in the script, and is in its place.
func (c *crashTrial) readRooms(calls []*crashCall, journals map[crashJob][]*crashJournal) *crashRooms {
	room := &crashRooms{said: map[crashJob][]string{}, notices: map[crashNotice]int{}, reminders: map[int]int{}, statuses: map[string]string{}}
	isUnused := func(text string) bool {
		marks := crashMarksIn(text)
		return strings.Contains(text, crashFiller) && len(marks) > 0 && !slices.ContainsFunc(journals[calls[marks[0].call].crashJob], func(j *crashJournal) bool {
			return slices.ContainsFunc(j.says, func(s crashSaying) bool { return s.words == fmt.Sprint("planner:", marks[0]) })
		})
	}
	c.doubts.end(c.people.communities[0])
	for _, post := range c.doubts.withoutRepeats(c.people.stored(), isUnused, c.tally) {
		if isLive(post) {
			c.t.Errorf("a post is still live, with the buttons %v: %.80q", post.Buttons, post.Text)
		}
		if details, isStatus := post.Button("Details"); isStatus {
			if _, twice := room.statuses[engagementOf(details)]; twice {
				c.t.Errorf("an engagement has two status messages: %+v", post)
			}
			room.statuses[engagementOf(details)] = post.Text
			c.tally.add("status messages", 1)
			continue
		}
		c.tally.add("posts", 1)
		notices := []string{noticeOfCorrection, noticeOfStop, noticeOfNotDone}
		if i := slices.IndexFunc(notices, func(words string) bool { return strings.Contains(post.Text, words) }); i >= 0 {
			room.notices[crashNotice{post.Location, notices[i]}]++
			continue
		}
		marks := crashMarksIn(post.Text)
		if len(marks) == 0 || post.Location != c.placeOf(calls[marks[0].call].crashJob) {
			c.t.Errorf("a post is not in the script, or not in its thread: %v: %.80q", post.Location, post.Text)
		} else if strings.Contains(post.Text, noticeOfReminder) {
			room.reminders[marks[0].request]++
			continue
		}
		for _, mark := range marks {
			job := calls[mark.call].crashJob
			room.said[job] = append(room.said[job], fmt.Sprint(speakerOf(post), ":", mark))
		}
	}
	return room
}

// speakerOf names a post's agent. Where a platform has no personas, one bot's posts open with their names.
func speakerOf(post chattest.Post) string {
	for _, name := range []string{"Builder", "Reviewer"} {
		if strings.Contains(post.Text[:min(len(post.Text), 40)], name+":") { // A ping may come first.
			return strings.ToLower(name)
		}
	}
	return strings.ToLower(post.Name)
}

func (c *crashTrial) placeOf(job crashJob) adapters.Location {
	switch job.kind {
	case kindReport:
		return adapters.Location{Scene: c.people.rooms[job.request].scene}
	case kindReminder:
		return adapters.Location{Scene: c.people.requests[job.request].scene}
	default:
		return c.people.requests[job.request].home
	}
}

// crashSaying is a mark with its author, which must come after the first so many of its journal. Those are all the
// earlier ones, unless it had a preview: that keeps its place, though another agent answers first.
type crashSaying struct {
	words string
	after int
}

func saidInOrder(got []string, want []crashSaying) bool {
	seen := make([]bool, len(want))
	for _, words := range got {
		i := 0
		for i < len(want) && (seen[i] || want[i].words != words) {
			i++
		}
		if i == len(want) || slices.Contains(seen[:want[i].after], false) {
			return false
		}
		seen[i] = true
	}
	return len(got) == len(want)
}

// auditRooms checks that the rooms have what the journals hold, once and in order, and nothing else.
func (c *crashTrial) auditRooms(room *crashRooms, journals map[crashJob][]*crashJournal) {
	for job, all := range journals {
		var want []crashSaying
		for _, j := range all {
			before := len(want)
			for _, s := range j.says {
				want = append(want, crashSaying{s.words, before + s.after})
			}
		}
		if !saidInOrder(room.said[job], want) {
			c.t.Errorf("%+v in %v: the room saw\n%q, want\n%v", job, c.placeOf(job), room.said[job], want)
		}
		delete(room.said, job)
	}
	if len(room.said) > 0 {
		c.t.Errorf("no journal accounts for the posts %v", room.said)
	}
	for notice, surplus := range room.notices {
		if surplus != 0 {
			c.t.Errorf("%v has %+d posts with %q", notice.in, surplus, notice.words)
		}
	}
}

// crashDoubts holds the posts on Telegram that a gateway cannot know to have arrived: one whose answer was lost, and a
// process's last in a queue. Its docs allow only those to be repeated.
type crashDoubts struct {
	mu     sync.Mutex
	latest map[crashQueue]crashAttempt
	posts  map[adapters.Location][]adapters.MessageID
}

// crashQueue is posts that are sent one at a time. A status message does not wait for its chat's others.
type crashQueue struct {
	in     adapters.Location
	status bool
}

func crashQueueOf(post chattest.Post) crashQueue {
	_, isStatus := post.Button("Details")
	return crashQueue{post.Location, isStatus}
}

type crashAttempt struct {
	by       *crashRun
	answered bool
	// after is the queue's last post before it.
	after adapters.MessageID
}

// attempt notes an attempt to post, before it is stored.
func (d *crashDoubts) attempt(community *rig.Community, queue crashQueue, by *crashRun, failure chattest.Failure) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.latest == nil {
		d.latest, d.posts = map[crashQueue]crashAttempt{}, map[adapters.Location][]adapters.MessageID{}
	}
	var last adapters.MessageID
	for _, post := range community.Posts() {
		if crashQueueOf(post) == queue {
			last = post.ID
		}
	}
	if before, exists := d.latest[queue]; exists && last != before.after && (before.by != by || !before.answered) {
		d.posts[queue.in] = append(d.posts[queue.in], last)
	}
	d.latest[queue] = crashAttempt{by, !failure.LoseAnswer, last}
}

// end notes the posts in doubt that no other has followed.
func (d *crashDoubts) end(community *rig.Community) {
	d.mu.Lock()
	latest := maps.Clone(d.latest)
	d.mu.Unlock()
	for queue, last := range latest {
		if last.by.aim != "" || !last.answered {
			d.attempt(community, queue, nil, chattest.Failure{})
		}
	}
}

// withoutRepeats leaves out each post in doubt that was made again, or was live. Nobody knows its id, so it is never edited or removed.
// A preview of several messages has its ellipsis only on the last, so isUnused says whether a text is from an answer that was dropped.
func (d *crashDoubts) withoutRepeats(posts []chattest.Post, isUnused func(text string) bool, tally *crashTally) (kept []chattest.Post) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for i, post := range posts {
		isCopy := func(later chattest.Post) bool { return later.Location == post.Location && later.Text == post.Text }
		switch inDoubt := slices.Contains(d.posts[post.Location], post.ID); {
		case inDoubt && (isLive(post) || isUnused(post.Text)):
			tally.add("posts in doubt on Telegram, left live", 1)
		case inDoubt && slices.ContainsFunc(posts[i+1:], isCopy):
			tally.add("posts in doubt on Telegram, repeated", 1)
		default:
			kept = append(kept, post)
		}
	}
	return kept
}
