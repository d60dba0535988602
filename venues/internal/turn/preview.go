package turn

import (
	"context"
	"regexp"
	"strings"
	"unicode"

	"github.com/greenroom/greenroom/adapters/mask"
	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement"
)

// startsInReasoning matches the models whose chat template opens the reasoning, so that a server
// which does not take it out sends it with no mark before it.
var startsInReasoning = regexp.MustCompile(`(?i)\br1\b|qwq|think|qwen3\.\d|glm|minimax|nemotron|exaone|olmo`)

var (
	closingMark = regexp.MustCompile(`(?i)` + reasoningClose)
	openingMark = regexp.MustCompile(`(?i)` + reasoningOpen)
	// unfinishedTag may yet become a mark.
	unfinishedTag = regexp.MustCompile(`(?:<[^\s<>][^<>\n]{0,60}|◁[^▷]{0,8})$`)
	silenceWord   = regexp.MustCompile(`(?i)` + engagement.Silence)
	answerOpening = regexp.MustCompile(`(?i)^<answer>\s*`)
)

// stream makes a call, and passes its text to OnDelta. From a model that may begin with unmarked
// reasoning, nothing is passed on until that has ended.
func (c *modelCall) stream(ctx context.Context, model Model, req agents.Request) (agents.Response, error) {
	streamer, streams := model.Model.(agents.StreamingModel)
	if c.OnDelta == nil {
		return model.Complete(ctx, req)
	}
	pass := func(d agents.Delta) { c.OnDelta(c.state.ID, c.call.Attempt, d) }
	if pass(agents.Delta{Restart: true}); !streams { // The model before a fallback may have written something.
		return model.Complete(ctx, req)
	}
	learnt, known := c.unmarkedReasoning.Load(model.ID)
	wary := learnt == true || !known && startsInReasoning.MatchString(model.ID)
	var held []byte
	holding := wary
	response, err := streamer.Stream(ctx, req, func(d agents.Delta) {
		if d.Restart {
			held, holding = nil, wary
		} else if holding {
			const longestMark = 20
			from := max(len(held)-longestMark, 0)
			if held = append(held, d.Text...); !closingMark.Match(held[from:]) {
				return
			}
			d.Text, holding = string(held), false
		}
		pass(d)
	})
	if text := response.Text; err == nil && text != "" && !response.Truncated && learnt != true {
		c.unmarkedReasoning.Store(model.ID, hasUnmarkedReasoning(text))
	}
	return response, err
}

func hasUnmarkedReasoning(text string) bool {
	if !strings.ContainsAny(text, "<[◁") {
		return false
	}
	at := closingMark.FindStringIndex(text)
	return at != nil && !openingMark.MatchString(text[:at[0]]) && !strings.HasPrefix(withoutReasoning(text), strings.TrimSpace(text[:at[1]]))
}

// PreviewOf returns what people may read of a reply that is still being written. It leaves out an
// ending that may yet become a mark, a secret or the silence word.
func PreviewOf(written string, m *mask.Masker) string {
	text := answerOpening.ReplaceAllString(withoutMarkup(written), "")
	if strings.HasPrefix(text, "{") { // It may be a tool call.
		return ""
	}
	if trimmed := strings.TrimRightFunc(written, unicode.IsSpace); strings.HasSuffix(trimmed, text) {
		text += written[len(trimmed):] // Its last word is whole.
	}
	text = m.Unfinished(unfinishedTag.ReplaceAllString(text, ""))
	if at := silenceWord.FindStringIndex(text); at != nil {
		text = m.Unfinished(text[:at[0]])
	}
	return strings.TrimSpace(text)
}
