package inbox

import (
	"slices"
	"strings"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/envelope"
)

// verdictLabelPrefix opens the labels by which Plenipo's own triage answers a request.
const verdictLabelPrefix = "triage:"

// isFormRequest reports whether an issue has the labels that Plenipo's platform-request form sets.
// It keeps them until it has a verdict.
func isFormRequest(t adapters.IssueDetails) bool {
	return slices.Contains(t.Labels, envelope.LabelPlatformRequest) && slices.Contains(t.Labels, envelope.LabelFormNeedsTriage)
}

// isOffered reports whether an issue's labels offer it as work. The form's do so only until an agent
// has labelled the issue, since not every agent removes them.
func isOffered(t adapters.IssueDetails) bool {
	if slices.Contains(t.Labels, envelope.LabelNeedsTriage) || slices.Contains(t.Labels, envelope.LabelReady) {
		return true
	}
	return isFormRequest(t) && !slices.ContainsFunc(t.Labels, func(label string) bool {
		return strings.HasPrefix(label, envelope.StateLabelPrefix) || strings.HasPrefix(label, verdictLabelPrefix)
	})
}
