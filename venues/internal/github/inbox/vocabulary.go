package inbox

import (
	"context"
	"slices"
	"strings"

	"github.com/greenroom/greenroom/adapters"
	"github.com/greenroom/greenroom/adapters/envelope"
)

var vocabulary = []adapters.Label{
	{Name: envelope.LabelNeedsTriage, Color: "fbca04", Description: "New, and waiting for a verdict"},
	{Name: envelope.LabelReady, Color: "0e8a16", Description: "Triaged, and free for an agent to claim"},
	{Name: envelope.LabelInProgress, Color: "1d76db", Description: "Claimed by an agent"},
	{Name: envelope.LabelBlocked, Color: "d93f0b", Description: "Waiting for a person"},
	{Name: envelope.LabelDone, Color: "6f42c1", Description: "Settled, as the last comment tells"},
	{Name: envelope.LabelPlatformRequest, Color: "c5def5", Description: "A product asks this of the platform"},
	{Name: envelope.LabelBreakingChange, Color: "b60205", Description: "Migrate first, then upgrade"},
	{Name: envelope.LabelDemandMulti, Color: "f9d0c4", Description: "Asked for by several products"},
}

func (in *Inbox) createVocabulary(ctx context.Context) error {
	present, err := in.Bus.Labels(ctx, in.repo)
	for _, label := range vocabulary {
		if err == nil && !slices.ContainsFunc(present, func(name string) bool { return strings.EqualFold(name, label.Name) }) {
			err = in.Recorder.Write(ctx, func() error { return in.Bus.CreateLabel(ctx, in.repo, label) })
		}
	}
	return err
}
