package chatcmd

import (
	"fmt"
	"slices"
	"strings"

	"github.com/greenroom/greenroom/venues/internal/wording"
)

func bold(text string) string { return "**" + wording.Plain(text) + "**" }

// introduce follows Markdown with the start of someone's text, if there is any.
func introduce(lead, text string, maxRunes int) string {
	if excerpt := wording.Excerpt(text, maxRunes); excerpt != "" {
		return lead + ": " + wording.Plain(excerpt)
	}
	return lead
}

// paragraphs joins those that are not empty.
func paragraphs(all ...string) string {
	return strings.Join(slices.DeleteFunc(all, func(p string) bool { return p == "" }), "\n\n")
}

// list returns a titled list of about maxBytes at most, or nothing if there are no items.
// A longer one loses its middle, since how things began and how they stand matter most.
func list(title string, items []string, maxBytes int) string {
	if len(items) == 0 {
		return ""
	}
	head, tail := 0, len(items)
	for head < tail {
		fromHead := head <= len(items)-tail
		next := tail - 1
		if fromHead {
			next = head
		}
		if maxBytes -= len(items[next]); maxBytes < 0 {
			items = slices.Concat(items[:head], []string{fmt.Sprintf("… and %d more", tail-head)}, items[tail:])
			break
		}
		if fromHead {
			head++
		} else {
			tail--
		}
	}
	return title + "\n- " + strings.Join(items, "\n- ")
}
