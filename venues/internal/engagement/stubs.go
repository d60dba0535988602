package engagement

import (
	"fmt"
	"slices"
	"strings"

	"github.com/greenroom/greenroom/venues/internal/engagement/event"
)

const (
	// longTranscriptTokens is the size from which old results shrink whatever the model, since each call pays for them again.
	longTranscriptTokens = 100_000
	// A result of over shortResultBytes can shrink to its first stubBytes and a note.
	shortResultBytes = 1 << 10
	stubBytes        = 200
)

// stubOldResults halves a transcript that has grown long. Between two such steps the transcript
// only grows at its end, so a provider's cache holds.
func (member *Member) stubOldResults() {
	if member.transcriptTokens <= max(longTranscriptTokens, member.tokensAfterStubs+longTranscriptTokens/2) {
		return
	}
	member.Transcript = slices.Clone(member.Transcript)
	saved := stubOldest(member.Transcript, member.transcriptTokens-longTranscriptTokens/2)
	member.transcriptTokens, member.lastInputTokens = member.transcriptTokens-saved, max(member.lastInputTokens-saved, 0)
	member.tokensAfterStubs = member.transcriptTokens
}

// WithStubs returns the transcript as if it had been halved in that way each time that it outgrew
// window. So a longer transcript gives the same beginning, until the next step.
func WithStubs(transcript []Entry, window int64) []Entry {
	transcript = slices.Clone(transcript)
	var tokens int64
	for i, entry := range transcript {
		if tokens += entry.Tokens; tokens > window {
			tokens -= stubOldest(transcript[:i+1], tokens-window/2)
		}
	}
	return transcript
}

// stubOldest replaces entries, oldest first, until it has saved excess tokens. It spares the latest
// exchange, which the model has yet to read, and what teammates and people answered.
func stubOldest(transcript []Entry, excess int64) (saved int64) {
	latest := len(transcript) - 1
	for latest > 0 && transcript[latest].Response == nil {
		latest--
	}
	for i := 0; i < latest && saved < excess; i++ {
		entry := &transcript[i]
		for j, result := range entry.Results {
			if len(result.Text) <= shortResultBytes || slices.Contains([]string{ToolAsk, ToolFollowUp, ToolEscalate}, entry.Response.Calls[j].Name) {
				continue
			}
			entry.Results = slices.Clone(entry.Results)
			entry.Results[j].Text = stubOf(result)
			less := EstimateTokens(result.Text) - EstimateTokens(entry.Results[j].Text)
			entry.Tokens, saved = entry.Tokens-less, saved+less
		}
	}
	return saved
}

func stubOf(result event.ToolAnswered) string {
	return strings.ToValidUTF8(result.Text[:stubBytes], "") + fmt.Sprintf(
		"\n[This old result had %d bytes. The rest is left out to save room. If you need it, and the call changes nothing, call again.]", len(result.Text))
}
