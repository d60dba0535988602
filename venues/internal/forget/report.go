package forget

import (
	"fmt"
	"strings"

	"github.com/greenroom/greenroom/venues/internal/wording"
)

// Report counts what was erased. After a crash, it counts only what was left to erase.
type Report struct {
	Messages  int `json:"messages"`
	Files     int `json:"files"`
	Requests  int `json:"requests"`
	Notes     int `json:"notes"`
	Schedules int `json:"schedules"`
	Folders   int `json:"folders"`
	// Quotations counts the messages, notes and engagements of others that had the person's words.
	Quotations int `json:"quotations"`
	// Issues counts those whose erasure has been queued.
	Issues int `json:"issues"`
	// Busy counts others' open engagements that keep a quotation, and Unreadable the journals that could not be searched.
	Busy       int `json:"busy"`
	Unreadable int `json:"unreadable"`
	// Compacted is set if the database's files no longer hold what was erased.
	Compacted bool `json:"compacted"`
}

// ForThePerson is the reply in the chat.
func (r Report) ForThePerson() string { return r.text("your", "you") }

// String is for whoever runs the gateway.
func (r Report) String() string { return r.text("their", "them") }

func (r Report) text(your, you string) string {
	count := func(n int, noun string) string { return wording.Count(int64(n), noun) }
	var erased []string
	for _, kind := range []struct {
		n    int
		noun string
	}{{r.Messages, "message"}, {r.Files, "file"}, {r.Requests, "request"}, {r.Notes, "note"}, {r.Schedules, "schedule"}, {r.Folders, "direct-chat folder"}} {
		if kind.n > 0 {
			erased = append(erased, count(kind.n, kind.noun))
		}
	}
	lines := []string{fmt.Sprintf("I had nothing of %ss to erase.", your)}
	if erased != nil {
		lines[0] = fmt.Sprintf("I erased %s %s. My copies of my answers to %s are gone too.", your, wording.Series(erased), you)
	}
	if r.Quotations > 0 {
		lines[0] += fmt.Sprintf(" I took %s words out of %s.", your, count(r.Quotations, "other record"))
	}
	if r.Issues > 0 {
		lines[0] += fmt.Sprintf(" On GitHub, my comments and text are being erased from %s.", count(r.Issues, "issue"))
	}
	lines = append(lines, "", "These are out of my reach:",
		"- the chat platform's own copies of the messages, and of my posts",
		"- GitHub's edit history and e-mails, pull requests, and the issues of requests that I no longer had",
		"- what model providers, tools and other agents were sent, shared files, and backups",
		"- what others have retold in their own words")
	if !r.Compacted {
		lines = append(lines, "- the database server's logs and unused pages")
	}
	if r.Busy > 0 {
		lines = append(lines, fmt.Sprintf("- a quotation in a file or a waiting action of %s by others", count(r.Busy, "open request")))
	}
	if r.Unreadable > 0 {
		lines = append(lines, fmt.Sprintf("- any quotations in %s by others that I cannot read", count(r.Unreadable, "request")))
	}
	return strings.Join(append(lines, "", fmt.Sprintf("What was spent for %s still counts, under %s id.", you, your)), "\n")
}
