package turn

import (
	"fmt"
	"slices"
	"strings"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
)

const trimNotice = "Some of your earlier steps are left out below, to fit the model. They did happen, so do not repeat them."

// withinWindow fits a transcript in window tokens; zero keeps all. The thread's history goes first,
// then the oldest entries. The turn keeps its opening, the mail that it works under and its latest exchange.
func withinWindow(transcript []engagement.Entry, turn event.TurnStarted, window int64) []engagement.Entry {
	if window == 0 {
		return transcript
	}
	excess := transcriptTokens(transcript) - window
	var kept []engagement.Entry
	for i, entry := range transcript {
		if excess > 0 && entry.Opening != nil {
			bare := withoutHistory(entry)
			entry, excess = bare, excess-(entry.Tokens-bare.Tokens)
		}
		opens := entry.Opening != nil
		needed := i == len(transcript)-1 || entry.Corrections != nil || opens && entry.Opening.Mail == turn.Mail && (entry.Opening.Result == 0 || entry.Opening.Result == turn.Result)
		if needed || excess <= 0 && (opens || len(kept) > 0) {
			kept = append(kept, entry)
		} else {
			excess -= entry.Tokens
		}
	}
	return kept
}

func transcriptTokens(transcript []engagement.Entry) (tokens int64) {
	for _, entry := range transcript {
		tokens += entry.Tokens
	}
	return tokens
}

// withRecentHistory drops the oldest lines of the thread's history, until the transcript fits or none is left.
func withRecentHistory(transcript []engagement.Entry, window int64) []engagement.Entry {
	const tagTokens, speakerTokens = 128, 4 // What the wording adds, once and for each line.
	first := transcript[0]
	if first.Opening == nil {
		return transcript
	}
	opening := *first.Opening
	lines := opening.History.Lines()
	excess := transcriptTokens(transcript) + tagTokens + speakerTokens*int64(len(lines)) - window
	for ; excess > 0 && len(lines) > 0; lines = lines[1:] {
		tokens := engagement.LineTokens(lines[0])
		first.Tokens, excess = first.Tokens-tokens, excess-tokens-speakerTokens
	}
	first.Opening, opening.History = &opening, event.HistoryOf(lines...)
	return append([]engagement.Entry{first}, transcript[1:]...)
}

func withoutHistory(entry engagement.Entry) engagement.Entry {
	bare := *entry.Opening
	entry.Tokens -= engagement.LineTokens(bare.History.Lines()...)
	entry.Tokens -= engagement.EstimateTokens(bare.Memory...)
	bare.History, bare.Memory, entry.Opening = nil, nil, &bare
	return entry
}

// shortestCut is the size below which a text is not worth cutting.
const shortestCut = 1 << 10

// leftOutArguments stands for those of an earlier call. Half of a JSON object would be refused.
const leftOutArguments = `{"note":"The arguments were left out here, to fit the model."}`

// shorten cuts the longest texts, where whole entries could not be dropped to fit the window.
func shorten(messages []agents.Message, window int64) {
	var sizes []int
	for _, m := range messages {
		sizes = append(sizes, len(m.Text))
		for _, call := range m.ToolCalls {
			sizes = append(sizes, len(call.Arguments))
		}
	}
	limit, tooLong := fairShare(sizes, int(window)*bytesPerToken)
	if !tooLong {
		return
	}
	limit = max(limit, shortestCut)
	for i := range messages {
		m := &messages[i]
		m.Text = cutMiddle(m.Text, limit)
		for j, call := range m.ToolCalls {
			if len(call.Arguments) > limit {
				m.ToolCalls[j].Arguments = leftOutArguments
			}
		}
	}
}

// cutMiddle keeps both ends, since the question often follows what was pasted.
func cutMiddle(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	note := fmt.Sprintf("\n[%d bytes were left out here, to fit the model.]\n", len(text)-limit)
	return strings.ToValidUTF8(text[:limit/2]+note+text[len(text)-limit/2:], "")
}

// bytesPerToken agrees with engagement.EstimateTokens.
const bytesPerToken = 4

// fairShare returns the size to which the largest must be cut for all to fit in room, if any must.
func fairShare(sizes []int, room int) (limit int, needed bool) {
	for i, size := range slices.Sorted(slices.Values(sizes)) {
		if share := room / (len(sizes) - i); size > share {
			return share, true
		}
		room -= size
	}
	return 0, false
}
