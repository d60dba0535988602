package engagement

import (
	"strings"
	"time"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
	"github.com/greenroom/greenroom/venues/internal/engagement/ledger"
)

// How much of a thing an agent is shown.
const (
	// BoardPreviewBytes of each entry come with a turn; board_read gives the rest.
	BoardPreviewBytes = 400
	// TextFileBytes of a text file that a person attached are shown.
	TextFileBytes = 64 << 10
)

// About what providers charge for one image, and for a short PDF. After a call, the provider's count corrects them.
const (
	imageTokens = 1200
	pdfTokens   = 4000
)

// Entry is one step of a transcript: an Opening, Corrections, or a Response with the Results of its tool calls.
// A call and its result share an entry, so trimming cannot separate them.
type Entry struct {
	Opening     *Opening
	Corrections []event.Corrected
	Response    *event.ModelAnswered
	Results     []event.ToolAnswered
	// Tokens is an estimate.
	Tokens int64
}

// Opening is what an agent reads at the start of a turn.
type Opening struct {
	event.TurnStarted
	// At is when the turn began. Budget and TimeLeft are what its mail had left then.
	At       time.Time
	Budget   ledger.Amount
	TimeLeft event.Millis
	// History is set on the lead's first turn.
	History event.History
	// Request is the person's mail behind this turn, if the agent has not seen it.
	Request event.MailID
	// Memory is set on an agent's first turn in a follow-up.
	Memory []string
	// Board is set if the board has changed since the agent's last turn.
	Board []event.BoardEntry
}

// EstimateTokens guesses how many tokens some texts make.
func EstimateTokens(texts ...string) int64 {
	var bytes int64
	for _, text := range texts {
		bytes += int64(len(text))
	}
	return (bytes + 3) / 4
}

// IsText reports whether a model is shown the attachment's content as text.
func IsText(a event.Attachment) bool { return a.Blob != "" && IsTextType(a.MediaType) }

// IsTextType reports whether a media type is one of text.
func IsTextType(mediaType string) bool {
	kind, _, _ := strings.Cut(mediaType, ";")
	switch kind {
	case "application/json", "application/xml", "application/yaml", "application/x-yaml", "application/toml":
		return true
	default:
		return strings.HasPrefix(kind, "text/")
	}
}

// IsImage reports whether a model is shown the attachment as an image.
func IsImage(a event.Attachment) bool {
	switch a.MediaType {
	case "image/png", "image/jpeg", "image/gif", "image/webp":
		return a.Blob != ""
	default:
		return false
	}
}

// IsPDF reports whether a model is given the attachment as a PDF.
func IsPDF(a event.Attachment) bool { return a.Blob != "" && a.MediaType == agents.PDF }

// openTurn writes what the agent reads first into its transcript.
func (s *State) openTurn(member *Member, start event.TurnStarted) {
	owner := s.budgetOwner(start.Mail)
	opening := &Opening{TurnStarted: start, At: s.Journal[len(s.Journal)-1].At, Budget: owner.Account.Left(), TimeLeft: owner.Deadline - s.Clock}
	var tokens int64
	if start.Result != 0 {
		result := s.MailByID(start.Result).Result
		tokens += EstimateTokens(result.Text, result.Error)
	} else {
		tokens += mailTokens(s.MailByID(start.Mail).MailSent)
	}
	if member.Agent == s.Lead && len(member.Transcript) == 0 {
		opening.History = s.History
		tokens += LineTokens(s.History.Lines()...)
	}
	if request := s.requestBehind(start.Mail); member.Agent != s.Lead && member.seenRequest != request.ID {
		opening.Request, member.seenRequest = request.ID, request.ID
		tokens += mailTokens(request.MailSent)
	}
	if len(member.Transcript) == 0 {
		opening.Memory = s.MemoryOf(member.Agent)
		tokens += EstimateTokens(opening.Memory...)
	}
	if member.seenBoardEdits != s.boardEdits {
		opening.Board, member.seenBoardEdits = s.Board, s.boardEdits
		for _, e := range s.Board {
			tokens += EstimateTokens(e.Key, e.Content[:min(len(e.Content), BoardPreviewBytes)])
		}
	}
	member.record(Entry{Opening: opening, Tokens: tokens})
}

// closeExchange writes a response and its tool calls' results into the transcript.
func (member *Member) closeExchange() {
	turn := member.Turn
	entry := Entry{Response: turn.response, Tokens: EstimateTokens(turn.response.Text)}
	for _, c := range turn.Calls {
		entry.Results = append(entry.Results, c.result)
		entry.Tokens += EstimateTokens(c.Name, c.Arguments, c.result.Text) + LineTokens(c.result.Chat...)
	}
	member.record(entry)
	member.noteDelivery()
	turn.response, turn.Calls = nil, nil
}

func (member *Member) record(e Entry) {
	member.Transcript = append(member.Transcript, e)
	member.transcriptTokens += e.Tokens
	if member.lastInputTokens > 0 {
		member.lastInputTokens += e.Tokens
	}
	member.stubOldResults()
}

// shownTokens is the estimated size of the part of the transcript that the agent is shown.
func (member *Member) shownTokens() int64 {
	if member.Window > 0 {
		return min(member.transcriptTokens, member.Window)
	}
	return member.transcriptTokens
}

func (s *State) requestBehind(id event.MailID) (request *Mail) {
	for m := range s.lineage(id) {
		request = m
	}
	return request
}

func mailTokens(m event.MailSent) int64 {
	tokens := EstimateTokens(m.Text, m.Deliverable) + LineTokens(m.Refs...)
	for _, a := range m.Attachments {
		tokens += FileTokens(a)
	}
	return tokens
}

// FileTokens estimates what a model is shown of a file.
func FileTokens(a event.Attachment) int64 {
	switch {
	case IsText(a):
		return min(a.Size, TextFileBytes) / 4
	case IsImage(a):
		return imageTokens
	case IsPDF(a):
		return pdfTokens
	default:
		return 0
	}
}
