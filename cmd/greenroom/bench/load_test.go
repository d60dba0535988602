package bench

import (
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/greenroom/greenroom/cmd/greenroom/internal/rig"
)

const conversations = 64

// inParallel does work that many times, shared among the conversations.
func inParallel(times int, work func(conversation, n int)) {
	var next atomic.Int64
	var all sync.WaitGroup
	for i := range conversations {
		all.Go(func() {
			for n := int(next.Add(1)); n <= times; n = int(next.Add(1)) {
				work(i, n)
			}
		})
	}
	all.Wait()
}

// load runs that many standard engagements, and returns how long each took.
func load(g *rig.Gateway, engagements int) []time.Duration {
	rooms, took := make([]*conversation, conversations), make([][]time.Duration, conversations)
	for i := range rooms {
		rooms[i] = join(g, venueID(i))
	}
	inParallel(engagements, func(i, _ int) { took[i] = append(took[i], rooms[i].ask(standard)) })
	return slices.Concat(took...)
}

// BenchmarkThroughput keeps 64 conversations busy. The load and the model share the gateway's cores.
func BenchmarkThroughput(b *testing.B) {
	const engagements = 5000
	g := newSite(b, newModel(b), conversations).Serve()
	load(g, engagements/2)
	var took []time.Duration
	cpu := cpuTime(b, g)
	for b.Loop() {
		took = append(took, load(g, engagements)...)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(len(took))/b.Elapsed().Seconds(), "engagements/s")
	b.ReportMetric(quantile(took, 0.99), "p99-ms")
	b.ReportMetric(millis(cpuTime(b, g)-cpu)/float64(len(took)), "cpu-ms/engagement")
}

// BenchmarkIdle times a start up to /readyz, on a new database and on one that exists, and then
// watches a gateway that has done some work do nothing.
func BenchmarkIdle(b *testing.B) {
	const starts, watched = 11, 10 * time.Second
	model := newModel(b)
	rig.Binary(b)
	for b.Loop() {
		var first, again []time.Duration
		var g *rig.Gateway
		for range starts {
			site := newSite(b, model, 1)
			for _, took := range []*[]time.Duration{&first, &again} {
				if g != nil {
					g.Stop()
				}
				began := time.Now()
				g = site.Serve()
				*took = append(*took, time.Since(began))
			}
		}
		join(g, venueID(0)).ask(standard)
		cpu := cpuTime(b, g)
		time.Sleep(watched)
		b.ReportMetric(quantile(first, 0.5), "first-ready-ms")
		b.ReportMetric(quantile(again, 0.5), "ready-ms")
		b.ReportMetric(residentMB(b, g, "VmRSS"), "MB")
		b.ReportMetric(100*float64(cpuTime(b, g)-cpu)/float64(watched), "cpu-%")
	}
	b.ReportMetric(0, "ns/op")
}

// BenchmarkOpenEngagements leaves 10,000 engagements waiting for an answer, and kills the gateway.
func BenchmarkOpenEngagements(b *testing.B) {
	const open = 10_000
	for b.Loop() {
		site := newSite(b, newModel(b), conversations)
		g := site.Serve()
		inParallel(open, func(i, n int) {
			stored := g.Send(venueID(i), rig.Input{User: fmt.Sprint("person-", n), Text: stayOpen})
			if e := g.AwaitIdle(stored.Engagements[0]); e.State != "frozen" {
				b.Errorf("engagement %s is %s", e.ID, e.State)
			}
		})
		b.ReportMetric(residentMB(b, g, "VmHWM"), "peak-MB")
		g.Kill()
		began := time.Now()
		g = site.Serve()
		b.ReportMetric(millis(time.Since(began)), "restart-ms")
		b.ReportMetric(residentMB(b, g, "VmHWM"), "restarted-peak-MB")
	}
	b.ReportMetric(0, "ns/op")
}

// BenchmarkStoredEvents compares a database of 1,000,000 events with one of 100,000. Real engagements
// fill both, and their samples alternate, so that the machine's moods fall on both alike.
func BenchmarkStoredEvents(b *testing.B) {
	const samples = 200
	type database struct {
		site          *rig.Site
		room          *conversation
		id            string
		took, tracing []time.Duration
	}
	model := newModel(b)
	fill := func(events int) *database {
		d := &database{site: newSite(b, model, conversations)}
		g := d.site.Serve()
		d.id = g.Send(venueID(0), rig.Input{User: "ann", Text: standard}).Engagements[0]
		load(g, events/len(g.AwaitIdle(d.id).Events))
		g.Stop()
		d.room = join(d.site.Serve(), venueID(0))
		for range warmUp {
			d.room.ask(standard)
		}
		return d
	}
	small, large := fill(100_000), fill(1_000_000)
	for b.Loop() {
		for range samples {
			for _, d := range []*database{small, large} {
				d.took = append(d.took, d.room.ask(standard))
				began := time.Now()
				if r := d.site.Run("trace", d.id[:8]); r.Exit != 0 {
					b.Fatal(r.Stderr)
				}
				d.tracing = append(d.tracing, time.Since(began))
			}
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(quantile(small.took, 0.5), "small-ms")
	b.ReportMetric(quantile(large.took, 0.5), "large-ms")
	b.ReportMetric(quantile(small.tracing, 0.5), "small-trace-ms")
	b.ReportMetric(quantile(large.tracing, 0.5), "large-trace-ms")
}
