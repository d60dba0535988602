// Package metrics counts what the gateway does, for Prometheus. No label names a person, or holds
// anything that a person or a model wrote.
package metrics

import (
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/greenroom/greenroom/agents"
	"github.com/greenroom/greenroom/venues/internal/engagement"
	"github.com/greenroom/greenroom/venues/internal/engagement/event"
)

// Metrics is one gateway's registry. It is safe for concurrent use.
type Metrics struct {
	registry *prometheus.Registry

	messages, outcomes, refusals, tokens, usd, unpriced, modelFailures, fallbacks, toolRuns *prometheus.CounterVec
	modelSeconds, engagementSeconds                                                         *prometheus.HistogramVec
	commitSeconds                                                                           prometheus.Histogram
}

// New returns metrics at zero.
func New() *Metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	auto := promauto.With(registry)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return auto.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	slow := func(name, help string, labels ...string) *prometheus.HistogramVec {
		return auto.NewHistogramVec(prometheus.HistogramOpts{Name: name, Help: help, Buckets: prometheus.ExponentialBuckets(0.1, 2, 14)}, labels)
	}
	return &Metrics{
		registry:          registry,
		messages:          counter("greenroom_messages_total", "Messages from people, by the rule that routed them.", "venue", "rule"),
		outcomes:          counter("greenroom_engagements_total", "Engagements that have closed.", "venue", "outcome"),
		refusals:          counter("greenroom_guard_refusals_total", "Refusals by the guard.", "venue", "rule"),
		tokens:            counter("greenroom_tokens_total", "Tokens of the model calls that were answered.", "agent", "model", "direction"),
		usd:               counter("greenroom_usd_total", "US dollars, as computed from reported usage, or as assumed of failed attempts.", "venue", "agent", "basis"),
		unpriced:          counter("greenroom_unpriced_calls_total", "Calls whose price is unknown, and so is not in greenroom_usd_total.", "venue", "agent"),
		modelFailures:     counter("greenroom_model_failures_total", "Model calls that brought no response.", "agent", "failure"),
		fallbacks:         counter("greenroom_model_fallbacks_total", "Calls that a fallback answered, by the model that was unavailable.", "model"),
		toolRuns:          counter("greenroom_tool_runs_total", "Runs of declared tools.", "agent", "tool"),
		modelSeconds:      slow("greenroom_model_call_seconds", "Time to a model's response, retries included.", "agent", "model"),
		engagementSeconds: slow("greenroom_engagement_seconds", "Time from a request to its ending, waits included.", "venue"),
		commitSeconds: auto.NewHistogram(prometheus.HistogramOpts{
			Name: "greenroom_commit_seconds", Help: "Time to put a step on disk.", Buckets: prometheus.ExponentialBuckets(0.00025, 2, 14),
		}),
	}
}

// Handler serves the metrics. While the database is down, it serves those that need none.
func (m *Metrics) Handler() http.Handler {
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError})
}

// Message counts a person's message that has been stored.
func (m *Metrics) Message(venue, rule string) { m.messages.WithLabelValues(venue, rule).Inc() }

// Commit notes how long a commit took.
func (m *Metrics) Commit(took time.Duration) { m.commitSeconds.Observe(took.Seconds()) }

// Step counts the events of s that follow the Seq after.
func (m *Metrics) Step(s *engagement.State, after int) {
	for _, c := range s.Costs {
		switch usd := float64(c.Charged.MicroUSD) / 1e6; {
		case c.Seq <= after || usd < 0:
		case c.Unpriced:
			m.unpriced.WithLabelValues(s.Venue, string(c.Agent)).Inc()
		case c.Assumed:
			m.usd.WithLabelValues(s.Venue, string(c.Agent), "assumed").Add(usd)
		default:
			m.usd.WithLabelValues(s.Venue, string(c.Agent), "reported").Add(usd)
		}
	}
	for _, r := range s.Journal[after:] {
		switch e := r.Event.(type) {
		case event.Refused:
			m.refusals.WithLabelValues(s.Venue, string(e.Rule)).Inc()
		case event.ToolStarted:
			m.toolRuns.WithLabelValues(string(e.Agent), e.Tool).Inc()
		case event.ModelFailed:
			m.modelFailures.WithLabelValues(string(e.Agent), string(e.Failure)).Inc()
		case event.OutsideEnded:
			if e.Failure != "" {
				m.modelFailures.WithLabelValues(string(e.Agent), string(e.Failure)).Inc()
			}
		case event.ModelAnswered:
			for _, model := range e.Unavailable {
				m.fallbacks.WithLabelValues(model).Inc()
			}
			m.tokens.WithLabelValues(string(e.Agent), e.Model, "input").Add(float64(e.Usage.Input))
			m.tokens.WithLabelValues(string(e.Agent), e.Model, "output").Add(float64(e.Usage.Output))
			m.modelSeconds.WithLabelValues(string(e.Agent), e.Model).Observe(r.At.Sub(lastCalled(s.Journal[:r.Seq], e.Agent)).Seconds())
		case event.Closed:
			m.outcomes.WithLabelValues(s.Venue, string(e.Outcome)).Inc()
			m.engagementSeconds.WithLabelValues(s.Venue).Observe(r.At.Sub(s.Journal[0].At).Seconds())
		}
	}
}

func lastCalled(journal []event.Record, agent agents.Name) time.Time {
	for i := len(journal) - 1; ; i-- {
		if call, ok := journal[i].Event.(event.ModelCalled); ok && call.Agent == agent {
			return journal[i].At
		}
	}
}
