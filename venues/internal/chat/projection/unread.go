package projection

import (
	"fmt"
	"slices"
	"strings"

	"github.com/greenroom/greenroom/venues/internal/engagement/event"
)

// unreadNotice tells of the PDFs that an agent's model did not take, each once.
func (v view) unreadNotice(answer event.ModelAnswered) Post {
	if len(answer.Unread) == 0 {
		return Post{}
	}
	names := slices.Compact(slices.Sorted(slices.Values(answer.Unread)))
	for _, r := range v.Journal {
		if earlier, ok := r.Event.(event.ModelAnswered); ok && earlier.Agent == answer.Agent && earlier.Attempt < answer.Attempt {
			names = slices.DeleteFunc(names, func(name string) bool { return slices.Contains(earlier.Unread, name) })
		}
	}
	if len(names) == 0 {
		return Post{}
	}
	return Post{Agent: v.speakerFor(answer.Agent), Text: sentence(fmt.Sprintf(
		"%s could not read %s: the file may be too long, locked or damaged, or its AI model may not read PDFs. Paste the text, or send the pages as images",
		answer.Agent, strings.Join(names, ", ")))}
}
