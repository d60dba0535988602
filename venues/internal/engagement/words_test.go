package engagement_test

import (
	"regexp"
	"strings"

	"github.com/greenroom/greenroom/venues/internal/chat/projection"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/engagement/scenario"
	"github.com/greenroom/greenroom/venues/internal/intake/chatcmd"
	"github.com/greenroom/greenroom/venues/internal/wording"
	"github.com/greenroom/greenroom/venues/internal/wording/wordingtest"
)

// providerError opens the error of each failed call.
const providerError = "the server refused the apiKey (HTTP 401): "

var endsWithNextStep = regexp.MustCompile(`\. (Say|Ask|Try) [^.]+\.$`)

// checkWords holds what a room is told of the closed engagement to plain words.
func (w *world) checkWords() {
	if ending := wording.Ending(w.State); w.Ending.Outcome != event.Success && w.Ending.Outcome != event.NoOp && !endsWithNextStep.MatchString(ending) {
		w.audit.fatalf("the ending %q does not say what to do next", ending)
	}
	texts := map[string]bool{chatcmd.DescribeDetails(w.State): true}
	for _, visibility := range []event.Visibility{event.Visible, event.Summary, event.Backstage} {
		s := *w.State
		s.Visibility = visibility
		for _, post := range projection.Posts(&s, 0) {
			texts[post.Text] = true
		}
	}
	for text := range texts {
		text = strings.ReplaceAll(text, "long ", "") // It is most of the text, and slow to search.
		if found := wordingtest.Jargon(text, scenario.WriteFile, scenario.RunTests, scenario.GenerateImage, engagement.Silence); found != nil {
			w.audit.fatalf("the room reads %q in:\n%s", found, text)
		}
	}
}
