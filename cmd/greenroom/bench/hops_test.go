package bench

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/greenroom/greenroom/cmd/greenroom/internal/rig"
)

// BenchmarkHops compares the gateway's CPU for an engagement of 300 hops with that for one of 30.
// In each hop the planner asks the builder, so both transcripts grow, and each call sends one whole.
// Every engagement has a room to itself, since a history would add the same cost to each call.
func BenchmarkHops(b *testing.B) {
	const short, long, rounds = 30, 300, 5
	const rooms = 1 + rounds*(1+long/short)
	server := httptest.NewServer(http.HandlerFunc(playHops))
	b.Cleanup(server.Close)
	for b.Loop() {
		site := newSite(b, &model{url: server.URL}, rooms)
		site.Write("venues.yaml", strings.Replace(site.Read("venues.yaml"), "ai:\n", "ai:\n  guard: {maxFanout: 1000, maxPairRoundTrips: 1000}\n", 1))
		site.Agent("planner", `{"description": "Plans", "tools": ["*"],
			"collaboration": {"contacts": ["builder", "reviewer"], "budget": {"modelCalls": 1000, "tokens": 1000000000}}}`)
		g, room := site.Serve(), 0
		cpuFor := func(engagements, hops int) time.Duration {
			before := cpuTime(b, g)
			for range engagements {
				g.Send(venueID(room), rig.Input{User: "ann", Text: fmt.Sprintf("Make %d hops.", hops)})
				room++
				g.AwaitLog("engagement closed", room) // Reading the engagement would cost CPU too.
				if end := fmt.Sprintf("venue=%s outcome=Success cause=answered modelCalls=%d ", venueID(room-1), 2*hops+1); !strings.Contains(g.Log(), end) {
					b.Fatalf("the log lacks %q", end)
				}
			}
			return cpuTime(b, g) - before
		}
		cpuFor(1, short)
		var shortCPU, longCPU time.Duration
		for range rounds {
			shortCPU, longCPU = shortCPU+cpuFor(long/short, short)/(long/short), longCPU+cpuFor(1, long)
		}
		b.ReportMetric(millis(shortCPU)/rounds, "30-hops-cpu-ms")
		b.ReportMetric(millis(longCPU)/rounds, "300-hops-cpu-ms")
		b.ReportMetric(float64(longCPU)/float64(shortCPU), "times")
	}
	b.ReportMetric(0, "ns/op")
}

var hopsWanted = regexp.MustCompile(`Make (\d+) hops`)

func playHops(w http.ResponseWriter, r *http.Request) {
	call := make([]byte, r.ContentLength)
	if _, err := io.ReadFull(r.Body, call); err != nil {
		return
	}
	wanted, _ := strconv.Atoi(string(hopsWanted.FindSubmatch(call)[1]))
	message := fmt.Sprintf(`{"content":%q}`, rig.Answer)
	if made := bytes.Count(call, []byte(`"tool_call_id"`)); bytes.Contains(call, []byte("You play builder")) {
		message = fmt.Sprintf(`{"content":%q}`, rig.Draft)
	} else if made < wanted {
		arguments := fmt.Sprintf(`{"agent":"builder","question":"Please draft part %d."}`, made)
		message = fmt.Sprintf(`{"tool_calls":[{"id":"a","type":"function","function":{"name":"ask","arguments":%q}}]}`, arguments)
	}
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(w, `{"choices":[{"message":%s}],"usage":{"prompt_tokens":%d,"completion_tokens":20}}`, message, len(call)/4)
}
