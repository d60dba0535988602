package bench

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/greenroom/greenroom/cmd/greenroom/internal/rig"
)

// BenchmarkFlood times standard engagements in one venue, with and without a flood in another. In a flood, one
// person sends a minute's allowance of messages at once, each to all three agents. It lasts until their work has ended.
func BenchmarkFlood(b *testing.B) {
	const (
		perMinute = 30
		people    = 10
	)
	for _, size := range []struct {
		name  string
		bytes int
	}{{"short", 0}, {"4KB", 4000}, {"64KB", 64_000}} {
		b.Run(size.name, func(b *testing.B) {
			site := newSite(b, newModel(b), 2)
			// The flooded venue comes first, and has the default rate limit.
			site.Write("venues.yaml", strings.Replace(site.Read("venues.yaml"), "messagesPerMinute: 0, ", "", 1))
			g := site.Serve()
			room := join(g, venueID(1))
			for range warmUp {
				room.ask(standard)
			}
			text := "@planner @builder @reviewer " + oneMessage + prose(size.bytes)
			var quiet, flooded []time.Duration
			floods := 0
			for b.Loop() {
				for range people { // Each has a fresh allowance.
					floods++
					var over atomic.Bool
					go func() {
						defer over.Store(true)
						flood(b, g, rig.Input{User: fmt.Sprint("person-", floods), Text: text}, perMinute)
					}()
					for !over.Load() {
						flooded = append(flooded, room.ask(standard))
					}
					for len(quiet) < len(flooded) {
						quiet = append(quiet, room.ask(standard))
					}
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(quantile(quiet, 0.5), "quiet-ms")
			b.ReportMetric(quantile(flooded, 0.5), "flooded-ms")
			b.ReportMetric(quantile(flooded, 0.99), "flooded-p99-ms")
			b.ReportMetric(quantile(flooded, 0.5)/quantile(quiet, 0.5), "x-quiet")
		})
	}
}

func flood(b *testing.B, g *rig.Gateway, message rig.Input, times int) {
	var work []string
	for range times {
		stored := g.Send(venueID(0), message)
		if work = append(work, stored.Engagements...); len(stored.Engagements) == 0 {
			b.Error("a message of the flood reached no agent")
		}
	}
	for _, id := range work[len(work)-3:] {
		g.AwaitIdle(id)
	}
}
