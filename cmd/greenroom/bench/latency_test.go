package bench

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// warmUp requests fill the thread's history, so that the lead's prompt has its full size.
const warmUp = 200

// BenchmarkLatency times one conversation's requests, each followed by its floor: the very same
// model calls made directly, plus a 4 KiB fsync for each call and two more.
func BenchmarkLatency(b *testing.B) {
	for _, work := range []struct {
		name, request string
		calls         int
	}{{"message", oneMessage, 1}, {"ask", oneAsk, 3}, {"standard", standard, 5}} {
		b.Run(work.name, func(b *testing.B) {
			model := newModel(b)
			site := newSite(b, model, 1)
			room := join(site.Serve(), venueID(0))
			for range warmUp {
				room.ask(work.request)
			}
			count, latest := model.calls(work.calls)
			if count != warmUp*work.calls {
				b.Fatalf("%d requests took %d model calls, want %d each", warmUp, count, work.calls)
			}
			floor := newBaseline(b, model.url, site.Dir, latest)

			var took, floors []time.Duration
			for b.Loop() {
				took, floors = append(took, room.ask(work.request)), append(floors, floor())
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(quantile(took, 0.5), "median-ms")
			b.ReportMetric(quantile(took, 0.99), "p99-ms")
			b.ReportMetric(quantile(floors, 0.5), "floor-ms")
			b.ReportMetric(quantile(took, 0.5)/quantile(floors, 0.5), "x-floor")
		})
	}
}

// newBaseline returns a function that does the least that any durable gateway must, and times it.
func newBaseline(b *testing.B, modelURL, dir string, calls [][]byte) func() time.Duration {
	b.Helper()
	file, err := os.Create(filepath.Join(dir, "floor"))
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { file.Close() })
	page := make([]byte, 4096)
	return func() time.Duration {
		began := time.Now()
		for _, body := range calls {
			callDirectly(b, modelURL, body)
		}
		for range len(calls) + 2 {
			if _, err := file.Write(page); err != nil || file.Sync() != nil {
				b.Fatal("the floor's file cannot be written", err)
			}
		}
		return time.Since(began)
	}
}

func callDirectly(b *testing.B, modelURL string, body []byte) {
	b.Helper()
	request, err := http.NewRequestWithContext(b.Context(), http.MethodPost, modelURL+"/chat/completions", bytes.NewReader(body))
	if err != nil {
		b.Fatal(err)
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		b.Fatal(err)
	}
	defer response.Body.Close()
	if _, err := io.Copy(io.Discard, response.Body); err != nil || response.StatusCode != http.StatusOK {
		b.Fatal(response.Status, err)
	}
}

// BenchmarkPrompt reports the bytes of a lead's first call that are neither the agent's nor the person's.
func BenchmarkPrompt(b *testing.B) {
	model := newModel(b)
	site := newSite(b, model, 1)
	room := join(site.Serve(), venueID(0))
	type prefix struct {
		Tools    json.RawMessage
		Messages []json.RawMessage
	}
	next := func() (size int, p prefix) {
		room.ask(oneMessage)
		_, calls := model.calls(1)
		if err := json.Unmarshal(calls[0], &p); err != nil {
			b.Fatal(err)
		}
		return len(calls[0]), p
	}
	size, first := next()
	for b.Loop() {
		if _, later := next(); !bytes.Equal(first.Tools, later.Tools) || !bytes.Equal(first.Messages[0], later.Messages[0]) {
			b.Fatal("the tools or the system prompt changed between calls, so no provider could cache them")
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(size-len(site.Read("agents/planner/system.md"))-len(oneMessage)), "bytes")
}
