package record

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/venues/internal/engagement"
)

// Preview returns the whole issue as it would read now, unfolded, whether or not it is sent.
// The issue's number is a placeholder, and so is the repository if none is set.
func Preview(s *engagement.State) string {
	all := messages(s, 0)
	if len(s.Mail) == 0 {
		return ""
	}
	var b strings.Builder
	if s.Recording.Repo == "" {
		b.WriteString("Not sent: this engagement has no repository to be recorded in.\n")
	}
	if startOf(s) == 0 {
		b.WriteString("Skipped by `record: collaborations`: it has no agent mail, refusal or freeze.\n")
	}
	if b.Len() > 0 {
		b.WriteString("\n")
	}
	issue := adapters.Issue{Repo: cmp.Or(s.Recording.Repo, "owner/repo"), Number: 1}
	if s.Assignment != nil {
		issue.Number = s.Assignment.Number
		fmt.Fprintf(&b, "In place, on %s#%d.\n", issue.Repo, issue.Number)
	}
	for _, m := range all {
		if m.Role == Request {
			draft := Overview(s, s).Draft(issue.Repo)
			fmt.Fprintf(&b, "Title:  %s\nLabels: %s\n\n%s\n", draft.Title, strings.Join(draft.Labels, ", "), draft.Body)
		} else if m.Role != Silent {
			fmt.Fprintf(&b, "\n──── comment %d ────\n\n%s\n", m.Number, m.Comment(issue))
		}
		switch {
		case m.State.Close != "":
			fmt.Fprintf(&b, "\n──── labelled %s, closed as %s ────\n", m.State.Label, strings.ReplaceAll(string(m.State.Close), "_", " "))
		case m.State.Label != "":
			fmt.Fprintf(&b, "\n──── labelled %s ────\n", m.State.Label)
		}
	}
	return b.String()
}
