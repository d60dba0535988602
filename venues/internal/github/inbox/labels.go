package inbox

import (
	"context"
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

// protocolLabels are created in the repository if it lacks them.
var protocolLabels = []adapters.Label{
	{Name: envelope.LabelNeedsTriage, Color: "fbca04", Description: "New, and waiting for a verdict"},
	{Name: envelope.LabelReady, Color: "0e8a16", Description: "Triaged, and free for an agent to claim"},
	{Name: envelope.LabelInProgress, Color: "1d76db", Description: "Claimed by an agent"},
	{Name: envelope.LabelBlocked, Color: "d93f0b", Description: "Waiting for a person"},
	{Name: envelope.LabelDone, Color: "6f42c1", Description: "Settled, as the last comment tells"},
	{Name: envelope.LabelPlatformRequest, Color: "c5def5", Description: "A product asks this of the platform"},
	{Name: envelope.LabelBreakingChange, Color: "b60205", Description: "Migrate first, then upgrade"},
	{Name: envelope.LabelDemandMulti, Color: "f9d0c4", Description: "Asked for by several products"},
}

func (in *Inbox) createLabels(ctx context.Context) error {
	present, err := in.Tracker.Labels(ctx, in.repo)
	for _, label := range protocolLabels {
		if err == nil && !slices.ContainsFunc(present, func(name string) bool { return strings.EqualFold(name, label.Name) }) {
			err = in.Recorder.Write(ctx, func() error { return in.Tracker.CreateLabel(ctx, in.repo, label) })
		}
	}
	return err
}
