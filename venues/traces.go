package venues

import (
	"context"

	"github.com/greenroom/greenroom/venues/internal/otlp"
)

// newExporter returns nil unless the environment asks for traces. A mistake there stops only the export,
// since such variables are often set for a whole cluster.
func newExporter(o Options) *otlp.Exporter {
	if o.Getenv == nil {
		return nil
	}
	settings, err := otlp.ReadSettings(o.Getenv)
	if err != nil {
		o.Logger.Error("traces are not exported", "error", err)
	}
	if settings == nil {
		return nil
	}
	o.Logger.Info("closed engagements are exported as traces")
	return otlp.New(settings, o.Logger)
}

func (r *running) startExporter() {
	if r.exporter != nil {
		r.recording.start(func(ctx context.Context) { r.exporter.Run(ctx, r.engine.Settings) })
	}
}
