package e2e

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/greenroom/greenroom/cmd/greenroom/internal/rig"
)

// crashDiary lists what a trial did, for whoever must explain its failure.
type crashDiary struct {
	mu   sync.Mutex
	text strings.Builder
}

func (d *crashDiary) note(format string, args ...any) {
	d.mu.Lock()
	defer d.mu.Unlock()
	fmt.Fprintln(&d.text, time.Now().UTC().Format("15:04:05.000"), fmt.Sprintf(format, args...))
}

func (d *crashDiary) String() string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.text.String()
}

// keepEvidence saves what a failed trial did and saw in a folder that outlasts the test, and says how to run it alone.
func (c *crashTrial) keepEvidence() {
	if !c.t.Failed() {
		return
	}
	var logs, posts, calls, issues strings.Builder
	for n, life := range c.lives {
		fmt.Fprintf(&logs, "== gateway %d\n%s", n+1, life.Log())
	}
	tables := []string{"engagements", "engagement_events", "messages", "post_messages", "threads", "outbox", "schedules"}
	if c.workers != nil {
		tables = append(tables, "workers", "worker_jobs", "workspaces", "workspace_files", "river_job")
		for _, w := range c.workers.all {
			fmt.Fprintf(&logs, "== worker %s, which began %v\n%s", w.ID(), crashRunsOn(w), w.Log())
		}
	}
	for _, post := range c.people.posts() {
		fmt.Fprintf(&posts, "%v %s %s %q %v\n", post.Location, post.ID, post.Name, post.Text, post.Buttons)
	}
	for n, call := range c.team.received() {
		fmt.Fprintf(&calls, "c%d %+v\n", n, *call)
	}
	for _, issue := range c.hub.Issues(rig.Repo) {
		fmt.Fprintf(&issues, "%+v\n", issue)
	}
	files := map[string]string{
		"diary": c.diary.String(), "logs": logs.String(), "posts": posts.String(), "model-calls": calls.String(), "issues": issues.String(),
		"venues": c.site.Read("venues.yaml"),
	}
	for _, table := range tables {
		files["table-"+table] = c.dump(table)
	}
	dir, err := os.MkdirTemp("", "greenroom-"+strings.ReplaceAll(c.t.Name(), "/", "-")+"-")
	for name, text := range files {
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, name+".txt"), []byte(strings.ReplaceAll(text, crashFiller, "word… ")), 0o600)
		}
	}
	if err != nil {
		c.t.Error(err)
	}
	c.t.Logf("What happened is in %s. To run this trial alone:\nGREENROOM_TEST_DATABASE=%s go test ./cmd/greenroom/e2e -run '^%s$' -crash.kills %d -crash.seed %d",
		dir, os.Getenv("GREENROOM_TEST_DATABASE"), strings.ReplaceAll(c.t.Name(), "/", "$/^"), *crashKills, *crashSeed)
}

// dump returns a table's rows as text, or else the error.
func (c *crashTrial) dump(table string) string {
	rows, err := c.db.Query("SELECT * FROM " + table + " ORDER BY 1, 2")
	if err != nil {
		return err.Error()
	}
	defer rows.Close()
	columns, err := rows.Columns()
	values, into := make([][]byte, len(columns)), make([]any, len(columns))
	for i := range into {
		into[i] = &values[i]
	}
	var text strings.Builder
	for fmt.Fprintln(&text, columns); err == nil && rows.Next(); {
		err = rows.Scan(into...)
		fmt.Fprintf(&text, "%s\n", values)
	}
	if err := errors.Join(err, rows.Err()); err != nil {
		text.WriteString(err.Error())
	}
	return text.String()
}
