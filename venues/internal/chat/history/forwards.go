package history

import (
	"regexp"
	"slices"
	"strings"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/venues/internal/roster"
	"github.com/greenroom/greenroom/venues/internal/store"
	"github.com/greenroom/greenroom/venues/internal/wording"
)

const forwardedFrom, quotedFrom = "Forwarded from ", "Quoted from "

// forwardOpening matches the start of the first line of a forward, in what TextOf returned.
var forwardOpening = regexp.MustCompile("^> (" + forwardedFrom + "|" + quotedFrom + ")")

// Unforgotten leaves out the forwards of what has been forgotten, so that a fetch or an edit does not bring that back.
func (h *History) Unforgotten(v *roster.Venue, forwards []adapters.Forward) []adapters.Forward {
	return slices.DeleteFunc(slices.Clone(forwards), func(f adapters.Forward) bool { return h.Store.IsForgotten(v.Location.Platform, f.Author.ID, f.At) })
}

// ForwardsOf says whose messages TextOf has put into a message's text, so that they can be erased there.
func (h *History) ForwardsOf(v *roster.Venue, m adapters.Message) (forwards []store.Forward) {
	for _, f := range m.Forwards {
		if f.Author.ID != "" && mayQuote(v, f) {
			forward := store.Forward{From: f.Author.ID, Name: h.Roster().Mask.Text(wording.Line(f.Author.Name))}
			for _, file := range f.Files {
				forward.Files = append(forward.Files, h.Roster().Mask.Text(file.Name), h.fileName(file.Name))
			}
			forward.Files = slices.Compact(forward.Files)
			forwards = append(forwards, forward)
		}
	}
	return forwards
}

// CutForwards takes the messages by an author out of what TextOf returned.
func CutForwards(text, name string) (left string, forwarded []string) {
	var kept []string
	cutting := false
	for line := range strings.SplitSeq(text, "\n") {
		if opening := forwardOpening.FindString(line); opening != "" {
			rest := line[len(opening):]
			if cutting = rest == name+":" || strings.HasPrefix(rest, name+", written "); cutting {
				kept, forwarded = append(kept, opening+"someone who has been forgotten."), append(forwarded, "")
				continue
			}
		}
		if quoted, isQuoted := strings.CutPrefix(line, ">"); cutting && isQuoted {
			forwarded[len(forwarded)-1] += strings.TrimPrefix(quoted, " ") + "\n"
		} else {
			kept, cutting = append(kept, line), false
		}
	}
	return strings.Join(kept, "\n"), forwarded
}
