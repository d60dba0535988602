package bench

import (
	"os"
	"path/filepath"
	"testing"
)

// BenchmarkStoredBytes reports how much an SQLite file grows for each one-call engagement in a thread whose
// history is full. That includes its two messages, every index, and the unused parts of pages.
func BenchmarkStoredBytes(b *testing.B) {
	if os.Getenv("GREENROOM_TEST_DATABASE") != "" {
		b.Skip("this measures an SQLite file")
	}
	growth := func(b *testing.B, request string, engagements int) float64 {
		site := newSite(b, newModel(b), 1)
		sizeAfter := func(requests int) int64 {
			g := site.Serve()
			room := join(g, venueID(0))
			for range requests {
				room.ask(request)
			}
			g.Stop() // That moves the log into the file.
			info, err := os.Stat(filepath.Join(site.Dir, "greenroom.db"))
			if err != nil {
				b.Fatal(err)
			}
			return info.Size()
		}
		before := sizeAfter(warmUp)
		return float64(sizeAfter(engagements)-before) / float64(engagements)
	}
	b.Run("message", func(b *testing.B) {
		for b.Loop() {
			b.ReportMetric(growth(b, oneMessage, 1000)/1000, "KB")
		}
		b.ReportMetric(0, "ns/op")
	})
	b.Run("large-reply", func(b *testing.B) {
		for b.Loop() {
			b.ReportMetric(growth(b, atLength, 200)/float64(len(largeAnswer)), "x-reply")
		}
		b.ReportMetric(0, "ns/op")
	})
}
