package metrics

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/greenroom/greenroom/venues/internal/store"
)

// Gauges are read at each scrape, so they cost nothing in between.
type Gauges struct {
	OpenEngagements func() int
	// EndpointsUp says, by name, whether each bot is connected.
	EndpointsUp func() map[string]bool
	Backlog     func(context.Context, store.Destination) (store.Backlog, error)
	// Workers is nil unless the file has workers.
	Workers func() int
}

// Watch adds the gauges. Call it once.
func (m *Metrics) Watch(g Gauges) { m.registry.MustRegister(collector(g)) }

var (
	openEngagements = prometheus.NewDesc("greenroom_engagements_open", "Engagements that are running or frozen.", nil, nil)
	endpointUp      = prometheus.NewDesc("greenroom_endpoint_up", "Whether a bot is connected.", []string{"endpoint"}, nil)
	workers         = prometheus.NewDesc("greenroom_workers", "Workers that take jobs.", nil, nil)
	outboxDepth     = prometheus.NewDesc("greenroom_outbox_depth", "Posts and records that wait.", []string{"destination"}, nil)
	outboxAge       = prometheus.NewDesc("greenroom_outbox_age_seconds", "How long the oldest has waited.", []string{"destination"}, nil)
	outboxGivenUp   = prometheus.NewDesc("greenroom_outbox_given_up", "Posts and records that were given up.", []string{"destination"}, nil)
)

type collector Gauges

func (collector) Describe(descs chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{openEngagements, endpointUp, workers, outboxDepth, outboxAge, outboxGivenUp} {
		descs <- desc
	}
}

func (c collector) Collect(metrics chan<- prometheus.Metric) {
	gauge := func(desc *prometheus.Desc, value float64, labels ...string) {
		metrics <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
	}
	gauge(openEngagements, float64(c.OpenEngagements()))
	if c.Workers != nil {
		gauge(workers, float64(c.Workers()))
	}
	for endpoint, up := range c.EndpointsUp() {
		if up {
			gauge(endpointUp, 1, endpoint)
		} else {
			gauge(endpointUp, 0, endpoint)
		}
	}

	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	for _, destination := range []store.Destination{store.Chat, store.GitHub} {
		backlog, err := c.Backlog(ctx, destination)
		if err != nil {
			metrics <- prometheus.NewInvalidMetric(outboxDepth, err)
			return
		}
		var age time.Duration
		if backlog.Waiting > 0 {
			age = time.Since(backlog.Oldest)
		}
		gauge(outboxDepth, float64(backlog.Waiting), string(destination))
		gauge(outboxAge, age.Seconds(), string(destination))
		gauge(outboxGivenUp, float64(backlog.GivenUp), string(destination))
	}
}
